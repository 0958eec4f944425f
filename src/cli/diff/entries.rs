//! Changes to tools, resources and prompts, apart from their schemas.

use super::Kind::{self, Breaking, Compatible, Cosmetic};
use super::{Change, Contract, schemas};
use crate::document::child_pointer;
use mcp_tools_runtime::manifest::{Common, DEFAULT_TIMEOUT, TaskMode};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

/// Each hint, and the value of it that callers may rely on. The other value is its default.
const PROMISES: [(&str, bool); 4] =
    [("readOnlyHint", true), ("destructiveHint", false), ("idempotentHint", true), ("openWorldHint", false)];

/// An entry as it was and as it is.
struct Pair<'a> {
    path: String,
    old: &'a Value,
    new: &'a Value,
    changes: &'a mut Vec<Change>,
}

pub(super) fn compare(old: &Contract, new: &Contract) -> Vec<Change> {
    let (mut changes, are_manifests) = (Vec::new(), old.is_manifest && new.is_manifest);
    if are_manifests {
        Pair { path: String::new(), old: &old.value, new: &new.value, changes: &mut changes }.texts(&[
            "name",
            "description",
            "instructions",
        ]);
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
                pair.guards();
            } else {
                let needs_polling =
                    |tool: &Value| tool["execution"]["taskSupport"] == "required" || tool["task"] == "required";
                pair.burden(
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

/// A resource goes by its address. What is switched off is in no `tools/list` result.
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

    fn texts(&mut self, keys: &[&str]) {
        for key in keys {
            if self.old[key] != self.new[key] {
                self.note(Cosmetic, key, "it changed");
            }
        }
    }

    /// Something that callers must cope with: gaining it breaks them, and losing it does not.
    fn burden(&mut self, key: &str, (was, is): (bool, bool), gained: &str, lost: &str) {
        match (was, is) {
            (false, true) => self.note(Breaking, key, gained),
            (true, false) => self.note(Compatible, key, lost),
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
        self.burden("outputSchema", lacks_schema, "the output schema was removed", "an output schema was added");
        if lacks_schema == (false, false) {
            self.changes.extend(schemas::output(
                &format!("{}/outputSchema", self.path),
                &old["outputSchema"],
                &new["outputSchema"],
            ));
        }
        let known = self.changes.len();
        for (hint, promised) in PROMISES {
            // A read-only tool is harmless and repeatable whatever those two hints say.
            let holds =
                |hints: &Value| hints[hint] == promised || (hint != "openWorldHint" && hints["readOnlyHint"] == true);
            let is_stated = old["annotations"][hint] != new["annotations"][hint];
            let unpromised = self.both(|tool| is_stated && !holds(&tool["annotations"]));
            self.burden(
                &format!("annotations/{hint}"),
                unpromised,
                &format!("it is no longer {promised}"),
                &format!("it is now {promised}"),
            );
        }
        if self.changes.len() == known {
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
                _ if is_required(old) != is_required(new) => {
                    self.burden(&key, (is_required(old), is_required(new)), "it is now required", "it is now optional")
                }
                (None, _) => self.note(Compatible, &key, "an optional argument was added"),
                _ if old != new => self.note(Cosmetic, &key, "it changed"),
                _ => {}
            }
        }
    }

    fn guards(&mut self) {
        let (old, new) = self.both(|entry| Common::deserialize(entry).unwrap_or_default());
        for permission in old.permissions.iter().chain(&new.permissions) {
            let needs = (old.permissions.contains(permission), new.permissions.contains(permission));
            self.burden(
                &child_pointer("permissions", permission),
                needs,
                "the permission is now needed",
                "the permission is no longer needed",
            );
        }
        for name in old.environment.iter().chain(&new.environment).map(|variable| &variable.name) {
            let [was, is] = [&old, &new].map(|entry| entry.environment.iter().find(|variable| variable.name == *name));
            let (key, required) = (
                child_pointer("environment", name),
                [was, is].map(|found| found.is_some_and(|variable| variable.required)),
            );
            if required[0] != required[1] {
                self.burden(
                    &key,
                    required.into(),
                    "the variable is now required",
                    "the variable is no longer required",
                );
            } else if was != is {
                self.note(
                    if was.is_none() { Compatible } else { Cosmetic },
                    &key,
                    if was.is_none() { "an optional variable was added" } else { "it changed" },
                );
            }
        }
        self.burden(
            "enabled",
            (old.enabled == Some(false), new.enabled == Some(false)),
            "it now starts switched off",
            "it now starts switched on",
        );
        if old.returns != new.returns {
            self.note(Breaking, "returns", "the result is of another form");
        }
        let (old_task, new_task) = self.both(|entry| TaskMode::from(entry["task"].clone()));
        if old_task != new_task {
            self.note(
                if new_task == TaskMode::Required { Breaking } else { Compatible },
                "task",
                format!("it changed to {}", Value::from(new_task)),
            );
        }
        let limit = |entry: &Common, task| {
            entry.timeout.map_or((task == TaskMode::Never).then_some(DEFAULT_TIMEOUT), |timeout| timeout.0)
        };
        let [was, is] =
            [limit(&old, old_task), limit(&new, new_task)].map(|limit| limit.unwrap_or(std::time::Duration::MAX));
        self.burden("timeout", (was < is, is < was), "the time limit is shorter", "the time limit is longer");
    }
}
