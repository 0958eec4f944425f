//! Checks a result's `format`s. The server takes them for annotations, but clients refuse a result that breaks one.

use crate::util::regex;
use mcp_tools_runtime::schema::compile_with;
use serde_json::{Value, json};
use std::sync::LazyLock;

/// Clients built on the TypeScript SDK do not check these.
const UNCHECKED: [&str; 4] = ["iri", "iri-reference", "idn-email", "idn-hostname"];

/// Why clients would refuse `result`, which otherwise fits `schema`.
pub(super) fn refusal(schema: &Value, result: &Value) -> Option<String> {
    // Clients know the same formats in every dialect, and a few from OpenAPI.
    let mut options = jsonschema::options()
        .should_validate_formats(true)
        .with_format("date-time", |text: &str| fits_standard("date-time", &text.replacen(' ', "T", 1)))
        .with_format("duration", |text: &str| fits_standard("duration", text))
        .with_format("uuid", |text: &str| fits_standard("uuid", text.trim_start_matches("urn:uuid:")))
        .with_format("url", |text: &str| regex!(r"^(?i:https?|ftp)://\S+$").is_match(text))
        .with_format("byte", |text: &str| {
            text.len().is_multiple_of(4) && regex!(r"^[A-Za-z0-9+/]*={0,2}$").is_match(text)
        });
    for format in UNCHECKED {
        options = options.with_format(format, |_: &str| true);
    }
    let validator = compile_with(&options, schema).ok()?;
    let error = validator.validate(result).err()?;
    Some(format!(
        "clients refuse the result, because it breaks a `format`: result{}: {error:.300}",
        error.instance_path()
    ))
}

/// Whether `text` has one of the formats of 2020-12.
fn fits_standard(format: &str, text: &str) -> bool {
    static VALIDATOR: LazyLock<jsonschema::Validator> = LazyLock::new(|| {
        let properties: Value =
            ["date-time", "duration", "uuid"].into_iter().map(|name| (name, json!({ "format": name }))).collect();
        let options = jsonschema::options().should_validate_formats(true);
        compile_with(&options, &json!({ "properties": properties })).expect("the schema is valid")
    });
    VALIDATOR.is_valid(&json!({ format: text }))
}
