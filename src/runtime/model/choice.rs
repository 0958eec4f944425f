//! Which of a package's tools clients are offered, and how.

use super::environment::Environment;
use super::manifest::{Manifest, Tool};
use crate::support::suggest;
use clap::Args;
use std::collections::BTreeSet;

const TAGS: &str = "MCP_TAGS";
const READ_ONLY: &str = "MCP_READ_ONLY";
const SEARCH: &str = "MCP_SEARCH";

/// Which tools clients are offered, and how. Functions can still call the others.
#[derive(Debug, Clone, Default, Args)]
#[command(about = None, long_about = None)]
pub struct ToolChoice {
    /// Offer only the tools that have this tag; may be repeated [env: MCP_TAGS]
    #[arg(long = "tag", value_name = "TAG", help_heading = "Choosing tools")]
    pub tags: Vec<String>,
    /// Offer only the tools marked readOnlyHint [env: MCP_READ_ONLY]
    #[arg(long, help_heading = "Choosing tools")]
    pub read_only: bool,
    /// List only a few tools, which find, describe and call the others [env: MCP_SEARCH]
    #[arg(long, help_heading = "Choosing tools")]
    pub search: bool,
}

impl ToolChoice {
    /// With these a server lists all its tools, whatever its `.env` says. An empty value would count as unset.
    pub const LIST_EVERYTHING: [(&str, &str); 3] = [(TAGS, ","), (READ_ONLY, "false"), (SEARCH, "false")];

    /// Fills in from `environment` what no flag has set, and checks the tags.
    pub fn completed(mut self, manifest: &Manifest, environment: &Environment) -> Result<Self, String> {
        if self.tags.is_empty() {
            let listed = environment.get(TAGS).unwrap_or_default();
            self.tags = listed.split(',').map(str::trim).filter(|tag| !tag.is_empty()).map(Into::into).collect();
        }
        self.read_only = self.read_only || is_on(READ_ONLY, environment)?;
        self.search = self.search || is_on(SEARCH, environment)?;
        self.check_tags(manifest)?;
        Ok(self)
    }

    /// Fails for a tag that no tool has.
    pub fn check_tags(&self, manifest: &Manifest) -> Result<(), String> {
        let known: BTreeSet<_> = manifest.tools.iter().flat_map(|tool| &tool.tags).map(String::as_str).collect();
        let unknown = self.tags.iter().find(|tag| !known.contains(tag.as_str()));
        unknown.map_or(Ok(()), |tag| Err(unknown_tag(tag, known)))
    }

    /// The flag that keeps `tool` from clients, if one does.
    pub(crate) fn excluding_flag(&self, tool: &Tool) -> Option<&'static str> {
        if self.read_only && !tool.is_read_only() {
            Some("--read-only")
        } else if !self.tags.is_empty() && !self.tags.iter().any(|tag| tool.tags.contains(tag)) {
            Some("--tag")
        } else {
            None
        }
    }

    pub(crate) fn offers(&self, tool: &Tool) -> bool {
        self.excluding_flag(tool).is_none()
    }
}

fn is_on(name: &str, environment: &Environment) -> Result<bool, String> {
    let Some(value) = environment.get(name) else { return Ok(false) };
    match value.trim().to_ascii_lowercase().as_str() {
        "1" | "true" => Ok(true),
        "0" | "false" => Ok(false),
        _ => Err(format!("{name} is `{value}`; use true or false")),
    }
}

pub(crate) fn unknown_tag(tag: &str, known: BTreeSet<&str>) -> String {
    let closest = suggest::closest(tag, known.iter().copied());
    let guess = closest.map(|closest| format!(" (did you mean `{closest}`?)")).unwrap_or_default();
    if known.is_empty() {
        format!("unknown tag `{tag:.200}`; no tool has `tags`")
    } else {
        format!("unknown tag `{tag:.200}`{guess}; the tags are: {}", Vec::from_iter(known).join(", "))
    }
}
