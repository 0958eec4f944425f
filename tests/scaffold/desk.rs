//! A scratch folder whose user has named no templates.

use crate::support::session::Session;
use crate::support::{self, Ran, Scratch, run};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::process::Command;

/// The least that a template holds.
pub const MANIFEST: &str = r#"version: "1.0"
name: {{project-name}}
description: {{description}}
prompts:
  - { name: review, description: Ask for a review, template: Review this }
"#;

pub struct Desk {
    scratch: Scratch,
    data: Scratch,
}

impl std::ops::Deref for Desk {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

impl Desk {
    pub fn new() -> Self {
        Self::with(&[])
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        Self { scratch: Scratch::with(files), data: Scratch::new() }
    }

    /// With a template in `team`, of a manifest and `files`.
    pub fn with_template(files: &[(&str, &str)]) -> Self {
        let desk = Self::with(&[("team/mcp-tools.yaml.hbs", MANIFEST)]);
        files.iter().for_each(|(path, text)| desk.write(&format!("team/{path}"), text));
        desk
    }

    pub fn command(&self, program: &str, folder: &str) -> Command {
        let mut command = support::command(program, &self.join(folder));
        command.env("CARGO_MCP_DATA_DIR", self.data.path());
        command
    }

    /// `cargo mcp LINE`, split as a shell would.
    pub fn cargo_mcp(&self, folder: &str, line: &str) -> Command {
        let mut command = self.command(support::CARGO_MCP, folder);
        command.arg("mcp").args(shlex::split(line).unwrap());
        command
    }

    pub fn mcp(&self, folder: &str, line: &str) -> Ran {
        run(&mut self.cargo_mcp(folder, line))
    }

    /// Runs any other command line, which must succeed.
    #[track_caller]
    pub fn passes(&self, folder: &str, line: &str) -> Ran {
        let words = shlex::split(line).unwrap();
        run(self.command(&words[0], folder).args(&words[1..])).exits(0)
    }

    /// What a team's CI would ask of a Rust package.
    #[track_caller]
    pub fn is_clean_rust(&self, folder: &str) {
        self.passes(folder, "cargo fmt --check");
        self.passes(folder, "cargo clippy --all-targets -- -D warnings");
    }

    /// Makes `folder` a repository with one commit, and returns its URL.
    pub fn repository(&self, folder: &str) -> String {
        self.git(folder, &["init", "-q", "-b", "main"]);
        self.commit(folder);
        format!("file://{}", self.join(folder).display())
    }

    pub fn has(&self, path: &str) -> bool {
        self.join(path).symlink_metadata().is_ok()
    }

    /// Everything below `folder`, to show that a command left it alone.
    pub fn snapshot(&self, folder: &str) -> BTreeMap<String, String> {
        let entries = walkdir::WalkDir::new(self.join(folder)).into_iter();
        let entries = entries.filter_entry(|entry| entry.file_name() != ".git").map(Result::unwrap);
        let text = |path| String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into();
        entries.map(|entry| (entry.path().display().to_string(), text(entry.into_path()))).collect()
    }

    /// Runs a command that must fail with `code` and change nothing.
    #[track_caller]
    pub fn refuses(&self, folder: &str, line: &str, code: i32) -> Ran {
        let before = self.snapshot("");
        let ran = self.mcp(folder, line).exits(code);
        assert_eq!(self.snapshot(""), before, "`{line}` left something behind");
        assert_eq!(ran.stdout, "");
        ran
    }

    pub fn yaml(&self, path: &str) -> Value {
        serde_saphyr::from_str(&self.read(path)).unwrap_or_else(|error| panic!("{error}\n{}", self.read(path)))
    }

    pub fn toml(&self, path: &str) -> Value {
        toml_edit::de::from_str(&self.read(path)).unwrap_or_else(|error| panic!("{error}\n{}", self.read(path)))
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap_or_else(|error| panic!("{error}\n{}", self.read(path)))
    }
}

pub fn connect(server: &mut Command) -> Session {
    let mut session = Session::start(server);
    session.initialize("2025-11-25", json!({}));
    session
}

/// The JSON that a tool returned.
#[track_caller]
pub fn value(result: &Value) -> Value {
    assert_ne!(result["isError"], true, "{result}");
    serde_json::from_str(support::session::text(result)).unwrap()
}

/// The message of a call that failed.
#[track_caller]
pub fn failure(result: &Value) -> String {
    assert_eq!(result["isError"], true, "{result}");
    support::session::text(result).into()
}
