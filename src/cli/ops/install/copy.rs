//! Puts a server's files in its folder, beside those that running servers still use.

use crate::lint::check::Checked;
use crate::ops::shipping::server::{FOLDER_PREFIX, ServerFiles};
use crate::ops::shipping::trial;
use crate::util::error::{Cannot, Result};
use crate::util::files::{self, Files};
use crate::util::progress::Progress;
use std::path::Path;

/// A server that is running needs its own files to replace a crashed worker.
const KEPT_VERSIONS: usize = 3;

/// Starts a copy elsewhere, so that a version which does not start never replaces one that does.
pub fn try_out(server: &ServerFiles, arguments: &[String], package: &Checked, progress: &dyn Progress) -> Result {
    // The system's temporary folder may forbid running programs.
    let data = files::data_dir()?;
    files::create_dir(&data)?;
    let scratch = tempfile::tempdir_in(&data).cannot(format_args!("write in {}", data.display()))?;
    files::write_folder(scratch.path(), &server.files)?;
    trial::check(&scratch.path().join(&server.program), arguments, package, progress)
}

pub fn put_in_place(server: &ServerFiles, folder: &Path) -> Result {
    // The bridge and its description come last, since a client may start them at any moment.
    let (versioned, top): (Files, Files) = server.files.clone().into_iter().partition(|(path, _)| path.contains('/'));
    files::write_folder(folder, &versioned)?;
    files::write_folder(folder, &top)?;

    let current = versioned.keys().next().and_then(|path| path.split('/').next());
    let is_earlier = |name: &str| name.starts_with(FOLDER_PREFIX) && Some(name) != current;
    let entries = folder.read_dir().cannot(format_args!("list {}", folder.display()))?.flatten();
    let mut earlier: Vec<_> =
        entries.filter(|entry| entry.path().is_dir() && is_earlier(&entry.file_name().to_string_lossy())).collect();
    earlier.sort_by_key(|entry| std::cmp::Reverse(entry.metadata().and_then(|about| about.modified()).ok()));
    for entry in earlier.iter().skip(KEPT_VERSIONS) {
        // Windows cannot delete a running worker, and the next `install` tries again.
        let _ = files::remove_dir(&entry.path());
    }
    Ok(())
}
