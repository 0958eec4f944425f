//! The commands that gate a workspace, on one member and on fifty.

use crate::workspace::{Workspace, succeed, write};
use crate::{median, timed};
use std::path::Path;

const MANY: usize = 50;

/// Members from a built-in template. Each has a release tag of its own, and its manifest has changed since.
fn write_members(workspace: &Workspace, root: &Path, template: &str, count: usize) {
    let git = |arguments: &[&str]| {
        let author = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"];
        succeed(workspace.command("git", root).args(author).args(arguments));
    };
    git(&["init", "--quiet"]);
    if template == "basic" {
        write(&root.join("Cargo.toml"), "[workspace]\nresolver = \"3\"\nmembers = [\"servers/*\"]\n");
    } else {
        write(&root.join("package.json"), r#"{ "private": true, "workspaces": ["servers/*"] }"#);
    }
    let names: Vec<_> = (0..count).map(|index| format!("server{index}")).collect();
    for name in &names {
        succeed(&mut workspace.cargo_mcp(root, &["new", &format!("servers/{name}"), "--yes", "--template", template]));
    }
    git(&["add", "--all"]);
    git(&["commit", "--quiet", "--message", "Release"]);
    for name in &names {
        git(&["tag", &format!("{name}-v0.1.0")]);
        let manifest = root.join("servers").join(name).join("mcp-tools.yaml");
        let text = std::fs::read_to_string(&manifest).unwrap();
        write(&manifest, &text.replace("    description: ", "    description: Now "));
    }
    succeed(&mut workspace.cargo_mcp(root, &["validate", "--fix"]));
}

pub fn measure(workspace: &Workspace) {
    println!("\n| ms | 1 member | {MANY} members | Ratio |\n|---|---|---|---|");
    for (language, template) in [("Rust", "basic"), ("JavaScript", "javascript")] {
        let roots = [1, MANY].map(|count| {
            let root = tempfile::tempdir().unwrap();
            write_members(workspace, root.path(), template, count);
            root
        });
        for (command, runs) in [("validate", 9), ("diff", 9), ("test", 3)] {
            let [one, many] = roots.each_ref().map(|root| {
                let run = || timed(|| _ = succeed(&mut workspace.cargo_mcp(root.path(), &[command])));
                // The first run builds.
                run();
                median((0..runs).map(|_| run().as_secs_f64() * 1e3).collect())
            });
            println!("| `{command}`, {language} | {one:.0} | {many:.0} | {:.1} |", many / one);
        }
    }
}
