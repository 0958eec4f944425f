//! Changes to tools, resources and prompts, apart from their schemas.

use super::Kind::{self, Breaking, Compatible, Cosmetic};
use super::{Change, Contract, http, schemas};
use crate::document::child_pointer;
use mcp_tools_runtime::manifest::{Manifest, TaskMode, Tool, Variable};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// Each hint, and the value of it that callers may rely on. The other value is its default.
const PROMISES: [(&str, bool); 4] =
    [("readOnlyHint", true), ("destructiveHint", false), ("idempotentHint", true), ("openWorldHint", false)];

/// The manifest's keys that this file has a rule for. A change to a key in neither list counts as breaking.
const COMPARED_KEYS: &str = "name title description instructions icons _meta annotations tools resources prompts \
    inputSchema outputSchema uri uriTemplate mimeType arguments template permissions environment enabled returns task \
    timeout reveals tags apis http";
/// The keys that callers cannot see.
const IGNORED_KEYS: &str = "version lints implementation function file complete examples features start derived";

/// An entry as it was and as it is.
struct Pair<'a> {
    path: String,
    old: &'a Value,
    new: &'a Value,
    changes: &'a mut Vec<Change>,
}

pub(super) fn compare(old: &Contract, new: &Contract) -> Vec<Change> {
    let (mut changes, are_manifests) = (Vec::new(), old.is_manifest && new.is_manifest);
    let shared =
        [old, new].map(|contract| Vec::<Variable>::deserialize(&contract.value["environment"]).unwrap_or_default());
    let with_apis = [old, new].map(|contract| Manifest {
        apis: Deserialize::deserialize(&contract.value["apis"]).unwrap_or_default(),
        ..Manifest::default()
    });
    if are_manifests {
        let mut top_level = Pair { path: String::new(), old: &old.value, new: &new.value, changes: &mut changes };
        top_level.texts(&["name", "description", "instructions"]);
        top_level.shared_variables(&shared);
        top_level.keys_without_a_rule();
    }
    for kind in &["tool", "resource", "prompt"][..if are_manifests { 3 } else { 1 }] {
        let list = format!("{kind}s");
        let (before, after) = (by_name(&old.value[&list], are_manifests), by_name(&new.value[&list], are_manifests));
        for name in before.keys().chain(after.keys().filter(|name| !before.contains_key(*name))) {
            let path = child_pointer(&format!("/{list}"), name);
            let (Some(&old), Some(&new)) = (before.get(name), after.get(name)) else {
                let (effect, verb) =
                    if after.contains_key(name) { (Compatible, "added") } else { (Breaking, "removed") };
                changes.push(Change { kind: effect, path, reason: format!("the {kind} was {verb}") });
                continue;
            };
            let mut pair = Pair { path, old, new, changes: &mut changes };
            pair.texts(&["name", "title", "description", "icons", "_meta"]);
            match *kind {
                "tool" => pair.tool(),
                "resource" => pair.resource(),
                _ => pair.prompt(),
            }
            if are_manifests {
                pair.call_conditions(&shared, &with_apis);
                pair.keys_without_a_rule();
            } else {
                let needs_polling =
                    |tool: &Value| tool["execution"]["taskSupport"] == "required" || tool["task"] == "required";
                pair.restriction(
                    "task",
                    pair.both(needs_polling),
                    "it now runs only as a task",
                    "it need not run as a task any more",
                );
            }
        }
    }
    changes
}

/// Entries by name, and resources by address. A `tools/list` result omits disabled tools, so comparing with one
/// leaves them out.
fn by_name(list: &Value, with_disabled: bool) -> BTreeMap<&str, &Value> {
    let entries = list.as_array().into_iter().flatten().filter(|entry| with_disabled || entry["enabled"] != false);
    entries
        .filter_map(|entry| Some((["uri", "uriTemplate", "name"].iter().find_map(|key| entry[key].as_str())?, entry)))
        .collect()
}

