//! Whether the version number is raised as much as the changes since the last release demand.

use crate::diff::{self, Bump, Kind as ChangeKind};
use crate::lint::check::Checked;
use crate::package::project::MANIFEST;
use crate::registry::Registry;
use crate::util::error::{Error, Result};
use crate::util::progress::Progress;

/// Whether this very version is in the registry. If so, it comes with the error for publishing it again.
pub(super) enum Standing {
    New,
    Published(Error),
    ChangedSincePublished(Error),
}

pub(super) fn check(
    package: &Checked,
    name: &str,
    version: &semver::Version,
    registry: &Registry,
    progress: &dyn Progress,
) -> Result<Standing> {
    // Later versions are ignored, so that a fix to an older release is compared with that release.
    let up_to_this = format!("<={version}").parse().map_err(Error::package)?;
    let (last, old) = match diff::sources::published(registry, name, &up_to_this)? {
        None => return Ok(Standing::New),
        Some((last, Some(old))) => (last, old),
        Some((last, None)) if last.cmp_precedence(version).is_eq() => {
            return Err(Error::package(format!("{name} v{version} is already published, without a {MANIFEST}"))
                .help("raise the version, and check that the name is yours"));
        }
        Some((last, None)) => {
            progress.warn(&format!(
                "`{name}` {last} is published without a {MANIFEST}, so it is no baseline; the name may be someone else's"
            ));
            return Ok(Standing::New);
        }
    };
    let changes = diff::compare(&old, &diff::sources::of_project(package)?);
    let bump = Bump::demanded(&changes, Some(&last));
    let listed: String = changes
        .iter()
        .filter(|change| change.kind != ChangeKind::Cosmetic)
        .map(|change| format!("\n{change}"))
        .collect();
    if last.cmp_precedence(version).is_eq() {
        let next = if bump == Bump::None { Bump::Patch } else { bump }.after(&last);
        let refusal = Error::package(format!("{name} v{version} is already published{listed}"))
            .help(format!("raise the version to {next}"));
        return Ok(if changes.is_empty() {
            Standing::Published(refusal)
        } else {
            Standing::ChangedSincePublished(refusal)
        });
    }
    if !bump.is_met(&last, version) {
        let message =
            format!("the changes since {last} demand a {} version bump, and {version} is not one{listed}", bump.name());
        return Err(Error::package(message).help(format!("raise the version to {}", bump.after(&last))));
    }
    Ok(Standing::New)
}
