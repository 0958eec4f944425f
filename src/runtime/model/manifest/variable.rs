//! An item of `environment`.

#[cfg(feature = "cli")]
use super::schema;
use crate::support::secrets::is_credential_name;
#[cfg(feature = "cli")]
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An environment variable that a function reads.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "VariableForm", into = "VariableKeys")]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Whether a call is refused without it.
    pub required: bool,
    /// Whether its value is masked in errors and logs, and kept out of files.
    pub secret: bool,
    /// Whether a secret value is masked in successful results too. In a manifest it is if the variable says
    /// `secret: true`, or is named like a credential.
    pub masked_in_results: bool,
    /// What to set it to.
    pub description: Option<String>,
    /// Its value while it is unset. That is in the manifest, and so is never masked.
    pub default: Option<String>,
}

impl Variable {
    /// Takes in what another mention of the same variable says.
    pub(super) fn merge(&mut self, other: &Self) {
        self.default = self.default.take().or_else(|| other.default.clone());
        self.description = self.description.take().or_else(|| other.description.clone());
        self.required = (self.required || other.required) && self.default.is_none();
        self.secret |= other.secret;
        self.masked_in_results |= other.masked_in_results;
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "an item of `environment` must be a name, or a mapping such as `{ name: API_URL }`")]
enum VariableForm {
    Name(String),
    Keys(VariableKeys),
}

// One schema covers both forms, because a failed `anyOf` cannot say which key is wrong.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(JsonSchema))]
#[cfg_attr(feature = "cli", schemars(
    rename = "variable",
    extend("type" = ["string", "object"], "pattern" = schema::VARIABLE_NAME),
))]
pub(super) struct VariableKeys {
    #[cfg_attr(feature = "cli", schemars(pattern(schema::VARIABLE_NAME)))]
    name: String,
    #[cfg_attr(feature = "cli", schemars(extend("default" = true)))]
    required: Option<bool>,
    /// `true` masks the value everywhere, and `false` nowhere. Left out, it is masked in errors and logs, and in
    /// results too if the name is like a credential's.
    secret: Option<bool>,
    description: Option<String>,
    /// Its value while it is unset. A variable with a default is not required.
    #[cfg_attr(feature = "cli", schemars(extend("type" = ["string", "number", "boolean"])))]
    default: Option<serde_json::Value>,
}

impl From<VariableForm> for Variable {
    fn from(form: VariableForm) -> Self {
        let VariableKeys { name, required, secret, description, default } = match form {
            VariableForm::Name(name) => {
                VariableKeys { name, required: None, secret: None, description: None, default: None }
            }
            VariableForm::Keys(keys) => keys,
        };
        let masked_in_results = secret.unwrap_or_else(|| is_credential_name(&name));
        Self {
            name,
            required: required.unwrap_or(true) && default.is_none(),
            secret: secret.unwrap_or(true),
            masked_in_results,
            description,
            default: default.map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into)),
        }
    }
}

impl From<Variable> for VariableKeys {
    fn from(Variable { name, required, secret, masked_in_results, description, default }: Variable) -> Self {
        // Saying `secret: true` would have the value masked in results.
        let secret = if secret && !masked_in_results { None } else { Some(secret) };
        Self { name, required: Some(required), secret, description, default: default.map(Into::into) }
    }
}
