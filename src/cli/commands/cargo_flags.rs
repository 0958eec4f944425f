//! Cargo's flags and `--env-file`. They hold for all that a command does, so they are applied before it starts.

use crate::package::dotenv;
use crate::package::features::FeatureChoice;
use crate::util::error::{Error, Result};
use crate::util::programs::Restrictions;
use clap::{Arg, Args};
use std::path::PathBuf;

const HEADING: &str = "Cargo";

/// As in cargo, every command takes these.
#[derive(Args)]
pub struct RestrictionFlags {
    /// Fail unless Cargo.lock is up to date, and build with exactly its versions
    #[arg(long, global = true, help_heading = HEADING)]
    locked: bool,
    /// Keep cargo and npm off the network
    #[arg(long, global = true, help_heading = HEADING)]
    offline: bool,
    /// Both --locked and --offline
    #[arg(long, global = true, help_heading = HEADING)]
    frozen: bool,
}

impl RestrictionFlags {
    pub fn apply(&self) {
        Restrictions { locked: self.locked || self.frozen, offline: self.offline || self.frozen }.apply();
    }
}

#[derive(Args)]
struct FeatureFlags {
    /// Cargo features to turn on, besides the manifest's
    #[arg(long, short = 'F', value_name = "FEATURES", help_heading = HEADING)]
    features: Vec<String>,
    /// Turn on every cargo feature
    #[arg(long, help_heading = HEADING)]
    all_features: bool,
    /// Leave the `default` cargo feature off
    #[arg(long, help_heading = HEADING)]
    no_default_features: bool,
}

impl FeatureFlags {
    fn choice(self) -> FeatureChoice {
        let named = self.features.iter().flat_map(|list| list.split([',', ' '])).filter(|name| !name.is_empty());
        FeatureChoice {
            named: named.map(String::from).collect(),
            all: self.all_features,
            without_defaults: self.no_default_features,
        }
    }
}

/// A command that builds a package or reads its Rust source.
#[derive(Args)]
pub struct WithFeatures<Command: Args> {
    #[command(flatten)]
    command: Command,
    #[command(flatten)]
    features: FeatureFlags,
}

impl<Command: Args> WithFeatures<Command> {
    pub fn apply(self) -> Command {
        self.features.choice().apply();
        self.command
    }

    /// For `publish`, which must check the package with the very features that its users get.
    pub fn refuse_features(self) -> Result<Command> {
        let Some(flag) = self.features.choice().flags().into_iter().next() else { return Ok(self.command) };
        Err(Error::usage(format!("`publish` does not take {flag}, since the package's users would not get it"))
            .help("list the features that the functions need under `features:` in the manifest"))
    }
}

/// Leaves the feature flags out of the help of a command that refuses them.
pub fn hide_features(flag: Arg) -> Arg {
    let is_for_features = matches!(flag.get_id().as_str(), "features" | "all_features" | "no_default_features");
    if is_for_features { flag.hide(true) } else { flag }
}

/// A command that reads a package's `.env`.
#[derive(Args)]
pub struct WithEnvFiles<Command: Args> {
    /// Also read variables from this file, over those of the package's .env; may be repeated
    #[arg(long, value_name = "FILE")]
    env_file: Vec<PathBuf>,
    #[command(flatten)]
    command: Command,
}

impl<Command: Args> WithEnvFiles<Command> {
    pub fn apply(self) -> Result<Command> {
        dotenv::set_extra_files(&self.env_file)?;
        Ok(self.command)
    }
}

/// A command that builds a package and runs its code.
pub type Running<Command> = WithEnvFiles<WithFeatures<Command>>;

impl<Command: Args> Running<Command> {
    pub fn apply_all(self) -> Result<Command> {
        Ok(self.apply()?.apply())
    }
}
