//! Where one message ends and the next begins.

use std::io::{self, Write};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const LONGEST_HEADER: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Framing {
    Line,
    ContentLength,
    ServerSentEvent,
}

impl Framing {
    /// Frames the JSON that `write` appends to `out`.
    pub fn write(self, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> io::Result<()> {
        let start = out.len();
        if self == Self::ServerSentEvent {
            out.write_all(b"event: message\ndata: ")?;
        }
        write(out)?;
        match self {
            Self::Line => out.push(b'\n'),
            Self::ServerSentEvent => out.extend(b"\n\n"),
            Self::ContentLength => {
                drop(out.splice(start..start, format!("Content-Length: {}\r\n\r\n", out.len() - start).bytes()))
            }
        }
        Ok(())
    }
}

pub(super) struct Frame<'a> {
    pub framing: Framing,
    /// Only the start of the message if it is too large.
    pub bytes: &'a [u8],
    pub too_large: bool,
}

/// The rest of a message that was refused before it ended.
enum Unread {
    Line,
    Bytes(u64),
}

pub(super) struct Frames<R> {
    reader: BufReader<R>,
    buffer: Vec<u8>,
    limit: u64,
    unread: Option<Unread>,
}

impl<R: AsyncRead + Unpin> Frames<R> {
    pub fn new(reader: R, limit: usize) -> Self {
        Self {
            reader: BufReader::with_capacity(1 << 16, reader),
            buffer: Vec::new(),
            limit: limit as u64,
            unread: None,
        }
    }

    /// The next line or `Content-Length` frame, or `None` at the end of input.
    pub async fn next(&mut self) -> io::Result<Option<Frame<'_>>> {
        match self.unread.take() {
            Some(Unread::Line) => while self.read_line(1 << 16).await? > 0 && !self.buffer.ends_with(b"\n") {},
            Some(Unread::Bytes(count)) => {
                tokio::io::copy(&mut (&mut self.reader).take(count), &mut tokio::io::sink()).await?;
            }
            None => {}
        }
        self.buffer.clear();
        self.buffer.shrink_to(4 << 20);
        let mut length = None;
        let framing = loop {
            if self.read_line(self.limit.saturating_add(2)).await? == 0 {
                return Ok(None);
            }
            let line = trim(&self.buffer);
            if let Some(value) = header(line, "content-length:").and_then(|value| value.parse::<u64>().ok()) {
                length = Some(value);
            } else if let Some(length) = length.filter(|_| line.is_empty()) {
                let wanted = if length > self.limit { self.limit.min(256) } else { length };
                self.buffer.clear();
                (&mut self.reader).take(wanted).read_to_end(&mut self.buffer).await?;
                self.unread = (length > wanted).then_some(Unread::Bytes(length - wanted));
                break Framing::ContentLength;
            } else if !line.is_empty() && !is_other_header(line, length.is_some()) {
                self.unread =
                    (self.buffer.len() as u64 > self.limit && !self.buffer.ends_with(b"\n")).then_some(Unread::Line);
                break Framing::Line;
            }
        };
        let bytes = trim(&self.buffer);
        Ok(Some(Frame { framing, bytes, too_large: self.unread.is_some() || bytes.len() as u64 > self.limit }))
    }

    async fn read_line(&mut self, most: u64) -> io::Result<usize> {
        self.buffer.clear();
        (&mut self.reader).take(most).read_until(b'\n', &mut self.buffer).await
    }
}

fn trim(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes).trim_ascii()
}

/// Before a `Content-Length`, text with a colon is more likely a typing mistake, which deserves its parse error.
fn is_other_header(line: &[u8], follows_length: bool) -> bool {
    let is_header = || line[0].is_ascii_alphabetic() && line.contains(&b':') && line.len() < LONGEST_HEADER;
    (follows_length || header(line, "content-type:").is_some()) && is_header()
}

fn header<'a>(line: &'a [u8], name: &str) -> Option<&'a str> {
    let (found, value) = line.split_at_checked(name.len())?;
    found.eq_ignore_ascii_case(name.as_bytes()).then(|| std::str::from_utf8(value.trim_ascii()).ok())?
}
