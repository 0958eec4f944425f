//! The keys of a tool that `cargo mcp sync` writes from its code.

#[cfg(feature = "cli")]
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Which of a tool's keys follow its code: `true` for all of [`Derived::KEYS`], or a list of some.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(inline, extend("type" = ["boolean", "array"], "items" = { "enum": Self::KEYS })))]
pub struct Derived(Vec<&'static str>);

impl Derived {
    /// The keys that can be derived.
    pub const KEYS: [&'static str; 3] = ["description", "inputSchema", "outputSchema"];

    /// Whether `key` is derived.
    pub fn has(&self, key: &str) -> bool {
        self.0.contains(&key)
    }

    /// Whether any key is derived.
    pub fn any(&self) -> bool {
        !self.none()
    }

    pub(super) fn none(&self) -> bool {
        self.0.is_empty()
    }
}

impl TryFrom<Value> for Derived {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let keys = match &value {
            Value::Bool(all) => Some(Self::KEYS.into_iter().filter(|_| *all).collect()),
            Value::Array(keys) => keys.iter().map(|key| Self::KEYS.into_iter().find(|known| key == known)).collect(),
            _ => None,
        };
        keys.map(Self).ok_or_else(|| format!("`derived` must be true or a list of {:?}, not {value}", Self::KEYS))
    }
}
