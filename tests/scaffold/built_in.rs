//! Each built-in template passes every check untouched, and its tools work.

use crate::desk::{Desk, connect, failure, value};
use crate::support::run;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};

pub const RUST: [&str; 5] = ["basic", "full", "http-api", "math", "sqlite"];
const SCRIPT: [&str; 2] = ["javascript", "typescript"];

#[test]
fn these_are_all_of_them() {
    let listed = Desk::new().mcp("", "template list").exits(0).stdout;
    let mut expected = [&RUST[..], &SCRIPT, &["api"]].concat();
    expected.sort();
    assert_eq!(listed.lines().map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>(), expected);
}

fn passes_every_check(template: &str, own_checks: &[&str]) {
    let (desk, name) = (Desk::new(), format!("untouched-{template}-template"));
    desk.mcp("", &format!("new {name} --template {template}")).exits(0);
    desk.mcp(&name, "validate --deny-warnings").exits(0);
    desk.commit(&name);
    own_checks.iter().for_each(|line| drop(desk.passes(&name, line)));
    desk.mcp(&name, "test").exits(0).says(" 0 failed");
    desk.mcp(&name, "publish --dry-run --allow-dirty").exits(0);

    desk.git(&name, &["tag", "v0.1.0"]);
    desk.mcp(&name, "diff --check-version").exits(0);

    let changed = desk.git(&name, &["status", "--porcelain"]).stdout;
    assert!(changed.lines().all(|line| line.contains("lock")), "{template} leaves more than a lock file: {changed}");
    let workflow = desk.yaml(&format!("{name}/.github/workflows/ci.yml"))["jobs"]["check"]["steps"].to_string();
    for step in ["cargo mcp validate", "cargo mcp test", "cargo mcp diff"] {
        assert!(workflow.contains(step), "{template} lacks `{step}`");
    }
}

#[test]
fn rust_templates_pass_every_check() {
    for template in RUST {
        passes_every_check(template, &["cargo test", "cargo fmt --check", "cargo clippy --all-targets -- -D warnings"]);
    }
}

#[test]
#[ignore = "needs Node, npm and its registry"]
fn script_templates_pass_every_check() {
    for template in SCRIPT {
        passes_every_check(template, &["npm install --no-audit", "npm test"]);
    }
}

#[test]
fn the_api_template_passes_every_check_with_no_other_program() {
    let desk = Desk::new();
    desk.mcp("", "new only-yaml --template api").exits(0);
    desk.commit("only-yaml");
    let alone = |line| run(desk.cargo_mcp("only-yaml", line).env("PATH", "").env("CARGO", "none")).exits(0);
    alone("validate --deny-warnings");
    alone("test").says("3 passed");
    alone("package --format neatcontext");
    assert_eq!(desk.git("only-yaml", &["status", "--porcelain"]).stdout, "");
    let workflow = desk.yaml("only-yaml/.github/workflows/ci.yml")["jobs"]["check"]["steps"].to_string();
    assert!(workflow.contains("cargo mcp test") && !workflow.contains("npm"), "{workflow}");
}

#[test]
fn math_computes_and_refuses() {
    let desk = Desk::new();
    desk.mcp("", "new used-math --template math").exits(0);
    let mut server = connect(&mut desk.cargo_mcp("used-math", "run"));
    let product = server.call("multiply_numbers", json!({ "a": 1.005, "b": 1 }));
    assert_eq!(value(&product), json!({ "result": 1.01 }));
    let statistics = value(&server.call("calculate_statistics", json!({ "numbers": Vec::from_iter(1..=1000) })));
    let expected = json!({ "count": 1000, "sum": 500500.0, "mean": 500.5, "median": 500.5, "min": 1.0, "max": 1000.0 });
    assert_eq!(statistics, expected);
    for (tool, arguments, why) in [
        ("add_numbers", json!({ "a": 1e308, "b": 1e308 }), "too large"),
        ("multiply_numbers", json!({ "a": 1, "b": 1, "precision": 6 }), "/precision"),
        ("calculate_statistics", json!({ "numbers": [] }), "/numbers"),
        ("calculate_statistics", json!({ "numbers": vec![1; 1001] }), "/numbers"),
        ("format_currency", json!({ "amount": 1, "currency": "CHF" }), "/currency"),
    ] {
        assert!(failure(&server.call(tool, arguments)).contains(why));
    }
}

