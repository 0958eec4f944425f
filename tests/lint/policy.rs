//! A team's policy at the root of a workspace.

use crate::support::{Ran, Scratch};
use serde_json::{Value, json};

const MANIFEST: &str = "servers/a/mcp-tools.yaml";
const HAS_EXAMPLE: &str = "[workspace.metadata.mcp.rules]\n\
                           has-example = { schema = \"policy/has-example.json\", help = \"add an example\" }\n";

/// A cargo workspace with one member, `servers/a`, whose one tool has these further keys on line 6.
fn team(policy: &str, tool_keys: &str) -> Scratch {
    let manifest = format!(
        "version: \"1.0\"\nname: a\napis: {{ main: {{ url: \"http://127.0.0.1:1\" }} }}\n\
         x-input: &input {{ type: object, properties: {{}}, additionalProperties: false }}\ntools:\n  \
         - {{ name: getThing, description: Gets the thing, http: GET /thing, inputSchema: *input, {tool_keys} }}\n"
    );
    Scratch::with(&[
        ("Cargo.toml", &format!("[workspace]\nmembers = [\"servers/*\"]\n{policy}")),
        ("policy/has-example.json", "\u{feff}{ \"required\": [\"examples\"] }\r\n"),
        ("servers/a/Cargo.toml", "[package]\nname = \"a\"\nversion = \"0.1.0\"\n"),
        ("servers/a/src/lib.rs", ""),
        (MANIFEST, &manifest),
    ])
}

fn lints(lines: &str) -> String {
    format!("[workspace.metadata.mcp.lints]\n{lines}\n")
}

/// With no program on PATH, so cargo cannot be asked about the workspace.
fn mcp(team: &Scratch, folder: &str, arguments: &[&str]) -> Ran {
    crate::support::run(crate::support::cargo_mcp(&team.join(folder), arguments).env("PATH", "").env("CARGO", "none"))
}

