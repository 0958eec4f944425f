//! Each member's `.env`, and `--env-file`.

use crate::npm_workspace;
use crate::support::{Scratch, cargo_mcp, run};

/// Members whose tool gives every variable that starts with `TEAM_`, and whose example expects only the member's own.
fn showing_variables(names: &[&str]) -> Scratch {
    let scratch = npm_workspace(names);
    let source = r#"exports.answer = async () => Object.entries(process.env)
        .filter(([name]) => name.startsWith("TEAM_")).map((pair) => pair.join("=")).sort().join(" ");"#;
    for name in names {
        scratch.write(&format!("servers/{name}/tools.js"), source);
        scratch.write(&format!("servers/{name}/.env"), format!("TEAM_KEY={name}\nTEAM_ONLY_{name}=1\n"));
        let expected = format!("result: TEAM_KEY={name} TEAM_ONLY_{name}=1");
        scratch.replace(&format!("servers/{name}/mcp-tools.yaml"), &format!("result: {name}"), &expected);
    }
    scratch.write(".env", "TEAM_KEY=root\nTEAM_ONLY_root=1\n");
    scratch
}

#[test]
#[ignore = "needs Node"]
fn no_member_sees_the_dotenv_of_another_or_of_the_root() {
    let scratch = showing_variables(&["billing", "search"]);
    let ran = scratch.mcp("", &["test"]).exits(0);
    assert_eq!(ran.stderr.matches("1 passed").count(), 2, "{}", ran.stderr);
    // The examples do notice a further variable.
    scratch.mcp("", &["test", "--env-file", ".env"]).exits(1).says("TEAM_ONLY_root").says("2 of 2 packages failed");
}

#[test]
#[ignore = "needs Node"]
fn a_member_that_reads_a_dotenv_itself_finds_its_own() {
    let scratch = showing_variables(&["billing", "search"]);
    let source =
        r#"exports.answer = async () => require("fs").readFileSync(".env", "utf8").trim().replace("\n", " ");"#;
    scratch.write("servers/search/tools.js", source);
    for folder in ["", "servers/billing"] {
        scratch.mcp(folder, &["test", "--workspace"]).exits(0);
        assert!(
            scratch.mcp(folder, &["call", "answer", "-p", "search"]).exits(0).stdout.starts_with("TEAM_KEY=search")
        );
    }
}

#[test]
#[ignore = "needs Node"]
fn env_files_lie_over_the_dotenv_and_under_the_environment() {
    let scratch = showing_variables(&["search"]);
    scratch.write("first.env", "\u{feff}TEAM_KEY=first\r\nTEAM_A=first\r\nTEAM_B=first\r\n");
    scratch.write("second.env", "TEAM_A=second\nTEAM_B=second\n");
    let call = ["call", "answer", "-p", "search", "--env-file", "first.env", "--env-file", "second.env"];
    let ran = run(cargo_mcp(scratch.path(), &call).env("TEAM_B", "shell")).exits(0);
    assert_eq!(ran.stdout.trim(), "TEAM_A=second TEAM_B=shell TEAM_KEY=first TEAM_ONLY_search=1");
}

#[cfg(unix)]
#[test]
#[ignore = "needs Node"]
fn a_piped_env_file_reaches_every_member() {
    let scratch = showing_variables(&["billing", "search"]);
    let mut shell = crate::support::command("sh", scratch.path());
    shell.args(["-c", "echo TEAM_PIPED=1 | \"$0\" test --env-file /dev/stdin", crate::support::CARGO_MCP]);
    run(&mut shell).exits(1).says("TEAM_ONLY_billing=1 TEAM_PIPED=1").says("TEAM_ONLY_search=1 TEAM_PIPED=1");
}

#[test]
fn an_env_file_that_cannot_be_read_is_refused() {
    let scratch = showing_variables(&["search"]);
    scratch.mcp("", &["test", "--env-file", "gone.env"]).exits(2).says("gone.env, which is no file");
    scratch.write("bad.env", "A=1\nnot an assignment\n");
    scratch.mcp("", &["test", "--env-file", "bad.env"]).exits(1).says("line 2 of bad.env");
}
