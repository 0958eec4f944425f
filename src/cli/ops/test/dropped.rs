//! Finds the properties that a manifest offers and the Rust types would drop, whether or not an example uses them.

use super::samples;
use crate::package::offered;
use crate::util::error::{Cannot, Kind, Result};
use crate::util::{files, programs};
use mcp_tools_runtime::worker::rehearsal;
use mcp_tools_runtime::{Functions, Package};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

/// The name of each entry whose function drops an argument, with what is wrong. No function is called.
pub fn find(package: &Package) -> Result<Vec<(String, String)>> {
    let Functions::Worker(worker) = &package.functions else { return Ok(Vec::new()) };
    let Some(program) = worker.native_program() else { return Ok(Vec::new()) };
    let (mut owners, mut calls) = (Vec::new(), Vec::new());
    for (index, function) in package.manifest.functions().iter().enumerate() {
        for (entry, schema) in offered::strict_entries(&package.manifest, function) {
            for sample in samples::for_each_property(&schema) {
                owners.push(entry);
                calls.push((index, sample));
            }
        }
    }
    if calls.is_empty() {
        return Ok(Vec::new());
    }
    let folder = tempfile::tempdir().cannot("create a temporary folder")?;
    let file = folder.path().join("calls.json");
    files::write(&file, json!(calls).to_string())?;
    programs::output(Command::new(program).arg(rehearsal::FLAG).arg(&file), Kind::Package)?;
    let answer = std::fs::read(&file).cannot("read the worker's answer")?;
    let dropped: Vec<Vec<String>> = serde_json::from_slice(&answer).cannot("read the worker's answer")?;

    let mut by_entry = BTreeMap::<_, BTreeSet<_>>::new();
    for (entry, paths) in owners.into_iter().zip(dropped).filter(|(_, paths)| !paths.is_empty()) {
        by_entry.entry((&entry.name, &entry.function, &entry.implementation)).or_default().extend(paths);
    }
    let explained = by_entry.into_iter().map(|((name, function, file), paths)| {
        let why = format!(
            "the manifest offers {}, which `{}` in {} would ignore\n\
             give the Rust type and the manifest the same names, or say that it is meant with `lints: {{ {}: allow }}`",
            Vec::from_iter(paths).join(", "),
            function.as_deref().unwrap_or_default(),
            file.as_deref().unwrap_or_default(),
            offered::LINT,
        );
        (name.clone(), why)
    });
    Ok(explained.collect())
}
