//! `cargo mcp diff`.

mod delivery;
mod entries;
mod http;
mod schemas;
mod soundness;
mod versions;

use crate::support::Scratch;
use serde_json::Value;

/// The changes between two files with this extension. Also checks the exit code.
#[track_caller]
fn changes(extension: &str, old: &str, new: &str) -> Vec<Value> {
    let [old_name, new_name] = ["old", "new"].map(|stem| format!("{stem}.{extension}"));
    let scratch = Scratch::with(&[(&old_name, old), (&new_name, new)]);
    let ran = scratch.mcp("", &["diff", &old_name, &new_name, "--format", "json"]);
    let report = ran.json();
    let changes = report["changes"].as_array().unwrap().clone();
    let is_breaking = changes.iter().any(|change| change["kind"] == "breaking");
    assert_eq!(report["breaking"], is_breaking);
    ran.exits(is_breaking.into());
    changes
}

/// Each of `expected` is the start of `KIND PATH: REASON`, where the path is what follows `base`.
#[track_caller]
fn check_manifests(base: &str, old: &str, new: &str, expected: &[&str]) {
    let [old, new] = [old, new].map(|keys| format!("version: 1.0\nname: demo\n{keys}\n"));
    let line = |change: &Value| {
        let [kind, path, reason] = ["kind", "path", "reason"].map(|key| change[key].as_str().unwrap());
        format!("{kind} {}: {reason}", path.strip_prefix(base).unwrap_or(path))
    };
    let found: Vec<_> = changes("yaml", &old, &new).iter().map(line).collect();
    let is_right =
        found.len() == expected.len() && found.iter().zip(expected).all(|(line, start)| line.starts_with(start));
    assert!(is_right, "expected {expected:#?}, found {found:#?} from\n{old}to\n{new}");
}
