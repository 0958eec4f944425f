//! Generates the manifest's JSON Schema from its structs, for editors and the linter.
//!
//! The structs here describe the values that the manifest's structs keep as plain JSON. They are never built.
#![allow(dead_code)]

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};

pub(super) type Object = Map<String, Value>;

/// The characters of an OAuth scope.
pub(super) const PERMISSION: &str = r"^[!#-\[\]-~]+$";
pub(super) const VARIABLE_NAME: &str = "^[A-Za-z_][A-Za-z0-9_]*$";

#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase")]
pub(super) struct ToolAnnotations {
    title: Option<String>,
    /// It changes nothing.
    read_only_hint: Option<bool>,
    /// It may delete or overwrite.
    destructive_hint: Option<bool>,
    /// Repeating a call changes nothing more.
    idempotent_hint: Option<bool>,
    /// It reaches systems outside the server.
    open_world_hint: Option<bool>,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase")]
pub(super) struct ResourceAnnotations {
    #[schemars(extend("items" = { "enum": ["user", "assistant"] }))]
    audience: Option<Vec<Value>>,
    #[schemars(range(min = 0, max = 1))]
    priority: Option<serde_json::Number>,
    last_modified: Option<String>,
}

#[derive(JsonSchema)]
#[schemars(rename = "icon", rename_all = "camelCase")]
pub(super) struct Icon {
    src: String,
    mime_type: Option<String>,
    sizes: Option<Vec<String>>,
    #[schemars(extend("enum" = ["light", "dark"]))]
    theme: Option<Value>,
}

pub(super) fn lint_levels(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "object", "additionalProperties": { "enum": ["allow", "warn", "deny"] } })
}

pub(super) fn variables_by_name(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "object", "additionalProperties": { "type": "string", "pattern": VARIABLE_NAME } })
}

/// A mapping, or a list of them. One schema covers both, because a failed `anyOf` cannot say which key is wrong.
pub(super) fn one_or_list<T: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
    let one = generator.subschema_for::<T>();
    json_schema!({ "type": ["object", "array"], "items": one, "if": { "type": "object" }, "then": one })
}

/// Adds `annotations` to an entry. All entries share the field, but each kind has its own keys in it.
pub(super) fn with_annotations<T: JsonSchema>(entry: &mut Schema) {
    let annotations = T::json_schema(&mut SchemaGenerator::default());
    if let Some(Value::Object(keys)) = entry.get_mut("properties") {
        let before_icons = keys.keys().position(|key| key == "icons").unwrap_or(keys.len());
        keys.shift_insert(before_icons, "annotations".into(), annotations.into());
    }
}

/// Moves an entry's own keys in front of a shared key, so that hints list them in the order that people write them.
pub(super) fn move_before(shared: &'static str, own: &'static [&str]) -> impl FnMut(&mut Schema) {
    move |entry| {
        let Some(Value::Object(keys)) = entry.get_mut("properties") else { return };
        for &key in own {
            let value = keys.shift_remove(key).expect("the entry has this key");
            let index = keys.keys().position(|key| key == shared).expect("every entry has this key");
            keys.shift_insert(index, key.into(), value);
        }
    }
}

pub(super) fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(tighten));
    settings.into_generator().into_root_schema_for::<T>().into()
}

/// Where serde is lenient, a manifest is not: an optional key is left out and never null, and unknown keys are errors.
fn tighten(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    if let Some(Value::Array(types)) = keywords.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = types.as_slice() {
            keywords["type"] = only.clone();
        }
    }
    if keywords.contains_key("properties") {
        keywords.insert("additionalProperties".into(), false.into());
        keywords.insert("patternProperties".into(), json!({ "^x-": true }));
    }
    keywords.retain(|keyword, value| match keyword.as_str() {
        // The other defaults are empty values, which an editor should not offer.
        "default" => value.is_boolean(),
        // schemars says this of the keys that are not compiled into an executable.
        "writeOnly" => false,
        _ => true,
    });
}
