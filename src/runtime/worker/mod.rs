//! One call shape for plain functions, and the loop of the worker process.
//!
//! Generated host crates are the intended users. This module knows nothing of MCP or of schemas, and is all that a
//! development build compiles of this crate.

mod call;
pub(crate) mod channel;
mod failure;
mod finite;
mod pace;
mod parameters;
mod reader;
pub mod rehearsal;
pub mod returned;
pub(crate) mod scheduler;
mod serve;
pub(crate) mod start;
pub(crate) mod wire;

pub use call::{Call, Function};
pub use failure::{Failure, Outcome, describe};
pub use parameters::Parameters;
pub use serve::main;
pub use start::Start;
#[cfg(feature = "bridge")]
pub(crate) use {call::Arguments, call::NEEDS_REACTOR, failure::capture_panic_stacks};
