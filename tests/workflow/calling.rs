//! `list`, `call`, `read` and `prompt` as a person uses them.

use crate::support::{CARGO_MCP, Scratch, cargo_mcp, run};
use crate::{NO_ARGUMENTS, entry, write_package};
use serde_json::json;
use std::sync::LazyLock;

const SOURCE: &str = r#"
use serde_json::{Value, json};
pub fn echo(value: Value) -> Result<Value, String> { Ok(value) }
pub fn setting() -> Result<String, std::env::VarError> { std::env::var("GREETING") }
pub fn picture() -> Result<Value, String> { Ok(json!([{ "type": "image", "data": "AP8=", "mimeType": "image/png" }])) }
pub fn job() -> Result<String, String> { Ok("done".into()) }
pub fn guarded() -> Result<bool, String> { Ok(true) }
"#;
const TYPED: &str = "{ type: object, additionalProperties: false, properties: { text: { type: string }, count: { type: integer }, \
    flag: { type: boolean }, either: { type: [string, number] }, list: { type: array, items: { type: number } }, \
    words: { type: array, items: { type: string } }, map: { $ref: '#/$defs/map' } }, $defs: { map: { type: object } } }";
const OTHERS: &str = "resources:\n  - { name: guide, uri: 'docs://guide', file: ./guide.md }\n\
    prompts:\n  - { name: review, arguments: [{ name: topic, required: true }], template: 'Review {{topic}}' }\n";

/// Built once for all the tests here, in the shared folder so that nothing is left behind elsewhere.
static PACKAGE: LazyLock<String> = LazyLock::new(|| {
    let (scratch, folder) = (Scratch::new(), crate::support::shared_dir().join("calling").display().to_string());
    let entries = [
        entry("echo", TYPED, ""),
        entry("setting", NO_ARGUMENTS, "environment: [GREETING]"),
        entry("picture", NO_ARGUMENTS, "returns: content"),
        entry("guarded", NO_ARGUMENTS, "permissions: [admin]"),
        entry("job", NO_ARGUMENTS, "task: required, examples: [{ result: done }]"),
        OTHERS.into(),
    ];
    write_package(&scratch, &folder, "calling", "[workspace]\n", &entries, SOURCE);
    scratch.write(&format!("{folder}/guide.md"), "# Guide\n");
    scratch.write(
        &format!("{folder}/.env"),
        "\u{feff}# Saved on Windows\r\nGREETING=earlier\r\nGREETING='from the file'\r\n",
    );
    folder
});

fn mcp(arguments: &[&str]) -> crate::support::Ran {
    run(&mut cargo_mcp(PACKAGE.as_ref(), arguments))
}

