//! The parts of a package that are written or edited without a template.

pub mod ignored;
pub mod library;
pub mod package_name;
pub mod port;
pub mod script_stub;
pub mod source_folder;
pub mod stubs;
pub mod workspace;
