//! The parts of a package that are written or edited without a template.

pub mod cargo_workspace;
pub mod ignored;
pub mod inherit;
pub mod joining;
pub mod library;
pub mod package_name;
pub mod port;
pub mod script_stub;
pub mod source_folder;
pub mod stubs;
