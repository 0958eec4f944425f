//! For every rule, what it finds and what it leaves alone.

use crate::package::{MANIFEST, Package};
use crate::support::{Scratch, repository};
use std::collections::BTreeSet;

/// Makes a test of each rule's cases, and lists the rules in `COVERED`.
macro_rules! rules {
    ($($rule:ident: $cases:expr,)*) => {
        pub const COVERED: &[&str] = &[$(stringify!($rule)),*];
        $(#[test]
        fn $rule() {
            super::run(&stringify!($rule).replace('_', "-"), &$cases);
        })*
    };
}

mod correctness;
mod errors;
mod http;
mod portability;
mod safety;

pub struct Case {
    package: Package,
    /// The end of the finding's pointer, and a part of its message or help.
    expected: Option<(&'static str, &'static str)>,
}

fn finds(package: Package, pointer_end: &'static str, text: &'static str) -> Case {
    Case { package, expected: Some((pointer_end, text)) }
}

fn passes(package: Package) -> Case {
    Case { package, expected: None }
}

fn run(rule: &str, cases: &[Case]) {
    let kinds: BTreeSet<_> = cases.iter().map(|case| case.expected.is_some()).collect();
    assert_eq!(kinds.len(), 2, "{rule} needs a finding and a non-finding");
    for (index, Case { package, expected }) in cases.iter().enumerate() {
        let all = package.diagnostics();
        let own: Vec<_> = all.iter().filter(|found| found["rule"] == rule).collect();
        let is_right = match (expected, &own[..]) {
            (Some((pointer_end, text)), [found]) => {
                let said = format!("{} {}", found["message"].as_str().unwrap(), found["help"].as_str().unwrap_or(""));
                found["pointer"].as_str().unwrap().ends_with(pointer_end) && said.contains(text)
            }
            // A manifest that cannot be read would pass every other rule.
            (None, []) => all.iter().all(|found| found["rule"] != "syntax" && found["rule"] != "structure"),
            _ => false,
        };
        let manifest = package.scratch.read(MANIFEST);
        assert!(is_right, "case {index}: expected {expected:?}, found {all:#?} in\n{manifest:.2000}");
    }
}

fn explain(arguments: &[&str]) -> String {
    Scratch::new().mcp("", &[&["explain"], arguments].concat()).exits(0).stdout
}

fn registered() -> BTreeSet<String> {
    explain(&[]).lines().map(|line| line.split(' ').next().unwrap().replace('-', "_")).collect()
}

#[test]
fn every_rule_has_cases() {
    let covered =
        [errors::COVERED, correctness::COVERED, http::COVERED, safety::COVERED, portability::COVERED].concat();
    assert_eq!(registered(), covered.into_iter().map(String::from).collect());
}

#[test]
fn every_rule_file_is_registered_under_its_name() {
    let files = repository().join("src/cli/lint/rules").read_dir().unwrap();
    let stems = files.map(|file| file.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned());
    assert_eq!(registered(), stems.filter(|stem| stem != "mod").collect());
}

#[test]
fn the_reference_is_current() {
    let page = std::fs::read_to_string(repository().join("docs/rules.md")).unwrap().replace("\r\n", "\n");
    assert!(page == explain(&["--markdown"]), "run `cargo run -- explain --markdown > docs/rules.md`");
}

#[test]
fn explain_gives_the_level_and_the_reason() {
    let text = explain(&["type-array"]);
    assert!(
        text.contains("allow; warn with `--client` `gemini`, `cursor`") && text.contains("Gemini refuses"),
        "{text}"
    );
    Scratch::new().mcp("", &["explain", "type-aray"]).exits(2).says("did you mean `type-array`?");
}
