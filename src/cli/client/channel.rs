//! The client's ways to carry messages: lines on a stream, Streamable HTTP, and the older HTTP+SSE.

use super::local_server::LocalServer;
use base64::prelude::{BASE64_STANDARD, Engine};
use mcp_tools_runtime::Server;
use serde_json::Value;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

/// How long a server gets to exit after its input has ended.
const EXIT_WAIT: Duration = Duration::from_secs(2);

pub(super) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";

/// What to connect to.
pub enum Endpoint {
    /// A server in this process.
    Local(Server),
    /// A program that serves on stdio.
    Command(Command),
    /// A Streamable HTTP or HTTP+SSE endpoint, and the bearer token for it.
    Url(String, Option<String>),
}

type Incoming = io::Result<Value>;

pub(super) struct Channel {
    incoming: Receiver<Incoming>,
    outgoing: Outgoing,
}

enum Outgoing {
    Stream { input: Option<Box<dyn Write>>, child: Option<Child>, local: Option<LocalServer> },
    Http(Http),
}

struct Http {
    agent: ureq::Agent,
    url: String,
    headers: Vec<(&'static str, String)>,
    incoming: Sender<Incoming>,
    /// With HTTP+SSE, a POST's own response is empty.
    has_event_stream: bool,
    was_redirected: bool,
}

#[derive(PartialEq)]
enum Carries {
    Lines,
    Events,
    EventsUpToReply,
}

/// Sends each message of `stream` to `incoming`, and then an error if the stream ends while more is expected.
fn read_messages(stream: impl Read + Send + 'static, carries: Carries, incoming: Sender<Incoming>) {
    std::thread::spawn(move || {
        let prefix = if carries == Carries::Lines { "" } else { "data:" };
        for line in BufReader::new(stream).split(b'\n').map_while(Result::ok) {
            let Some(Ok(message)) = line.strip_prefix(prefix.as_bytes()).map(serde_json::from_slice::<Value>) else {
                continue;
            };
            let is_reply = message.get("method").is_none();
            if incoming.send(Ok(message)).is_err() || (is_reply && carries == Carries::EventsUpToReply) {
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
                let ((server_input, input), (output, server_output)) = (io::pipe()?, io::pipe()?);
                let local =
                    LocalServer::start(server, into_file(server_input), into_file(server_output), sender.clone())?;
                read_messages(output, Carries::Lines, sender);
                Outgoing::Stream { input: Some(Box::new(input)), child: None, local: Some(local) }
            }
            Endpoint::Command(mut command) => {
                let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
                read_messages(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?, Carries::Lines, sender);
                Outgoing::Stream {
                    input: child.stdin.take().map(|input| Box::new(input) as _),
                    child: Some(child),
                    local: None,
                }
            }
            Endpoint::Url(url, token) => {
                let config = ureq::Agent::config_builder()
                    .http_status_as_error(false)
                    .max_redirects(0)
                    .timeout_connect(Some(Duration::from_secs(30)));
                let headers = token.map(|token| ("authorization", format!("Bearer {token}"))).into_iter().collect();
                Outgoing::Http(Http {
                    agent: config.build().into(),
                    url,
                    headers,
                    incoming: sender,
                    has_event_stream: false,
                    was_redirected: false,
                })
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
                if let Some(server) = local.take() {
                    server.stop();
                }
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
    /// `address` in full, unless it leads to another origin, which must not get the token.
    fn on_same_origin(&self, address: &str) -> Option<String> {
        let uri: ureq::http::Uri = self.url.parse().ok()?;
        let origin = format!("{}://{}", uri.scheme()?, uri.authority()?);
        let path = address.strip_prefix(&origin).unwrap_or(address);
        path.starts_with('/').then(|| format!("{origin}{path}"))
    }

    /// An HTTP+SSE server's first event says where to post.
    fn open_event_stream(&mut self) -> Option<()> {
        let request = self.agent.get(&self.url).header("accept", "text/event-stream");
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let body = request.call().ok()?.into_body();
        body.mime_type().filter(|&mime_type| mime_type == "text/event-stream")?;
        let mut stream = BufReader::new(body.into_reader());
        let mut lines = stream.by_ref().lines().map_while(Result::ok);
        let address = lines.find_map(|line| Some(line.strip_prefix("data:")?.trim().to_owned()))?;
        (self.url, self.has_event_stream) = (self.on_same_origin(&address)?, true);
        read_messages(stream, Carries::Events, self.incoming.clone());
        Some(())
    }

    fn post(&mut self, message: &Value) -> io::Result<()> {
        let mut request = self
            .agent
            .post(&self.url)
            .content_type("application/json")
            .header("accept", "application/json, text/event-stream");
        let target = ["name", "uri", "taskId"].into_iter().find_map(|key| message["params"][key].as_str());
        let encoded = |text: &str| {
            if text.bytes().all(|byte| byte.is_ascii_graphic()) {
                text.into()
            } else {
                format!("=?base64?{}?=", BASE64_STANDARD.encode(text))
            }
        };
        let mirrored = [("mcp-method", message["method"].as_str().map(encoded)), ("mcp-name", target.map(encoded))];
        let mut headers = self.headers.clone();
        if let Some(version) = message["params"]["_meta"][VERSION_KEY].as_str() {
            // A request that names its own revision (2026-07-28) does not belong to a session.
            headers.retain(|(name, _)| *name == "authorization");
            headers.push(("mcp-protocol-version", version.into()));
        }
        headers.extend(mirrored.into_iter().filter_map(|(name, value)| Some((name, value?))));
        for (name, value) in headers {
            request = request.header(name, value);
        }
        let response = request.send(message.to_string()).map_err(ureq::Error::into_io)?;
        let (parts, body) = response.into_parts();
        // Python's servers send `/mcp` on to `/mcp/`, and ureq does not follow a redirect of a POST.
        if let Some(address) = parts.headers.get("location").filter(|_| parts.status.is_redirection()) {
            let address = address.to_str().unwrap_or_default();
            let url = self.on_same_origin(address).filter(|_| !self.was_redirected);
            self.url = url.ok_or_else(|| io::Error::other(format!("it redirects to {address}; name that instead")))?;
            self.was_redirected = true;
            return self.post(message);
        }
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
        if self.has_event_stream && parts.status.is_success() {
            return Ok(());
        }
        if body.mime_type() == Some("text/event-stream") {
            read_messages(body.into_reader(), Carries::EventsUpToReply, self.incoming.clone());
            return Ok(());
        }
        let reply = serde_json::from_reader::<_, Value>(BufReader::new(body.into_reader())).ok();
        let reply = reply.filter(|reply| reply["result"].is_object() || reply["error"].is_object());
        let may_be_http_sse = reply.as_ref().is_none_or(|reply| reply["id"].is_null())
            && matches!(parts.status.as_u16(), 400 | 404 | 405)
            && message["method"] == "initialize";
        if may_be_http_sse && !self.has_event_stream && self.open_event_stream().is_some() {
            return self.post(message);
        }
        let _ = self.incoming.send(
            reply.ok_or_else(|| io::Error::other(format!("the server answered {}, and not in MCP", parts.status))),
        );
        Ok(())
    }
}
