//! Getting a package to other people: publishing it, bundling it, and fetching what was published.

mod archive;
pub mod bundle;
mod deployment;
pub mod fetch;
mod mcp_registry;
mod metadata;
pub mod publish;
pub mod registry;
mod secrets;
mod server_json;
