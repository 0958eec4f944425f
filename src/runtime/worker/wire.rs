//! The lines that pass between the bridge and a worker: `KIND CALL NUMBER JSON`.
//!
//! `CALL` and `NUMBER` are 0, and `JSON` is `null`, where the tables give them no meaning. Only the Node worker uses
//! the kinds marked *: its calls share a thread, so one can wait in line behind another.
//!
//! | To the worker | `NUMBER` | `JSON` | Meaning |
//! |---|---|---|---|
//! | `load`* | | `{exports, parsed, start, sources, expected}` | the first line; `LoadRequest` in node.cjs has the types |
//! | `call` | the function's index | the arguments | sent only after `ready`, and `started` if that is due |
//! | `text`* | the length of an argument's name, in UTF-16 | that name and its text, unescaped | before a `call` in which it is null |
//! | `answer`, `refuse` | the question | a value, or a message | the reply to an `ask` |
//! | `cancel` | | | stop the call, or skip it if it has not begun |
//! | `recall`* | | | skip the call if it has not begun |
//! | `ping`*, `pong`* | | | a `ping` is answered with a `pong`, in either direction |
//! | `exit` | | | dispose of the state, run the exit handlers, and exit |
//!
//! | To the bridge | `NUMBER` | `JSON` | Meaning |
//! |---|---|---|---|
//! | `ready` | [`VERSION`] | `{functions: [name], problems: [message]}` | loading is over |
//! | `started` | | | `start`, which runs after `ready` if there is one, has succeeded |
//! | `began`* | | | sent before the function is entered |
//! | `skipped`* | | | the function was not entered, and will not be |
//! | `ask` | the question | `[method, params]` | a use of the context |
//! | `ok` | | the result | |
//! | `text`* | a length | | that many bytes of UTF-8 follow the line, and are the result |
//! | `fail` | | `[message, stack, crashed, unfit]` | |
//! | `invalid`* | | `[problem]` | the function's own schema refused the arguments |
//! | `stopped` | | | the function ended because it was told to |
//! | `stray`* | | as `fail` | the call's background work failed, while its function may go on |
//! | `unsound`* | | | an exception was not caught, so the worker should be retired |
//! | `fatal` | | as `fail` | the worker then exits, as it does when `start` has failed |
//!
//! After `began`, the Node worker enters the function only if it has had a `pong` for a `ping` that it sent within the
//! last 100 ms or after that `began`. So a call with no `began` 100 ms after its `recall` can safely run elsewhere.
//!
//! The lines travel on two pipes of their own, so a function's stdin and stdout never touch them. Those
//! to the Node worker end with a zero byte, so that a `text` can hold line breaks.

/// Raise it, here and in `node.cjs`, with every change to these lines. `ready` must keep its first three fields.
pub(crate) const VERSION: u64 = 2;

/// Names the worker's two pipes on Windows. Elsewhere they are descriptors 3 and 4.
#[cfg(windows)]
pub(crate) const PIPE_VARIABLE: &str = "CARGO_MCP_WORKER_PIPE";

macro_rules! kinds {
    ($($kind:ident = $word:literal),* $(,)?) => {
        #[derive(Clone, Copy, PartialEq, Debug)]
        pub(crate) enum Kind {
            $($kind),*
        }

        impl Kind {
            pub fn word(self) -> &'static str {
                match self {
                    $(Self::$kind => $word),*
                }
            }

            fn parse(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$kind),)*
                    _ => None,
                }
            }
        }
    };
}

kinds! {
    Load = "load", Call = "call", Answer = "answer", Refuse = "refuse", Cancel = "cancel", Recall = "recall",
    Ping = "ping", Pong = "pong", Exit = "exit", Ready = "ready", Began = "began", Skipped = "skipped", Ask = "ask",
    Ok = "ok", Text = "text", Fail = "fail", Stopped = "stopped", Stray = "stray", Unsound = "unsound", Fatal = "fatal",
    Started = "started", Invalid = "invalid",
}

pub(crate) struct Message<'a> {
    pub kind: Kind,
    pub call: u64,
    pub number: u64,
    pub json: &'a str,
}

impl<'a> Message<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let mut parts = line.trim_end().splitn(4, ' ');
        let (kind, call, number, json) = (parts.next()?, parts.next()?, parts.next()?, parts.next()?);
        Some(Self { kind: Kind::parse(kind)?, call: call.parse().ok()?, number: number.parse().ok()?, json })
    }
}
