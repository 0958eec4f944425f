//! The prompts, in a real terminal.

use crate::desk::Desk;
use crate::support::session::{SOON, eventually};
use crate::support::{CARGO_MCP, run};

/// A tmux server of its own, running one `cargo mcp` command.
struct Terminal<'a>(&'a Desk);

impl<'a> Terminal<'a> {
    fn start(desk: &'a Desk, folder: &str, line: &str) -> Self {
        let (terminal, folder) = (Self(desk), desk.join(folder).display().to_string());
        let script = format!("'{CARGO_MCP}' mcp {line}; echo \"exit $?.\"; read end");
        terminal.tmux(&["new-session", "-d", "-x", "160", "-y", "60", "-c", &folder, "sh", "-c", &script]);
        terminal
    }

    fn command(&self) -> std::process::Command {
        let mut tmux = self.0.command("tmux", "");
        tmux.args(["-f", "/dev/null", "-S"]).arg(self.0.join("tmux.socket")).env_remove("TMUX");
        tmux
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        run(self.command().args(arguments)).exits(0).stdout
    }

    /// Waits for `text`, and then types `keys`, in tmux's names for them.
    #[track_caller]
    fn on(&self, text: &str, keys: &[&str]) -> &Self {
        eventually(text, SOON, || {
            let screen = self.tmux(&["capture-pane", "-p", "-J"]);
            assert!(screen.contains(text) || !screen.contains("exit "), "`{text}` never came:\n{screen}");
            screen.contains(text)
        });
        keys.iter().for_each(|key| drop(self.tmux(&["send-keys", key])));
        self
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        let _ = self.command().arg("kill-server").output();
        let _ = std::fs::remove_file(self.0.join("tmux.socket"));
    }
}

#[test]
#[ignore = "needs tmux"]
fn new_and_add_ask_for_what_was_not_given() {
    let desk = Desk::new();
    Terminal::start(&desk, "", "new")
        .on("Package name", &["2d-tools", "Enter"])
        .on("try `mcp-2d-tools`", &["asked", "Enter"])
        .on("> basic", &["Down"])
        .on("> full", &["Enter"])
        .on("What is it for?", &["Notes: \"mine\"", "Enter"])
        .on("exit 0.", &[]);
    assert_eq!(desk.toml("asked/Cargo.toml")["package"]["description"], "Notes: \"mine\"");
    assert!(desk.has("asked/guide.md"));

    Terminal::start(&desk, "asked", "add tool count")
        .on("What does it do?", &["Short", "Enter"])
        .on("at least 10 characters", &["Count the notes", "Enter"])
        .on("exit 0.", &[]);
    assert!(desk.read("asked/mcp-tools.yaml").contains("description: Count the notes"));
}

#[test]
#[ignore = "needs tmux"]
fn each_kind_of_variable_has_its_prompt() {
    let config = "variables.team = { prompt = 'Which team?', pattern = '[a-z]+' }\n\
        variables.docker = { type = 'bool', prompt = 'With Docker?', default = false }\n\
        variables.db = { type = 'choice', choices = ['none', 'sqlite', 'postgres'], default = 'sqlite' }\n\
        variables.image = { default = '{{team}}/x' }\n";
    let desk = Desk::with_template(&[("template.toml", config), ("a.hbs", "{{team}} {{docker}} {{db}} {{image}}")]);
    Terminal::start(&desk, "", "new out -t team -d description=Given")
        .on("Which team?", &["OPS", "Enter"])
        .on("does not match", &["ops", "Enter"])
        .on("With Docker?", &["y"])
        .on("> sqlite", &["Down"])
        .on("> postgres", &["Enter"])
        .on("image [ops/x]", &["Enter"])
        .on("exit 0.", &[]);
    assert_eq!(desk.read("out/a"), "ops true postgres ops/x");
}

#[test]
#[ignore = "needs tmux"]
fn yes_asks_nothing() {
    let desk = Desk::new();
    Terminal::start(&desk, "", "new out --yes").on("exit 0.", &[]);
    assert!(desk.has("out/src/lib.rs"));
}

#[test]
#[ignore = "needs tmux"]
fn call_asks_for_missing_arguments() {
    let desk = Desk::new();
    desk.mcp("", "new asking-full -t full").exits(0);
    // Built beforehand, because the terminal does not wait as long as a build takes.
    desk.mcp("asking-full", "list").exits(0);
    Terminal::start(&desk, "asking-full", "call save_note text=milk")
        .on("title (The note's title)", &["shopping", "Enter"])
        .on("notes://note/shopping", &[])
        .on("exit 0.", &[]);
}
