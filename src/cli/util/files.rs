//! Reading and writing files so that a failure leaves none half-written.

use crate::util::error::{Cannot, Error, Result};
use crate::util::interrupts;
use include_dir::Dir;
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

#[derive(Clone, PartialEq)]
pub struct File {
    pub bytes: Vec<u8>,
    pub is_executable: bool,
}

impl File {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self { bytes: read(path)?, is_executable: is_executable(path) })
    }
}

impl From<String> for File {
    fn from(text: String) -> Self {
        Self { bytes: text.into(), is_executable: false }
    }
}

/// Files by relative path. A new package is built up in this form before any of it is written.
pub type Files = BTreeMap<String, File>;

/// Every file below a folder that is embedded in this program.
pub fn all_files<'a>(folder: &'a Dir<'a>) -> Vec<&'a include_dir::File<'a>> {
    folder.files().chain(folder.dirs().flat_map(all_files)).collect()
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).cannot(format_args!("read {}", path.display()))
}

pub fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).cannot(format_args!("read {}", path.display()))
}

pub fn read_if_present(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => text.map(Some).cannot(format_args!("read {}", path.display())),
    }
}

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

pub fn read_toml(path: &Path) -> Result<toml_edit::DocumentMut> {
    read_text(path)?.parse().map_err(|error| Error::package(format!("{} is not valid TOML: {error}", path.display())))
}

/// `text` with the line ends of `original`.
pub fn with_line_ends_of(original: &str, text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    if original.contains("\r\n") { text.replace('\n', "\r\n") } else { text }
}

pub fn create_dir(path: &Path) -> Result {
    fs::create_dir_all(path).cannot(format_args!("create {}", path.display()))
}

pub fn remove_dir(path: &Path) -> Result {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.cannot(format_args!("remove {}", path.display())),
    }
}

pub fn temporary_dir() -> Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("cargo-mcp-").tempdir().cannot("create a temporary folder")
}

/// Replaces the file whole, keeping its mode, its owner and every link to it. An equal file is left alone.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result {
    write_with_mode(path, contents.as_ref(), 0o666)
}

/// On Unix, a new file gets `mode`, limited by the umask.
pub fn write_with_mode(path: &Path, contents: &[u8], mode: u32) -> Result {
    interrupts::deferred(|| replace(path, contents, mode))
}

fn replace(path: &Path, contents: &[u8], mode: u32) -> Result {
    if fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    let target = behind_links(path)?;
    let folder = target.parent().unwrap_or(&target);
    create_dir(folder)?;
    let attempt = || {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
        #[cfg(not(unix))]
        let _ = (mode, &mut builder);
        let mut file = builder.tempfile_in(folder)?;
        if let Ok(old) = fs::metadata(&target) {
            // A new file would lack the old one's other names, or its owner.
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                if old.nlink() > 1 || fchown(file.as_file(), Some(old.uid()), Some(old.gid())).is_err() {
                    return overwrite(&target, contents);
                }
            }
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(contents)?;
        let Err(failed) = file.into_temp_path().persist(&target) else { return Ok(()) };
        if cfg!(windows) && is_executable(&target) && target.is_file() {
            replace_running(failed.path, &target, folder)
        } else {
            Err(failed.error)
        }
    };
    attempt().cannot(format_args!("write {}", path.display()))
}

/// Writes into the file itself. If that fails, as on a full disk, the old contents go back in the space they had.
#[cfg(unix)]
fn overwrite(path: &Path, contents: &[u8]) -> std::io::Result<()> {
    use std::os::unix::fs::FileExt;
    let (old, file) = (fs::read(path)?, fs::File::options().write(true).open(path)?);
    let fill = |bytes: &[u8]| file.write_all_at(bytes, 0).and_then(|()| file.set_len(bytes.len() as u64));
    fill(contents).inspect_err(|_| {
        let _ = fill(&old);
    })
}

/// The absolute path of the file that `path` leads to, which need not exist yet.
fn behind_links(path: &Path) -> Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut target = std::path::absolute(path).cannot(format_args!("open {}", path.display()))?;
    for _ in 0..MAX_LINKS {
        let Ok(next) = fs::read_link(&target) else { return Ok(target) };
        target.pop();
        target.push(next);
    }
    Err(Error::environment(format!("cannot open {}: its links form a loop", path.display())))
}

/// Windows lets a running program be renamed, but not replaced or removed. So the old one is renamed,
/// and the next replacement deletes it.
fn replace_running(new: tempfile::TempPath, target: &Path, folder: &Path) -> std::io::Result<()> {
    const PREFIX: &str = ".replaced-";
    let earlier = folder.read_dir()?.flatten().filter(|old| old.file_name().to_string_lossy().starts_with(PREFIX));
    for old in earlier {
        let _ = fs::remove_file(old.path());
    }
    let aside = folder.join(format!("{PREFIX}{:x}", fastrand::u64(..)));
    fs::rename(target, &aside)?;
    new.persist(target).map_err(|failed| failed.error).inspect_err(|_| {
        let _ = fs::rename(&aside, target);
    })
}

