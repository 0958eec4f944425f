//! JSON Schema: a view for walking schemas, and the validation, defaults and careful coercion that calls go through.

mod keywords;
mod node;
mod plan;
mod prepare;
mod references;
mod types;
mod validator;

pub use keywords::filter_entries;
pub use node::{Child, Node};
pub use references::escape_pointer;
pub use types::Types;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;
use std::borrow::Cow;
use std::sync::OnceLock;

const MAX_PROBLEMS: usize = 50;
const MAX_QUOTE_BYTES: usize = 80;

/// Hides the secrets in a text that a message is about to quote.
pub type Mask<'a> = &'a dyn Fn(&str) -> Cow<'_, str>;

/// A compiled schema. No `$ref` is ever fetched, and `format` is an annotation in every dialect.
pub struct Schema {
    source: Value,
    validator: Validator,
    plans: OnceLock<Vec<plan::Plan>>,
}

impl Schema {
    /// Compiles `source`, or says what is wrong with it.
    pub fn new(source: &Value) -> Result<Self, Box<ValidationError<'static>>> {
        Ok(Self { validator: validator::options().build(source)?, source: source.clone(), plans: OnceLock::new() })
    }

    /// Compiles the part of this schema at a JSON pointer, keeping its references intact.
    pub fn part(&self, pointer: &str) -> Option<Validator> {
        validator::compile_part(&self.source, pointer)
    }

    /// Every way in which `value` breaks the schema, each starting with its path.
    pub fn problems(&self, value: &Value) -> Vec<String> {
        self.problems_masking(value, &|text| text.into())
    }

    /// As [`Self::problems`], with `mask` applied to each value that is quoted.
    pub fn problems_masking(&self, value: &Value, mask: Mask) -> Vec<String> {
        if self.validator.is_valid(value) {
            return Vec::new();
        }
        let mut problems: Vec<_> =
            self.validator.iter_errors(value).take(MAX_PROBLEMS + 1).map(|error| self.describe(&error, mask)).collect();
        if problems.len() > MAX_PROBLEMS {
            problems[MAX_PROBLEMS] = "and more".into();
        }
        problems
    }

    /// Makes `arguments` ready for a function, or lists why they are refused.
    ///
    /// What is valid as sent gains defaults and is otherwise unchanged, except that `30.0` becomes `30` where only
    /// an integer is allowed.
    pub fn prepare(&self, arguments: &mut Value) -> Result<(), Vec<String>> {
        self.prepare_masking(arguments, &|text| text.into())
    }

    /// As [`Self::prepare`], with `mask` applied to each value that is quoted.
    pub fn prepare_masking(&self, arguments: &mut Value, mask: Mask) -> Result<(), Vec<String>> {
        let plans = self.plans.get_or_init(|| plan::plans(&self.source));
        let valid_as_sent = self.validator.is_valid(arguments);
        let mut walk = prepare::Walk::new(&self.source, plans);
        if !valid_as_sent {
            walk.repair(plan::ROOT, arguments);
        }
        walk.fill(plan::ROOT, arguments);
        if !walk.inexact.is_empty() {
            return Err(walk.inexact);
        }
        if (valid_as_sent && walk.defaults.is_empty()) || self.validator.is_valid(arguments) {
            return Ok(());
        }
        // A default can break a rule that spans properties, such as `oneOf`. The call must not fail for that.
        let problems = self.problems_masking(arguments, mask);
        walk.remove_defaults(arguments);
        if self.validator.is_valid(arguments) { Ok(()) } else { Err(problems) }
    }

    fn describe(&self, error: &ValidationError, mask: Mask) -> String {
        let path = error.instance_path().as_str();
        match error.kind() {
            ValidationErrorKind::Required { property } => {
                format!("{path}/{}: is required", escape_pointer(property.as_str().unwrap_or_default()))
            }
            ValidationErrorKind::AdditionalProperties { unexpected } => {
                let owner = error.schema_path().as_str().trim_end_matches("/additionalProperties");
                let known = self.source.pointer(owner).and_then(|owner| owner["properties"].as_object());
                let known: Vec<_> = known.into_iter().flatten().map(|(name, _)| name.as_str()).collect();
                let paths = unexpected.iter().take(MAX_PROBLEMS).map(|name| format!("{path}/{}", shorten(name, mask)));
                let hint = if known.is_empty() { String::new() } else { format!(" (known: {})", known.join(", ")) };
                format!("{}: no such property{hint}", paths.collect::<Vec<_>>().join(", "))
            }
            kind => {
                let path = if path.is_empty() { "/" } else { path };
                let value = shorten(&error.instance().to_string(), mask);
                match kind {
                    ValidationErrorKind::Enum { options } => format!("{path}: {value} is not one of {options}"),
                    _ => format!("{path}: {}", error.masked_with(value)),
                }
            }
        }
    }
}

/// Masks first: a secret cut short would no longer be recognised.
fn shorten(text: &str, mask: Mask) -> String {
    let text = mask(text);
    if text.len() <= MAX_QUOTE_BYTES {
        text.into()
    } else {
        format!("{}...", &text[..text.floor_char_boundary(MAX_QUOTE_BYTES)])
    }
}
