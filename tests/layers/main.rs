//! Imports point one way, between the layers of each crate and between its files. docs/architecture.md draws them.

mod examples;
mod imports;

use imports::{Crate, Import};
use std::collections::{BTreeSet, VecDeque};
use std::path::Path;

/// Each crate's folders, lowest first.
const RUNTIME: &[&str] = &["worker", "support", "model", "executor", "state", "call", "protocol", "transport", "api"];
const CLI: &[&str] = &[
    "util", "document", "package", "codegen", "derive", "lint", "openapi", "registry", "diff", "host", "client", "ops",
    "commands",
];

const MAX_LOOSE_FILES: usize = 4;
/// A tool may call a tool, so these files are recursive by nature.
const RECURSIVE: [&str; 4] = ["call/run.rs", "call/context.rs", "call/nested.rs", "call/tools.rs"];
/// The one loose file that lies below every layer, because the worker is built without the others.
const SHARED: &str = "lock.rs";
/// It only lists the rules, each of which uses the types of `lint`.
const RULE_LIST: &str = "lint/rules/mod.rs";
/// It does the printing for the commands, which alone may import it.
const PRINTER: &str = "util/shell.rs";

#[test]
fn the_runtime_is_layered() {
    assert_layered("src/runtime", RUNTIME);
}

#[test]
fn the_cli_is_layered() {
    assert_layered("src/cli", CLI);
}

fn assert_layered(folder: &str, layers: &[&str]) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            sources.push((name, std::fs::read_to_string(path).unwrap()));
        }
    }
    assert!(!sources.is_empty(), "{folder} has no source");
    let faults = faults(&Crate::parse(&sources), layers);
    let list: String = faults.iter().map(|fault| format!("{folder}/{fault}\n")).collect();
    assert!(faults.is_empty(), "{} faults:\n{list}", faults.len());
}

fn folder(file: &str) -> Option<&str> {
    file.split_once('/').map(|(folder, _)| folder)
}

fn faults(source: &Crate, layers: &[&str]) -> Vec<String> {
    // Loose files lie above every layer.
    let rank = |file: &str| layers.iter().position(|layer| Some(*layer) == folder(file)).unwrap_or(layers.len());
    let commands = layers.iter().position(|layer| *layer == "commands");
    let names = || source.0.values().map(|file| file.name.as_str());
    let mut faults = Vec::new();

    let loose: Vec<_> = names().filter(|name| folder(name).is_none()).collect();
    if loose.len() > MAX_LOOSE_FILES {
        faults.push(format!("*.rs: more than {MAX_LOOSE_FILES} loose files: {}", loose.join(", ")));
    }
    let unknown: BTreeSet<_> = names().filter_map(folder).filter(|folder| !layers.contains(folder)).collect();
    faults.extend(unknown.iter().map(|folder| format!("{folder}: this folder is in no layer")));

    let mut edges = Vec::new();
    for file in source.0.values() {
        let from = file.name.as_str();
        for import in &file.imports {
            let place = format!("{from}:{}: `{}`", import.line, import.path.join("::"));
            if commands.is_some_and(|commands| rank(from) < commands) && from != PRINTER && talks_to_the_user(import) {
                faults.push(format!("{place} belongs in commands/"));
            }
            let Some(to) = source.target(import).filter(|to| *to != from) else { continue };
            if rank(to) > rank(from) && to != SHARED {
                faults.push(format!("{place} is an upward import of {to}"));
            } else if can_close_a_circle(from, to, import) {
                edges.push((from, to, place));
            }
        }
    }
    for (from, to, place) in &edges {
        if let Some(route) = shortest_route(&edges, to, from) {
            faults.push(format!("{place} is in a circle: {from} -> {}", route.join(" -> ")));
        }
    }
    faults.dedup();
    faults
}

/// Whether it parses arguments, prompts or prints.
fn talks_to_the_user(import: &Import) -> bool {
    // The last segment of an inline path is an item, not a module.
    let modules = &import.path[..import.path.len().saturating_sub(import.binds.is_none().into())];
    let first = import.path.first().map_or("", String::as_str);
    ["clap", "clap_complete", "dialoguer", "print!", "println!", "eprint!", "eprintln!", "dbg!"].contains(&first)
        || modules.iter().any(|module| module == "shell" || module == "stderr")
}

fn can_close_a_circle(from: &str, to: &str, import: &Import) -> bool {
    let is_child = from.strip_suffix("mod.rs").is_some_and(|parent| to.starts_with(parent));
    let is_allowed =
        (import.is_reexport && is_child) || from == RULE_LIST || (RECURSIVE.contains(&from) && RECURSIVE.contains(&to));
    !is_allowed
}

fn shortest_route<'a>(edges: &[(&'a str, &'a str, String)], start: &'a str, end: &str) -> Option<Vec<&'a str>> {
    let (mut routes, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::from([start]));
    while let Some(route) = routes.pop_front() {
        let last = route[route.len() - 1];
        if last == end {
            return Some(route);
        }
        for (from, to, _) in edges {
            if *from == last && seen.insert(to) {
                routes.push_back([&route[..], &[*to]].concat());
            }
        }
    }
    None
}
