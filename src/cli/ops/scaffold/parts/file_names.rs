//! The files that are generated for each package, and therefore never copied from a template.

pub const TYPES_FILE: &str = "src/mcp.rs";
/// A copy of the manifest's JSON Schema, for editors.
pub const SCHEMA_FILE: &str = ".mcp-tools.schema.json";
/// Records the template that the package was made from.
pub const RECORD_FILE: &str = ".mcp-template.json";
