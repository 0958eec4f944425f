//! What an author waits for before anyone else can use a server, with nothing built yet.

use crate::workspace::{Workspace, succeed};
use crate::{heading, row, timed};
use std::fs;

pub fn compare(workspace: &Workspace) {
    // Outside this repository, so that `new` does all that it usually does. It is also the home that `install` edits.
    let folder = tempfile::tempdir().unwrap();
    let package = folder.path().join("shipped");
    succeed(&mut workspace.cargo_mcp(folder.path(), &["new", "shipped"]));
    // Neither side is timed while it downloads crates. The bridge's were fetched to build this benchmark.
    succeed(workspace.command("cargo", &package).arg("fetch"));
    let cold = |arguments: &[&str]| {
        let _ = fs::remove_dir_all(package.join("target"));
        let mut command = workspace.cargo_mcp(&package, arguments);
        command.env("CARGO_MCP_DATA_DIR", folder.path().join("data")).env("CODEX_HOME", folder.path().join("codex"));
        timed(|| _ = succeed(&mut command)).as_secs_f64()
    };
    let ours = [&["install", "--client", "codex"][..], &["package", "--format", "mcpb"], &["build", "--release"]]
        .map(|arguments| (arguments.join(" "), cold(arguments)));

    let peer = workspace.subject("rmcp-peer");
    succeed(workspace.command("cargo", &peer).arg("fetch"));
    let _ = fs::remove_dir_all(peer.join("target/release"));
    let peer_cold = timed(|| _ = succeed(workspace.command("cargo", &peer).args(["build", "--release"]))).as_secs_f64();

    heading("Shipping", "rmcp release build");
    for (command, seconds) in ours {
        row(&format!("`{command}`, cold, s"), seconds, peer_cold);
    }
}
