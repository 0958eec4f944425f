//! Finds the revision to speak, and opens the connection in it.

use super::channel::{Channel, Endpoint};
use super::error::{Error, METHOD_NOT_FOUND, UNSUPPORTED_VERSION};
use super::exchange::{Exchange, VERSION_KEY, timed_out};
use mcp_tools_runtime::Revision;
use serde_json::{Value, json};
use std::io::ErrorKind;
use std::time::Duration;

const NEWEST: Revision = Revision::ALL[Revision::ALL.len() - 1];
/// After this long without an answer to `server/discover`, `initialize` is tried beside it.
const PROBE_WAIT: Duration = Duration::from_secs(1);
/// It allows for a command that builds or downloads its server first.
const DEFAULT_LIMIT: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Whether a person or `--answer` is there to fill in forms.
    pub can_elicit: bool,
    /// Whether something is there to reply in the place of a model.
    pub can_sample: bool,
    /// `None` means the newest that the server has.
    pub revision: Option<Revision>,
    /// Replaces each default time limit.
    pub timeout: Option<Duration>,
}

pub(super) struct Agreed {
    pub exchange: Exchange,
    /// The server's capabilities, if it was asked for them.
    pub offered: Option<Value>,
}

impl Options {
    /// The time limit of a request that runs none of the server's tools.
    pub(super) fn limit(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_LIMIT)
    }

    fn capabilities(&self) -> Value {
        let all = [("elicitation", self.can_elicit), ("sampling", self.can_sample)];
        all.into_iter().filter(|&(_, has)| has).map(|(name, _)| (name, json!({}))).collect()
    }

    pub(super) fn modern_meta(&self) -> Value {
        let mut capabilities = self.capabilities();
        capabilities["extensions"] = json!({ "io.modelcontextprotocol/tasks": {} });
        json!({
            VERSION_KEY: NEWEST.name(),
            "io.modelcontextprotocol/clientCapabilities": capabilities,
            "io.modelcontextprotocol/clientInfo": client_info(),
            "io.modelcontextprotocol/logLevel": "info",
        })
    }

    pub(super) fn hello(&self) -> Value {
        let version = self.revision.unwrap_or(Revision::LAST_WITH_HANDSHAKE).name();
        json!({ "protocolVersion": version, "capabilities": self.capabilities(), "clientInfo": client_info() })
    }
}

fn client_info() -> Value {
    json!({ "name": "cargo-mcp", "version": env!("CARGO_PKG_VERSION") })
}

pub(super) fn open(mut endpoint: Endpoint, options: &Options) -> Result<Agreed, Error> {
    match (options.revision, &endpoint) {
        (Some(revision), _) if !revision.is_modern() => initialize(&mut endpoint, options),
        // Our own server needs no asking.
        (_, Endpoint::Local(_)) => Ok(Agreed { exchange: open_modern(&mut endpoint, options)?, offered: None }),
        (Some(_), _) => discover(&mut endpoint, options),
        (None, _) => negotiate(&mut endpoint, options),
    }
}

fn discover(endpoint: &mut Endpoint, options: &Options) -> Result<Agreed, Error> {
    let mut exchange = open_modern(endpoint, options)?;
    let why = match exchange.ask("server/discover", json!({}), &mut (), options.limit()) {
        Ok(found) if speaks_newest(&found) => return Ok(modern(exchange, found)),
        Ok(found) => format!("it offers {}", found["supportedVersions"]),
        Err(Error::Refused(_, why)) => why,
        Err(error) => return Err(error),
    };
    Err(Error::other(format!("it does not speak revision {}: {why}", NEWEST.name())))
}

fn open_modern(endpoint: &mut Endpoint, options: &Options) -> Result<Exchange, Error> {
    Ok(Exchange::new(Channel::open(endpoint)?, Some(options.modern_meta())))
}

fn speaks_newest(discovered: &Value) -> bool {
    discovered["supportedVersions"].as_array().is_some_and(|names| names.iter().any(|name| name == NEWEST.name()))
}

fn modern(exchange: Exchange, mut discovered: Value) -> Agreed {
    Agreed { exchange, offered: Some(discovered["capabilities"].take()).filter(Value::is_object) }
}

/// An older server refuses the probe, ignores it, or exits. A slow one looks at first like one that ignores it.
fn negotiate(endpoint: &mut Endpoint, options: &Options) -> Result<Agreed, Error> {
    let mut exchange = open_modern(endpoint, options)?;
    let probe = exchange.begin("server/discover", json!({}));
    let mut probed = match exchange.reply_to(&[probe], &mut (), PROBE_WAIT) {
        Some((_, Ok(found))) if speaks_newest(&found) => return Ok(modern(exchange, found)),
        reply => reply.map(|(_, outcome)| outcome),
    };
    exchange.modern_meta = None;
    let hello = exchange.begin("initialize", options.hello());
    let greeted = loop {
        let reply = exchange.reply_to(&[probe, hello], &mut (), options.limit());
        match reply.ok_or_else(|| timed_out("initialize", options.limit()))? {
            (Some(id), Ok(found)) if id == probe && speaks_newest(&found) => {
                // The `initialize` that is on its way may bind the connection to an older revision.
                drop(exchange);
                return Ok(modern(open_modern(endpoint, options)?, found));
            }
            (id, outcome) if id != Some(hello) && probed.is_none() => probed = Some(outcome),
            (Some(id), _) if id == probe => {}
            (_, outcome) => break outcome,
        }
    };
    match (greeted, probed) {
        (Err(Error::Io(error)), _) if error.kind() == ErrorKind::UnexpectedEof && exchange.channel.http().is_none() => {
            drop(exchange);
            initialize(endpoint, options)
        }
        // A server without `initialize` is modern, so its answer to the probe is the one that matters.
        (Err(Error::Refused(METHOD_NOT_FOUND | UNSUPPORTED_VERSION, _)), None) => {
            drop(exchange);
            discover(endpoint, options)
        }
        (Err(Error::Refused(METHOD_NOT_FOUND, _)), Some(Err(refusal @ Error::Refused(..)))) => Err(refusal),
        (greeted, _) => finish(exchange, greeted, options),
    }
}

fn initialize(endpoint: &mut Endpoint, options: &Options) -> Result<Agreed, Error> {
    let mut exchange = Exchange::new(Channel::open(endpoint)?, None);
    let greeted = exchange.ask("initialize", options.hello(), &mut (), options.limit());
    finish(exchange, greeted, options)
}

/// Completes the handshake, given the answer to `initialize`.
fn finish(exchange: Exchange, greeted: Result<Value, Error>, options: &Options) -> Result<Agreed, Error> {
    let mut agreed = greeted.map_err(|error| match error {
        Error::Refused(code, why) => Error::Refused(code, format!("the server refused `initialize`: {why}")),
        other => other,
    })?;
    let asked = options.revision.unwrap_or(Revision::LAST_WITH_HANDSHAKE).name();
    let version = agreed["protocolVersion"].as_str().unwrap_or(asked);
    if options.revision.is_some() && version != asked {
        return Err(Error::other(format!("it does not speak revision {asked}: it offers {version}")));
    }
    if let Some(http) = exchange.channel.http() {
        http.set_version(version);
    }
    exchange.notify("notifications/initialized", json!({}));
    Ok(Agreed { exchange, offered: Some(agreed["capabilities"].take()) })
}
