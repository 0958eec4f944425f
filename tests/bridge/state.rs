//! A package's `start` function, its state, and the variables that all entries share.

use crate::runner::{Calls, assert_has};
use crate::support::session::{SOON, Session, eventually};
use crate::support::{Scratch, cargo_mcp};
use serde_json::json;
use std::process::Command;
use std::time::Duration;

const MANIFEST: &str = r#"version: "1.0"
name: stateful
start: { implementation: ./state.js, function: open }
environment: [DB_PASSWORD, { name: REGION, default: north-of-here }]
x-tool: &tool { description: Stands for any tool, implementation: ./tools.js, inputSchema: { type: object } }
tools:
  - { <<: *tool, name: count, function: count }
  - { <<: *tool, name: hurried, function: count, examples: [{ result: 1 }], timeout: 1s }
  - { <<: *tool, name: slow, function: slow }
  - { <<: *tool, name: die, function: die }
  - { <<: *tool, name: complain, function: complain }
"#;

/// Like a database, the state holds a lock. The files `wait` and `fail` steer `start`.
const STATE: &str = r#"const fs = require("fs");
const record = (event) => fs.appendFileSync("events", `${event} `);
exports.open = async () => {
  while (fs.existsSync("wait")) await new Promise((resolve) => setTimeout(resolve, 10));
  if (fs.existsSync("fail")) throw new Error(`no database for ${process.env.DB_PASSWORD}`);
  fs.mkdirSync("lock");
  record("open");
  return { calls: 0, record, [Symbol.dispose]() { record("close"); fs.rmdirSync("lock"); } };
};
"#;

const TOOLS: &str = r#"exports.count = (_, { state }) => ++state.calls;
exports.slow = async (_, context) => {
  context.log("info", "began");
  await new Promise((resolve) => setTimeout(resolve, 300));
  context.state.record("slow");
  return "done";
};
exports.die = () => { require("fs").rmdirSync("lock"); process.exit(3); };
exports.complain = () => { throw new Error(`region ${process.env.REGION}`); };
"#;

fn package() -> Scratch {
    Scratch::with(&[("mcp-tools.yaml", MANIFEST), ("package.json", "{}"), ("state.js", STATE), ("tools.js", TOOLS)])
}

fn command(package: &Scratch, arguments: &[&str]) -> Command {
    let mut command = cargo_mcp(package.path(), arguments);
    command.env("DB_PASSWORD", "q7Zp2mXw9Lk4").env_remove("REGION");
    command
}

fn serve(package: &Scratch, how: &str) -> Session {
    Session::start(&mut command(package, &[how]))
}

fn remove(package: &Scratch, file: &str) {
    std::fs::remove_file(package.join(file)).unwrap();
}

fn until_counted(server: &mut Session) {
    eventually("a call succeeds", SOON, || server.call("count", json!({}))["isError"] != true);
}

#[test]
#[ignore = "needs Node"]
fn calls_wait_for_start_and_lists_do_not() {
    let package = package();
    package.write("wait", "");
    let mut server = serve(&package, "run");
    server.initialize("2025-11-25", json!({}));
    assert_eq!(server.result("tools/list", json!({}))["tools"].as_array().unwrap().len(), 5);
    let waiting = server.begin_call("slow", json!({}));
    assert_has(&server.error("hurried", json!({})), "1s before it could begin, because the package's `start`");
    remove(&package, "wait");
    assert_eq!(server.reply(waiting)["result"]["content"][0]["text"], "done");
    assert_eq!([server.text("count", json!({})), server.text("count", json!({}))], ["1", "2"]);
    assert_has(&server.error("die", json!({})), "status 3");
    assert_eq!(server.text("count", json!({})), "1");
    assert!(server.finish().success());
    assert_eq!(package.read("events"), "open slow open close ");
}

#[test]
#[ignore = "needs Node"]
fn a_failed_start_is_shown_without_secrets_and_tried_again() {
    let package = package();
    package.write("fail", "");
    let mut server = serve(&package, "run");
    let error = server.error("count", json!({}));
    assert_has(&error, "`start` failed: no database for ");
    server.wait_for_stderr("error: `start` failed: no database for ");
    assert!(!(error + &server.stderr()).contains("q7Zp2mXw9Lk4"));
    remove(&package, "fail");
    until_counted(&mut server);
}

#[test]
#[ignore = "needs Node"]
fn a_signal_lets_calls_finish_before_the_state_is_dropped() {
    let package = package();
    let mut server = serve(&package, "run");
    let running = server.begin_call("slow", json!({}));
    server.wait_for_log("began");
    // SAFETY: it only sends a signal, to a child that has not been waited for.
    assert_eq!(unsafe { libc::kill(server.child.id() as i32, libc::SIGTERM) }, 0);
    assert_eq!(server.reply(running)["result"]["content"][0]["text"], "done");
    assert!(server.child.wait().unwrap().success());
    assert_eq!(package.read("events"), "open slow close ");
}

