//! `template update` merges a template's later changes, and loses no edit.

use crate::desk::Desk;

pub const GUIDE: &str = "# {{project-name}}\n\nfirst\n\nsecond\n\nthird\n";

/// A package `out` from a folder template of `files`, committed.
pub fn generated(files: &[(&str, &str)]) -> Desk {
    let desk = Desk::with_template(files);
    desk.mcp("", "new out -t team").exits(0);
    desk.commit("out");
    desk
}

#[test]
fn two_packages_follow_a_template_in_git() {
    let desk = Desk::with(&[
        ("team/template.toml", "extends = 'basic'\nvariables.owner = {}\n"),
        ("team/guide.md.hbs", GUIDE),
        ("team/old.txt", "old"),
    ]);
    let url = desk.repository("team");
    for package in ["edited", "untouched"] {
        desk.mcp("", &format!("new {package} -t {url} -d owner={package}-team")).exits(0);
        desk.commit(package);
    }
    desk.replace("edited/guide.md", "first", "first, by us");
    desk.mcp("edited", "add tool own --description 'A tool of our own'").exits(0);
    desk.commit("edited");

    desk.replace("team/guide.md.hbs", "third", "third, for {{owner}} in {{region}}");
    desk.write("team/template.toml", desk.read("team/template.toml") + "variables.region.default = 'eu'\n");
    desk.write("team/new.txt", "new");
    desk.git("team", &["rm", "-q", "old.txt"]);
    desk.commit("team");
    let revision = desk.git("team", &["rev-parse", "HEAD"]).stdout;

    for (package, first) in [("edited", "first, by us"), ("untouched", "first")] {
        let before = desk.snapshot(package);
        let planned = desk.mcp(package, "template update --dry-run").exits(0);
        planned.says("Updating guide.md").says("Adding new.txt").says("Removing old.txt").says("3 files would change");
        assert_eq!(desk.snapshot(package), before);

        desk.mcp(package, "template update").exits(0);
        let expected = format!("# {package}\n\n{first}\n\nsecond\n\nthird, for {package}-team in eu\n");
        assert_eq!(desk.read(&format!("{package}/guide.md")), expected);
        assert!(desk.has(&format!("{package}/new.txt")) && !desk.has(&format!("{package}/old.txt")));
        assert_eq!(desk.json(&format!("{package}/.mcp-template.json"))["revision"], revision.trim());
        desk.mcp(package, "validate --deny-warnings").exits(0);

        desk.commit(package);
        desk.mcp(package, "template update").exits(0).says("0 files");
        assert_eq!(desk.git(package, &["status", "--porcelain"]).stdout, "");
    }
    assert_eq!(desk.yaml("edited/mcp-tools.yaml")["tools"][1]["name"], "own");
}

#[test]
fn every_kind_of_conflict_keeps_the_edit() {
    let names = ["both.txt", "dropped.txt", "deleted.txt", "binary.bin"];
    let desk = generated(&names.map(|name| (name, if name == "binary.bin" { "\0base" } else { "base\n" })));
    for (side, text) in [("out", "ours\n"), ("team", "theirs\n")] {
        names.iter().chain(&["added.txt"]).for_each(|name| desk.write(&format!("{side}/{name}"), text));
        desk.write(&format!("{side}/binary.bin"), format!("\0{text}"));
    }
    std::fs::remove_file(desk.join("team/dropped.txt")).unwrap();
    std::fs::remove_file(desk.join("out/deleted.txt")).unwrap();
    desk.commit("out");

    desk.mcp("out", "template update --dry-run").exits(0).says("5 of them in conflict");
    desk.mcp("out", "template update").exits(1).says("5 conflicts").says("dropped.txt: the template removed it");
    let marked = "<<<<<<< ours\nours\n=======\ntheirs\n>>>>>>> theirs\n";
    let kept = ["both.txt", "added.txt", "dropped.txt", "binary.bin"].map(|name| desk.read(&format!("out/{name}")));
    assert_eq!(kept, [marked, marked, "ours\n", "\0ours\n"]);
    assert!(!desk.has("out/deleted.txt"));

    desk.write("out/both.txt", "settled\n");
    desk.commit("out");
    desk.mcp("out", "template update").exits(0);
    assert_eq!(desk.read("out/both.txt"), "settled\n");
}

#[test]
fn markers_stand_on_their_own_lines_in_a_file_without_a_last_line_end() {
    let desk = generated(&[("a.txt", "base")]);
    desk.write("out/a.txt", "ours");
    desk.commit("out");
    desk.write("team/a.txt", "theirs");
    desk.mcp("out", "template update").exits(1);
    assert_eq!(desk.read("out/a.txt"), "<<<<<<< ours\nours\n=======\ntheirs\n>>>>>>> theirs\n");
}

