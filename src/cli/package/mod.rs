//! A package on disk: its manifest, its package file, its sources and its `.env`.

pub mod cargo;
pub mod dotenv;
#[cfg(test)]
mod dotenv_properties;
pub mod offered;
pub mod project;
pub mod rust_source;
pub mod tokens;