#[test]
#[ignore = "needs Node"]
fn format_currency_agrees_with_intl() {
    const CASES: &str = "
        const cases = [];
        for (const locale of ['en-US', 'en-GB', 'de-DE', 'fr-FR', 'ja-JP'])
          for (const currency of ['USD', 'EUR', 'GBP', 'JPY', 'CAD', 'AUD'])
            for (const amount of [0, 0.5, 1.005, -2.5, -0.001, 999.995, 1234.5, -1234567.891, 1e15 + 0.125, 1e23]) {
              const options = { style: 'currency', currency, currencyDisplay: process.argv[1], signDisplay: 'negative' };
              cases.push([{ amount, currency, locale }, new Intl.NumberFormat(locale, options).format(amount)]);
            }
        console.log(JSON.stringify(cases));";
    let desk = Desk::new();
    desk.mcp("", "new intl-math --template math").exits(0);
    for display in ["symbol", "code"] {
        let cases = run(desk.command("node", "").args(["-e", CASES, display])).exits(0).json();
        let cases: Vec<(Value, String)> = serde_json::from_value(cases).unwrap();
        assert_eq!(cases.len(), 300);
        let mut server = connect(desk.cargo_mcp("intl-math", "run").env("CURRENCY_DISPLAY", display));
        for (arguments, expected) in cases {
            assert_eq!(value(&server.call("format_currency", arguments.clone()))["formatted"], expected, "{arguments}");
        }
    }
}

#[test]
fn http_api_reaches_its_service_and_hides_the_token() {
    const TOKEN: &str = "a-long-test-token";
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let is_known = head.iter().any(|line| line.ends_with(&format!("Bearer {TOKEN}")));
            let status = if head[0].contains("/down/") { "503 Service Unavailable" } else { "200 OK" };
            write!(
                stream,
                "HTTP/1.1 {status}\r\nconnection: close\r\n\r\n{}",
                json!({ "head": head, "is_known": is_known })
            )
            .unwrap();
        }
    });
    let desk = Desk::new();
    desk.mcp("", "new used-http --template http-api").exits(0);
    let mut command = desk.cargo_mcp("used-http", "run");
    let mut server = connect(command.env("STATUS_API_URL", url).env("STATUS_API_TOKEN", TOKEN).env("NO_PROXY", "*"));

    let seen = value(&server.call("get_service_status", json!({ "service": "a/é #", "region": "x&y=z" })));
    assert_eq!(seen["head"][0], "GET /v1/services/a%2F%C3%A9%20%23/status?region=x%26y%3Dz HTTP/1.1");
    assert!(seen["is_known"] == true && !seen.to_string().contains(TOKEN), "{seen}");
    let error = failure(&server.call("get_service_status", json!({ "service": "down" })));
    assert!(error.contains("503") && !error.contains(TOKEN), "{error}");
    assert!(failure(&server.call("get_service_status", json!({ "service": ".." }))).contains("is not a service"));
}

#[test]
fn full_keeps_notes() {
    let desk = Desk::new();
    desk.mcp("", "new used-full --template full").exits(0);
    let mut server = connect(&mut desk.cargo_mcp("used-full", "run"));
    let title = "a/b é?";
    let uri = value(&server.call("save_note", json!({ "title": title, "text": "$(x) --help  " })))["uri"].clone();
    server.call("tidy_note", json!({ "title": title }));
    let read = server.request("resources/read", json!({ "uri": uri }));
    assert_eq!(read["result"]["contents"][0]["text"], "$(x) --help\n");

    let prompt = json!({ "name": "draft_note", "arguments": { "topic": "R&D", "tone": "brief" } });
    let text = &server.request("prompts/get", prompt)["result"]["messages"][0]["content"]["text"];
    assert_eq!(text, "Write a note about R&D in a brief tone, and save it with save_note.");
    let reference = json!({ "type": "ref/prompt", "name": "summarize_note" });
    let completion = json!({ "ref": reference, "argument": { "name": "title", "value": "a/" } });
    assert_eq!(server.request("completion/complete", completion)["result"]["completion"]["values"], json!([title]));
    let refusal = server.request("tools/call", json!({ "name": "delete_note", "arguments": { "title": title } }));
    assert!(refusal.to_string().contains("notes:delete"), "{refusal}");
}
