//! Names for APIs, tools and arguments that every client accepts.

use super::operation::Operation;
use crate::codegen::names::{Scope, snake_case};
use crate::util::{files, regex};

/// Model APIs refuse a longer name, of a tool or of an argument.
const MAX_LENGTH: usize = 64;
const HASH_LENGTH: usize = 6;

/// The key under `apis` for a package's name or a document's title. In capitals, it starts the variables' names.
pub fn api_name(name: &str) -> String {
    let unscoped = regex!("^@[^/]*/").replace(name, "").to_lowercase();
    let name = regex!("[^a-z0-9]+").replace_all(&unscoped, "_");
    match name.trim_matches('_') {
        "" => "api".into(),
        name if name.starts_with(|first: char| first.is_ascii_digit()) => format!("api_{name}"),
        name => name.into(),
    }
}

/// A name for each operation. They are chosen before any filter applies, so that a filter renames nothing.
pub fn tool_names(operations: &[Operation]) -> Vec<String> {
    let mut scope = Scope::default();
    let wanted: Vec<_> = operations.iter().map(|operation| within_limit(&full_name(operation))).collect();
    let is_free: Vec<_> = wanted.iter().map(|name| scope.claim_exactly(name)).collect();
    let named = operations.iter().zip(wanted).zip(is_free);
    named
        .map(|((operation, name), is_free)| if is_free { name } else { other_name(&name, operation, &mut scope) })
        .collect()
}

fn full_name(operation: &Operation) -> String {
    match operation.id().filter(|id| id.contains(|character: char| character.is_ascii_alphanumeric())) {
        Some(id) => snake_case(&id),
        None => snake_case(&operation.request().replace('{', " by ")),
    }
}

fn other_name(taken: &str, operation: &Operation, scope: &mut Scope) -> String {
    let with_method = within_limit(&format!("{taken}_{}", operation.method.to_lowercase()));
    if scope.claim_exactly(&with_method) {
        return with_method;
    }
    claim(scope, &format!("{taken}_{}", &files::short_hash(operation.request())[..HASH_LENGTH]))
}

/// `wanted`, or else `wanted` with a number, within the limit on length.
pub fn claim(scope: &mut Scope, wanted: &str) -> String {
    within_limit(&scope.claim(wanted))
}

/// A long name keeps its first words, and ends in a hash of the whole, which other names cannot change.
fn within_limit(name: &str) -> String {
    if name.len() <= MAX_LENGTH {
        return name.into();
    }
    let start = &name[..MAX_LENGTH - HASH_LENGTH];
    let end = start.rfind('_').filter(|&end| end > MAX_LENGTH / 2).unwrap_or(start.len() - 1);
    format!("{}_{}", &start[..end], &files::short_hash(name)[..HASH_LENGTH])
}

/// The wire name itself if clients accept it, and else the nearest name that they do.
pub fn argument_name(wire_name: &str) -> String {
    if regex!(r"^[a-zA-Z0-9_.-]+$").is_match(wire_name) {
        return within_limit(wire_name);
    }
    let spelt = wire_name.replace("<=", " lte ").replace(">=", " gte ").replace('<', " lt ").replace('>', " gt ");
    match regex!(r"[^a-zA-Z0-9_.-]+").replace_all(&spelt, "_").trim_matches('_') {
        "" => within_limit(&snake_case(wire_name)),
        name => within_limit(name),
    }
}
