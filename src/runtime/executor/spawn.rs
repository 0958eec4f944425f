//! Starts a worker with its own pipes, in a process group (on Windows, a job) that can be killed as a whole.

use crate::model::environment::Overrides;
use crate::model::manifest::{FunctionRef, Manifest};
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
    folder: Option<PathBuf>,
    /// For Node: each function's file and export.
    pub(super) exports: Option<Vec<(PathBuf, String)>>,
    /// For Node: the file and export of `start`.
    pub(super) start: Option<(PathBuf, String)>,
    /// For Node: the texts that a restarted worker loads, whatever is in their files by then.
    pub(super) sources: Vec<(PathBuf, String)>,
    /// For Node: what the first worker must find its functions' schemas to be.
    pub(super) expected: Option<serde_json::Value>,
}

impl WorkerCommand {
    /// Its program, unless that is Node.
    pub fn native_program(&self) -> Option<&Path> {
        self.exports.is_none().then_some(&self.program)
    }

    /// A program whose `main` calls [`worker::main`](crate::worker::main).
    pub fn native(program: PathBuf, arguments: &[&str]) -> Self {
        Self {
            program,
            arguments: arguments.iter().map(Into::into).collect(),
            folder: None,
            exports: None,
            start: None,
            sources: Vec::new(),
            expected: None,
        }
    }

    /// `node`, running this crate's `worker/node.cjs` at `script`, for the package in the folder `root`.
    pub fn node(node: PathBuf, script: &Path, root: &Path, manifest: &Manifest) -> Self {
        let export = |it: FunctionRef| (root.join(&it.implementation).components().collect(), it.function);
        Self {
            program: node,
            arguments: vec![script.into()],
            folder: None,
            exports: Some(manifest.functions().into_iter().map(export).collect()),
            start: manifest.start.clone().map(export),
            sources: Vec::new(),
            expected: None,
        }
    }

    /// Starts the worker in `folder`, in place of this process's current one.
    pub fn start_in(&mut self, folder: PathBuf) {
        self.folder = Some(folder);
    }

    /// Makes a restarted Node worker load these texts, even if their files have changed since.
    pub fn keep_sources(&mut self, sources: Vec<(PathBuf, String)>) {
        self.sources = sources;
    }

    /// Makes the first Node worker fail to load unless its functions' descriptions and schemas are as `expected`.
    pub fn expect_descriptions(&mut self, expected: serde_json::Value) {
        self.expected = Some(expected);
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

pub(super) fn spawn(worker: &WorkerCommand, variables: &Overrides) -> io::Result<Spawned> {
    let (printed, printing) = io::pipe()?;
    let mut command = Command::new(&worker.program);
    command.args(&worker.arguments).stdin(Stdio::null()).stdout(printing.try_clone()?).stderr(printing);
    if let Some(folder) = &worker.folder {
        command.current_dir(folder);
    }
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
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
    use rustix::io::fcntl_dupfd_cloexec;
    use rustix::process::{Pid, Signal, kill_process_group};
    use std::os::fd::{AsFd, AsRawFd, OwnedFd};
    use tokio::net::unix::pipe::{Receiver, Sender};

    pub struct Group {
        leader: Pid,
        _guard: Option<Child>,
    }

    impl Group {
        pub fn kill(&self) {
            let _ = kill_process_group(self.leader, Signal::KILL);
        }
    }

    /// Gives the child `pipe` as its descriptor `number`. The `command-fds` crate does this too, but would add `nix`
    /// and a larger `libc` to every server's build.
    fn pass_as(command: &mut Command, pipe: impl AsFd, number: i32) -> io::Result<()> {
        // The pipe may itself be 3 or 4, where `dup2` would overwrite it or leave it close-on-exec.
        let copy = fcntl_dupfd_cloexec(pipe, 10)?;
        // SAFETY: the closure owns the copy, and `dup2` may be called between fork and exec.
        unsafe {
            command.pre_exec(move || match libc::dup2(copy.as_raw_fd(), number) {
                -1 => Err(io::Error::last_os_error()),
                _ => Ok(()),
            });
        }
        Ok(())
    }

    pub fn spawn(mut command: Command, needs_guard: bool) -> io::Result<(Child, Group, Pipes)> {
        let ((worker_input, writer), (reader, worker_output)) = (io::pipe()?, io::pipe()?);
        pass_as(&mut command, &worker_input, 3)?;
        pass_as(&mut command, &worker_output, 4)?;
        let child = command.process_group(0).spawn()?;
        let leader = child.id().and_then(|id| Pid::from_raw(id as i32)).ok_or(io::ErrorKind::NotFound)?;
        // Node in an endless loop cannot notice that the bridge was killed. This shell sees its input end, and then
        // kills the group.
        let guard = needs_guard.then(|| {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", "read _; kill -9 0"]).env_clear().process_group(leader.as_raw_pid());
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
    use crate::lock::lock;
    use std::sync::Mutex;
    use tokio::net::windows::named_pipe::ServerOptions;
    use win32job::{ExtendedLimitInfo, Job};
    use windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP;

    /// Windows kills the job's processes when its handle is closed, which also happens if the bridge is killed.
    pub struct Group(Mutex<Option<Job>>);

    impl Group {
        pub fn kill(&self) {
            *lock(&self.0) = None;
        }
    }

    pub fn spawn(mut command: Command, _needs_guard: bool) -> io::Result<(Child, Group, Pipes)> {
        let name = format!(r"\\.\pipe\cargo-mcp-{}", crate::support::random_id());
        let create = |suffix| ServerOptions::new().first_pipe_instance(true).create(format!("{name}-{suffix}"));
        let (writer, reader) = (create("in")?, create("out")?);
        // In a group of its own the worker does not get Ctrl-C, so the bridge can let running calls finish.
        command.env(crate::worker::wire::PIPE_VARIABLE, &name).creation_flags(CREATE_NEW_PROCESS_GROUP);
        let child = command.kill_on_drop(true).spawn()?;
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        job.assign_process(child.raw_handle().ok_or(io::ErrorKind::NotFound)? as isize)?;
        let pipes: Pipes = Box::pin(async move {
            tokio::try_join!(writer.connect(), reader.connect())?;
            Ok((Box::new(reader) as _, Box::new(writer) as _))
        });
        Ok((child, Group(Mutex::new(Some(job))), pipes))
    }
}