pub fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return fs::metadata(path)
        .is_ok_and(|file| std::os::unix::fs::PermissionsExt::mode(&file.permissions()) & 0o111 != 0);
    #[cfg(not(unix))]
    return path.extension().is_some_and(|extension| extension == "exe");
}

/// Lets whoever may read the file run it, or nobody. Windows has no such bit.
fn set_executable(path: &Path, is_executable: bool) -> std::io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = fs::metadata(path)?.permissions().mode();
        let mode = if is_executable { mode | (mode & 0o444) >> 2 } else { mode & !0o111 };
        fs::set_permissions(path, fs::Permissions::from_mode(mode))?;
    }
    #[cfg(not(unix))]
    let _ = (path, is_executable);
    Ok(())
}

enum Edit {
    /// The executable bit counts only for a new file.
    Write(File),
    Remove,
    SetExecutable(bool),
    /// Only an empty one.
    RemoveFolder,
    CreateFolder,
}

impl Edit {
    /// Returns the edit that undoes this one.
    fn apply(&self, path: &Path) -> Result<Self> {
        let is_of_folder = matches!(self, Self::RemoveFolder | Self::CreateFolder);
        let old = (path.exists() && !is_of_folder).then(|| File::read(path)).transpose()?;
        match self {
            Self::RemoveFolder => {
                fs::remove_dir(path).cannot(format_args!("remove {}", path.display()))?;
                return Ok(Self::CreateFolder);
            }
            Self::CreateFolder => {
                fs::create_dir(path).cannot(format_args!("create {}", path.display()))?;
                return Ok(Self::RemoveFolder);
            }
            Self::Write(file) => replace(path, &file.bytes, if file.is_executable { 0o777 } else { 0o666 })?,
            Self::Remove => fs::remove_file(path).cannot(format_args!("remove {}", path.display()))?,
            Self::SetExecutable(wanted) => {
                set_executable(path, *wanted).cannot(format_args!("change the mode of {}", path.display()))?;
                return Ok(Self::SetExecutable(old.is_some_and(|old| old.is_executable)));
            }
        }
        Ok(old.map_or(Self::Remove, Self::Write))
    }
}

/// Edits to several files, made all or not at all. Ctrl-C takes effect after them.
#[derive(Default)]
pub struct Changes(Vec<(PathBuf, Edit)>);

impl Changes {
    pub fn write(&mut self, path: PathBuf, contents: impl Into<Vec<u8>>) {
        self.write_file(path, contents.into(), false);
    }

    pub fn write_file(&mut self, path: PathBuf, bytes: Vec<u8>, is_executable: bool) {
        self.0.push((path, Edit::Write(File { bytes, is_executable })));
    }

    pub fn remove(&mut self, path: PathBuf) {
        self.0.push((path, Edit::Remove));
    }

    /// Removes `folder` if the changes so far remove every file in it, and says whether they do.
    pub fn remove_if_emptied(&mut self, folder: &Path) -> Result<bool> {
        let is_removed =
            |path: &Path| self.0.iter().any(|(edited, edit)| edited == path && matches!(edit, Edit::Remove));
        let mut removals = Vec::new();
        for entry in walkdir::WalkDir::new(folder).follow_root_links(false).contents_first(true) {
            let entry = entry.cannot(format_args!("list {}", folder.display()))?;
            if entry.file_type().is_dir() {
                removals.push((entry.into_path(), Edit::RemoveFolder));
            } else if !is_removed(entry.path()) {
                return Ok(false);
            }
        }
        self.0.extend(removals);
        Ok(true)
    }

    pub fn set_executable(&mut self, path: PathBuf, is_executable: bool) {
        self.0.push((path, Edit::SetExecutable(is_executable)));
    }

    pub fn touches(&self, path: &Path) -> bool {
        self.0.iter().any(|(edited, _)| edited == path)
    }

    pub fn apply(self) -> Result {
        interrupts::deferred(|| self.apply_or_undo())
    }

    fn apply_or_undo(self) -> Result {
        let (mut undo, mut new_folders) = (Vec::new(), Vec::new());
        for (path, edit) in &self.0 {
            new_folders.extend(path.ancestors().skip(1).take_while(|folder| !folder.is_dir()).last());
            match edit.apply(path) {
                // A file that was made behind a dangling link is undone there, so that the link stays.
                Ok(opposite) => undo.push((behind_links(path).unwrap_or_else(|_| path.clone()), opposite)),
                Err(error) => {
                    // Undo as much as possible, and report the first error. A new folder may be where a file was.
                    for folder in new_folders {
                        let _ = fs::remove_dir_all(folder);
                    }
                    for (path, opposite) in undo.iter().rev() {
                        let _ = opposite.apply(path);
                    }
                    return Err(error);
                }
            }
        }
        Ok(())
    }
}

