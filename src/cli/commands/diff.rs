use super::flags::{Format, PackagePath};
use super::shell;
use crate::diff::{self, Bump, Kind, baseline, sources};
use crate::util::count;
use crate::util::error::{Error, Result};
use clap::Args;
use serde_json::json;

#[derive(Args)]
pub struct Diff {
    /// A git revision, folder, manifest, tools/list result or published version [default: the last release tag]
    old: Option<String>,
    /// The same [default: the package as it is now]
    new: Option<String>,
    #[command(flatten)]
    package: PackagePath,
    /// Fail only if the new version number is not raised enough for a breaking change
    #[arg(long)]
    check_version: bool,
    /// Where published versions are: a cargo registry's name, or an npm registry's URL
    #[arg(long)]
    registry: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Diff {
    pub fn execute(self) -> Result {
        let package = || self.package.find();
        let load = |spec: &str| sources::load(spec, &package, self.registry.as_deref());
        let load_new = || self.new.as_deref().map_or_else(|| sources::of_project(&package()?), load);
        let old = match &self.old {
            Some(name) => Some((name.clone(), load(name)?)),
            None if self.check_version => baseline::release_before(&package()?, &load_new()?)?,
            None => baseline::last_release(&package()?)?,
        };
        let new = load_new()?;
        let changes = old.as_ref().map_or_else(Vec::new, |(_, old)| diff::compare(old, &new));
        let old_version = old.as_ref().and_then(|(_, old)| old.version.clone());
        let bump = Bump::demanded(&changes, old_version.as_ref());
        let next = old_version.as_ref().map(|old| bump.after(old));
        let breaking = changes.iter().filter(|change| change.kind == Kind::Breaking).count();
        match self.format {
            Format::Json => {
                shell::json(&json!({ "changes": changes, "breaking": breaking > 0, "bump": bump, "version": next }))?
            }
            Format::Human if changes.is_empty() => {}
            Format::Human => shell::data(changes.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))?,
        }
        let Some((old_name, _)) = old else {
            shell::status("Compared", "the package has no earlier release, so nothing can have broken");
            return Ok(());
        };
        let to = next.filter(|_| bump != Bump::None).map_or(String::new(), |next| format!(", to {next}"));
        let demand = if bump == Bump::None {
            String::new()
        } else {
            format!("; that demands a {} version bump{to}", bump.name())
        };
        let summary = format!("{} since {old_name}, {breaking} breaking{demand}", count(changes.len(), "change"));
        let is_announced =
            self.check_version && old_version.zip(new.version).is_some_and(|(old, new)| bump.is_met(&old, &new));
        if breaking > 0 && !is_announced {
            return Err(Error::package(summary));
        }
        shell::status("Compared", summary);
        Ok(())
    }
}
