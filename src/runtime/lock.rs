//! Locking that ignores poison. Every layer uses it, the worker too.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Poison can be ignored because no critical section in this crate runs a package's code.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
