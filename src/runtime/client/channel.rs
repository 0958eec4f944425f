//! The client's two ways to carry messages: lines on a stream, and Streamable HTTP.

use super::Endpoint;
use crate::Server;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

/// How long a server gets to exit after its input has ended.
const EXIT_WAIT: Duration = Duration::from_secs(2);

type Incoming = io::Result<Value>;

pub(super) struct Channel {
    incoming: Receiver<Incoming>,
    outgoing: Outgoing,
}

enum Outgoing {
    Stream { input: Option<Box<dyn Write>>, child: Option<Child>, local: Option<Server> },
    Http(Http),
}

struct Http {
    agent: ureq::Agent,
    url: String,
    headers: Vec<(&'static str, String)>,
    incoming: Sender<Incoming>,
}

/// Passes on each line that is `prefix` and JSON, and then that the stream has ended if no reply was in it.
fn read_messages(stream: impl Read + Send + 'static, prefix: &'static str, incoming: Sender<Incoming>) {
    std::thread::spawn(move || {
        let is_one_exchange = !prefix.is_empty();
        for line in BufReader::new(stream).split(b'\n').map_while(Result::ok) {
            let Some(Ok(message)) = line.strip_prefix(prefix.as_bytes()).map(serde_json::from_slice::<Value>) else {
                continue;
            };
            let is_reply = message.get("method").is_none();
            if incoming.send(Ok(message)).is_err() || (is_reply && is_one_exchange) {
                return;
            }
        }
        let _ = incoming.send(Err(io::Error::other("the server closed the connection without answering")));
    });
}

fn into_file(pipe: impl Into<Owned>) -> File {
    pipe.into().into()
}

#[cfg(unix)]
type Owned = std::os::fd::OwnedFd;
#[cfg(windows)]
type Owned = std::os::windows::io::OwnedHandle;

impl Channel {
    pub fn open(endpoint: Endpoint) -> io::Result<Self> {
        let (sender, incoming) = mpsc::channel();
        let outgoing = match endpoint {
            Endpoint::Local(server) => {
                let ((its_input, input), (output, its_output)) = (io::pipe()?, io::pipe()?);
                let (runtime, own, failed) = (Server::runtime()?, server.clone(), sender.clone());
                std::thread::spawn(move || {
                    runtime.block_on(async {
                        match own.ready().await {
                            Ok(()) => drop(own.serve_files(into_file(its_input), into_file(its_output)).await),
                            // `InvalidData` tells the CLI that the package is at fault.
                            Err(why) => {
                                let _ = failed.send(Err(io::Error::new(
                                    io::ErrorKind::InvalidData,
                                    crate::environment::mask(&why),
                                )));
                                std::future::pending().await
                            }
                        }
                    });
                });
                read_messages(output, "", sender);
                Outgoing::Stream { input: Some(Box::new(input)), child: None, local: Some(server) }
            }
            Endpoint::Command(mut command) => {
                let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
                read_messages(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?, "", sender);
                Outgoing::Stream {
                    input: child.stdin.take().map(|input| Box::new(input) as _),
                    child: Some(child),
                    local: None,
                }
            }
            Endpoint::Url(url, token) => {
                let config = ureq::Agent::config_builder()
                    .http_status_as_error(false)
                    .timeout_connect(Some(Duration::from_secs(30)));
                let headers = token.map(|token| ("authorization", format!("Bearer {token}"))).into_iter().collect();
                Outgoing::Http(Http { agent: config.build().into(), url, headers, incoming: sender })
            }
        };
        Ok(Self { incoming, outgoing })
    }

    pub fn set_version(&mut self, version: &str) {
        if let Outgoing::Http(http) = &mut self.outgoing {
            http.headers.push(("mcp-protocol-version", version.into()));
        }
    }

    pub fn send(&mut self, message: &Value) -> io::Result<()> {
        match &mut self.outgoing {
            Outgoing::Http(http) => http.post(message),
            Outgoing::Stream { input, .. } => {
                // If the server has gone, `receive` says so more clearly than a broken pipe would.
                let _ = input.as_mut().map(|input| input.write_all(format!("{message}\n").as_bytes()));
                Ok(())
            }
        }
    }

    pub fn receive(&mut self, timeout: Option<Duration>) -> Incoming {
        match self.incoming.recv_timeout(timeout.unwrap_or(Duration::MAX)) {
            Ok(message) => message,
            Err(RecvTimeoutError::Timeout) => {
                Err(io::Error::new(io::ErrorKind::TimedOut, "the server did not answer in time"))
            }
            Err(RecvTimeoutError::Disconnected) => Err(io::Error::other("the server closed the connection")),
        }
    }

    pub fn close(&mut self) {
        match &mut self.outgoing {
            Outgoing::Stream { input, child, local } => {
                local.iter().for_each(Server::stop_worker);
                *input = None;
                if let Some(child) = child {
                    let start = Instant::now();
                    while matches!(child.try_wait(), Ok(None)) && start.elapsed() < EXIT_WAIT {
                        std::thread::sleep(Duration::from_millis(1));
                    }
                    let _ = child.kill().and_then(|()| child.wait());
                }
            }
            Outgoing::Http(http) if http.headers.iter().any(|(name, _)| *name == "mcp-session-id") => {
                let request = http
                    .headers
                    .iter()
                    .fold(http.agent.delete(&http.url), |request, (name, value)| request.header(*name, value));
                let _ = request.config().timeout_global(Some(EXIT_WAIT)).build().call();
            }
            Outgoing::Http(_) => {}
        }
    }
}

impl Http {
    fn post(&mut self, message: &Value) -> io::Result<()> {
        let mut request = self
            .agent
            .post(&self.url)
            .content_type("application/json")
            .header("accept", "application/json, text/event-stream");
        let target = message["params"]["name"].as_str().or(message["params"]["uri"].as_str());
        let encoded = |text: &str| {
            if text.bytes().all(|byte| byte.is_ascii_graphic()) {
                text.into()
            } else {
                format!("=?base64?{}?=", BASE64_STANDARD.encode(text))
            }
        };
        let mirrored = [("mcp-method", message["method"].as_str().map(encoded)), ("mcp-name", target.map(encoded))];
        for (name, value) in
            self.headers.iter().cloned().chain(mirrored.into_iter().filter_map(|(name, value)| Some((name, value?))))
        {
            request = request.header(name, value);
        }
        let response = request.send(message.to_string()).map_err(ureq::Error::into_io)?;
        let (parts, body) = response.into_parts();
        if let Some(id) = parts
            .headers
            .get("mcp-session-id")
            .and_then(|id| id.to_str().ok())
            .filter(|_| message["method"] == "initialize")
        {
            self.headers.push(("mcp-session-id", id.into()));
        }
        if message.get("method").is_none() || message.get("id").is_none() {
            return Ok(());
        }
        if matches!(parts.status.as_u16(), 401 | 403) {
            return Err(io::Error::other(format!(
                "the server answered {}; put a token that it accepts in MCP_TOKEN",
                parts.status
            )));
        }
        if body.mime_type() == Some("text/event-stream") {
            read_messages(body.into_reader(), "data:", self.incoming.clone());
            return Ok(());
        }
        let reply = serde_json::from_reader::<_, Value>(BufReader::new(body.into_reader())).ok();
        let reply = reply.filter(|reply| reply["result"].is_object() || reply["error"].is_object());
        let _ = self.incoming.send(
            reply.ok_or_else(|| io::Error::other(format!("the server answered {}, and not in MCP", parts.status))),
        );
        Ok(())
    }
}
