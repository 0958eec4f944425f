//! Running cargo, git and npm.

use crate::util::error::{Error, Kind, Result};
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::OnceLock;

static RESTRICTIONS: OnceLock<Restrictions> = OnceLock::new();

/// `--locked` and `--offline`. They are set once for the process, so that no run of cargo can miss them.
#[derive(Clone, Copy, Default)]
pub struct Restrictions {
    pub locked: bool,
    pub offline: bool,
}

impl Restrictions {
    pub fn apply(self) {
        RESTRICTIONS.get_or_init(|| self);
    }

    pub fn current() -> Self {
        RESTRICTIONS.get().copied().unwrap_or_default()
    }
}

fn command(program: impl AsRef<std::ffi::OsStr>, folder: &Path) -> Command {
    let mut command = Command::new(program);
    // Under `run`, standard input belongs to the protocol.
    command.current_dir(folder).stdin(Stdio::null());
    command
}

/// Always run in the package's folder, whose `.cargo/config.toml` and toolchain file then apply.
pub fn cargo(folder: &Path) -> Command {
    let mut cargo = cargo_for_generated_crate(folder);
    cargo.args(Restrictions::current().locked.then_some("--locked"));
    cargo
}

/// Never `--locked`, since cargo has to complete the lock file of a crate that this program wrote.
pub fn cargo_for_generated_crate(folder: &Path) -> Command {
    let mut cargo = command("cargo", folder);
    cargo.args(Restrictions::current().offline.then_some("--offline"));
    // rustup pins its children to the toolchain that it chose for the folder in which `cargo mcp` was typed.
    let is_users_choice =
        std::env::var("RUSTUP_TOOLCHAIN_SOURCE").is_ok_and(|source| source == "cli" || source == "env");
    let has_toolchain_file =
        |folder: &Path| ["rust-toolchain.toml", "rust-toolchain"].iter().any(|name| folder.join(name).exists());
    if !is_users_choice && folder.ancestors().any(has_toolchain_file) {
        cargo.env_remove("RUSTUP_TOOLCHAIN");
    }
    cargo
}

pub fn git(folder: &Path) -> Command {
    command("git", folder)
}

/// Looked up by hand, because on Windows it is `npm.cmd`.
pub fn npm(folder: &Path) -> Command {
    let mut npm = command(which::which("npm").unwrap_or_else(|_| "npm".into()), folder);
    npm.args(Restrictions::current().offline.then_some("--offline"));
    npm
}

/// One of npm's settings, as it applies in `folder`.
pub fn npm_setting(folder: &Path, key: &str) -> Option<String> {
    // In a workspace's member, `npm config` fails, and with --no-workspaces it misses the root's .npmrc.
    let root = answer(npm(folder).arg("prefix"))?;
    answer(npm(root.as_ref()).args(["config", "get", key])).filter(|value| value != "undefined")
}

pub fn describe(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    without_passwords(&words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" "))
}

/// `text` without the `user:password@` of any http URL in it.
pub fn without_passwords(text: &str) -> String {
    let credentials = crate::util::regex!(r"(https?://)[^/@\s]+@");
    credentials.replace_all(text, "$1").into()
}

pub fn not_started(command: &Command, error: std::io::Error) -> Error {
    let program = command.get_program().to_string_lossy();
    Error::environment(format!("cannot run `{program}`: {error}"))
        .help(format!("install {program}, and put it on PATH"))
}

/// Runs to the end, whatever the exit status.
pub fn attempt(command: &mut Command) -> Result<Output> {
    command.output().map_err(|error| not_started(command, error))
}

/// The failure of a command that printed `stderr`. It is of `kind`, unless the network or the disk was the cause.
pub fn failure(command: &Command, stderr: &str, kind: Kind) -> Error {
    const OUTSIDE_CAUSES: [&str; 11] = [
        "failed to download",
        "spurious network error",
        "Could not resolve host",
        "Could not connect",
        "No space left on device",
        "not enough space on the disk",
        "Permission denied (os error",
        "Access is denied. (os error",
        "target may not be installed",
        "ECONNREFUSED",
        "ENOTFOUND",
    ];
    let kind = if OUTSIDE_CAUSES.iter().any(|cause| stderr.contains(cause)) { Kind::Environment } else { kind };
    Error {
        kind,
        ..Error::package(format!("`{}` failed:\n{}", describe(command), without_passwords(stderr.trim_end())))
    }
}

/// Runs to the end and returns stdout. A failure is of `kind`, and quotes the command line and stderr.
pub fn output(command: &mut Command, kind: Kind) -> Result<String> {
    let output = attempt(command)?;
    if !output.status.success() {
        return Err(failure(command, &String::from_utf8_lossy(&output.stderr), kind));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// Trimmed stdout, if the command could be run and succeeded.
pub fn answer(command: &mut Command) -> Option<String> {
    output(command, Kind::Environment).ok().map(|text| text.trim().into())
}
