//! Reads a worker's lines, and never holds more of one than the size limit.

use super::reports::{Report, Unreadable};
use crate::model::numbers::parse_exactly;
use crate::worker::Failure;
use crate::worker::wire::{self, Kind, Message};
use serde::Deserialize;
use serde_json::Value;
use tokio::io::{self, AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

/// Room for a line's head, and for an error's stack under a small limit.
const SLACK: usize = 64 << 10;
/// The names of a package's functions are no client's message.
const READY_LIMIT: usize = 16 << 20;

pub(super) enum Incoming {
    Ready(Ready),
    Started,
    Began,
    Skipped,
    Ask { ask: u64, method: String, params: Result<Value, Unreadable>, size: usize },
    End(Report),
    Stray(Failure),
    Unsound,
    Ping,
    Pong,
}

#[derive(Deserialize)]
pub(super) struct Ready {
    pub functions: Vec<Option<String>>,
    pub problems: Vec<String>,
}

pub(super) struct Reader<R> {
    source: BufReader<R>,
    line: Vec<u8>,
    limit: usize,
    is_ready: bool,
}

impl<R: AsyncRead + Unpin> Reader<R> {
    pub fn new(source: R, limit: usize) -> Self {
        Self { source: BufReader::with_capacity(1 << 16, source), line: Vec::new(), limit, is_ready: false }
    }

    /// The next message and its call. An error ends the conversation, and says why unless the pipe just closed.
    pub async fn next(&mut self) -> Result<(u64, Incoming), Option<Failure>> {
        let is_whole = self.read_line().await.ok_or(None)?;
        let line = match std::str::from_utf8(&self.line) {
            Ok(line) => line,
            Err(_) => return Err(Some(garbled())),
        };
        let Message { kind, call, number, json } = Message::parse(line).ok_or_else(garbled)?;
        let incoming = match kind {
            Kind::Ready if number != wire::VERSION => {
                return Err(Some(Failure::crash(format!(
                    "the worker speaks version {number} of the worker protocol, and this server version {}; \
                     take both from one release of cargo-mcp",
                    wire::VERSION
                ))));
            }
            Kind::Ready => {
                self.is_ready = true;
                Incoming::Ready(serde_json::from_str(json).map_err(|_| garbled())?)
            }
            Kind::Started => Incoming::Started,
            Kind::Began => Incoming::Began,
            Kind::Skipped => Incoming::Skipped,
            Kind::Ask => ask(number, json, is_whole, self.limit).ok_or_else(garbled)?,
            Kind::Ok if is_whole => Incoming::End(Report::Done(Ok(json.into()))),
            Kind::Ok => Incoming::End(Report::TooLarge { is_error: false }),
            Kind::Text => Incoming::End(self.read_text(number).await.ok_or(None)?),
            Kind::Fail => {
                let report = failure(json, self.limit).map(|failure| Report::Done(Err(failure)));
                Incoming::End(report.unwrap_or(Report::TooLarge { is_error: true }))
            }
            Kind::Invalid => {
                let report = serde_json::from_str(json).map(Report::Invalid);
                Incoming::End(report.unwrap_or(Report::TooLarge { is_error: true }))
            }
            Kind::Stopped => Incoming::End(Report::Stopped),
            Kind::Stray | Kind::Fatal => {
                let unquoted = || Failure::crash("nothing caught an error that is over the size limit".into());
                let failure = failure(json, self.limit).unwrap_or_else(unquoted);
                if kind == Kind::Fatal {
                    return Err(Some(failure));
                }
                Incoming::Stray(failure)
            }
            Kind::Unsound => Incoming::Unsound,
            Kind::Ping => Incoming::Ping,
            Kind::Pong => Incoming::Pong,
            Kind::Load | Kind::Call | Kind::Answer | Kind::Refuse | Kind::Cancel | Kind::Recall | Kind::Exit => {
                return Err(Some(garbled()));
            }
        };
        Ok((call, incoming))
    }

    /// Returns whether the line is whole. Of one that is too long, only the head is kept.
    async fn read_line(&mut self) -> Option<bool> {
        self.line.clear();
        self.line.shrink_to(1 << 20);
        let most = if self.is_ready { self.limit.saturating_add(SLACK) } else { READY_LIMIT };
        (&mut self.source).take(most as u64).read_until(b'\n', &mut self.line).await.ok()?;
        if self.line.ends_with(b"\n") {
            return Some(true);
        }
        self.line.truncate(self.line.iter().take(128).take_while(|byte| byte.is_ascii()).count());
        let mut skipped = Vec::new();
        while !skipped.ends_with(b"\n") {
            skipped.clear();
            (&mut self.source).take(1 << 16).read_until(b'\n', &mut skipped).await.ok().filter(|&read| read > 0)?;
        }
        Some(false)
    }

    async fn read_text(&mut self, length: u64) -> Option<Report> {
        if length > self.limit as u64 {
            io::copy_buf(&mut (&mut self.source).take(length), &mut io::sink()).await.ok()?;
            return Some(Report::TooLarge { is_error: false });
        }
        let mut text = vec![0; length as usize];
        self.source.read_exact(&mut text).await.ok()?;
        Some(Report::Done(Ok(serde_json::to_string(std::str::from_utf8(&text).ok()?).ok()?)))
    }
}

fn garbled() -> Failure {
    Failure::crash("the worker sent a line that this server cannot read".into())
}

fn ask(ask: u64, json: &str, is_whole: bool, limit: usize) -> Option<Incoming> {
    let (method, rest) = json.strip_prefix("[\"")?.split_once("\",")?;
    let params = match rest.strip_suffix(']').filter(|params| is_whole && params.len() <= limit) {
        // A log message loses less by a rounded number than by being dropped.
        Some(params) if method == "log" => {
            serde_json::from_str(params).map_err(|error| Unreadable::Invalid(error.to_string()))
        }
        Some(params) => parse_exactly(params).map_err(Unreadable::Invalid),
        None => Err(Unreadable::TooLarge),
    };
    Some(Incoming::Ask { ask, method: method.into(), params, size: json.len() })
}

/// Gives nothing for an error that is over the limit, whether or not its line was cut.
fn failure(json: &str, limit: usize) -> Option<Failure> {
    let (message, stack, crashed, unfit): (String, _, _, _) = serde_json::from_str(json).ok()?;
    (message.len() <= limit).then_some(Failure { message, stack, crashed, unfit })
}
