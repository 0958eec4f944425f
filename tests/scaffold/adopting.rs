//! `init --template` in a package that exists.

use crate::desk::Desk;
use crate::update::GUIDE;

#[test]
fn a_server_keeps_all_of_its_text_and_then_follows_the_template() {
    let desk = Desk::with(&[
        ("team/template.toml", "extends = 'basic'\nvariables.owner = {}\n"),
        ("team/OWNERS.hbs", "{{owner}} own {{project-name}}: {{description}}\n"),
        ("team/guide.md.hbs", GUIDE),
    ]);
    desk.mcp("", "new folder --name sums -t math -d description=Sums").exits(0);
    desk.write("folder/guide.md", "# sums\n\nour own\n\nsecond\n\nthird\n");
    let before = desk.snapshot("folder");
    desk.refuses("folder", "init -t ../team", 2).says("--define owner=VALUE");
    desk.mcp("folder", "init -t ../team -d owner=we").exits(0).says("Adding OWNERS").says("Keeping guide.md");
    let after = desk.snapshot("folder");
    assert!(before.iter().all(|(path, text)| after[path] == *text));
    assert_eq!(desk.read("folder/OWNERS"), "we own sums: Sums\n");
    desk.mcp("folder", "validate --deny-warnings").exits(0);
    desk.refuses("folder", "template update --check", 0);
    desk.refuses("folder", "init -t ../team", 2).says("has a template already");

    desk.commit("folder");
    desk.replace("team/guide.md.hbs", "third", "theirs");
    desk.mcp("folder", "template update").exits(0);
    assert_eq!(desk.read("folder/guide.md"), "# sums\n\nour own\n\nsecond\n\ntheirs\n");
}

#[test]
fn a_library_gets_a_manifest_that_fits_its_own_code() {
    let desk = Desk::with_template(&[]);
    desk.write("rust/template.toml", "extends = 'basic'\n");
    for (name, template, has_tools) in [("one", "rust", true), ("two", "team", false)] {
        desk.passes("", &format!("cargo new --lib {name}"));
        let source = desk.read(&format!("{name}/src/lib.rs"));
        desk.mcp(name, &format!("init -t ../{template}")).exits(0).says("Adding mcp-tools.yaml");
        assert!(desk.read(&format!("{name}/src/lib.rs")).ends_with(&source));
        assert_eq!(desk.yaml(&format!("{name}/mcp-tools.yaml"))["tools"].is_array(), has_tools);
        desk.mcp(name, "validate --deny-warnings").exits(0);
        desk.refuses(name, "template update --check", 0);
    }
}
