use crate::support::session::{Session, text};
use crate::support::{Scratch, cargo_mcp, run};
use crate::write_answering;
use serde_json::{Value, json};

#[test]
fn a_new_package_validates_answers_and_serves() {
    let scratch = Scratch::new();
    scratch.mcp("", &["new", "my-tools"]).exits(0);
    assert_eq!(scratch.mcp("my-tools", &["validate", "--deny-warnings"]).exits(0).stdout, "");
    assert_eq!(scratch.mcp("my-tools/src", &["call", "greet", "name=Ada"]).exits(0).stdout, "Hello, Ada!\n");
    let table = scratch.mcp("", &["list", "--path", "my-tools"]).exits(0).says("1 tool, about").stdout;
    snapbox::assert_data_eq!(table, "TOOL         TOKENS  DESCRIPTION\ngreet(name)  ~[..]     Greet someone by name\n");

    let mut session = Session::start(&mut cargo_mcp(&scratch.join("my-tools"), &["run"]));
    assert_eq!(
        session.initialize("2025-11-25", json!({}))["serverInfo"],
        json!({ "name": "my-tools", "version": "0.1.0" })
    );
    assert_eq!(text(&session.call("greet", json!({ "name": "Grace" }))), "Hello, Grace!");
    assert!(session.finish().success());

    scratch.write("request", "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}\n");
    let request = std::fs::File::open(scratch.join("request")).unwrap();
    let reply: Value = run(cargo_mcp(&scratch.join("my-tools"), &["run"]).stdin(request)).exits(0).json();
    assert_eq!(reply["result"]["tools"][0]["name"], "greet");
}

#[test]
fn types_follow_the_manifest_without_being_asked() {
    let scratch = Scratch::new();
    scratch.mcp("", &["new", "follows"]).exits(0);
    scratch.replace(
        "follows/mcp-tools.yaml",
        "properties:\n",
        "properties:\n        times: { type: integer, minimum: 1, default: 2 }\n",
    );
    scratch.write("follows/src/lib.rs", "pub mod mcp;\npub fn greet(args: mcp::GreetArgs) -> anyhow::Result<String> { Ok(args.name.repeat(args.times as usize)) }");
    assert_eq!(scratch.mcp("follows", &["call", "greet", "name=a"]).exits(0).says("Generating").stdout, "aa\n");
    scratch.mcp("follows", &["validate", "--deny", "stale-types"]).exits(0);
}

#[test]
fn each_failure_is_one_message_on_stderr_and_an_exit_code() {
    let scratch = Scratch::with(&[("empty/other.txt", ""), ("broken/mcp-tools.yaml", "version: \"1.0\"\nname: [\n")]);
    write_answering(&scratch, "wrong", "", "undefined_name");
    write_answering(&scratch, "right", "", "1");
    let cases: [(&str, &[&str], i32, &str); 9] = [
        ("empty", &["run"], 1, "there is no mcp-tools.yaml"),
        ("empty", &["validate"], 1, "there is no mcp-tools.yaml"),
        ("broken", &["run"], 1, "not valid YAML"),
        ("broken", &["call", "answer"], 1, "mcp-tools.yaml:"),
        ("wrong", &["run"], 1, "cannot find value `undefined_name`"),
        ("right", &["call", "answre"], 1, "did you mean `answer`?"),
        ("right", &["call", "answer", "--json", "[1"], 2, "--json must be a JSON object"),
        ("right", &["list", "--path", "nowhere"], 2, "nowhere does not exist"),
        ("right", &["list", "--server", "no-such-program-anywhere"], 3, "cannot find the program"),
    ];
    for (folder, arguments, code, message) in cases {
        let ran = scratch.mcp(folder, arguments).exits(code).says(message);
        assert_eq!(ran.stdout, "", "{arguments:?}");
        assert_eq!(ran.stderr.lines().filter(|line| line.starts_with("error: ")).count(), 1, "{}", ran.stderr);
    }
}

#[test]
fn a_denied_lint_is_reported_and_the_package_still_runs() {
    let scratch = Scratch::new();
    write_answering(&scratch, ".", "", "7");
    scratch.replace("mcp-tools.yaml", "A tool for a test", "Short");
    assert_eq!(scratch.mcp("", &["call", "answer"]).exits(0).says("description-length").stdout, "7\n");
}

#[test]
fn completions_name_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = Scratch::new().mcp("", &["completions", shell]).exits(0).stdout;
        assert!(script.contains("validate") && script.contains("deny-warnings"), "{shell}");
    }
}
