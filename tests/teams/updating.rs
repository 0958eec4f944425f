//! `template update` on a workspace.

use crate::manifest;
use crate::support::Scratch;

/// `servers/billing` follows the template `templates/service`, and `servers/search` follows `templates/worker`.
fn with_two_templates() -> Scratch {
    let scratch = Scratch::with(&[("package.json", r#"{ "workspaces": ["servers/**"] }"#)]);
    scratch.git("", &["init", "-q"]);
    for (name, template) in [("billing", "./templates/service"), ("search", "./templates/worker")] {
        scratch.write(&format!("{template}/mcp-tools.yaml"), manifest(name, "./tools.js"));
        scratch.write(&format!("{template}/tools.js"), "exports.answer = async () => 1;\n");
        scratch.mcp("", &["new", &format!("servers/{name}"), "--template", template, "--yes"]).exits(0);
    }
    scratch.commit("");
    scratch
}

#[test]
fn a_member_that_has_moved_still_finds_its_template() {
    let scratch = with_two_templates();
    std::fs::create_dir(scratch.join("servers/money")).unwrap();
    scratch.git("servers", &["mv", "billing", "money/billing"]);
    scratch.write("templates/service/OWNERS", "platform\n");
    scratch.commit("");
    scratch.mcp("", &["template", "update"]).exits(0);
    assert_eq!(scratch.read("servers/money/billing/OWNERS"), "platform\n");
    assert!(scratch.read("servers/money/billing/.mcp-template.json").contains("./../../../templates/service"));
}

#[test]
fn a_template_that_has_moved_does_not_replace_another() {
    let scratch = with_two_templates();
    scratch.git("templates", &["mv", "service", "moved"]);
    scratch.commit("");
    let update = ["template", "update", "--template", "./templates/moved"];
    scratch.mcp("", &update).exits(2).says("follow different templates");
    scratch.mcp("", &["template", "update", "--subfolder", "next"]).exits(2).says("follow different templates");
    scratch.mcp("", &[&update[..], &["-p", "billing"]].concat()).exits(0);
    assert!(scratch.read("servers/search/.mcp-template.json").contains("templates/worker"));
}
