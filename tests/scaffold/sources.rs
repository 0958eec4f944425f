//! Templates from git, their names, and `template check`.

use crate::desk::{Desk, MANIFEST};

#[test]
fn git_gives_a_branch_a_tag_a_commit_or_a_sub_folder() {
    let desk = Desk::with_template(&[("which", "first")]);
    let url = desk.repository("team");
    let first = desk.git("team", &["rev-parse", "HEAD"]).stdout.trim().to_owned();
    let change = |text: &str| {
        desk.write("team/which", text);
        desk.commit("team");
    };
    change("tagged");
    desk.git("team", &["tag", "-a", "v1", "-m", "v1"]);
    desk.git("team", &["checkout", "-q", "-b", "next"]);
    change("branch");
    desk.git("team", &["checkout", "-q", "main"]);
    desk.write("team/part/template.toml", "extends = '../base'");
    desk.write("team/base/mcp-tools.yaml.hbs", MANIFEST);
    desk.write("team/part/which", "part");
    change("latest");
    desk.write("team/which", "uncommitted");

    for (flags, which) in [
        (url.clone(), "latest"),
        (format!("{url} --branch next"), "branch"),
        (format!("{url} --tag v1"), "tagged"),
        (format!("{url} --rev {first:.8}"), "first"),
        (format!("{url} --subfolder part"), "part"),
        ("team".into(), "uncommitted"),
    ] {
        desk.mcp("", &format!("new out/{which} --template {flags}")).exits(0);
        assert_eq!(desk.read(&format!("out/{which}/which")), which);
    }
    assert_eq!(desk.json("out/first/.mcp-template.json")["revision"], first);

    desk.refuses("", &format!("new bad -t {url} --branch gone"), 3).says("gone");
    desk.refuses("", &format!("new bad -t {url} --rev 0000000"), 2).says("no commit");
    desk.refuses("", &format!("new bad -t {url} --subfolder .."), 2).says("no sub-folder");
    desk.refuses("", &format!("new bad -t {url}-gone"), 3).says("git clone");
}

#[test]
fn a_template_from_git_extends_no_folder_outside_it() {
    let desk = Desk::with_template(&[]);
    desk.write("private/secret", "");
    desk.write("team/template.toml", format!("extends = '{}'", desk.join("private").display()));
    let url = desk.repository("team");
    desk.refuses("", &format!("new out -t {url}"), 1).says("outside its repository");
}

#[test]
fn a_user_names_templates() {
    let desk = Desk::with_template(&[("which", "tagged")]);
    let url = desk.repository("team");
    desk.git("team", &["tag", "v1"]);
    desk.write("team/which", "latest");
    desk.commit("team");
    desk.write("elsewhere/.keep", "");
    desk.mcp("", "template add local team").exits(0);
    desk.mcp("", &format!("template add pinned {url} --tag v1")).exits(0);
    let listed = desk.mcp("", "template list").exits(0).stdout;
    assert!(listed.lines().any(|line| line.starts_with("pinned") && line.ends_with("(v1)")), "{listed}");

    for (package, flags, which) in
        [("a", "local", "latest"), ("b", "pinned", "tagged"), ("c", "pinned --branch main", "latest")]
    {
        desk.mcp("elsewhere", &format!("new {package} -t {flags}")).exits(0);
        assert_eq!(desk.read(&format!("elsewhere/{package}/which")), which);
    }
    desk.refuses("", "template add basic team", 2).says("cannot name a template");
    desk.refuses("", "template add pinned team", 2).says("template remove pinned");
    desk.refuses("", "template add other nowhere", 2).says("no template's name");
    desk.refuses("", "template remove pined", 2).says("`pinned`");
    desk.mcp("", "template remove pinned").exits(0);
    desk.refuses("", "new d -t pinned", 2);
}

#[test]
fn a_workspace_names_templates_and_its_default() {
    let desk = Desk::with_template(&[("which", "repository")]);
    desk.write("own/mcp-tools.yaml.hbs", MANIFEST);
    desk.mcp("", "template add house own").exits(0);
    desk.write("servers/.keep", "");
    for (package, names) in [
        ("a", "default-template = 'house'\ntemplates.house = 'team'"),
        ("b", "default-template = 'house'\ntemplates.house = { path = '.', subfolder = 'team' }"),
        ("c", "default-template = './team'"),
    ] {
        desk.write("Cargo.toml", format!("[workspace]\n[workspace.metadata.mcp]\n{names}\n"));
        desk.mcp("servers", &format!("new {package}")).exits(0);
        assert_eq!(desk.read(&format!("servers/{package}/which")), "repository");
    }
    desk.write("Cargo.toml", "[workspace]\n[workspace.metadata.mcp]\ndefault_template = 'house'\n");
    desk.refuses("servers", "new d", 1).says("`default-template`");
}

#[test]
fn check_generates_validates_builds_and_tests() {
    let desk = Desk::with(&[
        ("team/template.toml", "extends = 'basic'\nvariables.owner = {}\n"),
        ("team/ci.yml", "os: ${{ description }}\nname: {{ project-name }}\n"),
    ]);
    desk.refuses("team", "template check", 2).says("--define owner=VALUE");
    let before = desk.snapshot("");
    let checked = desk.mcp("team", "template check -d owner=ops").exits(0).says("cargo test").says("1 passed");
    checked.says("ci.yml:2 uses `project-name`");
    assert_eq!(desk.snapshot(""), before);

    desk.write("team/tests/broken.rs", "#[test]\nfn broken() { panic!(\"a failing test\") }\n");
    desk.refuses("", "template check team -d owner=ops", 1).says("a failing test");
    desk.write("team/src/lib.rs", "pub mod mcp;\n");
    desk.refuses("", "template check team -d owner=ops", 1).says("has no function `greet`");
}
