//! What an author waits for: the first result from nothing, and the next one after an edit.

use crate::stdio::{Call, Server};
use crate::workspace::{Workspace, succeed, write};
use crate::{heading, median, row, timed};
use std::fs;
use std::path::Path;

const EDITS: u32 = 7;

/// Replaces `old` with what `new` makes of the edit's number, and returns the median seconds that `rebuild` takes.
fn after_edits(file: &Path, old: &str, new: impl Fn(u32) -> String, mut rebuild: impl FnMut(u32)) -> f64 {
    let original = fs::read_to_string(file).unwrap();
    assert!(original.contains(old));
    let edit = |number| {
        write(file, &original.replace(old, &new(number)));
        timed(|| rebuild(number)).as_secs_f64()
    };
    median((1..=EDITS).map(edit).collect())
}

fn greeting(number: u32) -> Call {
    let is_right = Box::new(move |_, text: &str| {
        text == format!("Hello {number}, Ada!") || (number == 0 && text == "Hello, Ada!")
    });
    Call { tool: "greet", arguments: Box::new(|_| r#"{"name":"Ada"}"#.into()), is_right }
}

pub fn compare(workspace: &Workspace) {
    // Outside this repository, so that `new` does all that it usually does.
    let folder = tempfile::tempdir().unwrap();
    let first_result = |name: &str| {
        succeed(&mut workspace.cargo_mcp(folder.path(), &["new", name]));
        assert_eq!(
            succeed(&mut workspace.cargo_mcp(&folder.path().join(name), &["call", "greet", "name=Ada"])),
            "Hello, Ada!"
        );
    };
    // Neither side is timed while it downloads crates.
    let ours_cold = median(
        ["download", "first", "second", "third"].map(|name| timed(|| first_result(name)).as_secs_f64())[1..].into(),
    );
    let package = folder.path().join("first");
    let (source, reworded) = (package.join("src/lib.rs"), |number| format!("Hello {number}, {{}}"));
    let mut dev = Server::on_pipes(&mut workspace.cargo_mcp(&package, &["dev"]));
    dev.burst(&greeting(0), 1);
    let ours_dev = after_edits(&source, "Hello, {}", reworded, |number| {
        // The moment that the system needs to report the change; a person's next call is never this quick.
        std::thread::sleep(std::time::Duration::from_millis(5));
        dev.burst(&greeting(number), 1);
    });
    drop(dev);
    let ours_call = after_edits(
        &source,
        &reworded(EDITS),
        |number| reworded(EDITS + number),
        |number| {
            assert_eq!(
                succeed(&mut workspace.cargo_mcp(&package, &["call", "greet", "name=Ada"])),
                format!("Hello {}, Ada!", EDITS + number)
            );
        },
    );

    let peer = workspace.subject("rmcp-peer");
    let build = || _ = succeed(workspace.command("cargo", &peer).arg("build"));
    succeed(workspace.command("cargo", &peer).arg("fetch"));
    let _ = fs::remove_dir_all(peer.join("target/debug"));
    let peer_cold = timed(build).as_secs_f64();
    let peer_edit =
        after_edits(&peer.join("src/main.rs"), "a + b", |number| format!("a + b + {number}.0"), |_| build());

    heading("Authoring", "rmcp debug build");
    row("`new` to first result, cold, s", ours_cold, peer_cold);
    row("Edit to new result under `dev`, s", ours_dev, peer_edit);
    row("Edit to new result by `call`, s", ours_call, peer_edit);
}
