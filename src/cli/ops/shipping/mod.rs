//! What installing, bundling and publishing share: a server's files, its trial, its metadata and the scan for secrets.

mod crates_io;
pub mod metadata;
pub mod node_modules;
pub mod npm_name;
pub mod secrets;
pub mod server;
pub mod trial;
pub mod tsconfig;
