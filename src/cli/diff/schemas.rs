//! Words the differences between two schemas as changes.

use super::Change;
use super::Kind::{Breaking, Compatible, Cosmetic};
use super::inclusion::{Gap, Reason, gaps};
use super::places::{Places, places};
use serde_json::Value;
use std::collections::HashSet;

const UNDESCRIBED: &str = "the property is no longer described";
const ANNOTATIONS: [&str; 8] =
    ["description", "title", "examples", "example", "$comment", "deprecated", "readOnly", "writeOnly"];
const NAME_MAPS: [&str; 7] = [
    "properties",
    "patternProperties",
    "$defs",
    "definitions",
    "dependentSchemas",
    "dependentRequired",
    "dependencies",
];

/// Whatever callers could send must still be accepted.
pub(super) fn input(path: &str, old: &Value, new: &Value) -> Vec<Change> {
    compare(path, old, new, |old, new| {
        let narrowed = gaps(old, new).into_iter().map(|gap| change(path, Breaking, &gap, true));
        let widened = gaps(new, old).into_iter().map(|gap| change(path, Compatible, &gap, false));
        narrowed.chain(widened).chain(changed_defaults(path, &places(old), &places(new))).collect()
    })
}

/// Whatever the tool can now return must have been possible before. Callers skip properties that they do not know.
pub(super) fn output(path: &str, old: &Value, new: &Value) -> Vec<Change> {
    compare(path, old, new, |old, new| {
        let is_property = |gap: &Gap| matches!(gap.reason, Reason::Forbidden);
        let widened = gaps(new, old)
            .into_iter()
            .map(|gap| change(path, if is_property(&gap) { Compatible } else { Breaking }, &gap, false));
        let narrowed = gaps(old, new)
            .into_iter()
            .map(|gap| change(path, if is_property(&gap) { Breaking } else { Compatible }, &gap, true));
        widened.chain(narrowed).collect()
    })
}

fn compare(path: &str, old: &Value, new: &Value, substance: impl Fn(&Value, &Value) -> Vec<Change>) -> Vec<Change> {
    if old == new {
        return Vec::new();
    }
    let mut changes = substance(&without_annotations(old), &without_annotations(new));
    let (before, after) = (places(old), places(new));
    changes.extend(lost_properties(path, &before, &after, &changes));
    changes.extend(changed_descriptions(path, &before, &after));
    // One edit can be both narrower and wider, such as a changed type. Its keyword is then told once, as the worse.
    let told =
        |change: &Change| (change.path.clone(), change.reason.split('`').nth(1).unwrap_or(&change.reason).to_owned());
    let breaking: HashSet<_> = changes.iter().filter(|change| change.kind == Breaking).map(told).collect();
    changes.retain(|change| change.kind == Breaking || !breaking.contains(&told(change)));
    if changes.is_empty() {
        changes.push(Change {
            kind: Cosmetic,
            path: path.into(),
            reason: "its wording or layout changed, and it accepts the same values".into(),
        });
    }
    changes
}

/// `new_is_stricter` says which way the gap was found.
fn change(base: &str, kind: super::Kind, Gap { path, reason }: &Gap, new_is_stricter: bool) -> Change {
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
        Reason::Undecided(keyword) if kind == Breaking => {
            format!("the effect of `{keyword}` cannot be decided, so it counts as breaking")
        }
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

fn without_annotations(schema: &Value) -> Value {
    match schema {
        Value::Array(schemas) => schemas.iter().map(without_annotations).collect(),
        Value::Object(keywords) => {
            let kept = keywords.iter().filter(|(keyword, _)| !ANNOTATIONS.contains(&keyword.as_str())).map(
                |(keyword, value)| {
                    let value = match (keyword.as_str(), value) {
                        ("enum" | "const" | "default", _) => value.clone(),
                        (_, Value::Object(named)) if NAME_MAPS.contains(&keyword.as_str()) => {
                            named.iter().map(|(name, schema)| (name.clone(), without_annotations(schema))).collect()
                        }
                        _ => without_annotations(value),
                    };
                    (keyword.clone(), value)
                },
            );
            kept.collect()
        }
        other => other.clone(),
    }
}

/// An open object still accepts a property that it has lost, but nothing reads or writes it any more.
fn lost_properties(base: &str, before: &Places, after: &Places, known: &[Change]) -> Vec<Change> {
    let broken: HashSet<_> =
        known.iter().filter(|change| change.kind == Breaking).map(|change| &change.path[base.len()..]).collect();
    let is_lost = |path: &str| {
        let parent = path.rsplit_once('/').map_or("", |(parent, _)| parent);
        let is_told = broken.contains(path) || (broken.contains(parent) && !parent.is_empty());
        !is_told && !after.contains_key(path) && after.get(parent).is_some_and(|parent| !parent.is_cut_short)
    };
    let lost = before.iter().filter(|(path, place)| place.is_property && is_lost(path));
    lost.map(|(path, _)| Change { kind: Breaking, path: format!("{base}{path}"), reason: UNDESCRIBED.into() }).collect()
}

/// A caller that leaves a property out gets its default, so another default is another call.
fn changed_defaults(base: &str, before: &Places, after: &Places) -> Vec<Change> {
    fn first_missing<'a>(from: &[&'a Value], others: &[&Value]) -> Option<&'a Value> {
        let is_same_number = |one: &Value, other: &Value| one.is_f64() && one.as_f64() == other.as_f64();
        let is_same = |one, other| one == other || is_same_number(one, other) || is_same_number(other, one);
        from.iter().copied().find(|&one| !others.iter().any(|&other| is_same(one, other)))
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

fn changed_descriptions(base: &str, before: &Places, after: &Places) -> Vec<Change> {
    let changed = before.iter().filter(|(path, was)| {
        after.get(*path).is_some_and(|is| is.descriptions != was.descriptions && is.is_cut_short == was.is_cut_short)
    });
    let change =
        |path| Change { kind: Cosmetic, path: format!("{base}{path}"), reason: "the description changed".into() };
    changed.map(|(path, _)| change(path)).collect()
}