#[test]
#[ignore = "needs Node"]
fn dev_hands_a_lock_over_and_keeps_the_last_good_version() {
    let package = package();
    let mut server = serve(&package, "dev");
    assert_eq!(server.text("count", json!({})), "1");
    package.replace_at_once("state.js", "calls: 0", "calls: 100");
    eventually("the new state is open", SOON, || package.read("events") == "open close open ");
    assert_eq!(server.text("count", json!({})), "101");
    package.write_at_once("state.js", "exports.open = () => { throw new Error('broken'); };");
    server.wait_for_stderr("`start` failed: broken");
    assert_eq!(server.text("count", json!({})), "101");
}

#[test]
#[ignore = "needs Node"]
fn test_excuses_a_slow_start_and_list_needs_none() {
    let package = package();
    package.write("fail", "");
    crate::support::run(&mut command(&package, &["list"])).exits(0).says("complain");
    let mut install = command(&package, &["install", "--client", "codex"]);
    crate::support::run(install.env("HOME", package.path()).env("CODEX_HOME", package.join(".codex"))).exits(0);
    crate::support::run(&mut command(&package, &["test"])).exits(1).says("`start` failed: no database");
    remove(&package, "fail");
    package.replace(
        "state.js",
        "  fs.mkdirSync",
        "  await new Promise((done) => setTimeout(done, 1500));\n  fs.mkdirSync",
    );
    crate::support::run(&mut command(&package, &["test"])).exits(0).says("1 passed");
    assert_eq!(package.read("events"), "open close ");
}

#[test]
#[ignore = "needs Node"]
fn start_is_not_run_without_its_variables() {
    let package = package();
    let mut server = Session::start(command(&package, &["run"]).env_remove("DB_PASSWORD"));
    assert_has(&server.error("count", json!({})), "needs these environment variables set for the server: DB_PASSWORD");
    server.wait_for_stderr("`start` needs these environment variables");
    server.finish();
    assert!(!package.join("events").exists());
}

#[test]
#[ignore = "needs Node"]
fn a_default_fills_in_for_an_unset_variable_and_is_no_secret() {
    for unset in [None, Some(""), Some("${REGION}"), Some("north-of-here")] {
        let package = package();
        let mut server = Session::start(command(&package, &["run"]).envs(unset.map(|value| ("REGION", value))));
        assert_eq!(server.error("complain", json!({})), "region north-of-here", "{unset:?}");
    }
    let package = package();
    package.write(".env", "REGION=south-of-there");
    let error = serve(&package, "run").error("complain", json!({}));
    assert!(error.starts_with("region ") && !error.contains("-of-"), "{error}");
}

#[test]
fn in_process_start_is_retried_and_its_state_is_dropped() {
    use mcp_tools_runtime::worker::{Failure, Start};
    use mcp_tools_runtime::{Files, Functions, Package, Server, Settings};
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    static ATTEMPTS: AtomicUsize = AtomicUsize::new(0);
    static DROPS: AtomicUsize = AtomicUsize::new(0);
    struct Store;
    impl Drop for Store {
        fn drop(&mut self) {
            DROPS.fetch_add(1, SeqCst);
        }
    }
    let start = Start::new(|call| match ATTEMPTS.fetch_add(1, SeqCst) {
        0 => Err(Failure::new("no database")),
        1 => panic!("no luck"),
        _ => call.block_on(async { Store }),
    });
    let package = Package {
        manifest: Default::default(),
        version: "1.0.0".into(),
        files: Files::Embedded(&[]),
        functions: Functions::AfterStart(start, Vec::new()),
        environment: Default::default(),
    };
    let server = Server::for_package(package, Settings::default());
    Server::runtime().unwrap().block_on(async {
        assert_eq!(server.ready().await.unwrap_err(), "`start` failed: no database");
        tokio::time::sleep(Duration::from_millis(300)).await;
        assert_has(&server.ready().await.unwrap_err(), "panicked: no luck");
        tokio::time::sleep(Duration::from_millis(550)).await;
        assert_eq!((server.ready().await, server.ready().await), (Ok(()), Ok(())));
        assert_eq!((ATTEMPTS.load(SeqCst), DROPS.load(SeqCst)), (3, 0));
        server.shut_down_worker().await;
    });
    assert_eq!(DROPS.load(SeqCst), 1);
}
