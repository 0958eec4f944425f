//! Starts a server as a client will: from the root folder, and without the shell's variables.

use crate::client::connect;
use crate::host::launch::{self, LaunchOptions};
use crate::lint::check::Checked;
use crate::util::error::{Cannot, Error, Kind, Result};
use crate::util::progress::Progress;
use crate::util::{files, programs};
use mcp_tools_runtime::environment::value_of;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The flags that name Node for a JavaScript package's server: `node`, or else the one on PATH.
pub fn node_flags(package: &Checked, node: Option<PathBuf>) -> Result<Vec<String>> {
    if !launch::needs_node(package) {
        return Ok(Vec::new());
    }
    Ok(vec!["--node".into(), real_node(package, node)?.display().to_string()])
}

/// Node itself. The `node` on PATH may be a version manager's shim, which needs the shell's variables, or a link that
/// goes away with the shell.
fn real_node(package: &Checked, node: Option<PathBuf>) -> Result<PathBuf> {
    let found = launch::find_node(&LaunchOptions { node, ..Default::default() })?;
    let mut command = Command::new(std::path::absolute(&found).cannot("find Node.js")?);
    // A version manager picks the version by the folder.
    command.args(["-p", "process.execPath"]).current_dir(&package.root).stdin(Stdio::null());
    let help = "name a working Node.js with --node";
    let printed = programs::output(&mut command, Kind::Environment).map_err(|error| error.help(help))?;
    let real = printed.lines().rev().find_map(|line| files::canonical(line.trim().as_ref()).ok());
    let real = real.ok_or_else(|| Error::environment(format!("{} is not Node.js", found.display())).help(help))?;
    Ok(homebrew_link(&real).unwrap_or(real))
}

/// Homebrew deletes `Cellar/FORMULA/VERSION` at each upgrade, and keeps `opt/FORMULA` pointing to the current one.
fn homebrew_link(node: &Path) -> Option<PathBuf> {
    let formula = node.ancestors().nth(3)?;
    let prefix = formula.parent().filter(|cellar| cellar.ends_with("Cellar"))?.parent()?;
    let link = prefix.join("opt").join(formula.file_name()?).join("bin/node");
    (files::canonical(&link).ok()? == node).then_some(link)
}

/// Fails unless the server's JavaScript loads, and it answers a handshake and lists its tools.
pub fn check(program: &Path, arguments: &[String], package: &Checked, progress: &dyn Progress) -> Result {
    if launch::needs_node(package) {
        check_loads(program, arguments, package, progress)?;
    }
    check_start(bare(program, arguments, package), package)
}

/// What the server prints is shown only if it does not start. Its `start` may well fail here, without its database.
pub fn check_start(mut command: Command, package: &Checked) -> Result {
    let printed = tempfile::NamedTempFile::new().cannot("create a temporary file")?;
    command.stderr(printed.reopen().cannot("open a temporary file")?);
    connect::check_start(command, &package.manifest).map_err(|mut error| {
        let printed = files::read(printed.path()).unwrap_or_default();
        error.message = format!("{}\n{}", error.message, String::from_utf8_lossy(&printed)).trim_end().into();
        error
    })
}

/// A handshake does not show that JavaScript loads, since the server answers before its worker is up.
fn check_loads(program: &Path, arguments: &[String], package: &Checked, progress: &dyn Progress) -> Result {
    let output = programs::attempt(bare(program, arguments, package).arg("--load-only").stdin(Stdio::null()))?;
    if output.status.success() {
        return Ok(());
    }
    let printed = String::from_utf8_lossy(&output.stderr);
    let why = printed.trim_end().trim_start_matches("error: ");
    // A file may refuse to load without a variable that only the server's users have. A missing module is never that.
    let mut unset = required_variables(package);
    unset.retain(|name| value_of(name).is_none());
    if !unset.is_empty() && !why.contains("Cannot find ") {
        progress.warn(&format!("the functions do not load without {}:\n{why}", unset.join(", ")));
        return Ok(());
    }
    Err(Error::package(format!("the functions do not load when started as a client starts them:\n{why}")).help(
        "a client starts a copy that has only the production dependencies, in any folder, and may pass on only \
             the variables that the manifest declares",
    ))
}

fn required_variables(package: &Checked) -> Vec<String> {
    let required = package.manifest.variables().into_iter().filter(|variable| variable.required);
    required.map(|variable| variable.name).collect()
}

/// Of the manifest's variables it has only the required ones, since the others may be unset.
fn bare(program: &Path, arguments: &[String], package: &Checked) -> Command {
    let required = required_variables(package);
    let passed =
        ["HOME", "USERPROFILE", "LOCALAPPDATA", "SystemRoot"].into_iter().chain(required.iter().map(String::as_str));
    let mut command = Command::new(program);
    command.args(arguments).env_clear().current_dir(program.ancestors().last().unwrap_or(program));
    command.envs(passed.filter_map(|name| Some((name, std::env::var_os(name)?))));
    command
}
