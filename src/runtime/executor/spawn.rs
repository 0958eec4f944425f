//! Starts a worker with pipes of its own, in a way that lets everything it starts be ended with it.

use futures_util::future::BoxFuture;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::process::{Child, Command};

/// How to start a package's worker.
#[derive(Debug, Clone)]
pub struct WorkerCommand {
    pub(super) program: PathBuf,
    arguments: Vec<OsString>,
    /// For Node: each function's file and export.
    pub(super) exports: Option<Vec<(PathBuf, String)>>,
}

impl WorkerCommand {
    /// A program whose `main` calls [`worker::main`](crate::worker::main).
    pub fn native(program: PathBuf, arguments: &[&str]) -> Self {
        Self { program, arguments: arguments.iter().map(Into::into).collect(), exports: None }
    }

    /// `node`, running this crate's `worker/node.cjs` at `script`, with each function's file and export.
    pub fn node(node: PathBuf, script: &Path, exports: Vec<(PathBuf, String)>) -> Self {
        Self { program: node, arguments: vec![script.into()], exports: Some(exports) }
    }
}

type Pipes = BoxFuture<'static, io::Result<(Box<dyn AsyncRead + Send + Unpin>, Box<dyn AsyncWrite + Send + Unpin>)>>;

pub(super) struct Spawned {
    pub child: Child,
    pub group: Group,
    pub pipes: Pipes,
    /// Its standard output and error.
    pub printed: io::PipeReader,
}

pub(super) fn spawn(worker: &WorkerCommand, hidden_variables: &[String]) -> io::Result<Spawned> {
    let (printed, printing) = io::pipe()?;
    let mut command = Command::new(&worker.program);
    command.args(&worker.arguments).stdin(Stdio::null()).stdout(printing.try_clone()?).stderr(printing);
    for name in hidden_variables {
        command.env_remove(name);
    }
    let (child, group, pipes) = platform::spawn(command, worker.exports.is_some())?;
    Ok(Spawned { child, group, pipes, printed })
}

pub(super) fn describe_exit(status: ExitStatus) -> String {
    match status.code() {
        // A Windows exception, whose code is known in hexadecimal.
        Some(code) if code < 0 => format!("crashed, with status {code:#X}"),
        Some(code) => format!("exited with status {code}"),
        #[cfg(unix)]
        None if std::os::unix::process::ExitStatusExt::signal(&status) == Some(libc::SIGABRT) => {
            format!("aborted, with {status}")
        }
        None => format!("was killed by {status}"),
    }
}

pub(super) use platform::Group;

#[cfg(unix)]
mod platform {
    use super::*;
    use std::os::fd::{AsRawFd, OwnedFd};
    use tokio::net::unix::pipe::{Receiver, Sender};

    pub struct Group {
        leader: i32,
        _guard: Option<Child>,
    }

    impl Group {
        pub fn kill(&self) {
            // SAFETY: a plain system call.
            unsafe { libc::killpg(self.leader, libc::SIGKILL) };
        }
    }

    pub fn spawn(mut command: Command, needs_guard: bool) -> io::Result<(Child, Group, Pipes)> {
        let ((its_input, writer), (reader, its_output)) = (io::pipe()?, io::pipe()?);
        let descriptors = [its_input.as_raw_fd(), its_output.as_raw_fd()];
        // SAFETY: the closure makes only system calls that are safe between fork and exec.
        unsafe {
            command.process_group(0).pre_exec(move || {
                // Copied out of the way first: either may already be 3 or 4.
                let [input, output] = descriptors.map(|descriptor| libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 10));
                if libc::dup2(input, 3) < 0 || libc::dup2(output, 4) < 0 {
                    Err(io::Error::last_os_error())
                } else {
                    Ok(())
                }
            });
        }
        let child = command.spawn()?;
        let leader = child.id().ok_or(io::ErrorKind::NotFound)? as i32;
        // A spinning Node cannot notice that the bridge was killed. This shell can: its input ends then.
        let guard = needs_guard.then(|| {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", "read _; kill -9 0"]).env_clear().process_group(leader);
            shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
        });
        let (reader, writer) =
            (Receiver::from_owned_fd(OwnedFd::from(reader))?, Sender::from_owned_fd(OwnedFd::from(writer))?);
        let pipes: Pipes = Box::pin(async { Ok((Box::new(reader) as _, Box::new(writer) as _)) });
        Ok((child, Group { leader, _guard: guard.flatten() }, pipes))
    }
}

#[cfg(windows)]
mod platform {
    use super::*;
    use tokio::net::windows::named_pipe::ServerOptions;

    pub use crate::executor::job::Job as Group;

    /// Ctrl-C then reaches only the bridge, which lets running calls finish.
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

    pub fn spawn(mut command: Command, _needs_guard: bool) -> io::Result<(Child, Group, Pipes)> {
        let name = format!(r"\\.\pipe\cargo-mcp-{}", crate::call::random_id());
        let create = |suffix| ServerOptions::new().first_pipe_instance(true).create(format!("{name}-{suffix}"));
        let (writer, reader) = (create("in")?, create("out")?);
        command.env(crate::worker::wire::PIPE_VARIABLE, &name).creation_flags(CREATE_NEW_PROCESS_GROUP);
        let child = command.kill_on_drop(true).spawn()?;
        let group = Group::around(&child)?;
        let pipes: Pipes = Box::pin(async move {
            tokio::try_join!(writer.connect(), reader.connect())?;
            Ok((Box::new(reader) as _, Box::new(writer) as _))
        });
        Ok((child, group, pipes))
    }
}
