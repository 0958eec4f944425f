//! `new`: names, folders, repositories and workspaces.

use crate::desk::Desk;

#[test]
fn makes_a_package_and_a_repository() {
    let desk = Desk::new();
    assert_eq!(desk.mcp("", "new deep/er/my-tools").exits(0).says("Created `my-tools`").stdout, "");
    for path in ["Cargo.toml", "README.md", ".gitignore", ".git", ".mcp-tools.schema.json", "src/mcp.rs"] {
        assert!(desk.has(&format!("deep/er/my-tools/{path}")), "{path}");
    }
    assert!(!desk.has("deep/er/my-tools/template.toml") && !desk.has("deep/er/my-tools/.mcp-template.json"));

    desk.mcp("deep/er/my-tools", "new 'in side' --name @team/inner --template javascript").exits(0);
    assert!(!desk.has("deep/er/my-tools/in side/.git"));
    assert_eq!(desk.json("deep/er/my-tools/in side/package.json")["name"], "@team/inner");
    desk.mcp("deep/er/my-tools/in side", "validate --deny-warnings").exits(0);
}

#[test]
fn refuses_a_bad_name_before_writing_and_suggests_one_that_works() {
    let long = "a".repeat(65);
    for (name, better) in [
        ("2d-tools", "mcp-2d-tools"),
        ("my.tools", "my-tools"),
        ("My Tools", "my-tools"),
        ("Test", "mcp-test"),
        ("fn", "mcp-fn"),
        ("self", "mcp-self"),
        ("std", "mcp-std"),
        ("com1", "mcp-com1"),
        ("a--b", "a-b"),
        ("serde-json", "mcp-serde-json"),
        ("日本", "mcp-tools"),
        (&long, &long[..58]),
    ] {
        let desk = Desk::new();
        desk.refuses("", &format!("new '{name}'"), 2).says(&format!("try `{better}`"));
        desk.mcp("", &format!("new {better}")).exits(0);
    }
}

#[test]
fn never_overwrites() {
    let desk = Desk::with(&[("taken/notes.txt", "mine"), ("file", "mine")]);
    desk.refuses("", "new taken", 2).says("already exists").says("cargo mcp init");
    desk.refuses("", "new file", 2).says("already exists");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("nowhere", desk.join("link")).unwrap();
        desk.refuses("", "new link", 2).says("already exists");
    }
}

#[test]
fn wrong_usage_is_explained() {
    let desk = Desk::new();
    desk.refuses("", "new", 2).says("cargo mcp new NAME");
    desk.refuses("", "new tools --template mth", 2).says("`math`");
    desk.refuses("", "new tools --define descripton=x", 2).says("`description`");
    desk.refuses("", "new tools --define project-name=2d", 2).says("--name");
    desk.refuses("", "new tools --branch main", 2).says("built in");
}

#[test]
fn leaves_nothing_behind_when_a_write_fails() {
    let desk = Desk::with_template(&[("Cargo.toml.hbs", "[package]\n"), ("zz/{{description}}", "")]);
    desk.write("Cargo.toml", "[workspace]\n");
    let too_long = "x".repeat(300);
    desk.refuses("", &format!("new deep/tools --template team --define description={too_long}"), 3);
}

#[test]
fn joins_the_workspace_in_its_own_style() {
    for (before, after) in [
        ("", "members = [\"crates/m\"]\n"),
        ("members = []\n", "members = [\"crates/m\"]\n"),
        ("members = [\"a\", \"z\"] # all\n", "members = [\"a\", \"crates/m\", \"z\"] # all\n"),
        ("members = [\"z\", \"a\"]\n", "members = [\"z\", \"a\", \"crates/m\"]\n"),
        ("members = [\"*\"]\n", "members = [\"*\", \"crates/m\"]\n"),
        (
            "members = [\n  \"a\", # first\n  # last\n  \"z\",\n]\n",
            "members = [\n  \"a\", # first\n  \"crates/m\",\n  # last\n  \"z\",\n]\n",
        ),
        ("members = [\n  \"a\", # first\n]\n", "members = [\n  \"a\", # first\n  \"crates/m\",\n]\n"),
        ("members = [\n  \"a\" # first\n]\n", "members = [\n  \"a\", # first\n  \"crates/m\"\n]\n"),
        ("members = [\n    # none yet\n]\n", "members = [\n    \"crates/m\",\n    # none yet\n]\n"),
    ] {
        for line_end in ["\n", "\r\n"] {
            let manifest = |members| format!("# Ours\n[workspace]\n{members}").replace('\n', line_end);
            let desk = Desk::with(&[("Cargo.toml", &manifest(before))]);
            desk.mcp("", "new crates/m").exits(0).says("to the workspace");
            assert_eq!(desk.read("Cargo.toml"), manifest(after));
        }
    }
}

#[test]
fn leaves_the_workspace_alone_when_it_has_its_own_answer() {
    for (members, flags) in [
        ("members = [\"crates/*\"]", ""),
        ("members = [\"./crates/m/\"]", ""),
        ("exclude = [\"crates\"]", ""),
        ("members = []", "--template javascript"),
    ] {
        let manifest = format!("[workspace]\n{members}\n");
        let desk = Desk::with(&[("Cargo.toml", &manifest)]);
        desk.mcp("", &format!("new crates/m {flags}")).exits(0);
        assert_eq!(desk.read("Cargo.toml"), manifest);
    }
}

#[test]
fn cargo_takes_the_new_member() {
    let desk = Desk::with(&[("Cargo.toml", "[workspace]\nresolver = \"3\"\n"), ("crates/.keep", "")]);
    desk.mcp("crates", "new member").exits(0);
    let metadata = desk.passes("", "cargo metadata --no-deps --format-version 1").json();
    assert_eq!(metadata["packages"][0]["name"], "member");
}
