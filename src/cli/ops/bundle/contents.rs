//! The contents that all formats share, and the bundle that each format builds from them.

use crate::lint::check::Checked;
use crate::ops::shipping::metadata::Metadata;
use crate::ops::shipping::server::{self, ServerFiles};
use crate::util::archive;
use crate::util::error::Result;
use crate::util::files::{self, Files};
use std::path::{Path, PathBuf};

pub(super) struct Contents<'a> {
    pub package: &'a Checked,
    pub metadata: &'a Metadata,
    pub target: String,
    pub server: ServerFiles,
    /// The server's command-line arguments.
    pub arguments: Vec<String>,
    /// The licence files and the README.
    pub notices: Files,
}

pub enum Packing {
    Zip,
    TarGz,
    Folder,
}

pub struct Bundle {
    /// The name of its file or folder.
    pub name: String,
    pub packing: Packing,
    /// The executable's path among the `files`.
    pub program: String,
    pub files: Files,
}

/// How the name of every bundle for `target` starts.
pub(super) fn stem(metadata: &Metadata, target: &str) -> String {
    format!("{}-{}-{target}", metadata.file_name(), metadata.version)
}

impl Contents<'_> {
    pub fn description(&self) -> &str {
        let described = self.package.manifest.description.as_ref().or(self.metadata.description.as_ref());
        described.unwrap_or(&self.metadata.name)
    }

    /// The layout that most formats start from: the notices, and the server in `server/`.
    pub fn bundle(&self, name_suffix: &str, packing: Packing) -> Bundle {
        let program = format!("server/{}", self.server.program);
        let mut files = self.notices.clone();
        files.extend(server::inside("server", self.server.files.clone()));
        Bundle { name: stem(self.metadata, &self.target) + name_suffix, packing, program, files }
    }
}

impl Bundle {
    pub fn add(&mut self, path: &str, text: String) {
        self.files.insert(path.into(), text.into());
    }

    /// The archive, unless the bundle is a folder.
    pub fn pack(&self) -> Result<Option<Vec<u8>>> {
        match self.packing {
            Packing::Zip => archive::zip(&self.files).map(Some),
            Packing::TarGz => archive::tar_gz(&self.files).map(Some),
            Packing::Folder => Ok(None),
        }
    }

    /// Writes the bundle into `dist`, and returns its path.
    pub fn save(&self, dist: &Path) -> Result<PathBuf> {
        self.save_packed(self.pack()?, dist)
    }

    pub fn save_packed(&self, packed: Option<Vec<u8>>, dist: &Path) -> Result<PathBuf> {
        let path = dist.join(&self.name);
        match packed {
            Some(bytes) => files::write(&path, bytes)?,
            None => {
                files::remove_dir(&path)?;
                files::write_folder(&path, &self.files)?;
            }
        }
        Ok(path)
    }
}
