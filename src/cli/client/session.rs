//! The handshake, requests and their replies. "Modern" means revision 2026-07-28, which has no handshake.

use super::channel::{Channel, Endpoint, VERSION_KEY};
use serde_json::{Map, Value, json};
use std::collections::HashSet;
use std::io;
use std::time::Duration;

const MODERN_VERSION: &str = "2026-07-28";
const MISSING_CAPABILITY: i64 = rmcp::model::ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY.0 as i64;
const MAX_ROUNDS: usize = 50;
const MAX_PAGES: usize = 1000;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(120);

/// Why a request has no result.
#[derive(Debug)]
pub enum Error {
    /// The server answered with a JSON-RPC error: its code and message.
    Refused(i64, String),
    /// The server could not be reached, or went away.
    Io(io::Error),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

/// What the client does with whatever a server sends besides results.
pub trait Listener {
    /// Takes a notification.
    fn notice(&mut self, _method: &str, _params: &Value) {}

    /// Answers `elicitation/create` with its result.
    fn elicit(&mut self, _params: &Value) -> Value {
        json!({ "action": "cancel" })
    }
}

impl Listener for () {}

/// A connection on which the handshake is done.
pub struct Client {
    channel: Channel,
    last_id: u64,
    /// What the handshake said that the server has. A modern server has no handshake.
    offered: Option<Value>,
    /// Sent with every modern request.
    modern_meta: Value,
}

impl Client {
    /// Connects in whichever revision the server speaks. `can_elicit` says whether a person is there to fill in forms.
    pub fn connect(endpoint: Endpoint, can_elicit: bool) -> Result<Self, Error> {
        let mut capabilities = if can_elicit { json!({ "elicitation": {} }) } else { json!({}) };
        let info = json!({ "name": "cargo-mcp", "version": env!("CARGO_PKG_VERSION") });
        let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": info });
        capabilities["extensions"] = json!({ "io.modelcontextprotocol/tasks": {} });
        let modern_meta = json!({
            VERSION_KEY: MODERN_VERSION,
            "io.modelcontextprotocol/clientCapabilities": capabilities,
            "io.modelcontextprotocol/clientInfo": info,
            "io.modelcontextprotocol/logLevel": "info",
        });
        let mut client = Self { channel: Channel::open(endpoint)?, last_id: 0, offered: None, modern_meta };
        match client.exchange("initialize", hello, &mut (), Some(HANDSHAKE_TIMEOUT)) {
            Ok(mut agreed) => {
                client.channel.set_version(agreed["protocolVersion"].as_str().unwrap_or("2025-11-25"));
                client.channel.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
                client.offered = Some(agreed["capabilities"].take());
            }
            Err(Error::Refused(..)) => {}
            Err(error) => return Err(error),
        }
        Ok(client)
    }

    /// Whether the server may have a capability, such as `prompts`. Some never answer a request for one that they lack.
    pub fn may_have(&self, capability: &str) -> bool {
        self.offered.as_ref().is_none_or(|offered| !offered[capability].is_null())
    }

    /// Every item of a paged list, such as `("tools/list", "tools")`. A server without the method has none.
    pub fn list(&mut self, method: &str, key: &str) -> Result<Vec<Value>, Error> {
        let (mut items, mut params) = (Vec::new(), json!({}));
        for _ in 0..MAX_PAGES {
            if self.offered.is_none() {
                params = self.with_modern_meta(params);
            }
            let mut page = match self.exchange(method, params, &mut (), Some(HANDSHAKE_TIMEOUT)) {
                Err(Error::Refused(-32601, _)) => return Ok(items),
                page => page?,
            };
            items.extend(page.get_mut(key).and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default());
            let Some(cursor) = page["nextCursor"].as_str() else { return Ok(items) };
            params = json!({ "cursor": cursor });
        }
        Err(io::Error::other(format!("{method} has more than {MAX_PAGES} pages")).into())
    }

