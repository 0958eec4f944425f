//! Plain functions. `mcp-tools.yaml` makes them tools, and `mcp.rs` is generated from it.

pub mod arithmetic;
pub mod mcp;
pub mod money;
pub mod statistics;
