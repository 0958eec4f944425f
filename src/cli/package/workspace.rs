//! A cargo, npm or pnpm workspace, read from the files at its root. No program is run.

use crate::document::Document;
use crate::util::error::{Error, Result};
use crate::util::files;
use serde_json::Value;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

pub const CARGO_FILE: &str = "Cargo.toml";
pub const NPM_FILE: &str = "package.json";
pub const PNPM_FILE: &str = "pnpm-workspace.yaml";
const GLOB_SIGNS: [char; 4] = ['*', '?', '[', '{'];
/// The files that say who the members are.
pub const ROOT_FILES: [&str; 3] = [CARGO_FILE, NPM_FILE, PNPM_FILE];

/// A root may be of several kinds at once, and then has the members of each.
#[derive(Clone)]
pub struct Workspace {
    pub root: PathBuf,
    /// Each of these is a whole file, or null if that file says nothing of the workspace.
    cargo: Value,
    npm: Value,
    pnpm: Value,
}

impl Workspace {
    /// The workspace whose root is `folder`, which is canonical.
    pub fn at(folder: &Path) -> Result<Option<Self>> {
        // Any other file is left unparsed, so that a mistake in a stranger's file above a package stops nothing.
        let has_table =
            |text: &str| text.lines().any(|line| line.trim_start_matches([' ', '\t', '[']).starts_with("workspace"));
        let cargo = read_if(&folder.join(CARGO_FILE), has_table)?;
        let npm = read_if(&folder.join(NPM_FILE), |text| text.contains("\"workspaces\"") || text.contains("\"mcp\""))?;
        let pnpm = read_if(&folder.join(PNPM_FILE), |_| true)?;
        let is_cargo = cargo["workspace"].is_object();
        let is_npm = !npm["workspaces"].is_null() || !npm["mcp"]["members"].is_null() || !pnpm.is_null();
        Ok((is_cargo || is_npm).then(|| Self {
            root: folder.into(),
            cargo: if is_cargo { cargo } else { Value::Null },
            npm,
            pnpm,
        }))
    }

    /// For a package that is in no workspace.
    pub fn alone(folder: &Path) -> Self {
        Self { root: folder.into(), cargo: Value::Null, npm: Value::Null, pnpm: Value::Null }
    }

    /// The nearest workspace at or above `folder`, whether or not it has `folder` as a member.
    pub fn enclosing(folder: &Path) -> Result<Option<Self>> {
        folder.ancestors().find_map(|above| Self::at(above).transpose()).transpose()
    }

    /// The workspace that has `folder` as a member or as its root. Of several, it is the outermost.
    pub fn of(folder: &Path) -> Result<Option<Self>> {
        let mut outermost = None;
        for above in folder.ancestors() {
            if let Some(workspace) = Self::at(above)?
                && workspace.has(folder)?
            {
                outermost = Some(workspace);
            }
        }
        Ok(outermost)
    }

    /// `[workspace.metadata.mcp]` and the `mcp` of `package.json`, where present, each with the file that holds it.
    pub fn settings(&self) -> impl Iterator<Item = (PathBuf, &Value)> {
        let tables = [(CARGO_FILE, &self.cargo["workspace"]["metadata"]["mcp"]), (NPM_FILE, &self.npm["mcp"])];
        tables.into_iter().filter(|(_, table)| !table.is_null()).map(|(file, table)| (self.root.join(file), table))
    }

    /// The version that crates inherit.
    pub fn version(&self) -> Option<semver::Version> {
        inherited_version(&self.cargo)
    }

    /// The folder of every member, with or without a manifest, in order. The root is one of them.
    pub fn folders(&self) -> Result<BTreeSet<PathBuf>> {
        let mut folders = self.listed()?;
        folders.extend(self.path_dependencies(&folders));
        let excluded = self.own_list("exclude")?;
        folders.retain(|folder| !excluded.contains(folder));
        Ok(folders)
    }

    /// The folders that `members` of our own settings names without a glob, whether or not they exist.
    pub fn named_folders(&self) -> BTreeSet<PathBuf> {
        let lists = self.settings().filter_map(|(_, settings)| settings["members"].as_array());
        let names = lists.flatten().filter_map(Value::as_str);
        let plain = names.filter(|name| !name.starts_with('!') && !name.contains(GLOB_SIGNS));
        plain.filter_map(files::normalized).map(|name| self.root.join(name)).collect()
    }

