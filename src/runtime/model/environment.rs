//! The environment variables of one package.

use super::manifest::Variable;
use crate::support::secrets::Secrets;
pub use crate::support::secrets::is_credential_name;
use std::collections::BTreeMap;

/// The bridge's own credentials, which functions never see.
pub const CREDENTIALS: [&str; 3] = ["MCP_TOKEN", "MCP_SSE_TOKEN", "MCP_STATE_KEY"];

const FORWARDING_PREFIX: &str = "MCP_FORWARDED_";

/// A second name under which a client's entry may pass a variable. It counts only if the variable itself is unset.
pub fn forwarding_name(name: &str) -> String {
    format!("{FORWARDING_PREFIX}{name}")
}

/// A variable of this process. Empty, or a `${...}` that a client left unexpanded, counts as unset.
pub fn value_of(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| is_set(value))
}

fn is_set(value: &str) -> bool {
    !value.is_empty() && !is_placeholder(value)
}

fn is_placeholder(value: &str) -> bool {
    value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')).is_some_and(|inside| !inside.contains('}'))
}

/// This process's variables, and below them a package's own, such as those of its `.env`.
///
/// The package's own reach its server and its functions, and no other program or package.
#[derive(Clone, Default)]
pub struct Environment {
    own: BTreeMap<String, String>,
    withheld: Vec<String>,
    /// These win over all others.
    fixed: BTreeMap<String, String>,
}

/// Variables to set, or with `None` to remove, in a worker.
pub(crate) type Overrides = Vec<(String, Option<String>)>;

/// Of two values for one name, the later wins, as in a shell.
impl FromIterator<(String, String)> for Environment {
    fn from_iter<T: IntoIterator<Item = (String, String)>>(own: T) -> Self {
        Self { own: own.into_iter().collect(), ..Self::default() }
    }
}

impl Environment {
    /// This environment with `names` unset, wherever they were set.
    pub fn without(mut self, names: impl IntoIterator<Item = String>) -> Self {
        self.withheld.extend(names);
        self
    }

    /// This environment with `values`, whatever else sets or withholds them. An empty value unsets its variable.
    pub fn with(mut self, values: BTreeMap<String, String>) -> Self {
        self.withheld.extend(values.keys().cloned());
        self.fixed.extend(values.into_iter().filter(|(_, value)| is_set(value)));
        self
    }

    pub(crate) fn withholds(&self, name: &str) -> bool {
        self.withheld.iter().any(|withheld| withheld == name)
    }

    /// The variables of this process that are named like credentials.
    pub fn credential_names() -> impl Iterator<Item = String> {
        std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(|name| is_credential_name(name))
    }

    /// A variable's value, if it is set.
    pub fn get(&self, name: &str) -> Option<String> {
        if self.withholds(name) {
            return self.fixed.get(name).cloned();
        }
        let own = || self.own.get(name).filter(|value| is_set(value)).cloned();
        value_of(name).or_else(|| value_of(&forwarding_name(name))).or_else(own)
    }

    /// Adds the values of those of `variables` that are secret to `secrets`. A default is no secret.
    pub(crate) fn add_secrets(&self, variables: &[Variable], secrets: &Secrets) {
        for variable in variables.iter().filter(|variable| variable.secret) {
            if let Some(value) = self.get(&variable.name).filter(|value| Some(value) != variable.default.as_ref()) {
                secrets.add_variable(&variable.name, &value, variable.masked_in_results);
            }
        }
    }

    /// The names of those of `variables` that are required but not set.
    pub(crate) fn missing<'a>(&self, variables: &'a [Variable]) -> impl Iterator<Item = &'a str> {
        let missing = variables.iter().filter(|variable| variable.required && self.get(&variable.name).is_none());
        missing.map(|variable| variable.name.as_str())
    }

    /// How a function's environment differs from this process's.
    pub(crate) fn overrides(&self, declared: &[Variable]) -> Overrides {
        let is_hidden = |name: &str, value: &str| {
            // Windows ignores the case of a variable's name.
            let is_named = |other: &&str| *other == name || (cfg!(windows) && other.eq_ignore_ascii_case(name));
            CREDENTIALS.iter().any(is_named)
                || self.withheld.iter().any(|withheld| is_named(&withheld.as_str()))
                || name.starts_with(FORWARDING_PREFIX)
                || is_placeholder(value)
                || (value.is_empty() && declared.iter().any(|variable| variable.name == name))
        };
        let inherited =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let removed = inherited.filter(|(name, value)| is_hidden(name, value)).map(|(name, _)| (name, None));
        let forwarded = declared
            .iter()
            .filter_map(|variable| Some((variable.name.clone(), value_of(&forwarding_name(&variable.name))?)));
        let added = self.own.clone().into_iter().chain(forwarded);
        let added = added.filter(|(name, value)| value_of(name).is_none() && !is_hidden(name, value));
        let unset = declared
            .iter()
            .filter(|variable| self.get(&variable.name).is_none() && !CREDENTIALS.contains(&variable.name.as_str()));
        let defaults = unset.filter_map(|variable| Some((variable.name.clone(), variable.default.clone()?)));
        removed
            .chain(added.chain(defaults).chain(self.fixed.clone()).map(|(name, value)| (name, Some(value))))
            .collect()
    }

    /// Gives this process the environment that functions get, for those that run in it. The result still holds
    /// the bridge's credentials.
    ///
    /// # Safety
    /// No other thread may be running.
    pub(crate) unsafe fn take_from_this_process(declared: &[Variable]) -> Self {
        let credentials = CREDENTIALS.into_iter().filter_map(|name| Some((name.into(), value_of(name)?))).collect();
        for (name, value) in Self::default().overrides(declared) {
            // SAFETY: see above.
            unsafe {
                match value {
                    Some(value) => std::env::set_var(name, value),
                    None => std::env::remove_var(name),
                }
            }
        }
        credentials
    }
}
