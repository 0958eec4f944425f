//! What a package, a caller and a server's settings are, as plain data.

pub mod environment;
pub mod manifest;
pub mod schema;
pub(crate) mod settings;
pub mod uri_template;
