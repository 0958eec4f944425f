//! One message a line, to and from a program or a server in this process.

use super::incoming::{self, Incoming, MAX_MESSAGE_BYTES};
use super::local_server::LocalServer;
use mcp_tools_runtime::Server;
use serde_json::Value;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

/// How long a server gets to exit after its input has ended.
const EXIT_WAIT: Duration = Duration::from_secs(2);

#[cfg(unix)]
type Owned = std::os::fd::OwnedFd;
#[cfg(windows)]
type Owned = std::os::windows::io::OwnedHandle;

pub(super) struct Pipes {
    /// `None` once the server's input has been ended.
    lines: Option<Sender<String>>,
    peer: Peer,
}

enum Peer {
    /// `None` once it has been stopped.
    Local(Option<LocalServer>),
    Program(Child),
}

impl Pipes {
    pub fn to_local(server: &Server, incoming: Sender<Incoming>) -> io::Result<Self> {
        let ((server_input, input), (output, server_output)) = (io::pipe()?, io::pipe()?);
        let (server_input, server_output) = (File::from(Owned::from(server_input)), Owned::from(server_output).into());
        let local = LocalServer::start(server.clone(), server_input, server_output, incoming.clone())?;
        read_lines(output, incoming);
        Ok(Self { lines: Some(write_lines(input)), peer: Peer::Local(Some(local)) })
    }

    pub fn to_program(command: &mut Command, incoming: Sender<Incoming>) -> io::Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        read_lines(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?, incoming);
        Ok(Self { lines: child.stdin.take().map(write_lines), peer: Peer::Program(child) })
    }

    /// If the server has gone, the reader says so more clearly than a broken pipe would.
    pub fn send(&self, message: &Value) {
        if let Some(lines) = &self.lines {
            let _ = lines.send(format!("{message}\n"));
        }
    }
}

/// On a thread, so that a server that has stopped reading cannot hold the client past its time limit.
fn write_lines(mut input: impl Write + Send + 'static) -> Sender<String> {
    let (sender, lines) = mpsc::channel::<String>();
    std::thread::spawn(move || lines.iter().try_for_each(|line| input.write_all(line.as_bytes())));
    sender
}

fn read_lines(output: impl Read + Send + 'static, incoming: Sender<Incoming>) {
    std::thread::spawn(move || {
        let mut output = BufReader::new(output);
        let failure = loop {
            let mut line = Vec::new();
            match output.by_ref().take(MAX_MESSAGE_BYTES as u64).read_until(b'\n', &mut line) {
                Ok(0) | Err(_) => break incoming::closed(),
                Ok(MAX_MESSAGE_BYTES) => break incoming::too_large(),
                Ok(_) => {}
            }
            let sent = match incoming::messages(&line) {
                Ok(messages) => messages.into_iter().all(|message| incoming.send(Incoming::Message(message)).is_ok()),
                Err(error) => incoming.send(Incoming::Failure(None, error)).is_ok(),
            };
            if !sent {
                return;
            }
        };
        let _ = incoming.send(Incoming::Failure(None, failure));
    });
}

impl Drop for Pipes {
    fn drop(&mut self) {
        match &mut self.peer {
            Peer::Local(server) => {
                if let Some(server) = server.take() {
                    server.stop();
                }
            }
            Peer::Program(child) => {
                self.lines = None;
                let start = Instant::now();
                while matches!(child.try_wait(), Ok(None)) && start.elapsed() < EXIT_WAIT {
                    std::thread::sleep(Duration::from_millis(1));
                }
                let _ = child.kill().and_then(|()| child.wait());
            }
        }
    }
}
