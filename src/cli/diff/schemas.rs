//! Describes the differences between two schemas as changes.

use super::annotations::{AnnotationsByPath, annotations, without_annotations};
use super::change::Change;
use super::change::Kind::{self, Breaking, Compatible, Cosmetic};
use super::inclusion::{Mismatch, Reason, is_within, mismatches};
use super::sameness::is_same_value;
use super::{delivery, undecidable};
use serde_json::Value;
use std::collections::HashSet;

const UNDESCRIBED: &str = "the property is no longer described";

/// Whatever callers could send must still be accepted, and reach the function as it did.
pub(super) fn input(path: &str, old: &Value, new: &Value) -> Vec<Change> {
    compare(path, old, new, |old, new| {
        let narrowed = mismatches(old, new).into_iter().map(|mismatch| change(path, Breaking, &mismatch, true));
        let widened = mismatches(new, old).into_iter().map(|mismatch| change(path, Compatible, &mismatch, false));
        let mut changes: Vec<_> =
            narrowed.chain(widened).chain(changed_defaults(path, &annotations(old), &annotations(new))).collect();
        changes.extend(lost_properties(path, &annotations(old), &annotations(new), &changes));
        for change in delivery::changes(path, old, new) {
            // What follows from a break that is already listed adds nothing.
            let is_explained =
                changes.iter().any(|known| known.kind == Breaking && is_within(&change.path, &known.path));
            if !is_explained {
                changes.retain(|known| known.path != change.path || !known.reason.starts_with("the default"));
                changes.push(change);
            }
        }
        changes
    })
}

/// Whatever the tool can now return must have been possible before. Callers skip properties that they do not know.
pub(super) fn output(path: &str, old: &Value, new: &Value) -> Vec<Change> {
    compare(path, old, new, |old, new| {
        let is_property = |mismatch: &Mismatch| matches!(mismatch.reason, Reason::Forbidden);
        let widened = mismatches(new, old)
            .into_iter()
            .map(|mismatch| change(path, if is_property(&mismatch) { Compatible } else { Breaking }, &mismatch, false));
        let narrowed = mismatches(old, new)
            .into_iter()
            .map(|mismatch| change(path, if is_property(&mismatch) { Breaking } else { Compatible }, &mismatch, true));
        widened.chain(narrowed).collect()
    })
}

fn compare(
    path: &str,
    old: &Value,
    new: &Value,
    compare_constraints: impl Fn(&Value, &Value) -> Vec<Change>,
) -> Vec<Change> {
    if old == new {
        return Vec::new();
    }
    if let Some(keyword) = undecidable::obstacle(old, new) {
        return vec![Change::undecided(path, keyword)];
    }
    let mut changes = compare_constraints(&without_annotations(old), &without_annotations(new));
    let (before, after) = (annotations(old), annotations(new));
    changes.extend(lost_properties(path, &before, &after, &changes));
    changes.extend(changed_descriptions(path, &before, &after));
    // One edit can be both narrower and wider, such as a changed type. Report only the breaking half.
    let path_and_keyword =
        |change: &Change| (change.path.clone(), change.reason.split('`').nth(1).unwrap_or(&change.reason).to_owned());
    let breaking: HashSet<_> = changes.iter().filter(|change| change.kind == Breaking).map(path_and_keyword).collect();
    changes.retain(|change| change.kind == Breaking || !breaking.contains(&path_and_keyword(change)));
    if changes.is_empty() {
        changes.push(Change {
            kind: Cosmetic,
            path: path.into(),
            reason: "its wording or layout changed, and it accepts the same values".into(),
        });
    }
    changes
}

/// `new_is_stricter` says which way the mismatch was found.
fn change(base: &str, kind: Kind, Mismatch { path, reason }: &Mismatch, new_is_stricter: bool) -> Change {
    let either = |stricter: &str, looser: &str| if new_is_stricter { stricter.to_owned() } else { looser.to_owned() };
    let reason = match reason {
        Reason::Required => either("it is now required", "it is no longer required"),
        Reason::Forbidden => either("the property was removed", "the property was added"),
        Reason::Declared => either("the property was added where any value was allowed before", UNDESCRIBED),
        Reason::Nothing if path.ends_with("/*") => {
            either("other properties are no longer allowed", "other properties are now allowed")
        }
        Reason::Nothing => either("no value is allowed here any more", "a value is now allowed here"),
        Reason::Value(value) => format!("the value {value} is {}", either("no longer allowed", "now allowed")),
        Reason::Undecided(keyword) if kind == Breaking => return Change::undecided(&format!("{base}{path}"), keyword),
        Reason::Undecided(keyword) => format!("`{keyword}` changed"),
        Reason::Keyword(keyword, looser, stricter) => {
            let [old, new] = if new_is_stricter { [looser, stricter] } else { [stricter, looser] }
                .map(|value| format!("{:.80}", value.to_string()));
            match (old.as_str(), new.as_str()) {
                ("null", _) => format!("`{keyword}: {new}` was added"),
                (_, "null") => format!("`{keyword}: {old}` was removed"),
                _ => format!("`{keyword}` changed from {old} to {new}"),
            }
        }
    };
    Change { kind, path: format!("{base}{path}"), reason }
}

/// An open object still accepts a property that it has lost, but nothing reads or writes it any more.
fn lost_properties(base: &str, before: &AnnotationsByPath, after: &AnnotationsByPath, known: &[Change]) -> Vec<Change> {
    let broken: HashSet<_> =
        known.iter().filter(|change| change.kind == Breaking).map(|change| &change.path[base.len()..]).collect();
    let is_lost = |path: &str| {
        let parent = path.rsplit_once('/').map_or("", |(parent, _)| parent);
        let is_reported = broken.contains(path) || (broken.contains(parent) && !parent.is_empty());
        !is_reported && !after.contains_key(path) && after.get(parent).is_some_and(|parent| !parent.is_cut_short)
    };
    let lost = before.iter().filter(|(path, was)| was.is_property && is_lost(path));
    lost.map(|(path, _)| Change { kind: Breaking, path: format!("{base}{path}"), reason: UNDESCRIBED.into() }).collect()
}

/// A caller that leaves a property out gets its default, so a changed default changes what the same call does.
fn changed_defaults(base: &str, before: &AnnotationsByPath, after: &AnnotationsByPath) -> Vec<Change> {
    fn first_missing<'a>(from: &[&'a Value], others: &[&Value]) -> Option<&'a Value> {
        from.iter().copied().find(|&one| !others.iter().any(|&other| is_same_value(one, other)))
    }
    let changed = before.iter().filter_map(|(path, was)| {
        let (was, is) = (&was.defaults, &after.get(path).filter(|is| was.is_cut_short == is.is_cut_short)?.defaults);
        let (kind, reason) = match (first_missing(was, is), first_missing(is, was)) {
            (Some(was), Some(is)) => (Breaking, format!("the default changed from {was} to {is}")),
            (Some(was), None) => (Breaking, format!("the default {was} was removed")),
            (None, is) => (Compatible, format!("the default {} was added", is?)),
        };
        Some(Change { kind, path: format!("{base}{path}"), reason })
    });
    changed.collect()
}

fn changed_descriptions(base: &str, before: &AnnotationsByPath, after: &AnnotationsByPath) -> Vec<Change> {
    let changed = before.iter().filter(|(path, was)| {
        after.get(*path).is_some_and(|is| is.descriptions != was.descriptions && is.is_cut_short == was.is_cut_short)
    });
    let change =
        |path| Change { kind: Cosmetic, path: format!("{base}{path}"), reason: "the description changed".into() };
    changed.map(|(path, _)| change(path)).collect()
}
