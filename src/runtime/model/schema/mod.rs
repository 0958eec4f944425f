//! JSON Schema: a view for walking schemas, and the validation, defaults and careful coercion that calls go through.

mod added;
mod coerce;
mod conditions;
mod explain;
mod fill;
mod fit;
mod keywords;
mod node;
mod plain;
mod plan;
mod problems;
mod references;
mod repair;
mod scope;
mod types;
mod union;
mod validator;

pub use keywords::filter_entries;
pub use node::{Child, Node};
pub use problems::Mask;
pub(crate) use problems::{Path, Problems};
pub use references::escape_pointer;
pub use types::Types;
pub use validator::compile_with;

use explain::{Supplied, explain};
use fill::{Care, Filler};
use jsonschema::{ValidationError, Validator};
use plain::Plain;
use plan::{Plan, ROOT};
use serde_json::Value;
use std::sync::OnceLock;

/// A compiled schema. No `$ref` is ever fetched, and `format` is an annotation in every dialect.
pub struct Schema {
    source: Value,
    plain: Option<Plain>,
    /// Compiled at once, unless the schema is plain.
    validator: OnceLock<Validator>,
    plans: OnceLock<Vec<Plan>>,
}

impl Schema {
    /// Compiles `source`, or says what is wrong with it.
    pub fn new(source: &Value) -> Result<Self, Box<ValidationError<'static>>> {
        let plain = Plain::of(source);
        let validator = if plain.is_some() { OnceLock::new() } else { validator::options().build(source)?.into() };
        Ok(Self { source: source.clone(), plain, validator, plans: OnceLock::new() })
    }

    /// Compiles the part of this schema at a JSON pointer, keeping its references intact.
    pub fn part(&self, pointer: &str) -> Option<Validator> {
        validator::compile_part(&self.source, pointer)
    }

    /// The ways in which `value` breaks the schema, up to 50, each starting with its path.
    pub fn problems(&self, value: &Value) -> Vec<String> {
        self.problems_masking(value, &|text| text.into())
    }

    /// As [`Self::problems`], with `mask` applied to each value that is quoted.
    pub fn problems_masking(&self, value: &Value, mask: Mask) -> Vec<String> {
        Problems::collect(mask, |problems| self.check(value, problems))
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
        let problems = Problems::collect(mask, |problems| self.prepare_into(arguments, problems));
        if problems.is_empty() { Ok(()) } else { Err(problems) }
    }

    /// As [`Self::prepare`], for a caller that has more to add to `problems`, which starts empty.
    pub(crate) fn prepare_into(&self, arguments: &mut Value, problems: &mut Problems) {
        if self.plain.as_ref().is_some_and(|plain| !plain.has_defaults && plain.accepts(arguments)) {
            return;
        }
        let plans = self.plans();
        let valid_as_sent = self.is_valid(arguments);
        if !valid_as_sent {
            repair::repair(plans, arguments, None);
        }
        // What a condition tests may itself have needed coercion, so conditions come second.
        let mut preview = fill::preview(&self.source, plans, ROOT, arguments);
        if !valid_as_sent && preview.is_some() && !self.is_valid(arguments) {
            repair::repair(plans, arguments, preview.as_ref());
            preview = fill::preview(&self.source, plans, ROOT, arguments);
        }
        let mut added = Filler::new(&self.source, plans, Care::None, problems).fill(ROOT, arguments, preview.as_ref());
        if problems.is_empty() && ((valid_as_sent && added.is_empty()) || self.is_valid(arguments)) {
            return;
        }
        // Only what the caller sent can be at fault.
        let supplied = added.take_out(arguments);
        if !self.is_valid(arguments) {
            explain(&self.source, plans, &[ROOT], arguments, &supplied, problems);
        }
        if !problems.is_empty() {
            return;
        }
        // A default breaks a rule that spans properties, such as `oneOf`. The call must not fail for that.
        let mut added =
            Filler::new(&self.source, plans, Care::AvoidConflicts, problems).fill(ROOT, arguments, preview.as_ref());
        if !self.is_valid(arguments) {
            added.take_out(arguments);
            self.check(arguments, problems);
        }
    }

    /// The pointer of a subschema whose defaults, with the defaults within them, turn `{}` into a huge value.
    pub fn multiplying_defaults(&self) -> Option<&str> {
        let plans = self.plans();
        let id = (0..plans.len()).find(|&id| fill::multiplies(&self.source, plans, id))?;
        Some(&plans[id].pointer)
    }

    fn check(&self, value: &Value, problems: &mut Problems) {
        if self.is_valid(value) {
            return;
        }
        explain(&self.source, self.plans(), &[ROOT], value, &Supplied::new(), problems);
        if problems.is_empty() {
            problems.add(&Path::Root, &format!("{} does not fit the schema", problems.quote(value)));
        }
    }

    fn is_valid(&self, value: &Value) -> bool {
        let compile = || validator::options().build(&self.source).expect("a plain schema is well formed");
        self.plain.as_ref().is_some_and(|plain| plain.accepts(value))
            || self.validator.get_or_init(compile).is_valid(value)
    }

    fn plans(&self) -> &[Plan] {
        self.plans.get_or_init(|| plan::plans(&self.source))
    }
}
