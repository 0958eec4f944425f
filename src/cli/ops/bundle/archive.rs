//! A plain archive: one folder that holds the server, its licence and their checksums.

use super::contents::{Bundle, Contents, Packing, stem};
use crate::ops::shipping::server::inside;
use crate::util::files;

pub(super) fn bundle(contents: &Contents) -> Bundle {
    let Contents { metadata, target, server, notices, .. } = contents;
    let mut listed = notices.clone();
    listed.extend(server.files.clone());
    listed.insert("SHA256SUMS".into(), files::checksums(&listed).into());
    let folder = stem(metadata, target);
    let (extension, packing) =
        if target.contains("windows") { ("zip", Packing::Zip) } else { ("tar.gz", Packing::TarGz) };
    Bundle {
        name: format!("{folder}.{extension}"),
        packing,
        program: format!("{folder}/{}", server.program),
        files: inside(&folder, listed).collect(),
    }
}
