//! Streamable HTTP, and the older HTTP+SSE.

use super::events::Events;
use super::incoming::{self, Incoming, MAX_MESSAGE_BYTES};
use mcp_tools_runtime::outgoing::{self, Body, Bytes, Client, Method, Request, Response, StatusCode, Uri};
use serde_json::Value;
use std::io;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use tokio::runtime::Runtime;
use tokio::time::{sleep, timeout};

/// How long the client waits for what it can do without: the GET stream, a notification's 202, and the DELETE.
const BRIEF_WAIT: Duration = Duration::from_secs(2);
const DEFAULT_RETRY: Duration = Duration::from_millis(500);
const MIN_RETRY: Duration = Duration::from_millis(20);
const MAX_FAILED_RECONNECTIONS: usize = 3;

pub(super) type Headers = Vec<(String, String)>;

pub(super) struct Http {
    /// It has its own thread, so that streams are read while a person fills in a form. `None` only during `drop`.
    runtime: Option<Runtime>,
    remote: Arc<Remote>,
}

struct Remote {
    client: Client,
    token: Option<String>,
    url: Mutex<Uri>,
    session: OnceLock<String>,
    /// The revision that the handshake agreed on.
    version: OnceLock<String>,
    /// Where an HTTP+SSE server takes messages. Its replies come on the event stream.
    post_url: OnceLock<Uri>,
    incoming: Sender<Incoming>,
}

impl Http {
    pub fn new(url: Uri, token: Option<String>, incoming: Sender<Incoming>) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let remote = Remote {
            client: Client::default(),
            token,
            url: Mutex::new(url),
            session: OnceLock::new(),
            version: OnceLock::new(),
            post_url: OnceLock::new(),
            incoming,
        };
        Ok(Self { runtime: Some(runtime), remote: Arc::new(remote) })
    }

    pub fn set_version(&self, version: &str) {
        let _ = self.remote.version.set(version.into());
    }

    /// A request's reply or failure arrives later. Other messages are waited for, so that they keep their order.
    pub fn send(&self, message: Value, headers: Headers) {
        let remote = self.remote.clone();
        match message["id"].as_u64().filter(|_| message["method"].is_string()) {
            Some(id) => {
                self.runtime().spawn(async move {
                    if let Err(error) = remote.ask(id, &message, &headers).await {
                        let _ = remote.incoming.send(Incoming::Failure(Some(id), error));
                    }
                });
            }
            None => self.wait_briefly(async move {
                let _ = remote.post(&message, &headers).await;
            }),
        }
    }

    /// Opens the GET stream, on which a server may send questions, and notices if there is a session.
    pub fn listen(&self, can_elicit: bool) {
        let remote = self.remote.clone();
        if remote.post_url.get().is_none() && (can_elicit || remote.session.get().is_some()) {
            self.wait_briefly(async move {
                if let Ok(body) = remote.get_stream(None).await {
                    tokio::spawn(async move { remote.follow_stream(Events::new(body), None).await });
                }
            });
        }
    }

    /// If `work` takes longer, it goes on in the background.
    fn wait_briefly(&self, work: impl Future<Output = ()> + Send + 'static) {
        let _ = self.runtime().block_on(async { timeout(BRIEF_WAIT, tokio::spawn(work)).await });
    }

    fn runtime(&self) -> &Runtime {
        self.runtime.as_ref().expect("it is taken only by `drop`")
    }
}

impl Drop for Http {
    fn drop(&mut self) {
        let remote = self.remote.clone();
        if remote.session.get().is_some() {
            self.wait_briefly(async move {
                let _ = remote.send(Method::DELETE, None, &[], Bytes::new()).await;
            });
        }
        // Dropping it would wait for a name lookup that hangs.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn is_event_stream(response: &Response<Body>) -> bool {
    header(response, "content-type").is_some_and(|kind| kind.to_ascii_lowercase().starts_with("text/event-stream"))
}

impl Remote {
    fn url(&self) -> Uri {
        self.url.lock().expect("no holder panics").clone()
    }

