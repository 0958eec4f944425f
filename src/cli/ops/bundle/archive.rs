//! A plain archive: one folder that holds the executable, its licence and their checksums.

use super::contents::{Bundle, Contents, Packing, stem};
use crate::util::files;

pub(super) fn bundle(contents: &Contents) -> Bundle {
    let Contents { metadata, target, program_name, program, notices, .. } = contents;
    let mut listed = notices.clone();
    let summed = notices.iter().chain([(program_name, program)]);
    let sums: String = summed.map(|(path, file)| format!("{}  {path}\n", files::sha256(&file.bytes))).collect();
    listed.insert("SHA256SUMS".into(), sums.into());
    listed.insert(program_name.clone(), program.clone());
    let folder = stem(metadata, target);
    let (extension, packing) =
        if target.contains("windows") { ("zip", Packing::Zip) } else { ("tar.gz", Packing::TarGz) };
    Bundle {
        name: format!("{folder}.{extension}"),
        packing,
        program: format!("{folder}/{program_name}"),
        files: listed.into_iter().map(|(path, file)| (format!("{folder}/{path}"), file)).collect(),
    }
}
