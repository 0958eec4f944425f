//! No edit loses text: not beside another edit, not when interrupted, and not in oddly laid out source.

use crate::desk::Desk;
use std::process::{Child, Stdio};

fn start(desk: &Desk, folder: &str, line: &str) -> Child {
    desk.cargo_mcp(folder, line).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

/// Starts every line at once, and returns how many succeeded.
fn at_once(desk: &Desk, folder: &str, lines: impl Iterator<Item = String>) -> usize {
    let children: Vec<_> = lines.map(|line| start(desk, folder, &line)).collect();
    children.into_iter().map(|mut child| child.wait().unwrap()).filter(|status| status.success()).count()
}

#[test]
fn additions_and_fixes_at_once_all_land() {
    let desk = Desk::new();
    desk.mcp("", "new tools").exits(0);
    desk.replace("tools/mcp-tools.yaml", "      additionalProperties: false\n", "");
    let lines = (0..6).flat_map(|n| [format!("add tool t{n} --description 'One of several'"), "validate --fix".into()]);
    assert_eq!(at_once(&desk, "tools", lines), 12);
    assert_eq!(desk.yaml("tools/mcp-tools.yaml")["tools"].as_array().unwrap().len(), 7);
    desk.mcp("tools", "validate --deny-warnings").exits(0);
}

#[test]
fn members_and_template_names_at_once_all_land() {
    let desk = Desk::with_template(&[]);
    desk.write("Cargo.toml", "[workspace]\nmembers = []\n");
    let lines = (0..6).flat_map(|n| [format!("new crates/m{n}"), format!("template add named{n} ./team")]);
    assert_eq!(at_once(&desk, "", lines), 12);
    assert_eq!(desk.toml("Cargo.toml")["workspace"]["members"].as_array().unwrap().len(), 6);
    assert_eq!(at_once(&desk, "", (0..4).map(|n| format!("template remove named{n}"))), 4);
    assert_eq!(desk.mcp("", "template list").stdout.matches("named").count(), 2);
}

#[test]
fn only_one_of_several_creations_succeeds() {
    let desk = Desk::with(&[("empty/notes", ""), ("library/package.json", r#"{ "name": "library" }"#)]);
    for (folder, line) in [("", "new same"), ("empty", "init"), ("library", "init")] {
        assert_eq!(at_once(&desk, folder, (0..5).map(|_| line.into())), 1, "{line} in {folder}");
    }
}

#[test]
fn the_list_of_templates_keeps_its_comments() {
    let desk = Desk::with_template(&[]);
    desk.write("data/templates.toml", "# Mine\n[templates.old]\nsource = \"basic\"\n# The end\n");
    for line in ["template add fresh ./team", "template remove old"] {
        crate::support::run(desk.cargo_mcp("", line).env("CARGO_MCP_DATA_DIR", desk.join("data"))).exits(0);
    }
    let text = desk.read("data/templates.toml");
    assert!(text.contains("# Mine\n") && text.contains("# The end\n") && !text.contains("basic"), "{text}");
    assert!(desk.toml("data/templates.toml")["templates"]["fresh"].is_object());
}

/// The two ends of a socket, on the second of which a write blocks.
#[cfg(unix)]
fn full_socket() -> (std::os::fd::OwnedFd, std::os::fd::OwnedFd) {
    use std::io::Write;
    let (reader, mut writer) = std::os::unix::net::UnixStream::pair().unwrap();
    writer.set_nonblocking(true).unwrap();
    while writer.write(b".").is_ok() {}
    writer.set_nonblocking(false).unwrap();
    (reader.into(), writer.into())
}

#[cfg(unix)]
#[test]
fn a_signal_during_the_writes_takes_effect_after_them() {
    use rustix::process::{Pid, Signal, kill_process};
    use std::os::unix::process::ExitStatusExt;
    let desk = Desk::with_template(&[]);
    for number in 0..2000 {
        desk.write(&format!("team/many/{number}"), "text");
    }
    for (name, signal) in [("ended", Signal::TERM), ("hung-up", Signal::HUP)] {
        // It cannot print its last message, and so cannot end before the signal comes.
        let (_unread, stderr) = full_socket();
        let mut command = desk.cargo_mcp("", &format!("new {name} --template ./team"));
        let mut child = command.stderr(stderr).spawn().unwrap();
        while !desk.has(name) {
            assert!(child.try_wait().unwrap().is_none());
        }
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
        assert_eq!(desk.join(name).join("many").read_dir().unwrap().count(), 2000);
        assert!(desk.has(&format!("{name}/mcp-tools.yaml")));
    }
}

#[cfg(unix)]
#[test]
fn links_and_modes_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let desk = Desk::new();
    desk.mcp("", "new tools").exits(0);
    std::fs::hard_link(desk.join("tools/src/lib.rs"), desk.join("twin.rs")).unwrap();
    std::fs::rename(desk.join("tools/mcp-tools.yaml"), desk.join("real.yaml")).unwrap();
    symlink("../real.yaml", desk.join("tools/mcp-tools.yaml")).unwrap();
    std::fs::set_permissions(desk.join("real.yaml"), PermissionsExt::from_mode(0o640)).unwrap();
    desk.mcp("tools", "add tool extra").exits(0);
    assert!(desk.read("twin.rs").contains("pub mod extra;") && desk.read("real.yaml").contains("name: extra"));
    assert_eq!(desk.join("real.yaml").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_module_is_declared_between_items_however_they_are_laid_out() {
    let desk = Desk::new();
    desk.mcp("", "new tools").exits(0);
    let manifest = desk.read("tools/mcp-tools.yaml");
    // `@` marks where the declaration belongs.
    for expected in [
        "pub mod mcp;\n@ fn f() {\n}\n",
        "pub mod mcp;\n@ /* one\ntwo */\n",
        "pub mod mcp;\n@ const S: &str = \"\n\";\n",
        "pub mod mcp;\n@ /// Of f.\nfn f() {}\n",
        "pub mod mcp; // é\n@\nmod zz;",
        "\u{feff}#!/bin/é\npub mod mcp;\n@\n",
        "#![allow(unused)] @\nmod zz;\n\npub mod mcp;",
        "fn f() {\n} @\nmod zz;\n\npub mod mcp;",
        "/* one\n// two */\n@\n// Of zz.\n#[cfg(test)]\nmod zz;\n\npub mod mcp;",
        "\n\n// use new;\npub mod mcp;\n@\n",
    ] {
        let added = ["@\n", "\n@"].into_iter().find(|added| expected.contains(added)).unwrap();
        desk.write("tools/mcp-tools.yaml", &manifest);
        desk.write("tools/src/lib.rs", expected.replace(added, ""));
        desk.mcp("tools", "add tool new").exits(0);
        assert_eq!(desk.read("tools/src/lib.rs"), expected.replace('@', "pub mod new;"));
        std::fs::remove_file(desk.join("tools/src/new.rs")).unwrap();
    }
    desk.write("tools/src/lib.rs", "pub mod mcp; mod taken {} struct shape;");
    desk.mcp("tools", "add tool taken").exits(0).says("taken_tool.rs");
    desk.mcp("tools", "add tool shape").exits(0).says("shape_tool.rs");
}

#[test]
fn nothing_is_added_to_build_output() {
    for (folder, rules) in [("dist", ".gitignore"), ("build", "notes"), ("generated", ".gitignore"), ("lib", "notes")] {
        let desk = Desk::new();
        desk.mcp("", "new tools --template javascript").exits(0);
        desk.write(&format!("tools/{rules}"), format!("/{folder}/\n"));
        desk.write("tools/tsconfig.json", r#"{ "compilerOptions": { "outDir": "./lib" /* built */ } }"#);
        desk.write(&format!("tools/{folder}/greet.js"), desk.read("tools/src/greet.js"));
        desk.replace("tools/mcp-tools.yaml", "./src/", &format!("./{folder}/"));
        std::fs::rename(desk.join("tools/src/greet.js"), desk.join("tools/src/greet.ts")).unwrap();
        desk.refuses("tools", "add tool extra", 1).says("is build output");
        std::fs::rename(desk.join("tools/src/greet.ts"), desk.join("tools/src/greet.js")).unwrap();
        desk.mcp("tools", "add tool extra").exits(0).says("src/extra.js");
    }
}
