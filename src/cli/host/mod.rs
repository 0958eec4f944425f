//! The host crate: a small program, written under the target directory, that joins a package to the runtime.

mod build;
mod calls;
mod cargo_toml;
mod compile;
pub mod describe;
pub mod describe_scripts;
pub mod launch;
mod lock_file;
mod missing_crates;
mod mistakes;
mod options;
pub mod runtime_source;
mod source;

pub use build::{build, refresh_types};
pub use options::{BuildOptions, Flavor};
