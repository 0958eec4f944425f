//! This program's own release files, for the platform that it runs on.

use super::archive;
use super::npm::{Family, Platform};
use crate::ops::shipping::server::{ServerFiles, this_target};
use crate::util::error::{Cannot, Result};
use crate::util::files::{File, Files};
use serde_json::json;
use std::path::{Path, PathBuf};

const COMMAND: &str = "cargo-mcp";

/// Writes an archive that cargo-binstall finds, this platform's npm package, and the launcher for all that are there.
pub fn write(folder: &Path, npm_name: &str) -> Result<Vec<PathBuf>> {
    let (version, target) = (env!("CARGO_PKG_VERSION"), this_target());
    let shared = json!({ "description": env!("CARGO_PKG_DESCRIPTION"), "license": env!("CARGO_PKG_LICENSE") });
    let family = Family { name: npm_name.into(), version: version.into(), shared };
    family.check_name()?;
    let notices = [
        ("README.md", include_str!("../../../../README.md")),
        ("LICENSE-APACHE", include_str!("../../../../LICENSE-APACHE")),
        ("LICENSE-MIT", include_str!("../../../../LICENSE-MIT")),
    ];
    let notices: Files = notices.into_iter().map(|(name, text)| (name.into(), text.to_owned().into())).collect();
    let program = format!("{COMMAND}{}", std::env::consts::EXE_SUFFIX);
    let mut files = notices.clone();
    files.insert(program.clone(), File::read(&std::env::current_exe().cannot("find this program")?)?);

    let launch = json!({ "program": program, "args": [], "needsNode": false });
    let for_npm = family.platform_package(&Platform::of(&target)?, files.clone(), launch).save(folder)?;
    let stem = format!("{}-{version}-{target}", env!("CARGO_PKG_NAME"));
    let archive = archive::of_files(&stem, &target, ServerFiles { program, files }).save(folder)?;
    let launcher = family.launcher(COMMAND, json!({}), notices, &family.platforms_in(folder)?).save(folder)?;
    Ok(vec![archive, for_npm, launcher])
}
