//! The one rule for whether a file holds a secret, which templates, bundles and `publish` share.

mod assignment;
mod named_file;
mod placeholder;
#[cfg(test)]
mod tests;

use crate::util::{credentials, regex};
use mcp_tools_runtime::Secrets;
use mcp_tools_runtime::environment::{CREDENTIALS, value_of};
use placeholder::is_placeholder;
use std::borrow::Cow;

/// The variables that may hold a registry's token.
pub const LOGINS: [&str; 5] =
    ["MCP_REGISTRY_TOKEN", "MCP_GITHUB_TOKEN", "CARGO_REGISTRY_TOKEN", "NPM_TOKEN", "NODE_AUTH_TOKEN"];

/// Why a file must not be copied or shipped. It is shown after the file's path, and never holds the secret.
#[derive(Debug, PartialEq)]
pub enum Finding {
    FileName,
    /// The kind of credential whose format was recognised.
    Credential(&'static str),
    /// The variable whose value, in the environment or in `.env`, is in the file.
    KnownValue(String),
    Assignment {
        variable: String,
        line: usize,
    },
}

impl std::fmt::Display for Finding {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::FileName => write!(formatter, "is a file for secrets"),
            Self::Credential(kind) => write!(formatter, "holds {kind}"),
            Self::KnownValue(variable) => write!(formatter, "holds the value of {variable}"),
            Self::Assignment { variable, line } => write!(formatter, "assigns the secret {variable} on line {line}"),
        }
    }
}

pub struct SecretRule {
    variables: Vec<String>,
    /// Each secret variable's name, with a value that it has in the environment or in `.env`.
    values: Vec<(String, String)>,
}

impl SecretRule {
    /// `declared` names the manifest's secret variables, and `dotenv` is what the package's `.env` sets. Either may be
    /// empty. The bridge's own credentials and the registries' tokens always count.
    pub fn new(declared: impl IntoIterator<Item = String>, dotenv: Vec<(String, String)>) -> Self {
        let names: Vec<_> =
            declared.into_iter().chain(CREDENTIALS.into_iter().chain(LOGINS).map(String::from)).collect();
        let in_dotenv = dotenv.into_iter().filter(|(name, _)| names.contains(name));
        let values = names.iter().filter_map(|name| Some((name.clone(), value_of(name)?))).chain(in_dotenv);
        let values = values
            .map(|(name, value)| (name, value.trim().to_owned()))
            .filter(|(name, value)| value.chars().count() >= Secrets::MIN_LENGTH && !is_placeholder(value, name))
            .collect();
        Self { variables: names, values }
    }

    /// Judges a file by its `path`, which has forward slashes, and by its contents.
    pub fn find(&self, path: &str, bytes: &[u8]) -> Option<Finding> {
        if is_name_for_secrets(&file_name(path)) { Some(Finding::FileName) } else { self.find_in_contents(path, bytes) }
    }

    /// Whether a file that is named as one for secrets holds none, as an `.npmrc` that only names a registry.
    /// `plain` names the variables that are declared to be no secret.
    pub fn is_harmless(&self, path: &str, bytes: &[u8], plain: &[String]) -> bool {
        named_file::is_harmless(&file_name(path), &decoded(bytes), plain)
            && self.find_in_contents(path, bytes).is_none()
    }

    /// The path only says what syntax to expect.
    pub fn find_in_contents(&self, path: &str, bytes: &[u8]) -> Option<Finding> {
        let (name, text) = (file_name(path), decoded(bytes));
        let assigned = || {
            self.variables.iter().find_map(|variable| {
                let line = assignment::first_line(variable, &name, &text)?;
                Some(Finding::Assignment { variable: variable.clone(), line })
            })
        };
        credentials::find(text.as_bytes())
            .map(Finding::Credential)
            .or_else(|| self.find_value(text.as_bytes()))
            .or_else(assigned)
    }

    /// Looks only for known values. This suits an executable, whose bytes can match a pattern by chance.
    pub fn find_value(&self, bytes: &[u8]) -> Option<Finding> {
        let found = self.values.iter().find(|(_, value)| memchr::memmem::find(bytes, value.as_bytes()).is_some());
        found.map(|(name, _)| Finding::KnownValue(name.clone()))
    }
}

fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_lowercase()
}

fn is_name_for_secrets(name: &str) -> bool {
    let secret = regex!(concat!(
        r"^(?:\.env(?:\..+)?|.+\.env|\.envrc|\.mcpregistry_.*|\.mcp_publisher_token",
        r"|\.npmrc|[._]netrc|\.pypirc|\.git-credentials|credentials(?:\.toml|\.json)?|\.?tokens?(?:\.json|\.txt)?",
        r"|id_(?:rsa|dsa|ecdsa|ed25519)|.+\.(?:key|p12|pfx|jks|keystore|token))$",
    ));
    secret.is_match(name) && !regex!(r"(?:^|\.)(?:example|sample|template|dist)(?:\.|$)").is_match(name)
}

/// Windows PowerShell saves text as UTF-16.
fn decoded(bytes: &[u8]) -> Cow<'_, str> {
    let (unit, rest): (fn([u8; 2]) -> u16, _) = match bytes {
        [0xff, 0xfe, rest @ ..] => (u16::from_le_bytes, rest),
        [0xfe, 0xff, rest @ ..] => (u16::from_be_bytes, rest),
        _ => return String::from_utf8_lossy(bytes),
    };
    let units: Vec<_> = rest.as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16_lossy(&units).into()
}
