//! The tool packages of a workspace, and which of them a command line chooses.

use crate::package::features::FeatureChoice;
use crate::package::project::{Language, MANIFEST, MISSPELT_MANIFEST, Project};
use crate::package::workspace::Workspace;
use crate::util::error::{Error, Result};
use crate::util::files;
use mcp_tools_runtime::suggest;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

static ARE_CHOSEN: AtomicBool = AtomicBool::new(false);

/// Whether this command works on members of a workspace, and so may have been typed in another package's folder.
pub fn are_chosen() -> bool {
    ARE_CHOSEN.load(Ordering::Relaxed)
}

/// A member that has a manifest. Nothing is known yet of what its files hold, so any of them may be unreadable.
#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub root: PathBuf,
    pub workspace: Arc<Workspace>,
}

impl Member {
    pub fn project(&self) -> Result<Project> {
        Ok(Project::find(Some(&self.root))?.in_workspace(self.workspace.clone()))
    }

    /// Its folder from the workspace's root, with forward slashes.
    pub fn folder(&self) -> String {
        let below = files::name_below(&self.workspace.root, &self.root);
        let folder = below.unwrap_or_else(|_| self.root.display().to_string());
        if folder.is_empty() { ".".into() } else { folder }
    }
}

/// The name in the package file, or else in the manifest, or else the folder's.
pub fn name_of(root: &Path) -> String {
    let in_package_file = |language: Language| {
        let file = language.read_package_file(root)?;
        file.get("package").unwrap_or(&file)["name"].as_str().map(String::from)
    };
    let name = [Language::Rust, Language::JavaScript].into_iter().find_map(in_package_file);
    name.or_else(|| server_name(root)).unwrap_or_else(|| root.file_name().unwrap_or_default().to_string_lossy().into())
}

/// The name in the manifest.
pub fn server_name(root: &Path) -> Option<String> {
    Project::at(root).ok()?.document.value["name"].as_str().map(String::from)
}

/// Every member that has a manifest, in the order of their folders.
pub fn all(workspace: Workspace) -> Result<Vec<Member>> {
    // `Member::project` reports a misspelt manifest, a link to none and a misspelt member, so none is passed over.
    let has_manifest =
        |folder: &Path| [MANIFEST, MISSPELT_MANIFEST].iter().any(|name| folder.join(name).symlink_metadata().is_ok());
    let mut folders = workspace.folders()?;
    folders.retain(|folder| has_manifest(folder));
    folders.extend(workspace.named_folders().into_iter().filter(|folder| !folder.exists()));
    let workspace = Arc::new(workspace);
    Ok(folders.into_iter().map(|root| Member { name: name_of(&root), root, workspace: workspace.clone() }).collect())
}

/// What a command line says about the packages to work on.
#[derive(Default)]
pub struct Choice<'a> {
    /// In place of the current folder.
    pub path: Option<&'a Path>,
    pub whole_workspace: bool,
    pub packages: &'a [String],
    pub excluded: &'a [String],
}

pub enum Chosen {
    /// The package that holds the folder, with no member asked for.
    Package(Box<Project>),
    /// At least one.
    Members(Vec<Member>),
}

