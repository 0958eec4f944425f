//! The folder in which our packages and the peers are written and built.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub struct Workspace(PathBuf);

/// Runs to the end, and returns stdout.
pub fn succeed(command: &mut Command) -> String {
    let output =
        command.stdin(Stdio::null()).output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().into()
}

pub fn write(path: &Path, text: &str) {
    if fs::read_to_string(path).ok().as_deref() != Some(text) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

impl Workspace {
    pub fn new() -> Self {
        Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join("compare"))
    }

    /// A folder that outlives the run.
    pub fn kept(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// An empty folder.
    pub fn fresh(&self, name: &str) -> PathBuf {
        let folder = self.0.join(name);
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        folder
    }

    /// A copy of a folder under `benches/subjects`, whose builds are kept between runs.
    ///
    /// There `Cargo.toml` has the suffix `.in`, because `cargo install --git` refuses a repository with a second
    /// binary.
    pub fn subject(&self, name: &str) -> PathBuf {
        let (source, copy) =
            (Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/subjects").join(name), self.0.join(name));
        for file in walkdir::WalkDir::new(&source).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
            let relative = file.path().strip_prefix(&source).unwrap().to_str().unwrap();
            write(&copy.join(relative.trim_end_matches(".in")), &fs::read_to_string(file.path()).unwrap());
        }
        copy
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>, folder: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(folder).env_remove("CARGO_TARGET_DIR").env("CARGO_MCP_CACHE_DIR", self.0.join("cache"));
        command
    }

    pub fn cargo_mcp(&self, folder: &Path, arguments: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_cargo-mcp"), folder);
        command.args(arguments);
        command
    }
}
