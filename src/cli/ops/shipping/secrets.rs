//! Finds secrets in what is about to ship: by file name, by a credential's pattern, or by a secret variable's value.

use crate::lint::check::Checked;
use crate::util::credentials;
use crate::util::error::{Error, Result};
use mcp_tools_runtime::Secrets;
use mcp_tools_runtime::environment::{CREDENTIALS, value_of};

/// The variables that may hold the registry tokens of `publish`.
const LOGINS: [&str; 5] =
    ["MCP_REGISTRY_TOKEN", "MCP_GITHUB_TOKEN", "CARGO_REGISTRY_TOKEN", "NPM_TOKEN", "NODE_AUTH_TOKEN"];

pub struct Scanner {
    /// Each secret variable's name, with a value that it has in the environment or in `.env`.
    values: Vec<(String, String)>,
    findings: Vec<String>,
}

fn is_secret_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let secret = crate::util::regex!(concat!(
        r"^(?:\.env(?:\..+)?|.+\.env|\.envrc|\.mcpregistry_.*|\.mcp_publisher_token",
        r"|\.npmrc|[._]netrc|\.pypirc|\.git-credentials|credentials(?:\.toml|\.json)?|\.?tokens?(?:\.json|\.txt)?",
        r"|id_(?:rsa|dsa|ecdsa|ed25519)|.+\.(?:key|p12|pfx|jks|keystore|token))$",
    ));
    secret.is_match(&name) && !crate::util::regex!(r"(?:^|\.)(?:example|sample|template|dist)(?:\.|$)").is_match(&name)
}

impl Scanner {
    pub fn new(package: &Checked) -> Result<Self> {
        let declared =
            package.manifest.variables().into_iter().filter(|variable| variable.secret).map(|variable| variable.name);
        let names: Vec<_> = declared.chain(CREDENTIALS.into_iter().chain(LOGINS).map(String::from)).collect();
        let in_dotenv = package.dotenv()?.into_iter().filter(|(name, _)| names.contains(name));
        let values = names.iter().filter_map(|name| Some((name.clone(), value_of(name)?))).chain(in_dotenv);
        let values = values
            .map(|(name, value)| (name, value.trim().to_owned()))
            .filter(|(_, value)| value.chars().count() >= Secrets::MIN_LENGTH);
        Ok(Self { values: values.collect(), findings: Vec::new() })
    }

    pub fn scan(&mut self, path: &str, bytes: &[u8]) {
        if is_secret_file(path) {
            self.findings.push(format!("{path} is a file for secrets"));
        } else if let Some(kind) = credentials::find(bytes) {
            self.findings.push(format!("{path} holds {kind}"));
        } else {
            self.scan_for_values(path, bytes);
        }
    }

    /// Looks only for known values. This suits an executable, whose bytes can match a credential's pattern by chance.
    pub fn scan_for_values(&mut self, path: &str, bytes: &[u8]) {
        let found = self.values.iter().find(|(_, value)| memchr::memmem::find(bytes, value.as_bytes()).is_some());
        self.findings.extend(found.map(|(name, _)| format!("{path} holds the value of {name}")));
    }

    /// Fails if anything was found.
    pub fn check(&self) -> Result {
        if self.findings.is_empty() {
            return Ok(());
        }
        Err(Error::package(format!("a secret would be shipped:\n- {}", self.findings.join("\n- "))).help(
            "remove it, or keep the file out with .gitignore, `exclude` in Cargo.toml or `files` in package.json",
        ))
    }
}
