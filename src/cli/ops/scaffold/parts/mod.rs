//! The parts of a package that are written or edited without a template.

pub mod library;
pub mod package_name;
pub mod port;
pub mod stubs;
pub mod workspace;