impl Choice<'_> {
    /// Also fails if `--features` names one that none of the chosen packages has.
    pub fn resolve(&self) -> Result<Chosen> {
        let chosen = self.choose()?;
        let roots = match &chosen {
            Chosen::Package(project) => vec![&project.root],
            Chosen::Members(members) => members.iter().map(|member| &member.root).collect(),
        };
        FeatureChoice::current()
            .check(|| roots.iter().filter_map(|root| Language::Rust.read_package_file(root)).collect())?;
        Ok(chosen)
    }

    fn choose(&self) -> Result<Chosen> {
        let members = if self.whole_workspace || !self.packages.is_empty() {
            self.members_around()?
        } else {
            match Project::find(self.path) {
                Ok(project) if self.excluded.is_empty() => return Ok(Chosen::Package(project.into())),
                Ok(_) => return Err(Error::usage("inside a package, --exclude needs --workspace")),
                Err(error) => Some(self.members_at_root()?).filter(|members| !members.is_empty()).ok_or(error)?,
            }
        };
        let (wanted, excluded) = (named(&members, self.packages)?, named(&members, self.excluded)?);
        let is_chosen = |member: &&Member| {
            let is_wanted = self.whole_workspace || self.packages.is_empty() || wanted.contains(&&member.root);
            is_wanted && !excluded.contains(&&member.root)
        };
        let chosen: Vec<_> = members.iter().filter(is_chosen).cloned().collect();
        if chosen.is_empty() {
            return Err(Error::usage("--exclude leaves no package to work on"));
        }
        ARE_CHOSEN.store(true, Ordering::Relaxed);
        Ok(Chosen::Members(chosen))
    }

    /// For a command that works on a single package.
    pub fn resolve_one(&self) -> Result<Project> {
        let members = match self.resolve()? {
            Chosen::Package(project) => return Ok(*project),
            Chosen::Members(members) => members,
        };
        match (self.packages, members.as_slice()) {
            ([], _) => {
                let names: Vec<_> = members.iter().map(|member| member.name.as_str()).collect();
                Err(Error::usage("this is a workspace, and the command works on one package")
                    .help(format!("choose one with -p NAME: {}", names.join(", "))))
            }
            (_, [member]) => member.project(),
            ([pattern, ..], _) => {
                let folders: Vec<_> = members.iter().map(Member::folder).collect();
                Err(Error::usage(format!("`{pattern}` matches several members, and the command works on one"))
                    .help(format!("choose one by its folder, with -p: {}", folders.join(", "))))
            }
        }
    }

    /// The members, if the folder is a workspace's root, or lies below it and in none of its crates or npm packages.
    fn members_at_root(&self) -> Result<Vec<Member>> {
        let Ok(start) = files::canonical(self.path.unwrap_or(Path::new("."))) else { return Ok(Vec::new()) };
        for folder in start.ancestors().take(if self.path.is_some() { 1 } else { usize::MAX }) {
            let has = |name: &str| folder.join(name).exists();
            if has(MANIFEST) || has(MISSPELT_MANIFEST) {
                break;
            }
            if let Some(workspace) = Workspace::at(folder)? {
                return all(workspace);
            }
            if has(Language::Rust.package_file()) || has(Language::JavaScript.package_file()) {
                break;
            }
        }
        Ok(Vec::new())
    }

    /// The members of the workspace that holds the folder. As in cargo, a package in none is its own only member.
    fn members_around(&self) -> Result<Vec<Member>> {
        let start = match self.path {
            Some(path) if !path.exists() => return Err(Error::usage(format!("{} does not exist", path.display()))),
            path => files::canonical(path.unwrap_or(Path::new(".")))?,
        };
        let workspace = match start.ancestors().find(|folder| folder.join(MANIFEST).exists()) {
            Some(package) => Workspace::of(package)?.unwrap_or_else(|| Workspace::alone(package)),
            None => Workspace::enclosing(&start)?.ok_or_else(|| {
                Error::usage(format!("{} is in no workspace", start.display())).help(
                    "a root has `[workspace]` in Cargo.toml, `workspaces` in package.json, or pnpm-workspace.yaml",
                )
            })?,
        };
        let root = workspace.root.clone();
        Some(all(workspace)?).filter(|members| !members.is_empty()).ok_or_else(|| {
            Error::package(format!("no member of the workspace in {} has a {MANIFEST}", root.display()))
                .help("`cargo mcp new NAME` starts a package, and `cargo mcp init` adds a manifest to a library")
        })
    }
}

/// The folders of the members that `patterns` name. Failing a package's name, one may be a folder or a server's name.
fn named<'a>(members: &'a [Member], patterns: &[String]) -> Result<Vec<&'a PathBuf>> {
    let ways: [fn(&Member) -> Option<String>; 3] =
        [|member| Some(member.name.clone()), |member| Some(member.folder()), |member| server_name(&member.root)];
    let mut folders = Vec::new();
    for pattern in patterns {
        let trimmed = pattern.trim_end_matches('/').trim_start_matches("./");
        let glob = globset::Glob::new(trimmed).map_err(Error::usage)?.compile_matcher();
        let matches = |way: fn(&Member) -> Option<String>| -> Vec<_> {
            members.iter().filter(|member| way(member).is_some_and(|name| glob.is_match(name))).collect()
        };
        let found = ways.into_iter().map(matches).find(|found| !found.is_empty()).ok_or_else(|| {
            Error::usage(format!("no member with a {MANIFEST} matches `{pattern}`"))
                .help(suggest::hint(pattern, members.iter().map(|member| member.name.as_str())))
        })?;
        folders.extend(found.into_iter().map(|member| &member.root));
    }
    Ok(folders)
}
