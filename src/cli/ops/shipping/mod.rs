//! What bundling and publishing share: the package's metadata, and the scan for secrets.

mod crates_io;
pub mod metadata;
pub mod secrets;