/// Each finding as `LEVEL RULE`.
#[track_caller]
fn findings(team: &Scratch, flags: &[&str]) -> Vec<String> {
    let report = mcp(team, "servers/a", &[&["validate", "--format", "json"], flags].concat()).json();
    let line = |found: &Value| ["level", "rule"].map(|key| found[key].as_str().unwrap()).join(" ");
    report["diagnostics"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn the_policy_sets_levels_that_manifests_and_flags_may_change() {
    let policy = lints("tool-name-case = \"warn\"");
    assert_eq!(findings(&team("", ""), &[]), ["error tool-name-case"]);
    assert_eq!(findings(&team(&policy, ""), &[]), ["warning tool-name-case"]);
    assert_eq!(findings(&team(&policy, ""), &["--deny", "tool-name-case"]), ["error tool-name-case"]);
    assert_eq!(findings(&team(&policy, "lints: { tool-name-case: allow }"), &[]), [""; 0]);
}

#[test]
fn nothing_lowers_a_forbidden_rule() {
    let policy = lints("tool-name-case = \"forbid\"");
    let by_entry = team(&policy, "lints: { tool-name-case: allow }");
    assert_eq!(findings(&by_entry, &[]), ["error tool-name-case", "warning forbidden-level"]);
    let by_manifest = team(&policy, "");
    by_manifest.replace(MANIFEST, "tools:", "lints: { tool-name-case: warn }\ntools:");
    mcp(&by_manifest, "servers/a", &["validate"]).exits(1).says("`warn` cannot lower `tool-name-case`");
    let by_flag = mcp(&team(&policy, ""), "servers/a", &["validate", "--allow", "tool-name-case"]);
    by_flag.exits(1).says("error[tool-name-case]").says("`--allow` cannot lower").says("Cargo.toml");
}

#[test]
fn the_policy_binds_every_command_from_any_folder() {
    let team = team(&lints("tool-name-case = \"forbid\""), "lints: { tool-name-case: allow }");
    let member = team.join("servers/a");
    mcp(&team, "servers/a/src", &["validate"]).exits(1).says("error[tool-name-case]");
    for command in [&["validate"][..], &["package"], &["publish", "--dry-run"]] {
        let arguments = [command, &["--path", member.to_str().unwrap()]].concat();
        mcp(&Scratch::new(), "", &arguments).exits(1).says("error[tool-name-case]");
    }
    mcp(&team, "servers/a", &["run"]).exits(0).says("runs all the same");

    team.replace("Cargo.toml", "members =", "exclude = [\"servers/a\"]\nmembers =");
    assert_eq!(findings(&team, &[]), [""; 0]);
}

#[test]
fn a_rule_of_the_team_is_reported_at_the_entry_in_every_format() {
    let team = team(&format!("{HAS_EXAMPLE}{}", lints("tool-name-case = \"allow\"")), "");
    let validate = |format| team.mcp("servers/a", &["validate", "--format", format]).exits(1);
    validate("human").says("error[has-example]").says("\"examples\" is a required").says(":6:5").says("add an example");
    let found = &validate("json").json()["diagnostics"][0];
    assert_eq!((&found["rule"], &found["line"]), (&json!("has-example"), &json!(6)));
    assert!(validate("github").stdout.contains("line=6,col=5,title=has-example::"));
    let log = &validate("sarif").json()["runs"][0];
    assert_eq!(log["tool"]["driver"]["rules"].as_array().unwrap().last().unwrap()["id"], "has-example");
    let result = &log["results"][0];
    let line = &result["locations"][0]["physicalLocation"]["region"]["startLine"];
    assert_eq!((&result["ruleId"], line), (&json!("has-example"), &json!(6)));

    assert_eq!(findings(&team, &["--warn", "has-example"]), ["warning has-example"]);
    mcp(&team, "servers/a", &["validate", "--warn", "has-exampel"]).exits(2).says("did you mean `has-example`?");
    team.replace(MANIFEST, "*input,", "*input, lints: { has-example: allow },");
    assert_eq!(findings(&team, &[]), [""; 0]);
    team.replace(MANIFEST, "lints: { has-example: allow }", "examples: [{ skip: Needs the API }]");
    assert_eq!(findings(&team, &[]), [""; 0]);
}

#[test]
fn explain_knows_the_rules_and_levels_of_the_team() {
    let team = team(&format!("{HAS_EXAMPLE}{}", lints("tool-name-case = \"forbid\"")), "");
    for folder in ["", "policy", "servers/a/src"] {
        let explain = |arguments: &[&str]| mcp(&team, folder, &[&["explain"], arguments].concat()).exits(0).stdout;
        let own = explain(&["has-example"]);
        assert!(
            ["Level: deny", "add an example", "policy/has-example.json"].iter().all(|it| own.contains(it)),
            "{own}"
        );
        assert!(explain(&["tool-name-case"]).contains("Level: forbid, by the team's policy"));
        assert!(explain(&[]).lines().last().unwrap().starts_with("has-example"));
    }
}

#[test]
fn the_budget_is_measured_as_list_measures_it() {
    let policy =
        |budget| format!("[workspace.metadata.mcp]\ntoken-budget = {budget}\nlints.tool-name-case = \"allow\"");
    mcp(&team(&policy(23), ""), "servers/a", &["list"]).exits(0).says("about 22 tokens");
    assert_eq!(findings(&team(&policy(22), ""), &[]), [""; 0]);
    let over = mcp(&team(&policy(21), ""), "servers/a", &["validate"]).exits(1);
    over.says("error[token-budget]").says("about 22 tokens, and the team's budget is 21").says("`getThing` 22");
}

#[test]
fn a_mistake_in_the_policy_is_reported_at_its_line() {
    let rule = |keys: &str| format!("[workspace.metadata.mcp.rules]\nmine = {keys}");
    for (policy, message) in [
        (lints("tool-name-cas = \"deny\""), "did you mean `tool-name-case`?"),
        (lints("tool-name-case = \"forbidden\""), "`forbidden` is not a level"),
        (lints("syntax = \"allow\""), "`syntax` is always an error"),
        ("[workspace.metadata.mcp]\nlint = {}".into(), "did you mean `lints`?"),
        ("[workspace.metadata.mcp]\nlints = []".into(), "`lints` must be a table"),
        ("[workspace.metadata.mcp]\ntoken-budget = \"5k\"".into(), "must be a whole number"),
        (rule("\"policy/has-example.json\""), "`mine` must be a table"),
        (rule("{ help = \"do\" }"), "lacks the key `schema`"),
        (rule("{ schema = \"policy/has-example.json\", hlep = \"do\" }"), "did you mean `help`?"),
        (rule("{ schema = \"gone.json\" }"), "gone.json"),
        (rule("{ schema = \"broken.json\" }"), "broken.json:2"),
        (rule("{ schema = \"invalid.json\" }"), "invalid.json:2 is not valid JSON Schema"),
        (rule("{ schema = \"remote.json\" }"), "remote.json:1 is not valid JSON Schema"),
        (rule("{ schema = \"misspelt.json\" }"), "misspelt.json:2 has `minitems`"),
        (HAS_EXAMPLE.replace("has-example =", "type-array ="), "is a built-in rule"),
    ] {
        let team = team(&policy, "");
        team.write("broken.json", "{\n\"required\" }");
        team.write("invalid.json", "{\n\"required\": \"examples\" }");
        team.write("misspelt.json", "{ \"properties\": { \"examples\":\n{ \"minitems\": 1 } } }");
        team.write("remote.json", r#"{ "$ref": "policy/has-example.json" }"#);
        mcp(&team, "servers/a", &["validate"]).exits(1).says("Cargo.toml:4: the team's policy").says(message);
    }
}

#[test]
fn the_root_checks_every_member_and_reports_a_mistake_once() {
    let team = team(HAS_EXAMPLE, "");
    team.write("servers/b/mcp-tools.yaml", team.read(MANIFEST).replace("name: a", "name: b"));
    let ran = mcp(&team, "", &["validate", "--warn", "has-example"]).exits(1);
    assert_eq!(ran.stderr.matches("warning[has-example]").count(), 2, "{}", ran.stderr);
    team.replace("Cargo.toml", "help =", "hlep =");
    let ran = mcp(&team, "", &["validate"]).exits(1);
    assert_eq!(ran.stderr.matches("unknown key `hlep`").count(), 1, "{}", ran.stderr);
}

#[test]
fn an_npm_workspace_states_its_policy_in_package_json() {
    let team = team("", "");
    let policy = json!({ "image": "ghcr.io/acme/a", "lints": { "tool-name-case": "warn" } });
    team.write("package.json", format!("{:#}", json!({ "workspaces": ["servers/*"], "mcp": policy })));
    assert_eq!(findings(&team, &[]), ["warning tool-name-case"]);
    team.write("Cargo.toml", format!("[workspace]\n{HAS_EXAMPLE}"));
    mcp(&team, "servers/a", &["validate"]).exits(1).says("package.json:7").says("Cargo.toml states a policy too");
}

#[test]
fn a_published_member_runs_without_the_policy() {
    let team = team(HAS_EXAMPLE, "lints: { has-example: allow }");
    let user = Scratch::with(&[("node_modules/a/mcp-tools.yaml", &team.read(MANIFEST))]);
    assert_eq!(mcp(&user, "", &["run", "a"]).exits(0).stderr.matches("error").count(), 0);
}

#[test]
fn a_policy_is_never_passed_over() {
    let team = team("", "");
    team.write("package.json", r#"{ "mcp": { "lints": { "tool-name-case": "warn" } } }"#);
    assert_eq!(findings(&team, &[]), ["warning tool-name-case"]);

    team.replace("servers/a/Cargo.toml", "version =", "metadata.mcp.token-budget = 5\nversion =");
    mcp(&team, "servers/a", &["validate"]).exits(1).says("`token-budget` has no effect");

    let manifest = team.read(MANIFEST);
    let alone = Scratch::with(&[("package.json", &team.read("package.json")), ("mcp-tools.yaml", &manifest)]);
    mcp(&alone, "", &["validate"]).exits(1).says("`lints` has no effect");
    alone.replace("package.json", "\"mcp\"", "\"workspaces\": [], \"mcp\"");
    mcp(&alone, "", &["validate"]).exits(0).says("warning[tool-name-case]");
}
