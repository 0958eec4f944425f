//! What every test binary shares: the real `cargo-mcp`, scratch folders, and one target directory.
#![allow(dead_code, reason = "each test binary uses a part")]

pub mod port;
pub mod session;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const CARGO_MCP: &str = env!("CARGO_BIN_EXE_cargo-mcp");

/// Holds the target directory and the cache of every package that tests build, so that each crate is built once.
pub fn shared_dir() -> PathBuf {
    std::env::var_os("CARGO_MCP_TEST_DIR").map_or_else(|| env!("CARGO_TARGET_TMPDIR").into(), PathBuf::from)
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

thread_local! {
    /// Stands in for the user's data folder. Each test runs on its own thread, and so has its own.
    static DATA: Scratch = Scratch::new();
}

/// Whether a variable of the developer's would change how a server or a client behaves. Behind a proxy, cargo's own
/// `http.proxy` setting still lets the builds download.
fn changes_behaviour(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    name.starts_with("MCP_")
        || name.starts_with("TRACKER_")
        || ["PORT", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"].contains(&name.as_str())
}

/// `program`, to be run in `folder` with the shared target directory and cache, and none of the developer's settings.
pub fn command(program: impl AsRef<std::ffi::OsStr>, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).stdin(Stdio::null());
    for (name, _) in std::env::vars_os().filter(|(name, _)| changes_behaviour(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command.env("CARGO_MCP_DATA_DIR", DATA.with(|data| data.path().to_owned()));
    command.env("CARGO_TARGET_DIR", shared_dir().join("target")).env("CARGO_MCP_CACHE_DIR", shared_dir().join("cache"));
    command.env("CARGO_TERM_COLOR", "never").env("CARGO_INCREMENTAL", "0").env_remove("RUST_BACKTRACE");
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    command
}

/// `cargo mcp ARGUMENTS`, to be run in `folder`.
pub fn cargo_mcp(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = command(CARGO_MCP, folder);
    command.arg("mcp").args(arguments);
    command
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "`{text}` is not in stderr:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in stdout:\n{}\n{}", self.stdout, self.stderr))
    }
}

/// A folder outside any repository or workspace, removed when dropped.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("cargo-mcp-test-").tempdir().unwrap())
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self::new();
        files.iter().for_each(|(path, text)| scratch.write(path, text));
        scratch
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn join(&self, path: &str) -> PathBuf {
        self.path().join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.join(path).parent().unwrap()).unwrap();
        fs::write(self.join(path), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    #[track_caller]
    fn replaced(&self, path: &str, old: &str, new: &str) -> String {
        let text = self.read(path);
        assert!(text.contains(old), "`{old}` is not in {path}");
        text.replace(old, new)
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        self.write(path, self.replaced(path, old, new));
    }

    /// Writes a file so that a watcher sees one change. `write` empties the file first, which on a busy machine can
    /// start a reload of its own.
    pub fn write_at_once(&self, path: &str, contents: impl AsRef<[u8]>) {
        let unwatched = Self::new();
        unwatched.write("file", contents);
        fs::rename(unwatched.join("file"), self.join(path)).unwrap();
    }

    #[track_caller]
    pub fn replace_at_once(&self, path: &str, old: &str, new: &str) {
        self.write_at_once(path, self.replaced(path, old, new));
    }

    /// Runs `cargo mcp ARGUMENTS` in the sub-folder `folder`.
    pub fn mcp(&self, folder: &str, arguments: &[&str]) -> Ran {
        run(&mut cargo_mcp(&self.join(folder), arguments))
    }

    #[track_caller]
    pub fn git(&self, folder: &str, arguments: &[&str]) -> Ran {
        run(command("git", &self.join(folder)).args(arguments)).exits(0)
    }

    #[track_caller]
    pub fn commit(&self, folder: &str) {
        self.git(folder, &["add", "-A"]);
        self.git(folder, &["commit", "-q", "-m", "Change"]);
    }
}

/// Writes an executable file through another process. If this one had it open, a child that another test is starting
/// could inherit it, and running it would fail with "text file busy".
#[cfg(unix)]
pub fn write_program(path: &Path, contents: impl AsRef<[u8]>) {
    let source = Scratch::new();
    source.write("program", contents);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    run(command("install", source.path()).args(["-m", "755", "program"]).arg(path)).exits(0);
}

/// A package under `tests/fixtures`, used in place so that it is built once.
pub fn fixture(name: &str) -> PathBuf {
    repository().join("tests/fixtures").join(name)
}
