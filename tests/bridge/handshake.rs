//! A worker that does not belong to its server.

use crate::runner::assert_has;
use crate::starting::manifest;
use mcp_tools_runtime::environment::Environment;
use mcp_tools_runtime::{Files, Functions, Package, Server, Settings, WorkerCommand};

/// Starts a server for the function `add`, whose worker only says `line`.
fn start_worker_that_says(line: &str) -> Result<(), String> {
    let script = format!("echo '{line}' >&4; read _ <&3");
    let package = Package {
        manifest: serde_json::from_str(&manifest(&[("add", "./src/lib.rs")])).unwrap(),
        version: "1.0.0".into(),
        files: Files::Embedded(&[]),
        functions: Functions::Worker(WorkerCommand::native("/bin/sh".into(), &["-c", &script])),
        environment: Environment::default(),
    };
    Server::runtime().unwrap().block_on(Server::for_package(package, Settings::default()).ready())
}

#[test]
fn a_worker_of_another_release_or_manifest_is_refused() {
    let ready = |names: &str| format!(r#"ready 0 2 {{"functions":{names},"problems":[]}}"#);
    assert_eq!(start_worker_that_says(&ready(r#"["add"]"#)), Ok(()));
    for (line, cause) in [
        (ready(r#"["subtract"]"#), "it has the functions [subtract], and the manifest names [add]"),
        (ready("[]"), "built from another manifest"),
        ("ready 0 0 []".into(), "speaks version 0 of the worker protocol"),
        ("hello".into(), "cannot read"),
    ] {
        assert_has(&start_worker_that_says(&line).unwrap_err(), cause);
    }
}