    /// Sends to `url`, or else to the endpoint. Follows one redirect, as Python's servers make from `/mcp` to `/mcp/`.
    async fn send(
        &self,
        method: Method,
        url: Option<&Uri>,
        headers: &[(&str, &str)],
        content: Bytes,
    ) -> io::Result<Response<Body>> {
        let bearer = self.token.as_ref().map(|token| format!("Bearer {token}"));
        // A request that names its own revision does not belong to a session.
        let is_in_session = headers.iter().all(|(name, _)| *name != "mcp-protocol-version");
        let standing = [
            ("authorization", bearer.as_ref()),
            ("mcp-session-id", self.session.get().filter(|_| is_in_session)),
            ("mcp-protocol-version", self.version.get().filter(|_| is_in_session)),
        ];
        let standing = standing.into_iter().filter_map(|(name, value)| Some((name, value?.as_str())));
        // A server that compresses a stream holds its events back.
        let mut request = Request::builder().method(method).header("accept-encoding", "identity");
        for (name, value) in standing.chain(headers.iter().copied()) {
            request = request.header(name, value);
        }
        let first = url.cloned().unwrap_or_else(|| self.url());
        let request = request.uri(&first).body(content);
        let mut request = request.map_err(|error| io::Error::other(format!("a header cannot be sent: {error}")))?;
        let mut response = self.client.send(request.clone()).await?;
        // Another origin must not get the token.
        if let Some(target) = outgoing::redirect_target(&first, &response)
            && outgoing::is_same_origin(&first, &target)
        {
            *request.uri_mut() = target.clone();
            response = self.client.send(request).await?;
            if url.is_none() && response.status().is_success() {
                *self.url.lock().expect("no holder panics") = target;
            }
        }
        let status = response.status();
        match header(&response, "location") {
            Some(to) if status.is_redirection() => {
                Err(io::Error::other(format!("it redirects to {to}; name that instead")))
            }
            _ if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                let body = response.into_body().bytes(MAX_MESSAGE_BYTES).await.unwrap_or_default();
                let body: Value = serde_json::from_slice(&body).unwrap_or_default();
                let why = body["error"]["message"].as_str().map(|why| format!(" ({why})")).unwrap_or_default();
                let advice = "put a token that it accepts in MCP_TOKEN";
                Err(io::Error::other(format!("the server answered {status}{why}; {advice}")))
            }
            _ => Ok(response),
        }
    }

