//! A package on disk: its manifest, its package file, its sources, its `.env` and its workspace.

pub mod cargo;
pub mod dotenv;
#[cfg(test)]
mod dotenv_properties;
pub mod features;
pub mod members;
pub mod offered;
pub mod project;
pub mod rust_source;
pub mod tokens;
pub mod workspace;
