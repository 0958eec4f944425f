//! Manifests as people and their editors save them.

use crate::package::*;
use crate::support::Scratch;

const CLEAN: &str = r#"version: "1.0"
name: demo
prompts:
  - name: review
    description: "Relit un résumé, vite"
    template: "Answer {{reply}}"
    arguments:
      - name: reply
        values: ["yes", "no", "007"]
"#;

#[test]
fn other_spellings_serve_the_same_thing() {
    let served = |text: &str| {
        let package = manifest(text);
        assert_eq!(package.findings(), [""; 0], "{text}");
        package.scratch.mcp("", &["list", "--format", "json"]).exits(0).json()
    };
    let expected = served(CLEAN);
    assert!(expected.to_string().contains("Relit un résumé, vite"), "{expected}");
    for text in [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "  # a\tremark\n\n"),
        CLEAN.trim_end().into(),
        format!("%YAML 1.2\n---\n{CLEAN}...\n"),
        CLEAN.replace("\n  ", "\n"),
        CLEAN.replace('"', "'"),
        CLEAN.replace('"', ""),
        CLEAN.replace("\"Relit un résumé, vite\"", ">-\n      Relit un\n      résumé, vite"),
        format!("x-base: &base {{ name: review }}\n{}", CLEAN.replace("- name: review", "- <<: *base")),
    ] {
        assert_eq!(served(&text), expected, "{text}");
    }
}

#[test]
fn a_byte_order_mark_and_crlf_do_not_move_a_finding() {
    let text = CLEAN.replace("version", "verzion").replace("template", "templat");
    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(manifest(saved).diagnostics(), manifest(text).diagnostics());
}

#[test]
fn keys_that_look_like_other_values_are_names() {
    let package = input("properties: { 1: {}, true: {}, null: {} }, required: ['1', 'true', 'null']");
    check(package.with(&["--allow", "undescribed-property"]), &[]);
}

#[track_caller]
fn check_refusal(contents: impl AsRef<[u8]>, line: Option<u64>, text: &str) {
    let found = manifest(contents).diagnostics();
    let said = format!("{} {}", found[0]["message"], found[0]["help"]);
    assert!(found.len() == 1 && found[0]["rule"] == "syntax" && said.contains(text), "{found:#?}");
    assert!(line.is_none_or(|line| found[0]["line"] == line), "{found:#?}");
}

#[test]
fn a_slip_is_refused_at_its_line_with_the_way_out() {
    for (old, new, line, text) in [
        ("    template", "\ttemplate", 6, "a tab is used for indentation"),
        ("  ", "\t", 4, "a tab is used for indentation"),
        ("    arguments", "    template: again\n    arguments", 7, "duplicate mapping key `template`"),
        ("name: demo", "budget: 1\nbudget: 2", 3, "duplicate mapping key `budget`"),
        ("\"Answer {{reply}}\"", "Answer: now", 6, "quote any text that holds `: `"),
        ("\"Answer {{reply}}\"", "{{reply}}", 6, "quote text that starts with `{`"),
        ("\"Answer {{reply}}\"", "!include answer.md", 6, "tags are not expanded"),
        ("\"Answer {{reply}}\"", "*bold*", 6, "`&anchor`"),
        ("Answer", r"\d+", 6, "single quotes"),
        ("name: demo", "name: @team/demo", 2, "quote text"),
        ("name: demo", "name:\u{a0}demo", 2, "not an ordinary space"),
        ("\"007\"", ".inf", 9, "JSON has no such number"),
        ("version", "```yaml\nversion", 1, "code fence"),
        ("name: demo", "<<<<<<< HEAD\nname: a\n=======\nname: b\n>>>>>>> main", 2, "merge conflict"),
    ] {
        check_refusal(CLEAN.replace(old, new), Some(line), text);
    }
}

#[test]
fn other_encodings_are_refused() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let latin1 = CLEAN.chars().map(|character| character as u8).collect();
    for bytes in [utf16(&format!("\u{feff}{CLEAN}")), utf16("name: demo"), latin1] {
        check_refusal(bytes, None, "not UTF-8");
    }
}

#[test]
fn what_would_exhaust_memory_or_the_stack_is_refused() {
    let bomb = |first: &str, levels| {
        let level = |level| format!("x-{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(10));
        format!("x-0: &a0 {first}\n{}", (1..=levels).map(level).collect::<String>())
    };
    check_refusal(bomb("a", 12), None, "once its aliases are expanded");
    check_refusal(bomb(&"a".repeat(1 << 18), 4), None, "once its aliases are expanded");
    check_refusal(format!("x-a: {}", "[".repeat(10_000)), None, "recursion limit");
    check_refusal(format!("{CLEAN}#{}", " ".repeat(16 << 20)), None, "over the limit of 16 MiB");
    let (key, items) = ("k".repeat(1 << 20), ["1"; 100_000].join(","));
    check_refusal(format!("? {key}\n: [{items}]\n"), None, "the limit of 256 MiB");
    let listed = Scratch::with(&[("tools.json", &format!(r#"{{"{key}":[{items}]}}"#))]);
    listed.mcp("", &["validate", "tools.json"]).exits(1).says("the limit of 256 MiB");
}

#[test]
fn the_yml_spelling_is_named() {
    let scratch = Scratch::with(&[("mcp-tools.yml", CLEAN)]);
    for arguments in [&["validate"][..], &["validate", "mcp-tools.yml"], &["run"]] {
        scratch.mcp("", arguments).exits(1).says("the manifest is spelt mcp-tools.yaml");
    }
}
