//! One call shape for plain functions, and the loop of the worker process.
//!
//! Generated host crates are the intended users. This module knows nothing of MCP or of schemas, and is all that a
//! development build compiles of this crate.

mod call;
mod failure;
mod finite;
pub(crate) mod line;
pub(crate) mod scheduler;
mod serve;
pub(crate) mod wire;

pub use call::{Call, Function, Outcome};
pub use failure::{Failure, describe};
pub use serve::main;
#[cfg(feature = "bridge")]
pub(crate) use {call::Arguments, call::NEEDS_REACTOR, failure::capture_panic_stacks};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks, ignoring poison: no critical section in this crate runs a package's code.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
