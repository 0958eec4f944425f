//! What to build, and how.

use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq)]
pub enum Flavor {
    /// Only the functions, to be run under the bridge inside this CLI.
    Worker,
    /// The functions and the bridge.
    Executable,
}

#[derive(Clone, Default)]
pub struct BuildOptions {
    pub release: bool,
    pub target: Option<String>,
    /// For a package that is not where its target directory should be, such as an unpacked archive.
    pub target_dir: Option<PathBuf>,
}
