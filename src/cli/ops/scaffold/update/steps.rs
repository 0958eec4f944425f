//! Works out what an update does to each of the package's files.

use super::merge::{Step, merge};
use super::renames;
use crate::ops::scaffold::template::record::{Ancestor, Record};
use crate::ops::scaffold::template::render;
use crate::util::error::{Error, Result};
use crate::util::files::{self, Changes, File, Files};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub struct FileChange {
    pub path: String,
    pub renamed_from: Option<String>,
    pub kind: ChangeKind,
}

#[derive(PartialEq)]
pub enum ChangeKind {
    Added,
    Updated,
    Removed,
    /// Says what the user has to decide.
    Conflict(&'static str),
}

/// The package in `root`, between the template's `old` files and its `new` ones.
pub struct Sides<'a> {
    pub root: &'a Path,
    pub old: &'a Record,
    pub new: &'a Files,
}

impl Sides<'_> {
    pub fn work_out(&self, changes: &mut Changes) -> Result<Vec<FileChange>> {
        let renames = self.renames()?;
        let mut changed = Vec::new();
        // Removals come first, because a new file or folder may need the name.
        for (name, ancestor) in self.old.files.iter().filter(|(name, _)| !self.new.contains_key(*name)) {
            let Some(ours) = self.ours(name)? else { continue };
            let kind = match merge(Some(ancestor), Some(&ours.bytes), None) {
                _ if renames.values().any(|from| from == name) => None,
                Some(Step::Conflict(_, why)) => Some(ChangeKind::Conflict(why)),
                _ => Some(ChangeKind::Removed),
            };
            if !matches!(kind, Some(ChangeKind::Conflict(_))) {
                changes.remove(path_inside(self.root, name)?);
            }
            changed.extend(kind.map(|kind| FileChange { path: name.clone(), renamed_from: None, kind }));
        }
        for (name, theirs) in self.new {
            let old_name = renames.get(name.as_str()).copied().unwrap_or(name);
            changed.extend(self.follow(old_name, name, theirs, changes)?);
        }
        changed.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(changed)
    }

    fn ours(&self, name: &str) -> Result<Option<File>> {
        let path = path_inside(self.root, name)?;
        path.is_file().then(|| File::read(&path)).transpose()
    }

    /// The package's file that stands where `path` needs a folder.
    fn file_above<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.ancestors().skip(1).take_while(|above| *above != self.root).find(|above| above.is_file())
    }

    /// The template's renames, by new path, except those that would move one of the package's files onto another.
    fn renames(&self) -> Result<BTreeMap<&str, &str>> {
        let gone = self.old.files.iter().filter(|(name, _)| !self.new.contains_key(*name));
        let gone: Vec<_> = gone.map(|(name, ancestor)| (name.as_str(), ancestor)).collect();
        let added = self.new.iter().filter(|(name, _)| !self.old.files.contains_key(*name));
        let added: Vec<_> = added.map(|(name, file)| (name.as_str(), Ancestor::of(&file.bytes))).collect();
        let added: Vec<_> = added.iter().map(|(name, contents)| (*name, contents)).collect();
        let mut possible = BTreeMap::new();
        for (to, from) in renames::find(&gone, &added) {
            let (source, target) = (path_inside(self.root, from)?, path_inside(self.root, to)?);
            // Where names ignore case, a file that only changes its capitals seems to be there already.
            let is_same_file =
                from.eq_ignore_ascii_case(to) && files::canonical(&source).ok() == files::canonical(&target).ok();
            // The old file is removed, so nothing may keep its contents from their new place.
            let is_blocked = self.file_above(&target).is_some_and(|file| file != source);
            if !source.exists() || !(target.exists() || is_blocked) || is_same_file {
                possible.insert(to, from);
            }
        }
        Ok(possible)
    }

    /// Brings the template's file `name`, which was called `old_name`, into the package.
    fn follow(&self, old_name: &str, name: &str, theirs: &File, changes: &mut Changes) -> Result<Option<FileChange>> {
        let path = path_inside(self.root, name)?;
        let moving = if old_name == name { None } else { self.ours(old_name)? };
        let renamed_from = moving.is_some().then(|| old_name.to_owned());
        let ours = if moving.is_some() { moving } else { self.ours(name)? };
        let our_bytes = ours.as_ref().map(|ours| ours.bytes.as_slice());
        let (merged, mut conflict) = match merge(self.old.files.get(old_name), our_bytes, Some(theirs)) {
            Some(Step::Write(bytes)) => (Some(bytes), None),
            Some(Step::Conflict(bytes, why)) => (bytes, Some(why)),
            None | Some(Step::Remove) => (None, None),
        };
        let mut bytes = merged.or_else(|| renamed_from.as_ref().and(our_bytes).map(Vec::from));
        if bytes.is_some() && path.is_dir() && !changes.remove_if_emptied(&path)? {
            bytes = None;
            conflict = Some("the template has a file where you have a folder, which is kept");
        }
        if bytes.is_some() && self.file_above(&path).is_some_and(|file| !changes.touches(file)) {
            bytes = None;
            conflict = Some("it is not added, since you have a file where the template has a folder");
        }
        // The package's own choice stands, unless the template has changed its mind. A record that does not know
        // what the template had can only make a file executable.
        let was_executable = self.old.executable.as_ref().is_some_and(|listed| listed.contains(old_name));
        let is_executable = match &ours {
            Some(ours) if theirs.is_executable == was_executable || !cfg!(unix) => ours.is_executable,
            _ => theirs.is_executable,
        };
        let changes_mode = ours.as_ref().is_some_and(|ours| ours.is_executable != is_executable);
        let kind = match conflict {
            Some(why) => ChangeKind::Conflict(why),
            None if bytes.is_none() && !changes_mode => return Ok(None),
            None if ours.is_none() => ChangeKind::Added,
            None => ChangeKind::Updated,
        };
        if let Some(bytes) = bytes {
            changes.write_file(path.clone(), bytes, is_executable);
        }
        if changes_mode {
            changes.set_executable(path, is_executable);
        }
        Ok(Some(FileChange { path: name.into(), renamed_from, kind }))
    }
}

/// Joins `name` to `root`, and refuses it if a symbolic link would lead outside the package.
pub fn path_inside(root: &Path, name: &str) -> Result<PathBuf> {
    let path = root.join(render::safe_path(name, name)?);
    let existing = path.ancestors().find(|above| above.symlink_metadata().is_ok()).unwrap_or(root);
    if files::canonical(existing).is_ok_and(|real| real.starts_with(root)) {
        return Ok(path);
    }
    Err(Error::package(format!("{name} is behind a link that leads outside the package")))
}
