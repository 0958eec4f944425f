//! A client's configuration file, edited in place: comments, order and other entries stay as they are.

use super::removal;
use crate::util::error::{Cannot, Error, Result};
use crate::util::files;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};
use toml_edit::{DocumentMut, Item, TableLike};

/// Clients take comments and trailing commas, but none of the other extensions that the parser offers.
const JSON_WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Config {
    pub path: PathBuf,
    /// `None` if there is no file yet.
    pub original: Option<String>,
    /// The top-level key that holds the servers.
    key: &'static str,
    /// The entries as they were read, before any edit.
    servers: Value,
    /// The text with the edits so far, and without a byte order mark.
    edited: String,
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "toml")
}

impl Config {
    pub fn read(path: &Path, key: &'static str) -> Result<Self> {
        let original = files::read_if_present(path)?;
        let text = files::without_bom(original.as_deref().unwrap_or_default());
        let broken = |why: &dyn std::fmt::Display| {
            Error::environment(format!("{} does not parse, and is left as it is: {why}", path.display()))
                .help("mend it, and try again")
        };
        let value: Value = if is_toml(path) {
            // Only the message: the full error quotes a line, which may hold a token.
            let document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
                let before = text.bytes().take(error.span().unwrap_or_default().start);
                broken(&format_args!(
                    "{} on line {}",
                    error.message(),
                    before.filter(|&byte| byte == b'\n').count() + 1
                ))
            })?;
            toml_edit::de::from_document(document).map_err(|error| broken(&error.message()))?
        } else {
            let root = CstRootNode::parse(text, &JSON_WITH_COMMENTS).map_err(|error| broken(&error))?;
            let top = root.object_value();
            let servers = top.as_ref().and_then(|top| top.object_value(key));
            // With a repeated key, we would edit the first one and the client would read the last.
            let repeated = top.and_then(|top| repeated_keys(&top).find(|repeated| repeated == key));
            if let Some(repeated) = repeated.or_else(|| repeated_keys(&servers?).next()) {
                return Err(broken(&format_args!("it has the key `{repeated}` twice")));
            }
            root.to_serde_value().unwrap_or_else(|| Map::new().into())
        };
        if !value.is_object() || !(value[key].is_object() || value[key].is_null()) {
            return Err(broken(&format_args!("it must be an object, with the servers by name under `{key}`")));
        }
        Ok(Self { path: path.into(), edited: text.into(), original, key, servers: value[key].clone() })
    }

    pub fn entry(&self, name: &str) -> Option<&Value> {
        self.servers.get(name)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Value> {
        self.servers.as_object().into_iter().flat_map(Map::values)
    }

    /// Sets the members of `entry`, nested ones too, and leaves any others that the entry has.
    pub fn merge(&mut self, name: &str, entry: &Value) -> Result {
        let change = Value::from_iter([(self.key, Value::from_iter([(name, entry.clone())]))]);
        self.edited = if is_toml(&self.path) {
            // A new table goes at the very end, so that it parts no comment from the table above. The header is not
            // valid if the entry is already there, or if the servers are an inline table.
            let gap = if self.edited.is_empty() {
                ""
            } else if self.edited.ends_with('\n') {
                "\n"
            } else {
                "\n\n"
            };
            let extended = format!("{}{gap}[{}.{name}]\n", self.edited, self.key).parse();
            let mut document: DocumentMut = extended.or_else(|_| self.edited.parse()).cannot(self.editing())?;
            merge_toml(document.as_table_mut(), &change);
            files::with_line_ends_of(self.original.as_deref().unwrap_or_default(), &document.to_string())
        } else {
            let root = CstRootNode::parse(&self.edited, &JSON_WITH_COMMENTS).cannot(self.editing())?;
            merge_json(&root.object_value_or_set(), &change);
            root.to_string()
        };
        Ok(())
    }

    /// Removes what `keys` leads to, if it is there. The first key is an entry's name.
    pub fn remove(&mut self, keys: &[&str]) -> Result {
        let keys = [&[self.key], keys].concat();
        self.edited = if is_toml(&self.path) {
            removal::from_toml(&self.edited, &keys).cannot(self.editing())?
        } else {
            removal::from_json(&self.edited, &keys, &JSON_WITH_COMMENTS).cannot(self.editing())?
        };
        Ok(())
    }

    fn editing(&self) -> String {
        format!("edit {}", self.path.display())
    }

    pub fn text(&self) -> String {
        let original = self.original.as_deref().unwrap_or_default();
        format!("{}{}", &original[..original.len() - files::without_bom(original).len()], self.edited)
    }
}

fn repeated_keys(object: &CstObject) -> impl Iterator<Item = String> + use<> {
    let mut seen = std::collections::HashSet::new();
    let keys = object.properties().into_iter().filter_map(|property| property.name()?.decoded_value().ok());
    keys.filter(move |key| !seen.insert(key.clone()))
}

fn merge_json(object: &CstObject, change: &Value) {
    for (key, value) in change.as_object().into_iter().flatten() {
        match object.get(key) {
            _ if value.is_object() => merge_json(&object.object_value_or_set(key), value),
            Some(old) if old.to_serde_value().as_ref() == Some(value) => {}
            Some(old) => old.set_value(json_input(value)),
            None => {
                object.append(key, json_input(value));
            }
        }
    }
}

/// An entry holds only text and lists of text.
fn json_input(value: &Value) -> CstInputValue {
    match value {
        Value::Array(items) => CstInputValue::Array(items.iter().map(json_input).collect()),
        text => text.as_str().unwrap_or_default().into(),
    }
}

fn merge_toml(table: &mut dyn TableLike, change: &Value) {
    for (key, value) in change.as_object().into_iter().flatten() {
        let mut new = match value {
            Value::Array(items) => items.iter().filter_map(Value::as_str).collect::<toml_edit::Value>(),
            Value::String(text) => text.into(),
            _ => {
                if table.get(key).is_none() {
                    let mut inner = toml_edit::Table::new();
                    inner.set_implicit(true);
                    table.insert(key, Item::Table(inner));
                }
                if let Some(inner) = table.get_mut(key).and_then(Item::as_table_like_mut) {
                    merge_toml(inner, value);
                }
                continue;
            }
        };
        match table.get_mut(key).and_then(Item::as_value_mut) {
            Some(old) => {
                *new.decor_mut() = old.decor().clone();
                *old = new;
            }
            None => {
                table.insert(key, Item::Value(new));
            }
        }
    }
}
