//! A plain archive: one folder that holds the server, its licence and their checksums.

use super::contents::{Bundle, Contents, Packing, stem};
use crate::ops::shipping::server::{ServerFiles, inside};
use crate::util::files;

pub(super) fn bundle(contents: &Contents) -> Bundle {
    let Contents { metadata, target, server, notices, .. } = contents;
    let mut files = notices.clone();
    files.extend(server.files.clone());
    of_files(&stem(metadata, target), target, ServerFiles { program: server.program.clone(), files })
}

pub(super) fn of_files(folder: &str, target: &str, ServerFiles { program, mut files }: ServerFiles) -> Bundle {
    files.insert("SHA256SUMS".into(), files::checksums(&files).into());
    let (extension, packing) =
        if target.contains("windows") { ("zip", Packing::Zip) } else { ("tar.gz", Packing::TarGz) };
    Bundle {
        name: format!("{folder}.{extension}"),
        packing,
        program: format!("{folder}/{program}"),
        files: inside(folder, files).collect(),
    }
}
