//! Flags that several commands take.

use crate::host::BuildOptions;
use crate::host::launch::LaunchOptions;
use crate::package::members::Choice;
use crate::package::project::Project;
use crate::util::error::Result;
use crate::util::git::Selection;
use clap::{ArgAction, Args, ValueEnum};
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct PackagePath {
    /// The package's folder [default: the one that holds the current folder]
    #[arg(long, value_name = "DIR")]
    pub path: Option<PathBuf>,
    /// The member of the workspace to work on
    #[arg(long = "package", short = 'p', value_name = "NAME")]
    member: Option<String>,
}

impl PackagePath {
    pub fn find(&self) -> Result<Project> {
        self.find_at(self.path.as_deref())
    }

    pub fn find_at(&self, path: Option<&Path>) -> Result<Project> {
        Choice { path, packages: self.member.as_slice(), ..Choice::default() }.resolve_one()
    }
}

#[derive(Args)]
pub struct LaunchFlags {
    /// Build the functions with optimizations
    #[arg(long)]
    release: bool,
    /// The Node.js program for a JavaScript package [default: `node` on PATH]
    #[arg(long, value_name = "PATH")]
    node: Option<PathBuf>,
}

impl LaunchFlags {
    pub fn options(&self) -> LaunchOptions {
        LaunchOptions {
            build: BuildOptions { release: self.release, ..BuildOptions::default() },
            node: self.node.clone(),
            exchange: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Default, ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
}

pub fn parse_assignment(text: &str) -> std::result::Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.into(), value.into())).ok_or("write it as NAME=VALUE")
}

#[derive(Args, Clone)]
pub struct SelectionFlags {
    /// The git branch to use
    #[arg(long, conflicts_with_all = ["tag", "rev"])]
    branch: Option<String>,
    /// The git tag to use
    // A list, because `new` and `init` let it be repeated for an OpenAPI document.
    #[arg(long, conflicts_with = "rev", action = ArgAction::Set)]
    pub tag: Vec<String>,
    /// The git commit to use
    #[arg(long)]
    rev: Option<String>,
    /// The folder to use, within the repository
    #[arg(long, value_name = "DIR")]
    subfolder: Option<String>,
}

impl From<SelectionFlags> for Selection {
    fn from(SelectionFlags { branch, tag, rev, subfolder }: SelectionFlags) -> Self {
        Self { branch, tag: tag.into_iter().next(), rev, subfolder }
    }
}
