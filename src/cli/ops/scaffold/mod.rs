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

use crate::util::files::{File, Files};

const TYPES_FILE: &str = "src/mcp.rs";
/// The copy of the manifest's schema that editors are pointed at.
const LOCAL_SCHEMA: &str = ".mcp-tools.schema.json";
