//! How schemas are compiled: `format` is an annotation in every dialect.

use super::plain::Plain;
use super::references::{BASE_URI, registry};
use jsonschema::{ValidationError, ValidationOptions, Validator};
use serde_json::Value;

pub(super) fn options<'a>() -> ValidationOptions<'a> {
    jsonschema::options().should_validate_formats(false)
}

/// The validator's compiler is generic, so each crate that calls it holds a megabyte of copies. The CLI calls this.
#[inline(never)]
pub fn compile_with(options: &ValidationOptions, schema: &Value) -> Result<Validator, Box<ValidationError<'static>>> {
    Ok(options.build(schema)?)
}

/// Compiles the part of `root` at a JSON pointer, keeping its references intact.
pub(super) fn compile_part(root: &Value, pointer: &str) -> Option<Validator> {
    options().with_registry(&registry(root)?).build_at(BASE_URI, pointer).ok()
}

/// Whether the part of `root` at a JSON pointer accepts `value`.
pub(super) fn part_accepts(root: &Value, pointer: &str, value: &Value) -> bool {
    root.pointer(pointer).and_then(Plain::of).is_some_and(|plain| plain.accepts(value))
        || compile_part(root, pointer).is_some_and(|validator| validator.is_valid(value))
}
