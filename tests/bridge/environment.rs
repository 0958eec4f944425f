//! Variables, secrets, and what is logged.

use crate::runner::{Calls, Runner, assert_has};
use crate::support::session::Session;
use serde_json::json;

const SECRET: &str = "s3cret-\"väl\"-ue";

everywhere!(
    functions_see_the_environment,
    unset_variables_are_named,
    secrets_are_masked,
    results_show_only_what_is_no_credential,
    no_payload_is_logged_by_default
);

fn functions_see_the_environment(runner: Runner) {
    let hidden = [
        ("MCP_TOKEN", "a-token-of-the-bridge"),
        ("MCP_SSE_TOKEN", "another-token-of-it"),
        ("BEHAVIOUR_URL", ""),
        ("UNEXPANDED", "${user_config.other}"),
    ];
    let mut server = Session::start(runner.command(&[]).env("UNLISTED", "visible").envs(hidden));
    assert_eq!(server.text("variable", json!({ "name": "UNLISTED" })), "visible");
    for (name, _) in hidden {
        assert_eq!(server.text("variable", json!({ "name": name })), "null", "{name}");
    }
}

fn unset_variables_are_named(runner: Runner) {
    for value in [None, Some(""), Some("${user_config.api_key}")] {
        let mut server = Session::start(runner.command(&[]).envs(value.map(|value| ("BEHAVIOUR_KEY", value))));
        let error = server.error("leak", json!({ "how": "result" }));
        assert!(error.contains("BEHAVIOUR_KEY") && !error.contains("BEHAVIOUR_URL"), "{error}");
        server.wait_for_stderr("warning: the required variable BEHAVIOUR_KEY is not set");
        assert!(!server.stderr().contains("BEHAVIOUR_URL"), "{}", server.stderr());
        server.still_works();
    }
}

fn secrets_are_masked(runner: Runner) {
    const MASKED: &str = "key [secret] at https://example.com";
    let variables = [("BEHAVIOUR_KEY", SECRET), ("BEHAVIOUR_URL", "https://example.com")];
    let mut server = Session::start(runner.command(&["--debug"]).envs(variables));
    server.text("leak", json!({ "how": "print" }));
    server.wait_for_stderr("at https://example.com\n");
    for how in ["error", "panic"] {
        let error = server.error("leak", json!({ "how": how }));
        assert!(error.contains(MASKED) && !error.contains("s3cret"), "{error}");
    }
    server.result(
        "tools/call",
        json!({ "name": "leak", "arguments": { "how": "log" }, "_meta": { "progressToken": 1 } }),
    );
    assert_eq!(server.notices("notifications/message")[0]["data"], MASKED);
    assert_eq!(server.notices("notifications/progress")[0]["message"], MASKED);
    assert_has(&server.error("typed", json!({ "integer": SECRET })), "[secret]");

    assert_eq!(server.text("leak", json!({ "how": "result" })), MASKED);
    server.still_works();
    server.wait_for_stderr(r#""text":"alive""#);
    let stderr = server.stderr();
    assert!(stderr.contains("<- {") && stderr.contains("-> {") && !stderr.contains("s3cret"), "{stderr}");
}

fn results_show_only_what_is_no_credential(runner: Runner) {
    let variables = [("BEHAVIOUR_KEY", "pw12"), ("BEHAVIOUR_DIR", "/srv/data"), ("BEHAVIOUR_HOOK", "48211234")];
    let mut server = Session::start(runner.command(&[]).envs(variables));
    let value = json!({ "pw12": ["pw12", "pw123", "/srv/data", 48211234, 4821] });
    let masked = json!({ "[secret]": ["[secret]", "pw123", "/srv/data", "[secret]", 4821] });
    assert_eq!(server.value("echo", json!({ "value": value })), masked);
    assert_has(&server.error("typed", json!({ "integer": "/srv/data" })), "[secret]");
    let read = server.result("resources/read", json!({ "uri": "notes://pw12" }));
    assert_eq!(read["contents"][0]["text"], r#"{"id":"[secret]"}"#);
}

fn no_payload_is_logged_by_default(runner: Runner) {
    let mut server = runner.start();
    server.text("echo", json!({ "value": "a payload" }));
    server.error("typed", json!({ "integer": "a payload" }));
    server.text("noisy", json!({}));
    server.wait_for_stderr("child on stdout");
    assert!(!server.stderr().contains("payload"), "{}", server.stderr());
}
