//! Requests and their replies. "Modern" means revision 2026-07-28, in which each request stands alone.

use super::channel::Channel;
use super::error::{Error, METHOD_NOT_FOUND};
use super::http::Headers;
use super::incoming::Incoming;
use mcp_tools_runtime::headers::{self, HeaderArgument};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io;
use std::time::{Duration, Instant};

pub(super) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";

/// What the client does with whatever a server sends besides results.
pub trait Listener {
    /// Takes a notification.
    fn notice(&mut self, _method: &str, _params: &Value) {}

    /// Answers `elicitation/create` with its result.
    fn elicit(&mut self, _params: &Value) -> Value {
        json!({ "action": "cancel" })
    }

    /// Answers `sampling/createMessage` with its result, if it can.
    fn sample(&mut self, _params: &Value) -> Option<Value> {
        None
    }
}

impl Listener for () {}

pub(super) struct Exchange {
    pub channel: Channel,
    /// Sent with every request, if the revision is modern.
    pub modern_meta: Option<Value>,
    /// For each tool that has been listed, the arguments that go in headers too.
    pub header_arguments: HashMap<String, Vec<HeaderArgument>>,
    last_id: u64,
}

/// The id of the request that it is for, if the server gave one, and the outcome.
pub(super) type Reply = (Option<u64>, Result<Value, Error>);

pub(super) fn timed_out(what: &str, limit: Duration) -> Error {
    let why = format!("no answer to {what} within {}", humantime::format_duration(limit));
    io::Error::new(io::ErrorKind::TimedOut, why).into()
}

impl Exchange {
    pub fn new(channel: Channel, modern_meta: Option<Value>) -> Self {
        Self { channel, modern_meta, header_arguments: HashMap::new(), last_id: 0 }
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.channel.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }), |_| Vec::new());
    }

    /// Sends a request, and returns its id.
    pub fn begin(&mut self, method: &str, mut params: Value) -> u64 {
        self.last_id += 1;
        for (key, value) in self.modern_meta.iter().filter_map(Value::as_object).flatten() {
            params["_meta"][key] = value.clone();
        }
        let request = json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params });
        self.channel.send(request, |request| self.modern_headers(method, &request["params"]));
        self.last_id
    }

    fn modern_headers(&self, method: &str, params: &Value) -> Headers {
        let Some(version) = params["_meta"][VERSION_KEY].as_str() else { return Vec::new() };
        let mut all = vec![("mcp-protocol-version".into(), version.into()), ("mcp-method".into(), method.into())];
        let Some(name) = headers::name_key(method).and_then(|key| params[key].as_str()) else { return all };
        all.push(("mcp-name".into(), headers::encode(name).into()));
        for argument in self.header_arguments.get(name).filter(|_| method == "tools/call").into_iter().flatten() {
            if let Some(text) = argument.text_in(&params["arguments"]) {
                all.push((argument.header.clone(), headers::encode(&text).into()));
            }
        }
        all
    }

    /// Sends a request, and waits for its result.
    pub fn ask(
        &mut self,
        method: &str,
        params: Value,
        listener: &mut dyn Listener,
        limit: Duration,
    ) -> Result<Value, Error> {
        let id = self.begin(method, params);
        if let Some((_, outcome)) = self.reply_to(&[id], listener, limit) {
            return outcome;
        }
        // A modern request over HTTP is cancelled by closing its connection, and `initialize` may not be.
        if method != "initialize" && (self.modern_meta.is_none() || self.channel.http().is_none()) {
            self.notify("notifications/cancelled", json!({ "requestId": id, "reason": "timed out" }));
        }
        Err(timed_out(method, limit))
    }

    /// The first reply to one of `ids`, or `None` after `limit`. Progress and answered questions start that anew.
    pub fn reply_to(&self, ids: &[u64], listener: &mut dyn Listener, limit: Duration) -> Option<Reply> {
        let mut since = Instant::now();
        loop {
            let (id, outcome) = match self.channel.receive(limit.checked_sub(since.elapsed())?)? {
                Incoming::Failure(id, error) => (id, Err(error.into())),
                Incoming::Message(mut message) => match message["method"].as_str() {
                    Some(method) => {
                        self.handle(method, &message, listener);
                        if matches!(method, "notifications/progress" | "elicitation/create") {
                            since = Instant::now();
                        }
                        continue;
                    }
                    None => {
                        // Some servers give a number back as text.
                        let id = message["id"].as_u64().or_else(|| message["id"].as_str()?.parse().ok());
                        (id, outcome(&mut message))
                    }
                },
            };
            if id.map_or(outcome.is_err(), |id| ids.contains(&id)) {
                return Some((id, outcome));
            }
        }
    }

    /// Takes a notification or a request from the server.
    fn handle(&self, method: &str, message: &Value, listener: &mut dyn Listener) {
        let Some(id) = message.get("id").filter(|id| !id.is_null()) else {
            return listener.notice(method, &message["params"]);
        };
        let (key, value) = match answer(message, listener) {
            Some(result) => ("result", result),
            None => ("error", json!({ "code": METHOD_NOT_FOUND, "message": "not supported" })),
        };
        self.channel.send(json!({ "jsonrpc": "2.0", "id": id, key: value }), |_| Vec::new());
    }
}

/// The result of a server's request, if this client has one.
pub(super) fn answer(request: &Value, listener: &mut dyn Listener) -> Option<Value> {
    match request["method"].as_str()? {
        "ping" => Some(json!({})),
        "elicitation/create" => Some(listener.elicit(&request["params"])),
        "sampling/createMessage" => listener.sample(&request["params"]),
        _ => None,
    }
}

fn outcome(reply: &mut Value) -> Result<Value, Error> {
    match reply["result"].take() {
        _ if !reply["error"].is_null() => Err(Error::refusal(&reply["error"])),
        result @ Value::Object(_) => Ok(result),
        other => Err(Error::other(format!("its result is not an object: {:.200}", other.to_string()))),
    }
}
