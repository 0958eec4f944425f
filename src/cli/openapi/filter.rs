//! Chooses the operations that `--tag`, `--operation` and `--read-only` ask for.

use super::operation::Operation;
use crate::util::error::{Error, Result};
use globset::{GlobBuilder, GlobMatcher};
use mcp_tools_runtime::manifest::OpenApiImport;
use mcp_tools_runtime::suggest;
use std::collections::BTreeSet;

pub struct Selection {
    /// For each operation.
    pub is_chosen: Vec<bool>,
    /// A complaint about each tag or glob that matches no operation.
    pub unmatched: Vec<Error>,
}

/// An operation must pass each kind of filter that is given, and may pass by any of its values.
pub fn select(filter: &OpenApiImport, operations: &[Operation], names: &[String]) -> Result<Selection> {
    let tags: Vec<_> = operations.iter().map(Operation::tags).collect();
    let mut unmatched = Vec::new();
    let mut has_tag = vec![filter.tags.is_empty(); operations.len()];
    for wanted in &filter.tags {
        if !mark(&mut has_tag, tags.iter().map(|own| own.iter().any(|tag| comparable(tag) == comparable(wanted)))) {
            let known: BTreeSet<_> = tags.iter().flatten().map(String::as_str).collect();
            let error = Error::usage(format!("no operation has the tag `{wanted}`"));
            unmatched.push(error.help(suggest::hint(wanted, known)));
        }
    }
    let mut is_named = vec![filter.operations.iter().all(|pattern| pattern.starts_with('!')); operations.len()];
    let mut is_excluded = vec![false; operations.len()];
    for pattern in &filter.operations {
        let (marks, pattern) = match pattern.strip_prefix('!') {
            Some(pattern) => (&mut is_excluded, pattern),
            None => (&mut is_named, pattern.as_str()),
        };
        let glob = compile(pattern)?;
        let matches = |(operation, name): (&Operation, &String)| {
            // Otherwise `get*` would match every `GET /...`.
            if pattern.contains(['/', ' ']) && (glob.is_match(operation.path) || glob.is_match(operation.request())) {
                return true;
            }
            glob.is_match(name) || operation.id().is_some_and(|id| glob.is_match(id))
        };
        if !mark(marks, operations.iter().zip(names).map(matches)) {
            let hint = suggest::hint(pattern.trim_matches('*'), names.iter().map(String::as_str));
            unmatched.push(Error::usage(format!("no operation matches `{pattern}`")).help(hint));
        }
    }
    let is_chosen = operations.iter().enumerate().map(|(index, operation)| {
        has_tag[index] && is_named[index] && !is_excluded[index] && (!filter.read_only || operation.is_read_only())
    });
    Ok(Selection { is_chosen: is_chosen.collect(), unmatched })
}

/// One filter that chooses what either of two does, if there is such a filter.
pub fn widened(old: &OpenApiImport, new: &OpenApiImport) -> Option<OpenApiImport> {
    let union = |old: &[String], new: &[String]| {
        if old.is_empty() || new.is_empty() {
            return Vec::new();
        }
        old.iter().chain(new.iter().filter(|value| !old.contains(value))).cloned().collect()
    };
    let differences = [old.tags != new.tags, old.operations != new.operations, old.read_only != new.read_only];
    let excludes = old.operations.iter().chain(&new.operations).any(|pattern| pattern.starts_with('!'));
    let is_possible = differences.iter().filter(|differs| **differs).count() <= 1 && !(excludes && differences[1]);
    is_possible.then(|| OpenApiImport {
        tags: union(&old.tags, &new.tags),
        operations: union(&old.operations, &new.operations),
        read_only: old.read_only && new.read_only,
        ..old.clone()
    })
}

/// Sets the marks of the matches, and says whether there were any.
fn mark(marks: &mut [bool], matches: impl Iterator<Item = bool>) -> bool {
    let mut has_match = false;
    for (mark, is_match) in marks.iter_mut().zip(matches) {
        *mark |= is_match;
        has_match |= is_match;
    }
    has_match
}

fn comparable(tag: &str) -> String {
    tag.to_lowercase().replace([' ', '_'], "-")
}

/// Braces are a path's placeholders here, and not alternatives.
fn compile(pattern: &str) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(&pattern.replace('{', "[{]").replace('}', "[}]")).case_insensitive(true).build();
    let glob = glob.map_err(|error| Error::usage(format!("`{pattern}` is not a glob: {}", error.kind())))?;
    Ok(glob.compile_matcher())
}
