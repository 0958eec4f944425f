//! Who is calling, and what they may use.

use super::manifest::Common;
use super::settings::Settings;
use serde_json::Value;
use std::sync::Arc;

#[derive(Debug, Clone)]
pub(crate) struct Identity {
    pub name: String,
    /// Sessions, tasks and request state belong to this. Unlike the name, it says how the caller was authenticated.
    pub owner: Arc<str>,
    pub permissions: Vec<String>,
    /// The verified claims, if the caller sent a JWT.
    pub claims: Option<Value>,
}

impl Identity {
    pub fn new(
        settings: &Settings,
        realm: &str,
        name: &str,
        permissions: impl IntoIterator<Item = String>,
    ) -> Arc<Self> {
        Self::with_claims(settings, realm, name, permissions, None)
    }

    pub fn with_claims(
        settings: &Settings,
        realm: &str,
        name: &str,
        permissions: impl IntoIterator<Item = String>,
        claims: Option<Value>,
    ) -> Arc<Self> {
        let permissions = permissions.into_iter().chain(settings.grant.iter().cloned()).collect();
        Arc::new(Self { name: name.into(), owner: format!("{realm}:{name}").into(), permissions, claims })
    }

    /// The permissions that `entry` needs and this caller was not granted.
    pub fn lacks<'a>(&self, entry: &'a Common) -> Vec<&'a str> {
        let covers = |granted: &String, needed: &str| match granted.strip_suffix('*') {
            Some(prefix) if prefix.is_empty() || prefix.ends_with(':') => needed.starts_with(prefix),
            _ => granted == needed,
        };
        let needed = entry.permissions.iter().map(String::as_str);
        needed.filter(|needed| !self.permissions.iter().any(|granted| covers(granted, needed))).collect()
    }

    pub fn may_use(&self, entry: &Common) -> bool {
        self.lacks(entry).is_empty()
    }
}
