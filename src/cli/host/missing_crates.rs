//! Says how to get the runtime's dependencies, which a vendored or offline package does not have of itself.

use crate::util::error::{Error, Kind};
use std::path::Path;

/// Adds the way out to cargo's `error` in building `host`, if it could not get a crate.
pub(super) fn explain(error: Error, root: &Path, host: &Path) -> Error {
    let manifest = host.join("Cargo.toml");
    let is_offline = crate::util::regex!("offline mode|--offline was specified|Could not resolve host");
    let command = if let Some(vendored) = crate::util::regex!("directory source `([^`]+)`").captures(&error.message) {
        format!("cargo vendor --no-delete --sync \"{}\" \"{}\"", manifest.display(), &vendored[1])
    } else if is_offline.is_match(&error.message) {
        format!("cargo fetch --manifest-path \"{}\"", manifest.display())
    } else {
        return error;
    };
    Error { kind: Kind::Environment, ..error }.help(format!(
        "the server needs crates besides the package's own; with the network on, run this once in {}:\n  {command}",
        root.display()
    ))
}
