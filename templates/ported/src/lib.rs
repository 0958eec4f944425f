//! Plain functions. `mcp-tools.yaml` makes them tools, and `mcp.rs` is generated from it.

pub mod mcp;
pub mod tools;
