//! A package as the CLI or an executable hands it to a server.

use crate::executor::WorkerCommand;
use crate::model::environment::Environment;
use crate::model::manifest::Manifest;
use crate::support::secrets::Secrets;
use crate::worker::{Function, Start};
use std::io::{self, Read};
use std::path::PathBuf;

/// A checked manifest, and the code and files behind it.
pub struct Package {
    /// What it offers.
    pub manifest: Manifest,
    /// The package's version.
    pub version: String,
    /// Where its resource files are.
    pub files: Files,
    /// Where its functions run.
    pub functions: Functions,
    /// The variables that its server and its functions see.
    pub environment: Environment,
}

/// Where a package's resource files are.
#[derive(Clone)]
pub enum Files {
    /// In this folder, which they may not lead out of.
    Folder(PathBuf),
    /// In the executable, by the path that the manifest gives.
    Embedded(&'static [(&'static str, &'static [u8])]),
}

/// Where a package's functions run, numbered as in [`Manifest::functions`].
pub enum Functions {
    /// In this process.
    InProcess(Vec<Function>),
    /// In this process, once the package's `start` has succeeded.
    AfterStart(Start, Vec<Function>),
    /// In a supervised process.
    Worker(WorkerCommand),
}

impl Package {
    /// The values of its secret variables.
    pub fn secrets(&self) -> Secrets {
        let secrets = Secrets::default();
        self.environment.add_secrets(&self.manifest.variables(), &secrets);
        secrets
    }
}

impl Files {
    /// Reads up to one byte more than `limit`.
    pub(crate) fn read(&self, file: &str, limit: usize) -> io::Result<Vec<u8>> {
        let source: Box<dyn Read> = match self {
            Self::Embedded(files) => {
                Box::new(files.iter().find(|(name, _)| *name == file).ok_or(io::ErrorKind::NotFound)?.1)
            }
            Self::Folder(root) => {
                // Checked on every read: a link may have changed since the package was validated.
                let path = root.join(file).canonicalize()?;
                if !path.starts_with(root.canonicalize()?) {
                    return Err(io::Error::other("it leads out of the package"));
                }
                Box::new(std::fs::File::open(path)?)
            }
        };
        let mut bytes = Vec::new();
        source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
