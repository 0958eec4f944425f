//! Puts off Ctrl-C and requests to terminate while files are being changed.

use libc::c_int;
use std::cell::Cell;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Mutex, PoisonError};

#[cfg(unix)]
const SIGNALS: [c_int; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];
#[cfg(windows)]
const SIGNALS: [c_int; 2] = [libc::SIGINT, libc::SIGTERM];

/// One bit for each signal that has arrived.
static ARRIVED: AtomicI32 = AtomicI32::new(0);

/// Runs `work` to its end. A signal that arrives meanwhile then has its usual effect.
pub fn deferred<T>(work: impl FnOnce() -> T) -> T {
    static TURN: Mutex<()> = Mutex::new(());
    thread_local!(static IS_DEFERRING: Cell<bool> = const { Cell::new(false) });
    if IS_DEFERRING.replace(true) {
        return work();
    }
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let restorers = SIGNALS.map(divert);
    let result = work();
    IS_DEFERRING.set(false);
    for restore in restorers {
        restore();
    }
    let arrived = ARRIVED.swap(0, Ordering::SeqCst);
    for signal in SIGNALS.into_iter().filter(|signal| arrived & (1 << signal) != 0) {
        // SAFETY: raising a signal touches no memory.
        unsafe { libc::raise(signal) };
    }
    result
}

extern "C" fn note(signal: c_int) {
    ARRIVED.fetch_or(1 << signal, Ordering::SeqCst);
    // Windows resets the handler each time, and a second Ctrl-C must wait too.
    #[cfg(windows)]
    let _ = divert(signal);
}

/// Sends `signal` to `note`, and returns what undoes that. signal-hook cannot put an earlier handler back.
#[cfg(unix)]
fn divert(signal: c_int) -> impl FnOnce() {
    // SAFETY: zeroes are a valid `sigaction`, `note` only sets an atomic, and `earlier` is what the system gave.
    unsafe {
        let (mut noting, mut earlier): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        noting.sa_sigaction = note as *const () as libc::sighandler_t;
        noting.sa_flags = libc::SA_RESTART;
        libc::sigaction(signal, &noting, &mut earlier);
        move || {
            libc::sigaction(signal, &earlier, std::ptr::null_mut());
        }
    }
}

#[cfg(windows)]
fn divert(signal: c_int) -> impl FnOnce() {
    // SAFETY: `note` is safe on any thread, and `earlier` is what the system gave.
    unsafe {
        let earlier = libc::signal(signal, note as *const () as libc::sighandler_t);
        move || {
            libc::signal(signal, earlier);
        }
    }
}