    fn has(&self, folder: &Path) -> Result<bool> {
        let listed = self.listed()?;
        // Reading every crate is the slow part, so it comes last.
        let is_member = listed.contains(folder) || self.path_dependencies(&listed).contains(folder);
        Ok(is_member && !self.own_list("exclude")?.contains(folder))
    }

    fn listed(&self) -> Result<BTreeSet<PathBuf>> {
        let mut folders = self.expand(&self.cargo["workspace"]["members"], "`members`", CARGO_FILE)?;
        // Cargo demands that `exclude` names whatever a glob matches and is no crate, so that says nothing of those.
        folders.retain(|folder| !self.cargo_excludes(folder) || !folder.join(CARGO_FILE).exists());
        let workspaces = &self.npm["workspaces"];
        // Yarn also has the form { "packages": [...] }.
        let workspaces = if workspaces.is_object() { &workspaces["packages"] } else { workspaces };
        folders.extend(self.expand(workspaces, "`workspaces`", NPM_FILE)?);
        folders.extend(self.expand(&self.pnpm["packages"], "`packages`", PNPM_FILE)?);
        folders.extend(self.own_list("members")?);
        folders.insert(self.root.clone());
        Ok(folders)
    }

    /// The folders that `members` or `exclude` of our own settings names.
    fn own_list(&self, key: &str) -> Result<BTreeSet<PathBuf>> {
        let mut folders = BTreeSet::new();
        for (file, settings) in self.settings() {
            folders.extend(self.expand(&settings[key], &format!("`mcp.{key}`"), file)?);
        }
        Ok(folders)
    }

    fn cargo_excludes(&self, folder: &Path) -> bool {
        cargo_excludes(&self.cargo["workspace"], &self.root, folder)
    }

    /// Cargo also takes for members the crates below the root that members depend on by path.
    fn path_dependencies(&self, members: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        let mut found = BTreeSet::new();
        let mut unvisited: Vec<_> = members.iter().filter(|_| !self.cargo.is_null()).cloned().collect();
        while let Some(folder) = unvisited.pop() {
            // A crate that cannot be read is reported by the command that works on it.
            let file = read_if(&folder.join(CARGO_FILE), |text| text.contains("path") || text.contains("workspace"));
            for path in self.dependency_paths(&folder, &file.unwrap_or_default()) {
                let is_new = path.starts_with(&self.root) && !members.contains(&path) && !self.cargo_excludes(&path);
                if is_new && found.insert(path.clone()) {
                    unvisited.push(path);
                }
            }
        }
        found
    }

    fn dependency_paths(&self, folder: &Path, file: &Value) -> Vec<PathBuf> {
        let path = |(name, dependency): (&String, &Value)| {
            let (base, dependency) = if dependency["workspace"] == true {
                (self.root.as_path(), &self.cargo["workspace"]["dependencies"][name])
            } else {
                (folder, dependency)
            };
            files::canonical(&base.join(dependency["path"].as_str()?)).ok()
        };
        dependencies(file).filter_map(path).collect()
    }

    /// The folders that a list of globs matches. A glob that starts with `!` takes its matches away.
    fn expand(&self, list: &Value, key: &str, file: impl AsRef<Path>) -> Result<BTreeSet<PathBuf>> {
        let mistake =
            |what: String| Error::package(format!("{key} in {} {what}", files::shown(&self.root.join(&file))));
        let globs: Option<Vec<String>> =
            serde_json::from_value(list.clone()).map_err(|_| mistake("must be a list of folders or globs".into()))?;
        let (mut wanted, mut unwanted) = (BTreeSet::new(), BTreeSet::new());
        for glob in globs.unwrap_or_default() {
            let (glob, found) = glob.strip_prefix('!').map_or((glob.as_str(), &mut wanted), |it| (it, &mut unwanted));
            found.extend(matching(&self.root, glob).map_err(|error| mistake(format!("has a bad glob: {error}")))?);
        }
        Ok(&wanted - &unwanted)
    }
}

/// `table` is the `[workspace]` at `root`. As in cargo, `exclude` holds no globs, and yields to a member that is named
/// in full.
pub fn cargo_excludes(table: &Value, root: &Path, folder: &Path) -> bool {
    let is_under = |key: &str| {
        let paths = table[key].as_array().into_iter().flatten().filter_map(Value::as_str);
        paths.map(|path| root.join(path)).any(|path| folder.starts_with(path))
    };
    is_under("exclude") && !is_under("members")
}

