use crate::support::session::{PATIENCE, SOON, Session, eventually, text};
use crate::support::{Scratch, cargo_mcp};
use crate::{NO_ARGUMENTS, answering, entry, write_answering, write_package};
use serde_json::json;

fn start(scratch: &Scratch, folder: &str) -> Session {
    let mut session = Session::start(&mut cargo_mcp(scratch.path(), &["dev", &format!("./{folder}")]));
    session.initialize("2025-11-25", json!({}));
    session
}

/// Makes an edit, and waits until stderr has one more line with `sign`.
fn edit(session: &Session, sign: &str, change: impl FnOnce()) {
    let before = session.stderr().matches(sign).count();
    change();
    eventually(sign, PATIENCE, || session.stderr().matches(sign).count() > before);
}

#[track_caller]
fn answer(session: &mut Session) -> String {
    text(&session.call("answer", json!({}))).into()
}

#[test]
fn the_client_stays_connected_through_edits_and_mistakes() {
    let scratch = Scratch::new();
    write_answering(&scratch, ".", "", "1");
    let mut session = start(&scratch, "");
    assert_eq!(answer(&mut session), "1");

    // Saved by renaming, and called while the build runs.
    edit(&session, "Compiling", || {
        scratch.write("src/.lib.rs.swp", answering("2"));
        std::fs::rename(scratch.join("src/.lib.rs.swp"), scratch.join("src/lib.rs")).unwrap();
    });
    session.expect_build();
    assert_eq!(answer(&mut session), "2");

    let manifest = scratch.read("mcp-tools.yaml");
    for (file, mistake, cause) in
        [("src/lib.rs", answering("undefined_name"), "undefined_name"), ("mcp-tools.yaml", "tools: [".into(), "YAML")]
    {
        scratch.write(file, mistake);
        session.expect_build();
        let told = session.wait_for(|message| message["params"]["data"].as_str().is_some_and(|it| it.contains(cause)));
        assert!(told["method"] == "notifications/message" && told["params"]["level"] == "error", "{told}");
        eventually("the mistake is printed", SOON, || {
            session.stderr().split_once(cause).is_some_and(|(_, rest)| rest.contains("last good version"))
        });
        session.expect_build();
        assert_eq!(answer(&mut session), "2");
    }

    scratch.write("src/lib.rs", answering("3") + &answering("4").replace("answer", "another"));
    scratch.write("mcp-tools.yaml", manifest + &entry("another", NO_ARGUMENTS, ""));
    session.expect_build();
    session.wait_for(|message| message["method"] == "notifications/tools/list_changed");
    session.expect_build();
    assert_eq!(text(&session.call("another", json!({}))), "4");
    assert!(session.finish().success());
}

#[test]
fn a_running_call_finishes_on_the_old_worker() {
    let scratch = Scratch::new();
    let gate = scratch.join("gate");
    let waiting = format!(
        "{{ eprintln!(\"waiting\"); while !std::path::Path::new({gate:?}).exists() {{ std::thread::sleep(std::time::Duration::from_millis(5)) }} \"old\" }}"
    );
    write_package(
        &scratch,
        ".",
        "answers",
        "",
        &[entry("answer", NO_ARGUMENTS, "timeout: none")],
        &answering(&waiting),
    );
    let mut session = start(&scratch, "");
    let running = session.begin("tools/call", json!({ "name": "answer" }));
    eventually("the call runs", SOON, || session.stderr().contains("waiting\n"));
    edit(&session, "Reloaded", || scratch.write_at_once("src/lib.rs", answering("\"new\"")));
    assert_eq!(answer(&mut session), "new");
    scratch.write("gate", "");
    assert_eq!(text(&session.reply(running)["result"]), "old");
}

#[test]
fn generated_and_data_files_set_nothing_off() {
    let scratch = Scratch::new();
    scratch.mcp("", &["new", "quiet"]).exits(0);
    let mut session = start(&scratch, "quiet");
    edit(&session, "Reloaded", || scratch.replace_at_once("quiet/mcp-tools.yaml", "Who to greet", "Whom to greet"));
    assert!(scratch.read("quiet/src/mcp.rs").contains("Whom to greet"));
    scratch.write("quiet/data/cache.json", "{}");
    // A reload that those had set off would come before this one.
    edit(&session, "last good version", || scratch.write_at_once("quiet/mcp-tools.yaml", "["));
    assert_eq!(session.stderr().matches("Reloaded").count(), 1, "{}", session.stderr());
    assert_eq!(text(&session.call("greet", json!({ "name": "Ada" }))), "Hello, Ada!");
}

#[test]
fn a_dependency_by_path_is_watched_too() {
    let library = "[package]\nname = \"common\"\nversion = \"1.0.0\"\nedition = \"2024\"\n";
    let scratch = Scratch::with(&[("common/Cargo.toml", library), ("common/src/lib.rs", "pub const N: u8 = 1;")]);
    write_answering(&scratch, "tools", "common = { path = \"../common\" }\n", "common::N");
    let mut session = start(&scratch, "tools");
    edit(&session, "Reloaded", || scratch.replace_at_once("common/src/lib.rs", "= 1", "= 2"));
    assert_eq!(answer(&mut session), "2");
}

#[test]
#[ignore = "needs Node"]
fn javascript_reloads_and_keeps_the_last_version_that_loads() {
    let scratch = Scratch::new();
    scratch.mcp("", &["new", "script", "--template", "javascript"]).exits(0);
    let mut session = start(&scratch, "script");
    edit(&session, "Reloaded", || scratch.replace_at_once("script/src/greet.js", "Hello,", "Welcome,"));
    edit(&session, "last good version", || scratch.replace_at_once("script/src/greet.js", "return", "return return"));
    assert_eq!(text(&session.call("greet", json!({ "name": "Ada" }))), "Welcome, Ada!");
}

#[test]
fn a_file_that_the_manifest_names_may_be_written_afterwards() {
    let manifest = "version: 1.0\nname: pages\nresources:\n  - { name: a, uri: 'page://a', file: a.md }\n";
    let scratch = Scratch::with(&[("mcp-tools.yaml", manifest), ("a.md", "A")]);
    let mut session = start(&scratch, "");
    edit(&session, "last good version", || scratch.replace("mcp-tools.yaml", "a.md", "pages/b.md"));
    edit(&session, "Reloaded", || scratch.write("pages/b.md", "B"));
    assert_eq!(session.request("resources/read", json!({ "uri": "page://a" }))["result"]["contents"][0]["text"], "B");
}

#[test]
#[ignore = "needs Node"]
fn a_folder_that_is_replaced_stays_watched() {
    let scratch = Scratch::new();
    scratch.mcp("", &["new", "script", "--template", "javascript"]).exits(0);
    let source = scratch.read("script/src/greet.js");
    let mut session = start(&scratch, "script");
    let mut wait_for = |greeting: &str| {
        eventually(greeting, SOON, || text(&session.call("greet", json!({ "name": "Ada" }))).starts_with(greeting));
    };
    for round in 0..3 {
        let (replaced, edited) = (format!("Replaced {round}"), format!("Edited {round}"));
        std::fs::remove_dir_all(scratch.join("script/src")).unwrap();
        scratch.write("script/src/greet.js", source.replace("Hello", &replaced));
        wait_for(&replaced);
        scratch.write("script/src/greet.js", source.replace("Hello", &edited));
        wait_for(&edited);
    }
}