    /// Sends a request, answers the server's questions, and returns the final result.
    pub fn request(&mut self, method: &str, mut params: Value, listener: &mut dyn Listener) -> Result<Value, Error> {
        params["_meta"] = json!({ "progressToken": self.last_id });
        if self.offered.is_some() {
            match self.exchange(method, params.clone(), listener, None) {
                // The tool runs only as a task, and so has not started. Tasks need a modern request.
                Err(Error::Refused(MISSING_CAPABILITY, _)) => {}
                result => return result,
            }
        }
        params = self.with_modern_meta(params);
        for _ in 0..MAX_ROUNDS {
            let result = self.exchange(method, params.clone(), listener, None)?;
            match result["resultType"].as_str() {
                Some("input_required") => {}
                Some("task") => return self.poll(&result["taskId"], listener),
                _ => return Ok(result),
            }
            let questions = result["inputRequests"].as_object().into_iter().flatten();
            params["inputResponses"] = questions
                .map(|(key, question)| (key.clone(), listener.elicit(&question["params"])))
                .collect::<Map<_, _>>()
                .into();
            if let Some(state) = result.get("requestState") {
                params["requestState"] = state.clone();
            }
        }
        Err(io::Error::other(format!("the server still asks for input after {MAX_ROUNDS} rounds")).into())
    }

    fn poll(&mut self, task_id: &Value, listener: &mut dyn Listener) -> Result<Value, Error> {
        let (params, mut answered) = (self.with_modern_meta(json!({ "taskId": task_id })), HashSet::new());
        loop {
            let mut task = self.exchange("tasks/get", params.clone(), listener, None)?;
            match task["status"].as_str() {
                Some("working" | "input_required") => {}
                Some("completed") => return Ok(task["result"].take()),
                Some("failed") => return Err(refusal(&task["error"])),
                _ => return Err(io::Error::other(format!("the task ended as {}", task["status"])).into()),
            }
            if let Some(message) = task.get("statusMessage") {
                listener.notice("notifications/progress", &json!({ "message": message }));
            }
            let questions = task["inputRequests"].as_object().into_iter().flatten();
            let answers: Map<_, _> = questions
                .filter(|(key, _)| answered.insert(key.to_string()))
                .map(|(key, question)| (key.clone(), listener.elicit(&question["params"])))
                .collect();
            if !answers.is_empty() {
                let update = self.with_modern_meta(json!({ "taskId": task_id, "inputResponses": answers }));
                self.exchange("tasks/update", update, listener, None)?;
            }
            std::thread::sleep(Duration::from_millis(task["pollIntervalMs"].as_u64().unwrap_or(500)));
        }
    }

    fn with_modern_meta(&self, mut params: Value) -> Value {
        for (key, value) in self.modern_meta.as_object().into_iter().flatten() {
            params["_meta"][key] = value.clone();
        }
        params
    }

    fn exchange(
        &mut self,
        method: &str,
        params: Value,
        listener: &mut dyn Listener,
        timeout: Option<Duration>,
    ) -> Result<Value, Error> {
        self.last_id += 1;
        self.channel.send(&json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }))?;
        loop {
            let mut message = self.channel.receive(timeout)?;
            match (message["method"].as_str(), message.get("id")) {
                (Some(method), None) => listener.notice(method, &message["params"]),
                (Some(method), Some(id)) => self.channel.send(&match method {
                    "ping" => json!({ "jsonrpc": "2.0", "id": id, "result": {} }),
                    "elicitation/create" => {
                        json!({ "jsonrpc": "2.0", "id": id, "result": listener.elicit(&message["params"]) })
                    }
                    _ => json!({ "jsonrpc": "2.0", "id": id, "error": { "code": -32601, "message": "not supported" } }),
                })?,
                (None, id) if id.is_some_and(|id| !id.is_null() && *id != self.last_id) => {}
                _ if message["error"].is_object() => return Err(refusal(&message["error"])),
                _ if message["result"].is_object() => return Ok(message["result"].take()),
                _ => {}
            }
        }
    }
}

fn refusal(error: &Value) -> Error {
    Error::Refused(error["code"].as_i64().unwrap_or(0), error["message"].as_str().unwrap_or_default().into())
}

impl Drop for Client {
    fn drop(&mut self) {
        self.channel.close();
    }
}
