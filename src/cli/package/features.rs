//! The cargo features that the command line chooses.

use crate::package::workspace::dependencies;
use crate::util::error::{Error, Result};
use serde_json::Value;
use std::collections::BTreeSet;
use std::sync::OnceLock;

/// It holds for the whole command, in which a package is read anew many times, and so is set once for the process.
static CHOICE: OnceLock<FeatureChoice> = OnceLock::new();

/// `--features`, `--all-features` and `--no-default-features`.
#[derive(Debug, Default)]
pub struct FeatureChoice {
    /// Each is `FEATURE` or `PACKAGE/FEATURE`.
    pub named: Vec<String>,
    pub all: bool,
    pub without_defaults: bool,
}

impl FeatureChoice {
    pub fn apply(self) {
        CHOICE.get_or_init(|| self);
    }

    pub fn current() -> &'static Self {
        CHOICE.get_or_init(Self::default)
    }

    /// The chosen features that a crate has, by its parsed `Cargo.toml`. The others may be meant for another member.
    pub fn for_crate(&self, file: &Value) -> Vec<String> {
        let is_chosen = |feature: &String| self.all || self.named.iter().any(|named| names(named, feature, file));
        declared(file).into_iter().filter(is_chosen).collect()
    }

    /// Fails if a feature is named that none of `crates` has.
    pub fn check(&self, crates: impl FnOnce() -> Vec<Value>) -> Result {
        if self.named.is_empty() {
            return Ok(());
        }
        let crates = crates();
        let has = |file: &Value, named: &str| declared(file).iter().any(|feature| names(named, feature, file));
        let is_known = |named: &str| named == "default" || crates.iter().any(|file| has(file, named));
        let Some(unknown) = self.named.iter().find(|named| !is_known(named)) else { return Ok(()) };
        let known: BTreeSet<_> = crates.iter().flat_map(declared).collect();
        let help = if crates.is_empty() {
            "only a Rust package has features".into()
        } else {
            mcp_tools_runtime::suggest::hint(unknown, known.iter().map(String::as_str))
        };
        Err(Error::usage(format!("no chosen package has the feature `{unknown}`")).help(help))
    }

    /// The flags that make this choice.
    pub fn flags(&self) -> Vec<String> {
        let switches = [(self.all, "--all-features"), (self.without_defaults, "--no-default-features")];
        let switches = switches.into_iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| flag.into());
        self.named.iter().map(|feature| format!("--features={feature}")).chain(switches).collect()
    }
}

fn names(named: &str, feature: &str, file: &Value) -> bool {
    match named.split_once('/') {
        Some((package, own)) => file["package"]["name"] == package && own == feature,
        None => named == feature,
    }
}

/// Those of `[features]`, and the one that cargo makes for each optional dependency which no `dep:` names.
fn declared(file: &Value) -> Vec<String> {
    let table = || file["features"].as_object().into_iter().flatten();
    let is_hidden =
        |name: &str| table().flat_map(|(_, list)| list.as_array()).flatten().any(|it| *it == format!("dep:{name}"));
    let optional = dependencies(file).filter(|(name, it)| it["optional"] == true && !is_hidden(name));
    let names: BTreeSet<_> = table().chain(optional).map(|(name, _)| name.clone()).collect();
    names.into_iter().collect()
}
