//! Runs cargo on a host crate.

use super::options::{BuildOptions, Flavor};
use super::{missing_crates, mistakes};
use crate::package::cargo::CargoPackage;
use crate::util::error::{Cannot, Error, Kind, Result};
use crate::util::programs;
use crate::util::progress::Progress;
use cargo_metadata::Message;
use indicatif::ProgressBar;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

/// Has cargo complete the host's lock file, without building.
pub(super) fn resolve(root: &Path, host: &Path) -> Result {
    let mut command = programs::cargo_for_generated_crate(root);
    command.args(["tree", "--quiet", "--depth", "0", "--manifest-path"]).arg(host.join("Cargo.toml"));
    programs::output(&mut command, Kind::Package).map(drop).map_err(|error| missing_crates::explain(error, root, host))
}

/// Returns the program that cargo built. A failure holds the compiler's errors, which `dev` passes to the client.
pub(super) fn compile(
    root: &Path,
    host: &Path,
    cargo: &CargoPackage,
    flavor: Flavor,
    options: &BuildOptions,
    progress: &dyn Progress,
) -> Result<PathBuf> {
    let mut command = programs::cargo_for_generated_crate(root);
    command.args([
        "build",
        "--message-format",
        if progress.has_color() { "json-diagnostic-rendered-ansi" } else { "json" },
        "--color",
        "never",
    ]);
    command.arg("--manifest-path").arg(host.join("Cargo.toml")).arg("--target-dir").arg(&cargo.target_dir);
    // One panicking function must not end the others, whatever a profile or the environment says.
    command.args(["--config", "profile.dev.panic='unwind'", "--config", "profile.release.panic='unwind'"]);
    command
        .args(options.release.then_some("--release"))
        .args(options.target.iter().flat_map(|target| ["--target", target]));
    let spawned = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|error| programs::not_started(&command, error))?;
    let (messages, status_lines) =
        (child.stdout.take().expect("it is piped"), child.stderr.take().expect("it is piped"));

    let bar = progress.build_spinner();
    let name = format!("{} v{}", cargo.package.name, cargo.package.version);
    let (mut program, mut diagnostics) = (None, String::new());
    let cargo_output = std::thread::scope(|scope| {
        let status = scope.spawn(|| follow_status(status_lines, &bar, &name, progress));
        for message in Message::parse_stream(BufReader::new(messages)).map_while(std::result::Result::ok) {
            match message {
                Message::CompilerArtifact(artifact) => program = artifact.executable.or(program.take()),
                Message::CompilerMessage(found) => {
                    // One mistake can break several generated lines.
                    let shown = mistakes::render(&found.message, cargo);
                    if !diagnostics.contains(&shown) {
                        diagnostics += &shown;
                    }
                }
                _ => {}
            }
        }
        status.join().unwrap_or_default()
    });
    let succeeded = child.wait().cannot("wait for cargo")?.success();
    bar.finish_and_clear();
    match program.filter(|_| succeeded) {
        Some(program) => {
            // Cargo replays old warnings on every run, so they are shown only when something was compiled.
            if bar.position() > 0 {
                progress.diagnostics(&diagnostics);
                let what = if flavor == Flavor::Worker { "worker" } else { "executable" };
                progress.status("Finished", &format!("the {what} in {:.2}s", bar.elapsed().as_secs_f32()));
            }
            Ok(program.into())
        }
        None if diagnostics.contains("error") && !diagnostics.contains("target may not be installed") => {
            Err(Error::package(format!("could not compile {name}\n\n{}", diagnostics.trim_end())))
        }
        None => {
            let failure = programs::failure(&command, &(diagnostics + &cargo_output), Kind::Package);
            Err(missing_crates::explain(failure, root, host))
        }
    }
}

/// Turns cargo's status lines into one line and a spinner, and returns the lines that were something else.
fn follow_status(
    status_lines: impl std::io::Read,
    bar: &ProgressBar,
    package: &str,
    progress: &dyn Progress,
) -> String {
    let mut others = String::new();
    for line in BufReader::new(status_lines).lines().map_while(std::result::Result::ok) {
        match line.trim_start().split_once(' ') {
            Some(("Compiling", what)) => {
                if bar.position() == 0 {
                    progress.status("Compiling", package);
                    bar.enable_steady_tick(Duration::from_millis(100));
                }
                bar.inc(1);
                bar.set_message(what.split(' ').next().unwrap_or_default().to_owned());
            }
            Some(("Blocking", what)) if what.contains("directory") => progress.status("Blocking", what),
            Some(("Finished" | "Locking" | "Adding" | "Updating" | "Downloading" | "Downloaded" | "Blocking", _)) => {}
            _ => others += &format!("{line}\n"),
        }
    }
    others
}