    async fn post(&self, message: &Value, headers: &Headers) -> io::Result<Response<Body>> {
        let mut all = vec![("content-type", "application/json"), ("accept", "application/json, text/event-stream")];
        all.extend(headers.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        self.send(Method::POST, self.post_url.get(), &all, message.to_string().into()).await
    }

    async fn get_stream(&self, last_id: Option<&str>) -> io::Result<Body> {
        let mut headers = vec![("accept", "text/event-stream")];
        headers.extend(last_id.map(|id| ("last-event-id", id)));
        let response = self.send(Method::GET, None, &headers, Bytes::new()).await?;
        if !response.status().is_success() || !is_event_stream(&response) {
            return Err(io::Error::other(format!("it answered {} in place of a stream", response.status())));
        }
        Ok(response.into_body())
    }

    /// Posts the request `id`, and passes on what comes back.
    async fn ask(self: &Arc<Self>, id: u64, request: &Value, headers: &Headers) -> io::Result<()> {
        let is_handshake = request["method"] == "initialize";
        let response = self.post(request, headers).await?;
        let status = response.status();
        if let Some(session) = header(&response, "mcp-session-id").filter(|_| is_handshake && status.is_success()) {
            let _ = self.session.set(session.into());
        }
        if status.is_success() && self.post_url.get().is_some() {
            return Ok(());
        }
        if is_event_stream(&response) {
            return self.follow_stream(Events::new(response.into_body()), Some(id)).await;
        }
        let body = response.into_body().bytes(MAX_MESSAGE_BYTES).await?;
        let messages = incoming::messages(&body)?;
        let may_be_http_sse = is_handshake
            && matches!(status.as_u16(), 400 | 404 | 405)
            && messages.iter().all(|message| message["id"].is_null());
        if may_be_http_sse && self.post_url.get().is_none() && self.open_http_sse().await.is_some() {
            return Box::pin(self.ask(id, request, headers)).await;
        }
        if self.pass_on(messages, Some(id)) {
            return Ok(());
        }
        let text = String::from_utf8_lossy(&body).split_whitespace().take(40).collect::<Vec<_>>().join(" ");
        let text = if text.is_empty() { text } else { format!(": {:.200}", text.replace(char::is_control, " ")) };
        Err(io::Error::other(format!("the server answered {status}, and not in MCP{text}")))
    }

    /// Returns whether one of `messages` is the reply to the request `awaited`, whose own response they came in.
    fn pass_on(&self, messages: Vec<Value>, awaited: Option<u64>) -> bool {
        let mut is_answered = false;
        for mut message in messages {
            // A server that refuses a request unread cannot repeat its id.
            if let Some(id) = awaited.filter(|_| incoming::is_reply(&message) && !message["id"].is_u64()) {
                message["id"] = id.into();
            }
            is_answered |= incoming::is_reply(&message) && message["id"].as_u64() == awaited;
            let _ = self.incoming.send(Incoming::Message(message));
        }
        is_answered && awaited.is_some()
    }

    /// Passes on messages until the reply to `awaited`, and returns whether that came before the stream's end.
    async fn read_stream(&self, events: &mut Events, awaited: Option<u64>) -> io::Result<bool> {
        while let Some(event) = events.next().await? {
            if matches!(event.name.as_str(), "" | "message") && self.pass_on(incoming::messages(&event.data)?, awaited)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The same, and reconnects when the stream ends early. A server may end it on purpose, to make the client poll.
    async fn follow_stream(&self, mut events: Events, awaited: Option<u64>) -> io::Result<()> {
        while !self.read_stream(&mut events, awaited).await? {
            // Only the revisions with a handshake can resume.
            if awaited.is_some() && (events.last_id.is_none() || self.version.get().or(self.session.get()).is_none()) {
                return Err(incoming::closed());
            }
            let mut failures = 0;
            let body = loop {
                sleep(events.retry.unwrap_or(DEFAULT_RETRY).max(MIN_RETRY)).await;
                match self.get_stream(events.last_id.as_deref()).await {
                    Ok(body) => break body,
                    Err(_) if failures + 1 < MAX_FAILED_RECONNECTIONS => failures += 1,
                    Err(error) => {
                        return Err(io::Error::other(format!("{}, and cannot resume: {error}", incoming::closed())));
                    }
                }
            };
            events = events.resume(body);
        }
        Ok(())
    }

    /// An HTTP+SSE server's first event says where to post.
    async fn open_http_sse(self: &Arc<Self>) -> Option<()> {
        let mut events = Events::new(self.get_stream(None).await.ok()?);
        let address = loop {
            let event = events.next().await.ok()??;
            if !event.data.is_empty() {
                break String::from_utf8(event.data).ok()?;
            }
        };
        let url = self.url();
        let post_url = outgoing::resolve(&url, address.trim()).filter(|to| outgoing::is_same_origin(&url, to))?;
        self.post_url.set(post_url).ok()?;
        let remote = self.clone();
        tokio::spawn(async move {
            let failure = remote.read_stream(&mut events, None).await.err().unwrap_or_else(incoming::closed);
            let _ = remote.incoming.send(Incoming::Failure(None, failure));
        });
        Some(())
    }
}
