//! What bundling and publishing share: the package's metadata, and the scan for secrets.

pub mod metadata;
pub mod secrets;
