//! Making packages from templates, and adding to them.

pub mod add;
mod answers;
pub mod check;
pub mod init;
mod library;
mod name;
pub mod new;
mod port;
mod quoting;
mod record;
mod render;
pub mod sources;
mod stubs;
mod template;
pub mod update;
mod workspace;

use std::collections::BTreeMap;

#[derive(Clone, PartialEq)]
pub struct File {
    pub bytes: Vec<u8>,
    pub is_executable: bool,
}

impl From<String> for File {
    fn from(text: String) -> Self {
        Self { bytes: text.into(), is_executable: false }
    }
}

/// By relative path. A package is a list of files before any of it is written.
pub type Files = BTreeMap<String, File>;

const TYPES_FILE: &str = "src/mcp.rs";
/// The copy of the manifest's schema that editors are pointed at.
const LOCAL_SCHEMA: &str = ".mcp-tools.schema.json";
