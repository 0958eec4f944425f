//! The lines that pass between the bridge and a worker: `KIND CALL NUMBER JSON`.
//!
//! | To the worker | `NUMBER` | `JSON` |
//! |---|---|---|
//! | `call` | the function's index | the arguments |
//! | `answer`, `refuse` | the question | a value, or a message |
//! | `cancel` | 0 | `null` |
//!
//! | To the bridge | `NUMBER` | `JSON` |
//! |---|---|---|
//! | `ready` | 0 | messages about functions that could not be loaded |
//! | `ask` | the question | `[method, params]` |
//! | `ok` | 0 | the result |
//! | `text` | a length | `null`; that many bytes of UTF-8 follow the line, and are the result |
//! | `fail` | 0 | `[message, stack, crashed]` |
//! | `fatal` | 0 | as `fail`; the worker then exits |
//!
//! The lines travel on two pipes of their own, so a function's stdin and stdout never touch them. Bridge and worker
//! always come from one release, so this format may change freely.

/// Names the worker's two pipes on Windows. Elsewhere they are descriptors 3 and 4.
#[cfg(windows)]
pub(crate) const PIPE_VARIABLE: &str = "CARGO_MCP_WORKER_PIPE";

pub(crate) struct Message<'a> {
    pub kind: &'a str,
    pub call: u64,
    pub number: u64,
    pub json: &'a str,
}

impl<'a> Message<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let mut parts = line.trim_end().splitn(4, ' ');
        let (kind, call, number, json) = (parts.next()?, parts.next()?, parts.next()?, parts.next()?);
        Some(Self { kind, call: call.parse().ok()?, number: number.parse().ok()?, json })
    }
}
