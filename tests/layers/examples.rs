//! The check itself, on small crates.

use crate::imports::Crate;
use crate::{CLI, RUNTIME, faults};

#[track_caller]
fn check(layers: &[&str], sources: &[(&str, &str)], expected: &[&str]) {
    assert_eq!(faults(&Crate::parse(sources), layers), expected);
}

#[test]
fn an_upward_import_is_found_however_it_is_written() {
    for (text, path) in [
        ("use crate::{api::{Server as S}};", "crate::api::Server"),
        ("use crate::api::*;", "crate::api"),
        ("use crate::Server;", "crate::Server"),
        ("fn f() { super::api::serve() }", "super::api::serve"),
        ("fn f() { format!(\"{}\", crate::api::NAME); }", "crate::api::NAME"),
        ("mod inner { use super::super::api; }", "super::super::api"),
    ] {
        let text = format!("// Not crate::api::Comment.\n{text}");
        let sources = [("lib.rs", "pub use api::Server;"), ("api/mod.rs", ""), ("model/mod.rs", &text)];
        check(RUNTIME, &sources, &[&format!("model/mod.rs:2: `{path}` is an upward import of api/mod.rs")]);
    }
    check(RUNTIME, &[("api/mod.rs", "use crate::model::Tool;"), ("model/mod.rs", "")], &[]);
}

#[test]
fn the_worker_may_use_only_the_lock() {
    let worker = ("worker/mod.rs", "use crate::{lock::lock, support::outbox};");
    check(
        RUNTIME,
        &[worker, ("support/mod.rs", ""), ("lock.rs", ""), ("support/outbox.rs", "")],
        &["worker/mod.rs:1: `crate::support::outbox` is an upward import of support/outbox.rs"],
    );
}

#[test]
fn a_circle_is_found_through_a_reexport() {
    check(
        RUNTIME,
        &[("call/mod.rs", "pub use a::A;"), ("call/a.rs", "use super::b::B;"), ("call/b.rs", "use super::A;")],
        &[
            "call/a.rs:1: `super::b::B` is in a circle: call/a.rs -> call/b.rs -> call/a.rs",
            "call/b.rs:1: `super::A` is in a circle: call/b.rs -> call/a.rs -> call/b.rs",
        ],
    );
}

#[test]
fn a_parent_may_reexport_a_child_that_uses_it_but_not_call_it() {
    let child = ("call/a.rs", "use super::Stop;");
    check(RUNTIME, &[("call/mod.rs", "mod a; pub(crate) use a::A;"), child], &[]);
    check(
        RUNTIME,
        &[("call/mod.rs", "mod a; fn f() { a::run() }"), child],
        &[
            "call/mod.rs:1: `a::run` is in a circle: call/mod.rs -> call/a.rs -> call/mod.rs",
            "call/a.rs:1: `super::Stop` is in a circle: call/a.rs -> call/mod.rs -> call/a.rs",
        ],
    );
}

#[test]
fn the_list_of_rules_and_a_tool_that_calls_a_tool_are_no_circles() {
    let list = ("lint/rules/mod.rs", "const RULES: &[&super::Rule] = &[&a::RULE];");
    check(CLI, &[("lint/mod.rs", "use rules::RULES;"), list, ("lint/rules/a.rs", "use crate::lint::Rule;")], &[]);
    check(RUNTIME, &[("call/run.rs", "use super::tools;"), ("call/tools.rs", "use super::run;")], &[]);
}

#[test]
fn every_file_needs_a_place() {
    let sources = ["main.rs", "a.rs", "b.rs", "c.rs", "d.rs", "misc/mod.rs"].map(|name| (name, ""));
    check(CLI, &sources[..4], &[]);
    let loose = "*.rs: more than 4 loose files: main.rs, a.rs, b.rs, c.rs, d.rs";
    check(CLI, &sources, &[loose, "misc: this folder is in no layer"]);
}

#[test]
fn only_commands_talk_to_the_user() {
    for (text, path) in [
        ("#[derive(clap::Args)] struct A;", "clap::Args"),
        ("use dialoguer::Input;", "dialoguer::Input"),
        ("use crate::util::shell;", "crate::util::shell"),
        ("fn f() { runtime::stderr::line(1) }", "runtime::stderr::line"),
        ("fn f() { std::eprintln!(\"a\") }", "eprintln!"),
    ] {
        check(CLI, &[("ops/a.rs", text)], &[&format!("ops/a.rs:1: `{path}` belongs in commands/")]);
        check(CLI, &[("commands/a.rs", text)], &[]);
    }
}
