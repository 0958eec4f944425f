//! A template hands on no secret and no git-ignored file, in the package or in its record.

use crate::desk::Desk;

const MANIFEST: &str = r#"version: "1.0"
name: team
a-mistake: which hides no secret
prompts:
  - { name: review, description: Ask for a review, template: Review this, environment: [SHOP_KEY] }
"#;

fn desk_with(files: &[(&str, &str)]) -> Desk {
    let desk = Desk::with_template(files);
    desk.write("team/mcp-tools.yaml.hbs", MANIFEST);
    desk
}

#[test]
fn ignored_files_and_files_for_secrets_are_left_out() {
    for is_repository in [false, true] {
        let desk = desk_with(&[
            (".gitignore", "/notes/\n*.log\n"),
            ("notes/plan.md", "private"),
            ("deep/.gitignore", "local.json\n"),
            ("deep/local.json", "private"),
            ("deep/run.log", "private"),
            (".npmrc", "//npm.example/:_authToken=private"),
            (".env.local", "UNDECLARED_PASSWORD=private"),
            (".envrc.hbs", "export SERVICE={{project-name}}\nexport SHOP_KEY=private\n"),
            (".env.example", "SHOP_KEY=...\n"),
        ]);
        if is_repository {
            desk.git("team", &["init", "-q"]);
        }
        desk.mcp("", "new made --template ./team").exits(0).says(".npmrc holds a secret");
        assert!(desk.has("made/.env.example") && desk.has("made/deep/.gitignore"));
        assert_eq!(desk.snapshot("made").iter().find(|(_, text)| text.contains("private")), None);
    }
}

#[test]
fn a_file_for_secrets_that_holds_none_is_copied_and_updated() {
    let npmrc = "@acme:registry=https://npm.example/\n//npm.example/:_authToken=${NPM_TOKEN}\n";
    let desk = desk_with(&[(".npmrc", npmrc), (".env.hbs", "SERVICE={{project-name}}\nSHOP_KEY=\n")]);
    desk.mcp("", "new made --template ./team").exits(0);
    assert_eq!(desk.read("made/.npmrc"), npmrc);
    assert_eq!(desk.read("made/.env"), "SERVICE=made\nSHOP_KEY=\n");
    desk.commit("made");
    desk.write("team/.npmrc", "engine-strict=true\n");
    desk.mcp("made", "template update").exits(0);
    assert_eq!(desk.read("made/.npmrc"), "engine-strict=true\n");
}

#[test]
fn a_secret_in_any_other_file_or_in_an_answer_is_refused() {
    let desk = desk_with(&[("start.sh", "export SHOP_KEY=k7Qw93hTz1\n")]);
    let refused = desk.refuses("", "new made --template ./team", 1).says("start.sh assigns the secret SHOP_KEY");
    assert!(!refused.stderr.contains("k7Qw93hTz1"));
    let desk = desk_with(&[(".env", "SHOP_KEY=k7Qw93hTz1\n"), ("notes.md", "It is k7Qw93hTz1.")]);
    desk.refuses("", "new made --template ./team", 1).says("notes.md holds the value of SHOP_KEY");
    let desk = desk_with(&[(".env.hbs", "SHOP_KEY={{key}}\n")]);
    desk.refuses("", "new made --template ./team --define key=k7Qw93hTz1", 1).says("SHOP_KEY");
    let desk = desk_with(&[(".env.hbs", "UNDECLARED_TOKEN={{key}}\n")]);
    desk.refuses("", "new made --template ./team --define key=k7Qw93hTz1", 1).says(".env gets a secret from an answer");
    let desk = desk_with(&[("template.toml", "[variables.shop-key]\n")]);
    desk.refuses("", "new made --template ./team --define shop-key=k7Qw93hTz1", 1).says("the answer for `shop-key`");
}

#[test]
fn every_built_in_template_can_be_extended() {
    for base in ["basic", "full", "http-api", "javascript", "math", "sqlite", "typescript"] {
        Desk::with(&[("team/template.toml", &format!("extends = {base:?}"))])
            .mcp("", "new made --template ./team")
            .exits(0);
    }
}

#[test]
fn an_update_cleans_an_older_record_and_keeps_the_files() {
    let desk = desk_with(&[(".gitignore", "local.json\n"), ("local.json", "private"), (".npmrc", "_auth=private")]);
    desk.mcp("", "new made --template ./team").exits(0);
    let mut record = desk.json("made/.mcp-template.json");
    for name in ["local.json", ".npmrc"] {
        record["files"][name] = serde_json::json!({ "text": "private" });
        desk.write(&format!("made/{name}"), "private");
    }
    desk.write("made/.mcp-template.json", record.to_string());
    desk.commit("made");
    desk.mcp("made", "template update").exits(0);
    assert!(desk.has("made/local.json") && desk.has("made/.npmrc"));
    assert!(!desk.read("made/.mcp-template.json").contains("private"));
}
