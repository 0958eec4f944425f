//! Getting a package to other people: publishing it, bundling it, and fetching what was published.

pub mod bundle;
mod deployment;
mod metadata;
pub mod publish;
mod secrets;
mod server_json;