/// The real, absolute path, in a form that other programs take.
pub fn canonical(path: &Path) -> Result<PathBuf> {
    dunce::canonicalize(path).cannot(format_args!("open {}", path.display()))
}

/// The places where Node looks for the package `name` from `folder`, the nearest first.
pub fn in_node_modules(folder: &Path, name: &str) -> impl Iterator<Item = PathBuf> {
    folder.ancestors().map(move |above| above.join("node_modules").join(name))
}

pub fn current_dir() -> Result<PathBuf> {
    canonical(Path::new("."))
}

/// A path for messages: relative if it is below the current folder.
pub fn shown(path: &Path) -> String {
    let relative = current_dir().ok().and_then(|here| Some(path.strip_prefix(here).ok()?.to_owned()));
    relative.as_deref().filter(|relative| !relative.as_os_str().is_empty()).unwrap_or(path).display().to_string()
}

/// A relative path with forward slashes and no `.` or `..`, or `None` if it leads above its start or is absolute.
pub fn normalized(path: impl AsRef<Path>) -> Option<String> {
    let mut steps = Vec::new();
    for component in path.as_ref().components() {
        match component {
            Component::Normal(step) => steps.push(step.to_str()?),
            Component::CurDir => {}
            Component::ParentDir => {
                steps.pop()?;
            }
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(steps.join("/"))
}

/// Every file and link below `root`, by its relative path, in order.
pub fn below(root: &Path) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(root).sort_by_file_name() {
        let entry = entry.cannot(format_args!("list {}", root.display()))?;
        if !entry.file_type().is_dir() {
            found.push(name_below(root, entry.path())?);
        }
    }
    Ok(found)
}

/// The path of `file` from `root`, with forward slashes.
pub fn name_below(root: &Path, file: &Path) -> Result<String> {
    let relative = file.strip_prefix(root).ok().and_then(normalized);
    relative.ok_or_else(|| Error::package(format!("the name of {} is not UTF-8", file.display())))
}

/// Writes all of `contents` below `folder`, or none.
pub fn write_folder(folder: &Path, contents: &Files) -> Result {
    let mut changes = Changes::default();
    for (name, file) in contents {
        changes.write_file(folder.join(name), file.bytes.clone(), file.is_executable);
    }
    changes.apply()
}

/// One line for each file, as `sha256sum` prints and checks them.
pub fn checksums(contents: &Files) -> String {
    contents.iter().map(|(path, file)| format!("{}  {path}\n", sha256(&file.bytes))).collect()
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Enough of a hash to name a folder by.
pub fn short_hash(bytes: impl AsRef<[u8]>) -> String {
    sha256(bytes)[..16].into()
}

/// Holds what can be made or fetched again.
pub fn cache_dir() -> Result<PathBuf> {
    // Windows has one folder for both, and deleting the cache must not take the installed servers with it.
    let name = if cfg!(windows) { "cargo-mcp-cache" } else { "cargo-mcp" };
    user_dir("CARGO_MCP_CACHE_DIR", dirs::cache_dir(), name)
}

/// Holds installed servers and the user's named templates.
pub fn data_dir() -> Result<PathBuf> {
    user_dir("CARGO_MCP_DATA_DIR", dirs::data_local_dir(), "cargo-mcp")
}

fn user_dir(variable: &str, standard: Option<PathBuf>, name: &str) -> Result<PathBuf> {
    let folder = std::env::var_os(variable).map(PathBuf::from).or_else(|| Some(standard?.join(name)));
    let folder =
        folder.ok_or_else(|| Error::environment("cannot find the home folder").help(format!("set {variable}")))?;
    std::path::absolute(folder).cannot(format_args!("use {variable}"))
}

/// Keeps other processes out of `folder`, one of this program's own, until the result is dropped.
pub fn lock(folder: &Path) -> Result<fs::File> {
    create_dir(folder)?;
    let file = fs::File::create(folder.join(".lock")).and_then(|file| file.lock().map(|()| file));
    file.cannot(format_args!("lock {}", folder.display()))
}

/// Makes other edits in a user's `folder` wait until the result is dropped. Take it before reading what will be
/// changed, and only once: a second lock on the same folder waits for the first. Nothing is written to the folder.
pub fn lock_for_edit(folder: &Path) -> Result<fs::File> {
    // Windows cannot lock a folder, so a temporary file that is named after it stands in.
    let file = if cfg!(windows) {
        let name = short_hash(canonical(folder)?.as_os_str().as_encoded_bytes());
        fs::File::create(std::env::temp_dir().join(format!("cargo-mcp-{name}.lock")))
    } else {
        fs::File::open(folder)
    };
    file.and_then(|file| file.lock().map(|()| file)).cannot(format_args!("lock {}", folder.display()))
}

/// As `lock_for_edit`, for the folder that really holds `file`. That folder is created if it is missing.
pub fn lock_file_for_edit(file: &Path) -> Result<fs::File> {
    let target = behind_links(file)?;
    let folder = target.parent().unwrap_or(&target);
    create_dir(folder)?;
    lock_for_edit(folder)
}
