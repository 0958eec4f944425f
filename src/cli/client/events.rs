//! Reads server-sent events.

use super::incoming::{MAX_MESSAGE_BYTES, too_large};
use mcp_tools_runtime::outgoing::{Body, Bytes};
use std::io;
use std::time::Duration;

#[derive(Default)]
pub(super) struct Event {
    /// Empty for an ordinary message.
    pub name: String,
    pub data: Vec<u8>,
}

pub(super) struct Events {
    body: Body,
    unread: Bytes,
    after_carriage_return: bool,
    /// The id of the last whole event, from which the stream can be resumed.
    pub last_id: Option<String>,
    /// How long the server wants a client to wait before it does that.
    pub retry: Option<Duration>,
}

impl Events {
    pub fn new(body: Body) -> Self {
        Self { body, unread: Bytes::new(), after_carriage_return: false, last_id: None, retry: None }
    }

    /// Goes on with the body of a new connection.
    pub fn resume(self, body: Body) -> Self {
        Self { last_id: self.last_id, retry: self.retry, ..Self::new(body) }
    }

    /// The next event, or `None` when the stream ends or breaks. An event that is cut off does not count.
    pub async fn next(&mut self) -> io::Result<Option<Event>> {
        let (mut event, mut id) = (Event::default(), None);
        while let Some(line) = self.line(MAX_MESSAGE_BYTES.saturating_sub(event.data.len())).await? {
            if line.is_empty() {
                if id.is_some() {
                    self.last_id = id.filter(|id: &String| !id.is_empty());
                }
                return Ok(Some(event));
            }
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
            let mut parts = line.splitn(2, |&byte| byte == b':');
            let (field, value) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
            let value = value.strip_prefix(b" ").unwrap_or(value);
            let text = || String::from_utf8_lossy(value).into_owned();
            match field {
                b"data" => event.data.extend(value.iter().chain(b"\n")),
                b"event" => event.name = text(),
                b"id" => id = Some(text()),
                b"retry" => self.retry = text().parse().ok().map(Duration::from_millis).or(self.retry),
                _ => {}
            }
        }
        Ok(None)
    }

    /// A line ends with LF, CRLF or CR.
    async fn line(&mut self, limit: usize) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        loop {
            while self.unread.is_empty() {
                let Ok(Some(chunk)) = self.body.chunk().await else { return Ok(None) };
                self.unread = chunk;
            }
            if std::mem::take(&mut self.after_carriage_return) && self.unread[0] == b'\n' {
                self.unread = self.unread.slice(1..);
            }
            let end = memchr::memchr2(b'\n', b'\r', &self.unread);
            line.extend_from_slice(&self.unread.split_to(end.unwrap_or(self.unread.len())));
            if line.len() > limit {
                return Err(too_large());
            }
            if end.is_some() {
                self.after_carriage_return = self.unread.split_to(1)[0] == b'\r';
                return Ok(Some(line));
            }
        }
    }
}