#[test]
fn refuses_when_it_could_not_be_undone() {
    let desk = generated(&[("guide.md.hbs", GUIDE)]);
    desk.replace("team/guide.md.hbs", "third", "changed");
    desk.write("out/draft.txt", "");
    desk.refuses("out", "template update", 1).says("uncommitted work, such as draft.txt");
    desk.mcp("out", "template update --dry-run").exits(0);
    std::fs::remove_dir_all(desk.join("out/.git")).unwrap();
    desk.refuses("out", "template update", 1).says("not in a git repository");
}

#[test]
fn a_missing_damaged_or_newer_record_is_explained() {
    let desk = generated(&[]);
    desk.mcp("", "new plain").exits(0);
    desk.refuses("plain", "template update", 2).says("team template");
    desk.write("out/.mcp-template.json", r#"{ "version": 2 }"#);
    desk.refuses("out", "template update", 3).says("upgrade");
    desk.write("out/.mcp-template.json", "<<<<<<< HEAD");
    desk.refuses("out", "template update", 1).says("is damaged");
}

#[test]
fn a_checkout_with_windows_line_ends_merges_cleanly() {
    let desk = generated(&[("guide.md.hbs", GUIDE)]);
    desk.write("out/guide.md", desk.read("out/guide.md").replace("first", "ours").replace('\n', "\r\n"));
    desk.commit("out");
    desk.replace("team/guide.md.hbs", "third", "theirs");
    desk.mcp("out", "template update").exits(0);
    assert_eq!(desk.read("out/guide.md"), "# out\r\n\r\nours\r\n\r\nsecond\r\n\r\ntheirs\r\n");
}

#[test]
fn answers_can_change_and_must_still_fit() {
    let config = |choices: &str| format!("variables.db = {{ choices = [{choices}], default = 'a' }}\n");
    let desk = generated(&[("template.toml", &config("'a', 'b'")), ("{{db}}.txt", "")]);
    desk.write("team/template.toml", config("'b'"));
    desk.refuses("out", "template update", 2).says("`a` is not one of b").says("--define db=VALUE");
    desk.mcp("out", "template update --define db=b").exits(0);
    assert!(desk.has("out/b.txt") && !desk.has("out/a.txt"));
}

#[test]
fn the_author_is_recorded_only_once_the_template_uses_it() {
    let desk = generated(&[]);
    assert_eq!(desk.json("out/.mcp-template.json")["answers"]["username"], "");
    desk.git("out", &["config", "user.name", "Test"]);
    desk.write("team/OWNERS.hbs", "{{username}}");
    desk.mcp("out", "template update").exits(0);
    assert_eq!(desk.read("out/OWNERS"), "Test");
}

#[test]
fn a_file_can_become_a_folder_and_a_file_again() {
    let desk = generated(&[("docs", "one file")]);
    std::fs::remove_file(desk.join("team/docs")).unwrap();
    desk.write("team/docs/index.md", "a folder");
    desk.mcp("out", "template update").exits(0);
    assert_eq!(desk.read("out/docs/index.md"), "a folder");

    desk.commit("out");
    std::fs::remove_dir_all(desk.join("team/docs")).unwrap();
    desk.write("team/docs", "one file again");
    desk.write("out/docs/more/own.md", "ours");
    desk.mcp("out", "template update --check").exits(1).says("where you have a folder");
    std::fs::remove_file(desk.join("out/docs/more/own.md")).unwrap();
    desk.mcp("out", "template update").exits(0);
    assert_eq!(desk.read("out/docs"), "one file again");
}

#[test]
fn types_follow_a_changed_manifest() {
    let desk = Desk::new();
    desk.mcp("", "new team").exits(0);
    desk.mcp("", "new out -t team").exits(0);
    desk.commit("out");
    desk.mcp("team", "add tool later --description 'Added to the template later'").exits(0);
    desk.mcp("out", "template update").exits(0);
    assert!(desk.read("out/src/mcp.rs").contains("LaterArgs"));
    desk.mcp("out", "validate").exits(0);
}

#[test]
fn a_tag_holds_until_another_is_named() {
    let desk = Desk::with_template(&[("which", "one\n")]);
    let url = desk.repository("team");
    desk.git("team", &["tag", "v1"]);
    desk.mcp("", &format!("new out -t {url} --tag v1")).exits(0);
    desk.commit("out");
    desk.write("team/which", "two\n");
    desk.commit("team");
    desk.git("team", &["tag", "v2"]);
    desk.mcp("out", "template update").exits(0).says("0 files");
    desk.mcp("out", "template update --tag v2").exits(0);
    assert_eq!(desk.read("out/which"), "two\n");
    assert_eq!(desk.json("out/.mcp-template.json")["template"]["tag"], "v2");
}

#[test]
fn a_template_is_found_in_any_clone_of_its_repository_or_where_it_has_moved() {
    let desk = Desk::with(&[("one/team/mcp-tools.yaml.hbs", crate::desk::MANIFEST)]);
    desk.repository("one");
    desk.mcp("one", "new servers/out -t team").exits(0);
    desk.commit("one");
    desk.git("", &["clone", "-q", "one", "two"]);
    desk.write("two/team/new.txt", "");
    desk.mcp("two/servers/out", "template update").exits(0);
    assert!(desk.has("two/servers/out/new.txt"));

    desk.git("one", &["mv", "team", "moved"]);
    desk.refuses("one/servers/out", "template update", 1).says("--template");
    desk.mcp("one", "template update --path servers/out --template moved").exits(0);
    assert_eq!(desk.json("one/servers/out/.mcp-template.json")["template"]["source"], "./../../moved");
}

#[cfg(unix)]
#[test]
fn neither_a_link_nor_a_doctored_record_leads_outside_the_package() {
    let desk = generated(&[]);
    desk.write("outside/file", "kept");
    std::os::unix::fs::symlink("../outside", desk.join("out/docs")).unwrap();
    desk.commit("out");
    desk.write("team/docs/file", "new");
    desk.refuses("out", "template update", 1).says("leads outside the package");

    desk.replace("out/.mcp-template.json", r#""files": {"#, r#""files": { "../outside/file": { "text": "kept" },"#);
    desk.commit("out");
    desk.refuses("out", "template update", 1).says("no plain path");
}

#[test]
fn check_fails_while_the_package_is_behind_and_writes_nothing() {
    let desk = generated(&[("guide.md.hbs", GUIDE)]);
    desk.replace("out/guide.md", "first", "ours, and not committed");
    desk.refuses("out", "template update --check", 0).says("Current");
    desk.replace("team/guide.md.hbs", "third", "theirs");
    desk.refuses("out", "template update --check", 1).says("Updating guide.md").says("behind its template");
    desk.commit("out");
    desk.mcp("out", "template update").exits(0);
    desk.refuses("out", "template update --check", 0);
}

#[cfg(unix)]
#[test]
fn the_executable_bit_follows_the_template_unless_only_the_package_changed_it() {
    let desk = Desk::with_template(&["gains", "loses", "own", "moves"].map(|name| (name, name)));
    desk.passes("team", "chmod +x loses");
    desk.mcp("", "new out -t team").exits(0);
    desk.passes("out", "chmod +x own moves");
    desk.write("out/gains", "edited");
    desk.commit("out");
    desk.passes("team", "sh -c 'chmod +x gains; chmod -x loses; mv moves moved; echo more >> own'");
    desk.refuses("out", "template update --check", 1).says("4 files would change");
    desk.mcp("out", "template update").exits(0);
    desk.passes("out", "sh -c 'test -x gains && test ! -x loses && test -x own && test -x moved'");
    assert_eq!(desk.read("out/gains"), "edited");
    desk.refuses("out", "template update --check", 0);
}

#[test]
fn a_record_that_version_0_1_0_wrote_opens_whole() {
    let desk = Desk::with_template(&[
        ("template.toml", "variables.owner = {}\n"),
        ("OWNERS.hbs", "{{owner}}\n"),
        ("guide.md.hbs", GUIDE),
        ("check.sh", "#!/bin/sh\n"),
        ("icon.bin", "\0icon"),
    ]);
    #[cfg(unix)]
    desk.passes("team", "chmod +x check.sh");
    desk.repository("");
    desk.mcp("", "new out -t team -d owner=payments").exits(0);
    desk.write("out/.mcp-template.json", include_str!("record-0.1.0.json"));
    desk.replace("out/guide.md", "first", "ours");
    desk.commit("");
    let old = desk.json("out/.mcp-template.json");
    desk.refuses("out", "template update --check", 0);
    desk.mcp("out", "template update").exits(0).says("0 files");
    for (key, value) in old.as_object().unwrap() {
        assert_eq!(desk.json("out/.mcp-template.json")[key], *value, "{key}");
    }

    desk.git("", &["checkout", "out"]);
    desk.git("team", &["mv", "guide.md.hbs", "manual.md.hbs"]);
    desk.replace("team/manual.md.hbs", "third", "third, {{owner}}");
    desk.write("team/icon.bin", "\0new");
    desk.mcp("out", "template update").exits(0);
    assert_eq!(desk.read("out/manual.md"), "# out\n\nours\n\nsecond\n\nthird, payments\n");
    assert_eq!(desk.read("out/icon.bin"), "\0new");
    #[cfg(unix)]
    desk.passes("out", "test -x check.sh");
}
