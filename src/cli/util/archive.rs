//! Zip and tar.gz archives whose bytes depend on nothing but their files.

use crate::util::error::{Cannot, Result};
use crate::util::files::Files;
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use std::io::{Cursor, Write};
use std::path::Path;
use zip::write::SimpleFileOptions;

/// 1 January 2000, because some tools read a time of 0 as missing.
const FIXED_TIME: u64 = 946_684_800;

fn mode(is_executable: bool) -> u32 {
    if is_executable { 0o755 } else { 0o644 }
}

/// Writes no entries for folders, because the reference MCPB unpacker fails on them. Modes are Unix ones everywhere.
pub fn zip(files: &Files) -> Result<Vec<u8>> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, file) in files {
        let options = SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Deflated)
            .last_modified_time(zip::DateTime::default());
        archive
            .start_file(path, options.system(zip::System::Unix).unix_permissions(mode(file.is_executable)))
            .cannot("write the archive")?;
        archive.write_all(&file.bytes).cannot("write the archive")?;
    }
    Ok(archive.finish().cannot("write the archive")?.into_inner())
}

pub fn tar_gz(files: &Files) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for (path, file) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(file.bytes.len() as u64);
        header.set_mode(mode(file.is_executable));
        header.set_mtime(FIXED_TIME);
        header.set_uid(0);
        header.set_gid(0);
        archive.append_data(&mut header, path, &file.bytes[..]).cannot("write the archive")?;
    }
    archive.into_inner().and_then(GzEncoder::finish).cannot("write the archive")
}

pub fn unzip(bytes: &[u8], into: &Path) -> Result {
    zip::ZipArchive::new(Cursor::new(bytes)).and_then(|mut archive| archive.extract(into)).cannot("unpack the archive")
}

pub fn untar(bytes: &[u8], into: &Path) -> Result {
    let mut archive = tar::Archive::new(GzDecoder::new(bytes));
    // Archives hold fixed, old times, with which cargo would not rebuild a changed file.
    archive.set_preserve_mtime(false);
    archive.unpack(into).cannot("unpack the archive")
}

/// Unpacks a crate or an npm package, and returns the one folder that it holds.
pub fn unpack_package(bytes: &[u8], into: &Path) -> Result<std::path::PathBuf> {
    crate::util::files::remove_dir(into)?;
    untar(bytes, into)?;
    let top = into
        .read_dir()
        .and_then(|mut entries| entries.next().unwrap_or_else(|| Err(std::io::Error::other("it is empty"))));
    Ok(top.cannot("unpack the archive")?.path())
}
