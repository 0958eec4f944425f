//! A notes store. `mcp-tools.yaml` makes these functions its tools, resources and prompts.

pub mod mcp;
mod store;
pub mod tools;
pub mod views;
