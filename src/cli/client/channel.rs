//! Carries messages to and from a server, whatever the transport.

use super::http::{Headers, Http};
use super::incoming::{self, Incoming};
use super::pipes::Pipes;
use mcp_tools_runtime::Server;
use mcp_tools_runtime::outgoing::Uri;
use serde_json::Value;
use std::io;
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

/// What to connect to.
pub enum Endpoint {
    /// A server in this process.
    Local(Server),
    /// A program that serves on stdio.
    Command(Command),
    /// A Streamable HTTP or HTTP+SSE endpoint, and the bearer token for it.
    Url(Uri, Option<String>),
}

/// Dropping it ends the program or the session.
pub(super) struct Channel {
    transport: Transport,
    incoming: Receiver<Incoming>,
}

enum Transport {
    Pipes(Pipes),
    Http(Http),
}

impl Channel {
    pub fn open(endpoint: &mut Endpoint) -> io::Result<Self> {
        let (sender, incoming) = mpsc::channel();
        let transport = match endpoint {
            Endpoint::Local(server) => Transport::Pipes(Pipes::to_local(server, sender)?),
            Endpoint::Command(command) => Transport::Pipes(Pipes::to_program(command, sender)?),
            Endpoint::Url(url, token) => Transport::Http(Http::new(url.clone(), token.clone(), sender)?),
        };
        Ok(Self { transport, incoming })
    }

    pub fn http(&self) -> Option<&Http> {
        match &self.transport {
            Transport::Http(http) => Some(http),
            Transport::Pipes(_) => None,
        }
    }

    /// Only HTTP has a use for `headers`. A failure arrives through [`Self::receive`].
    pub fn send(&self, message: Value, headers: impl FnOnce(&Value) -> Headers) {
        match &self.transport {
            Transport::Pipes(pipes) => pipes.send(&message),
            Transport::Http(http) => {
                let headers = headers(&message);
                http.send(message, headers);
            }
        }
    }

    /// `None` if nothing arrives in time.
    pub fn receive(&self, limit: Duration) -> Option<Incoming> {
        match self.incoming.recv_timeout(limit) {
            Ok(incoming) => Some(incoming),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(Incoming::Failure(None, incoming::closed())),
        }
    }
}