#[test]
fn assignments_are_read_by_the_schemas_types() {
    let given = [
        "text=007",
        "count=9007199254740993",
        "flag=true",
        "either=5",
        "list=1",
        "list=2.5",
        "words=a=b",
        r#"map={"a":1}"#,
    ];
    let expected = json!({ "text": "007", "count": 9_007_199_254_740_993_u64, "flag": true, "either": "5", "list": [1, 2.5], "words": ["a=b"], "map": { "a": 1 } });
    assert_eq!(mcp(&[&["call", "echo"], &given[..]].concat()).exits(0).json(), expected);
    let mixed =
        mcp(&["call", "echo", "list=[3]", "text=new", "--json", r#"{"text":"old","flag":false}"#]).exits(0).json();
    assert_eq!(mixed, json!({ "list": [3], "text": "new", "flag": false }));
}

#[test]
fn wrong_assignments_are_refused_by_name() {
    mcp(&["call", "echo", "count=many", "txet=a"]).exits(1).says("/count").says("/txet");
    mcp(&["call", "echo", "count=1", "count=2"]).exits(2).says("`count` is given twice");
    mcp(&["call", "echo", "count"]).exits(2).says("NAME=VALUE");
}

#[test]
fn the_json_format_prints_the_result_even_of_a_failure() {
    assert_eq!(
        mcp(&["call", "echo", "count=1", "--format", "json"]).exits(0).json()["structuredContent"],
        json!({ "count": 1 })
    );
    assert_eq!(mcp(&["call", "echo", "count=x", "--format", "json"]).exits(1).json()["isError"], true);
}

#[test]
fn json_arguments_come_from_a_file_or_standard_input() {
    let scratch = Scratch::with(&[("good.json", "\u{feff}{\"count\": 2}\r\n"), ("bad.json", "{\"count\": 2,}")]);
    let call = |json| cargo_mcp(scratch.path(), &["call", "echo", "--path", &PACKAGE, "--json", json]);
    assert_eq!(run(&mut call("@good.json")).exits(0).json(), json!({ "count": 2 }));
    let piped = run(call("@-").stdin(std::fs::File::open(scratch.join("good.json")).unwrap()));
    assert_eq!(piped.exits(0).json(), json!({ "count": 2 }));
    run(&mut call("@bad.json")).exits(2).says("bad.json must be a JSON object: trailing comma");
}

#[test]
fn a_tool_that_runs_only_as_a_task_is_called_and_tested() {
    assert_eq!(mcp(&["call", "job"]).exits(0).stdout, "done\n");
    mcp(&["test", "job"]).exits(0).says("1 passed");
}

#[test]
#[ignore = "needs Node"]
fn forms_are_filled_in_by_flag() {
    let source = "exports.ask = (_, context) => context.elicit('k', 'How many?', { type: 'object', properties: { n: { type: 'integer' } } });";
    let tools =
        [entry("ask", NO_ARGUMENTS, ""), entry("ask", NO_ARGUMENTS, "task: required").replacen("ask", "job", 1)];
    let manifest = format!("version: 1.0\nname: forms\ntools:\n{}", tools.concat().replace("src/lib.rs", "ask.js"));
    let scratch = Scratch::with(&[("mcp-tools.yaml", &manifest), ("ask.js", source)]);
    for tool in ["ask", "job"] {
        let accepted = scratch.mcp("", &["call", tool, "--answer", "n=3"]).exits(0);
        assert_eq!(accepted.json(), json!({ "action": "accept", "content": { "n": 3 } }));
        let unanswered = scratch.mcp("", &["call", tool, "--answer", "other=3"]).exits(0).says("no --answer names");
        assert_eq!(unanswered.json()["action"], "cancel");
    }
}

#[test]
fn dotenv_fills_in_what_the_environment_lacks() {
    assert_eq!(mcp(&["call", "setting"]).exits(0).stdout, "from the file\n");
    let ran = run(cargo_mcp(PACKAGE.as_ref(), &["call", "setting"]).env("GREETING", "from the shell"));
    assert_eq!(ran.exits(0).stdout, "from the shell\n");
    for unset in ["", "${GREETING}"] {
        let ran = run(cargo_mcp(PACKAGE.as_ref(), &["call", "setting"]).env("GREETING", unset));
        assert_eq!(ran.exits(0).stdout, "from the file\n");
    }
}

#[test]
fn binary_content_is_saved_and_overwrites_nothing() {
    let scratch = Scratch::with(&[("picture.png", "mine")]);
    let printed = scratch.mcp("", &["call", "picture", "--path", &PACKAGE]).exits(0).stdout;
    assert!(printed.trim().ends_with("picture-2.png"), "{printed}");
    assert_eq!(std::fs::read(scratch.join("picture-2.png")).unwrap(), [0, 255]);
    assert_eq!(scratch.read("picture.png"), "mine");
}

#[test]
fn list_shows_what_needs_a_permission_and_call_needs_the_grant() {
    let table = mcp(&["list"]).exits(0).stdout;
    assert!(["guarded()", "docs://guide", "review"].iter().all(|row| table.contains(row)), "{table}");
    mcp(&["call", "guarded"]).exits(1).says("needs admin");
    assert_eq!(mcp(&["call", "guarded", "--grant", "admin"]).exits(0).stdout, "true\n");
}

#[test]
#[ignore = "needs Node"]
fn a_package_is_called_in_the_newest_revision_unless_another_is_named() {
    let source = "let runs = 0;
        exports.ask = async (_, context) => {
            runs++;
            await context.elicit('k', 'How many?', { type: 'object', properties: { n: { type: 'integer' } } });
            return runs;
        };
        exports.job = () => 'done';";
    let tools = [entry("ask", NO_ARGUMENTS, ""), entry("job", NO_ARGUMENTS, "task: required, examples: [{}]")];
    let manifest = format!("version: 1.0\nname: runs\ntools:\n{}", tools.concat().replace("src/lib.rs", "ask.js"));
    let scratch = Scratch::with(&[("mcp-tools.yaml", &manifest), ("ask.js", source)]);
    let runs = |flags: &[&str]| scratch.mcp("", &[&["call", "ask", "--answer", "n=3"], flags].concat()).exits(0).json();
    assert_eq!([runs(&[]), runs(&["--protocol", "2025-06-18"])], [2, 1]);
    scratch.mcp("", &["test"]).exits(0);
    scratch.mcp("", &["test", "--protocol", "2025-06-18"]).exits(1).says("needs the client capability");
}

#[test]
fn any_server_is_reached_by_its_command_or_url() {
    use std::io::BufRead;
    let mut command = cargo_mcp(PACKAGE.as_ref(), &["run", "--transport", "http", "--port", "0"]);
    let mut http = command.env("MCP_TOKEN", "a-test-token").stderr(std::process::Stdio::piped()).spawn().unwrap();
    let mut lines = std::io::BufReader::new(http.stderr.take().unwrap()).lines().map(Result::unwrap);
    let url = lines.find_map(|line| Some(line.split_once("Listening on ")?.1.to_owned())).unwrap();
    let elsewhere = Scratch::new();
    let ask = |server: &str, token, arguments: &[&str]| {
        run(cargo_mcp(elsewhere.path(), arguments).args(["--server", server]).env("MCP_TOKEN", token))
    };
    let questions: [&[&str]; 5] = [
        &["list", "--format=json"],
        &["call", "echo", "count=2"],
        &["call", "job"],
        &["read", "docs://guide"],
        &["prompt", "review", "topic=<a>"],
    ];
    let servers = [shlex::try_join([CARGO_MCP, "run", &PACKAGE]).unwrap(), url.clone(), url.replace("/mcp", "/sse")];
    let answers = servers.map(|server| questions.map(|question| ask(&server, "a-test-token", question)));
    let refused = ask(&url, "another-token", &["list"]);
    http.kill().and_then(|()| http.wait()).unwrap();
    for [list, call, job, read, prompt] in answers {
        assert_eq!(list.exits(0).json()["tools"][0]["name"], "echo");
        assert_eq!(
            [call, job, read, prompt].map(|ran| ran.exits(0).stdout),
            ["{\"count\":2}\n", "done\n", "# Guide\n", "Review <a>\n"]
        );
    }
    refused.exits(3).says("MCP_TOKEN");
}
