//! A bare HTTP client, for tests that care about what is on the wire.

use crate::server::SOON;
use crate::support::session::{modern_meta, text};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use ureq::http::{HeaderMap, Request};

#[derive(Clone)]
pub struct Client {
    agent: ureq::Agent,
    address: String,
    headers: BTreeMap<&'static str, String>,
}

pub struct Reply {
    pub status: u16,
    headers: HeaderMap,
    body: BufReader<ureq::BodyReader<'static>>,
}

pub fn request(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": params })
}

pub fn call(name: &str, arguments: Value) -> Value {
    json!({ "name": name, "arguments": arguments })
}

pub fn handshake(version: &str) -> Value {
    let (client, capabilities) = (json!({ "name": "test", "version": "0" }), json!({ "elicitation": {} }));
    request("initialize", json!({ "protocolVersion": version, "capabilities": capabilities, "clientInfo": client }))
}

/// `params`, from a client that can poll for tasks.
pub fn polling(mut params: Value) -> Value {
    params["_meta"] = modern_meta(json!({ "extensions": { "io.modelcontextprotocol/tasks": {} } }));
    params
}

/// `params` again, with an answer to the question `key` that `asked` put.
pub fn answering(mut params: Value, asked: &Value, key: &str, value: &str) -> Value {
    assert!(asked["inputRequests"][key].is_object(), "`{key}` was not asked in {asked}");
    params["inputResponses"] = json!({ key: { "action": "accept", "content": { "value": value } } });
    params["requestState"] = asked["requestState"].clone();
    params
}

impl Client {
    pub fn new(address: &str) -> Self {
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).timeout_global(Some(SOON));
        let client = Self { agent: config.build().into(), address: address.into(), headers: BTreeMap::new() };
        client.with("content-type", "application/json").with("accept", "application/json, text/event-stream")
    }

    pub fn with(&self, header: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(header, value.into());
        client
    }

    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: &str) -> Reply {
        let request = Request::builder().method(method).uri(format!("http://{}{path}", self.address));
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let response = match method {
            "POST" => self.agent.run(request.body(body).unwrap()),
            _ => self.agent.run(request.body(()).unwrap()),
        };
        let (parts, body) = response.unwrap().into_parts();
        Reply { status: parts.status.as_u16(), headers: parts.headers, body: BufReader::new(body.into_reader()) }
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "")
    }

    #[track_caller]
    pub fn post(&self, message: &Value) -> Reply {
        self.send("POST", "/mcp", &message.to_string())
    }

    /// A 2026-07-28 request, from a client that can show forms unless `params` say otherwise.
    #[track_caller]
    pub fn modern(&self, method: &str, params: Value) -> Reply {
        let (client, message) = self.prepare(method, params);
        client.post(&message)
    }

    /// Sends a 2026-07-28 request on a connection of its own, and reads nothing.
    pub fn begin(&self, method: &str, params: Value) -> TcpStream {
        let (client, message) = self.prepare(method, params);
        let body = message.to_string();
        client.raw(&format!("content-length: {}\r\n\r\n{body}", body.len()))
    }

    /// Starts a `POST` with this client's headers, and goes on with `rest`.
    pub fn raw(&self, rest: &str) -> TcpStream {
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(SOON)).unwrap();
        stream.write_all(format!("POST /mcp HTTP/1.1\r\nhost: localhost\r\n{headers}{rest}").as_bytes()).unwrap();
        stream
    }

    fn prepare(&self, method: &str, mut params: Value) -> (Self, Value) {
        let mut client = self.with("mcp-protocol-version", "2026-07-28").with("mcp-method", method);
        let name = ["name", "uri", "taskId"].iter().find_map(|key| params[key].as_str());
        client.headers.extend(name.map(|name| ("mcp-name", name.into())));
        if params["_meta"].is_null() {
            params["_meta"] = modern_meta(json!({ "elicitation": {} }));
        }
        (client, request(method, params))
    }

    #[track_caller]
    pub fn call(&self, name: &str, arguments: Value) -> Reply {
        self.modern("tools/call", call(name, arguments))
    }

    #[track_caller]
    pub fn whoami(&self) -> Reply {
        self.call("whoami", json!({}))
    }

    /// Opens a session, and returns a client that speaks in it.
    #[track_caller]
    pub fn session(&self, version: &str) -> Self {
        let mut reply = self.post(&handshake(version)).is(200);
        let session = self.with("mcp-session-id", reply.header("mcp-session-id")).with("mcp-protocol-version", version);
        assert_eq!(reply.result()["protocolVersion"], version);
        session.post(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).is(202);
        session
    }

    /// Opens the older transport, and returns its stream and the path to post to.
    #[track_caller]
    pub fn sse(&self) -> (Reply, String) {
        let mut stream = self.get("/sse").is(200);
        let path = stream.event().unwrap();
        (stream, path)
    }
}

impl Reply {
    #[track_caller]
    pub fn is(mut self, status: u16) -> Self {
        let found = self.status;
        assert_eq!(found, status, "{}", self.text());
        self
    }

    /// Empty if the header is absent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn text(&mut self) -> String {
        let mut text = String::new();
        self.body.read_to_string(&mut text).unwrap();
        text
    }

    /// The data of the next event, or `None` at the end of the stream.
    pub fn event(&mut self) -> Option<String> {
        self.field("data:")
    }

    /// The next value in the stream that follows `label`.
    pub fn field(&mut self, label: &str) -> Option<String> {
        let value = |line: String| Some(line.strip_prefix(label)?.trim().to_owned()).filter(|value| !value.is_empty());
        self.body.by_ref().lines().map(Result::unwrap).find_map(value)
    }

    /// The next message, whether the body is JSON or a stream.
    #[track_caller]
    pub fn message(&mut self) -> Value {
        let is_stream = self.header("content-type").starts_with("text/event-stream");
        let json = if is_stream { self.event().expect("the stream has ended") } else { self.text() };
        serde_json::from_str(&json).unwrap_or_else(|_| panic!("{} with no JSON: {json}", self.status))
    }

    #[track_caller]
    pub fn result(&mut self) -> Value {
        let mut message = self.message();
        assert!(message["result"].is_object(), "{message}");
        message["result"].take()
    }

    #[track_caller]
    pub fn answers(mut self, expected: &str) {
        let result = self.result();
        assert_eq!((text(&result), result["isError"] == true), (expected, false));
    }

    /// The message of a JSON-RPC error or of an `isError` result must hold `expected`.
    #[track_caller]
    pub fn fails(mut self, expected: &str) -> Value {
        let message = self.message();
        let result = &message["result"];
        let why = if result["isError"] == true { Some(text(result)) } else { message["error"]["message"].as_str() };
        assert!(why.is_some_and(|why| why.contains(expected)), "`{expected}` is not the error of {message}");
        message
    }
}

/// The first line of the response on a raw connection.
pub fn status_line(stream: &TcpStream) -> String {
    BufReader::new(stream).lines().next().unwrap().unwrap()
}
