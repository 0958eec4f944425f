//! What a package, a caller and a server's settings are, as plain data.

pub(crate) mod caller;
pub(crate) mod choice;
pub mod environment;
pub mod headers;
pub mod manifest;
pub(crate) mod numbers;
pub(crate) mod ranking;
pub(crate) mod revision;
pub mod schema;
pub(crate) mod settings;
pub(crate) mod size;
pub mod uri_template;
