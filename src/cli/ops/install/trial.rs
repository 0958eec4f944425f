//! Starts a server as a client will: from the root folder, and without the shell's variables.

use crate::client::connect;
use crate::host::launch::{self, LaunchOptions};
use crate::lint::check::Checked;
use crate::util::error::{Cannot, Error, Kind, Result};
use crate::util::{files, programs};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Node itself. The `node` on PATH may be a version manager's shim, which needs the shell's variables, or a link that
/// goes away with the shell.
pub fn real_node(package: &Checked, node: Option<PathBuf>) -> Result<PathBuf> {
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

pub fn check_start(program: &Path, arguments: &[String], package: &Checked) -> Result {
    connect::check_start(bare(program, arguments, package), &package.manifest)
}

/// A handshake does not show that JavaScript loads, since the server answers before its worker is up.
pub fn check_loads(program: &Path, arguments: &[String], package: &Checked) -> Result {
    let output = programs::attempt(bare(program, arguments, package).arg("--load-only").stdin(Stdio::null()))?;
    if output.status.success() {
        return Ok(());
    }
    let why = String::from_utf8_lossy(&output.stderr);
    Err(Error::package(format!("the functions do not load when started as a client starts them:\n{}", why.trim_end()))
        .help(
            "a client starts the server in any folder, and may pass on only the variables that the manifest declares",
        ))
}

/// Of the manifest's variables it has only the required ones, since the others may be unset.
fn bare(program: &Path, arguments: &[String], package: &Checked) -> Command {
    let variables = package.manifest.variables();
    let required = variables.iter().filter(|variable| variable.required).map(|variable| variable.name.as_str());
    let passed = ["HOME", "USERPROFILE", "LOCALAPPDATA", "SystemRoot"].into_iter().chain(required);
    let mut command = Command::new(program);
    command.args(arguments).env_clear().current_dir(program.ancestors().last().unwrap_or(program));
    command.envs(passed.filter_map(|name| Some((name, std::env::var_os(name)?))));
    command
}
