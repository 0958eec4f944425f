//! Checks that a new package's name is acceptable to cargo, npm and Windows.

use crate::package::project::Language;
use crate::package::rust_source::is_keyword;
use crate::util::error::{Error, Result};
use crate::util::files::Files;
use heck::ToKebabCase;

/// The names of cargo's and npm's folders, of the standard crates, and of Windows devices.
const RESERVED: [&str; 14] = [
    "alloc",
    "aux",
    "build",
    "con",
    "core",
    "deps",
    "examples",
    "incremental",
    "node_modules",
    "nul",
    "prn",
    "proc_macro",
    "std",
    "test",
];

pub fn check(name: &str, language: Language) -> Result {
    let unscoped = crate::util::regex!("^@[a-z0-9][a-z0-9._-]*/").replace(name, "");
    let own = if language == Language::JavaScript { &unscoped } else { name };
    let crate_name = own.replace('-', "_");
    let why = if !own.starts_with(|first: char| first.is_ascii_lowercase()) {
        "it must start with a lower-case letter"
    } else if !own.chars().all(|character| matches!(character, 'a'..='z' | '0'..='9' | '-' | '_')) {
        "it may hold only lower-case letters, digits, `-` and `_`"
    } else if crate_name.contains("__") {
        "it has two separators in a row"
    } else if own.len() > 64 {
        "it is over 64 characters"
    } else if RESERVED.contains(&crate_name.as_str()) || crate::util::regex!("^(com|lpt)[1-9]$").is_match(own) {
        "it is reserved by cargo, npm or Windows"
    } else if language == Language::Rust && is_keyword(&crate_name) {
        "it is a Rust keyword"
    } else {
        return Ok(());
    };
    let kebab =
        format!("{:.58}", name.replace(|character: char| !character.is_ascii_alphanumeric(), " ").to_kebab_case());
    let kebab = kebab.trim_end_matches('-').to_owned();
    let is_usable = kebab.starts_with(char::is_alphabetic) && kebab != name && check(&kebab, language).is_ok();
    let better = match kebab.as_str() {
        "" => "mcp-tools".into(),
        _ if is_usable => kebab,
        _ => format!("mcp-{kebab}"),
    };
    Err(Error::usage(format!("`{name}` cannot be a package's name: {why}")).help(format!("try `{better}`")))
}

/// A crate cannot be told apart from a dependency of the same name.
pub fn check_against_dependencies(name: &str, package: &Files) -> Result {
    let manifest = package.get("Cargo.toml").and_then(|file| toml_edit::de::from_slice(&file.bytes).ok());
    let manifest: serde_json::Value = manifest.unwrap_or_default();
    let mut dependencies = manifest["dependencies"].as_object().into_iter().flatten();
    if dependencies.any(|(dependency, _)| dependency.replace('-', "_") == name.replace('-', "_")) {
        return Err(Error::usage(format!("`{name}` cannot be a package's name: it is that of a dependency"))
            .help(format!("try `mcp-{name}`")));
    }
    Ok(())
}