/// The dependencies of every kind and platform in a parsed `Cargo.toml`.
pub(super) fn dependencies(file: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let owners = file["target"].as_object().into_iter().flat_map(|targets| targets.values()).chain([file]);
    let kinds = ["dependencies", "dev-dependencies", "build-dependencies"];
    owners.flat_map(move |owner| kinds.map(|kind| owner[kind].as_object())).flatten().flatten()
}

/// The version in `[workspace.package]` of a parsed `Cargo.toml`.
pub fn inherited_version(root_file: &Value) -> Option<semver::Version> {
    root_file["workspace"]["package"]["version"].as_str()?.parse().ok()
}

/// Null if the file is missing, or if its text is not `wanted`.
fn read_if(path: &Path, wanted: impl Fn(&str) -> bool) -> Result<Value> {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    let text = files::without_bom(&text);
    if text.is_empty() || !wanted(text) {
        return Ok(Value::Null);
    }
    let parsed = if path.ends_with(CARGO_FILE) {
        toml_edit::de::from_str(text).map_err(|error| error.to_string())
    } else {
        let Document { value, syntax_error, .. } = Document::parse(path, text);
        syntax_error.map_or(Ok(value), |error| Err(error.message))
    };
    parsed.map_err(|cause| Error::package(format!("cannot read {}: {}", files::shown(path), cause.trim_end())))
}

type Matches = std::result::Result<Vec<PathBuf>, globset::Error>;

fn matching(root: &Path, glob: &str) -> Matches {
    Ok(follow(root, glob, below)?.iter().filter_map(|folder| files::canonical(folder).ok()).collect())
}

/// Whether `glob` will find `member` once that exists. Both are relative to the root.
pub fn will_find(glob: &str, member: &str) -> bool {
    leads_to(glob, member, is_skipped_name)
}

/// The same for cargo, whose wildcards skip no folder.
pub fn cargo_will_find(glob: &str, member: &str) -> bool {
    leads_to(glob, member, |_| false)
}

fn leads_to(glob: &str, member: &str, is_skipped: fn(&str) -> bool) -> bool {
    let member = Path::new(member);
    let towards_member = |folder: &Path, depths: RangeInclusive<usize>| {
        let steps = member.strip_prefix(folder).into_iter().flatten();
        let steps: Vec<_> = steps.take_while(|name| !is_skipped(&name.to_string_lossy())).collect();
        let depths = (0..=steps.len()).filter(|depth| depths.contains(depth));
        depths.map(|depth| folder.iter().chain(steps[..depth].iter().copied()).collect()).collect()
    };
    let glob = files::normalized(glob).unwrap_or_default();
    follow(Path::new(""), &glob, towards_member).is_ok_and(|found| found.iter().any(|folder| folder == member))
}

/// Follows the glob one step at a time, so that `below` lists only the folders which it can match.
fn follow(root: &Path, glob: &str, below: impl Fn(&Path, RangeInclusive<usize>) -> Vec<PathBuf>) -> Matches {
    let mut folders = vec![root.to_owned()];
    for step in Path::new(glob).components().map(|step| step.as_os_str().to_string_lossy()) {
        folders = match &*step {
            "*" => folders.iter().flat_map(|folder| below(folder, 1..=1)).collect(),
            "**" => folders.iter().flat_map(|folder| below(folder, 0..=usize::MAX)).collect(),
            pattern if pattern.contains(GLOB_SIGNS) => {
                let matcher = globset::Glob::new(pattern)?.compile_matcher();
                let children = folders.iter().flat_map(|folder| below(folder, 1..=1));
                children.filter(|child| child.file_name().is_some_and(|name| matcher.is_match(name))).collect()
            }
            name => folders.iter().map(|folder| folder.join(name)).collect(),
        };
    }
    Ok(folders)
}

fn is_skipped_name(name: &str) -> bool {
    name.starts_with('.') || name == "node_modules"
}

/// The folders at those depths, without hidden ones, installed packages and build output.
fn below(folder: &Path, depths: RangeInclusive<usize>) -> Vec<PathBuf> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_skipped = is_skipped_name(&name) || entry.path().join("CACHEDIR.TAG").exists();
        entry.depth() == 0 || (entry.path().is_dir() && !is_skipped)
    };
    let walk = walkdir::WalkDir::new(folder).min_depth(*depths.start()).max_depth(*depths.end());
    walk.into_iter().filter_entry(is_wanted).flatten().map(walkdir::DirEntry::into_path).collect()
}