impl Pair<'_> {
    fn note(&mut self, kind: Kind, key: &str, reason: impl Into<String>) {
        self.changes.push(Change { kind, path: format!("{}/{key}", self.path), reason: reason.into() });
    }

    fn keys_without_a_rule(&mut self) {
        let (old, new) = (self.old, self.new);
        let has_rule = |key: &str| COMPARED_KEYS.split(' ').chain(IGNORED_KEYS.split(' ')).any(|known| known == key);
        let keys: BTreeSet<_> = [old, new].into_iter().filter_map(Value::as_object).flat_map(Map::keys).collect();
        for key in keys {
            if old[key] != new[key] && !key.starts_with("x-") && !has_rule(key) {
                self.note(Breaking, key, "it changed, and the effect on callers cannot be decided");
            }
        }
    }

    /// Changes to these keys are cosmetic.
    fn texts(&mut self, keys: &[&str]) {
        for key in keys {
            if self.old[key] != self.new[key] {
                self.note(Cosmetic, key, "it changed");
            }
        }
    }

    /// Adding a restriction on callers is breaking, and removing one is compatible.
    fn restriction(&mut self, key: &str, (was, is): (bool, bool), if_added: &str, if_removed: &str) {
        match (was, is) {
            (false, true) => self.note(Breaking, key, if_added),
            (true, false) => self.note(Compatible, key, if_removed),
            _ => {}
        }
    }

    fn both<T>(&self, read: impl Fn(&Value) -> T) -> (T, T) {
        (read(self.old), read(self.new))
    }

    fn tool(&mut self) {
        let (old, new) = (self.old, self.new);
        self.changes.extend(schemas::input(
            &format!("{}/inputSchema", self.path),
            &old["inputSchema"],
            &new["inputSchema"],
        ));
        let lacks_schema = self.both(|tool| tool["outputSchema"].is_null());
        self.restriction("outputSchema", lacks_schema, "the output schema was removed", "an output schema was added");
        if lacks_schema == (false, false) {
            self.changes.extend(schemas::output(
                &format!("{}/outputSchema", self.path),
                &old["outputSchema"],
                &new["outputSchema"],
            ));
        }
        let changes_before = self.changes.len();
        for (hint, promised) in PROMISES {
            // A read-only tool is harmless and repeatable whatever those two hints say.
            let holds =
                |hints: &Value| hints[hint] == promised || (hint != "openWorldHint" && hints["readOnlyHint"] == true);
            let is_changed = old["annotations"][hint] != new["annotations"][hint];
            let is_withdrawn = self.both(|tool| is_changed && !holds(&tool["annotations"]));
            self.restriction(
                &format!("annotations/{hint}"),
                is_withdrawn,
                &format!("it is no longer {promised}"),
                &format!("it is now {promised}"),
            );
        }
        if self.changes.len() == changes_before {
            self.texts(&["annotations"]);
        }
    }

    fn resource(&mut self) {
        self.texts(&["annotations", "arguments"]);
        let (old, new) = self.both(|resource| resource["mimeType"].clone());
        if old != new {
            self.note(
                if old.is_null() { Compatible } else { Breaking },
                "mimeType",
                format!("it changed from {old} to {new}"),
            );
        }
    }

    fn prompt(&mut self) {
        self.texts(&["template"]);
        let (before, after) = (by_name(&self.old["arguments"], true), by_name(&self.new["arguments"], true));
        for name in before.keys().chain(after.keys()) {
            let (key, old, new) = (child_pointer("arguments", name), before.get(name), after.get(name));
            let is_required = |argument: Option<&&Value>| argument.is_some_and(|argument| argument["required"] == true);
            match (old, new) {
                (_, None) => self.note(Breaking, &key, "the argument was removed"),
                _ if is_required(old) != is_required(new) => self.restriction(
                    &key,
                    (is_required(old), is_required(new)),
                    "it is now required",
                    "it is now optional",
                ),
                (None, _) => self.note(Compatible, &key, "an optional argument was added"),
                _ if old != new => self.note(Cosmetic, &key, "it changed"),
                _ => {}
            }
        }
    }

    /// The top level's variables. One that every entry lists too, as when it has moved, is judged with the entries.
    fn shared_variables(&mut self, shared: &[Vec<Variable>; 2]) {
        let manifests = [self.old, self.new].map(|value| Manifest::deserialize(value).unwrap_or_default());
        for name in shared.iter().flatten().map(|variable| &variable.name) {
            let is_listed_by_all = |manifest: &Manifest| {
                manifest.entries().next().is_some()
                    && manifest.entries().all(|entry| entry.environment.iter().any(|own| own.name == *name))
            };
            if !manifests.iter().any(is_listed_by_all) {
                self.variable(name, shared);
            }
        }
    }

    /// The change to one variable, given the old list and the new.
    fn variable(&mut self, name: &str, lists: &[Vec<Variable>; 2]) {
        let [was, is] = lists.each_ref().map(|list| list.iter().find(|variable| variable.name == name));
        let key = child_pointer("environment", name);
        let required = [was, is].map(|found| found.is_some_and(|variable| variable.required));
        match (was, is) {
            _ if required[0] != required[1] => self.restriction(
                &key,
                required.into(),
                "the variable is now required",
                "the variable is no longer required",
            ),
            (Some(was), Some(is)) if was.default.is_some() && was.default != is.default => {
                self.note(Breaking, &key, "its default was changed or removed");
            }
            (Some(was), Some(is)) if was.masked_in_results != is.masked_in_results => self.restriction(
                &key,
                (was.masked_in_results, is.masked_in_results),
                "its value is now masked in results",
                "its value is no longer masked in results",
            ),
            (Some(was), Some(is)) if was.default != is.default => self.note(Compatible, &key, "a default was added"),
            (None, Some(_)) => self.note(Compatible, &key, "an optional variable was added"),
            _ if was != is => self.note(Cosmetic, &key, "it changed"),
            _ => {}
        }
    }

    /// Permissions, variables, time limits and the like, which only a manifest states.
    fn call_conditions(&mut self, shared: &[Vec<Variable>; 2], with_apis: &[Manifest; 2]) {
        // In these keys, a resource or prompt is like a tool that is never a task.
        let (old_tool, new_tool) = self.both(|entry| Tool::deserialize(entry).expect("the manifest has been read"));
        self.changes.extend(http::compare(&self.path, with_apis, [&old_tool, &new_tool]));
        let (old, new) = (&old_tool.common, &new_tool.common);
        for permission in old.permissions.iter().chain(&new.permissions) {
            let needs = (old.permissions.contains(permission), new.permissions.contains(permission));
            self.restriction(
                &child_pointer("permissions", permission),
                needs,
                "the permission is now needed",
                "the permission is no longer needed",
            );
        }
        let inherited = [(old, &shared[0]), (new, &shared[1])].map(|(entry, shared)| {
            let mut entry = entry.clone();
            entry.inherit(shared);
            entry.environment
        });
        for name in old.environment.iter().chain(&new.environment).map(|variable| &variable.name) {
            self.variable(name, &inherited);
        }
        for name in old.reveals.iter().chain(&new.reveals) {
            self.restriction(
                &child_pointer("reveals", name),
                (!old.reveals.contains(name), !new.reveals.contains(name)),
                "the variable is no longer revealed",
                "the variable is now revealed",
            );
        }
        self.restriction(
            "enabled",
            (old.enabled == Some(false), new.enabled == Some(false)),
            "it now starts switched off",
            "it now starts switched on",
        );
        for tag in BTreeSet::from_iter(old_tool.tags.iter().chain(&new_tool.tags)) {
            self.restriction(
                &child_pointer("tags", tag),
                (!old_tool.tags.contains(tag), !new_tool.tags.contains(tag)),
                "the tag was removed, so `--tag` no longer serves the tool",
                "the tag was added",
            );
        }
        if old.returns != new.returns {
            self.note(Breaking, "returns", "the result is of another form");
        }
        if old_tool.task != new_tool.task {
            let kind = if new_tool.task == TaskMode::Required { Breaking } else { Compatible };
            self.note(kind, "task", format!("it changed to {}", Value::from(new_tool.task)));
        }
        let [was, is] = [old_tool, new_tool].map(|tool| tool.time_limit().unwrap_or(Duration::MAX));
        self.restriction("timeout", (was < is, is < was), "the time limit is shorter", "the time limit is longer");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_change_to_a_key_without_a_rule_is_breaking() {
        let contract = |number: u8| {
            let tool = json!({ "name": "a", "retries": number, "x-note": number, "function": number.to_string() });
            Contract { value: json!({ "region": number, "tools": [tool] }), is_manifest: true, version: None }
        };
        let changes = compare(&contract(1), &contract(2));
        let found: Vec<_> = changes.iter().map(|change| (change.kind, change.path.as_str())).collect();
        assert_eq!(found, [(Breaking, "/region"), (Breaking, "/tools/a/retries")]);
        assert_eq!(compare(&contract(1), &contract(1)), []);
    }
}
