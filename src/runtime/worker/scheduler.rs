//! Decides which thread runs a call.
//!
//! Every call has a thread to itself, so one that blocks or spins holds up no other, and futures need not be `Send`.
//! A function that has proved quick borrows the thread that received its call, which saves two context switches; a
//! watchdog gives that thread's duty to a new one if the function is slow after all.

use crate::lock::lock;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::Duration;

pub(crate) type Job = Box<dyn FnOnce() + Send>;

/// What a main thread gets on Linux and macOS, so that a function has as much stack as under `cargo run`.
const STACK_BYTES: usize = 8 << 20;
const IDLE_THREAD_LIFE: Duration = Duration::from_secs(10);
const WATCHDOG_TICK: Duration = Duration::from_millis(10);

struct Pool {
    jobs: VecDeque<Job>,
    idle: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { jobs: VecDeque::new(), idle: 0 });
static WORK: Condvar = Condvar::new();

fn spawn(run: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    thread::Builder::new().name("function".into()).stack_size(STACK_BYTES).spawn(run).map(drop)
}

/// Runs `job` on an idle thread, or on a new one.
pub(crate) fn on_own_thread(job: Job) {
    let mut pool = lock(&POOL);
    pool.jobs.push_back(job);
    let has_idle_thread = pool.jobs.len() <= pool.idle;
    drop(pool);
    if has_idle_thread {
        WORK.notify_one();
    } else if let Err(error) = spawn(work) {
        eprintln!("warning: cannot start a thread, so a call waits for a free one: {error}");
    }
}

fn work() {
    let mut pool = lock(&POOL);
    loop {
        if let Some(job) = pool.jobs.pop_front() {
            drop(pool);
            job();
            pool = lock(&POOL);
            continue;
        }
        pool.idle += 1;
        let (woken, wait) = WORK.wait_timeout(pool, IDLE_THREAD_LIFE).unwrap_or_else(PoisonError::into_inner);
        pool = woken;
        pool.idle -= 1;
        if wait.timed_out() && pool.jobs.is_empty() {
            return;
        }
    }
}

struct Relay<F> {
    next: Mutex<F>,
    /// Odd while the leading thread is inside a job.
    turn: AtomicU64,
    watchdog: Thread,
    watchdog_asleep: AtomicBool,
    finished: AtomicBool,
}

/// Calls `next` and runs each job it returns on the same thread, until it returns `None`.
///
/// The calling thread is the watchdog: when a job outlasts a tick, another thread goes on calling `next`.
pub(crate) fn relay<F: FnMut() -> Option<Job> + Send + 'static>(next: F) -> std::io::Result<()> {
    let relay = Arc::new(Relay {
        next: Mutex::new(next),
        turn: AtomicU64::new(0),
        watchdog: thread::current(),
        watchdog_asleep: AtomicBool::new(false),
        finished: AtomicBool::new(false),
    });
    let start_leader = || {
        let relay = relay.clone();
        spawn(move || relay.lead())
    };
    start_leader()?;
    while !relay.finished.load(SeqCst) {
        let seen = relay.turn.load(SeqCst);
        thread::park_timeout(WATCHDOG_TICK);
        if seen % 2 == 1 {
            if relay.turn.compare_exchange(seen, seen + 1, SeqCst, SeqCst).is_ok() {
                start_leader()?;
            }
        } else {
            relay.watchdog_asleep.store(true, SeqCst);
            if relay.turn.load(SeqCst) == seen && !relay.finished.load(SeqCst) {
                thread::park();
            }
            relay.watchdog_asleep.store(false, SeqCst);
        }
    }
    Ok(())
}

impl<F: FnMut() -> Option<Job>> Relay<F> {
    fn lead(&self) {
        // A panic in `next` must end the relay too, or the process would hang.
        let next = || std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| lock(&self.next)())).ok().flatten();
        while let Some(job) = next() {
            let turn = self.turn.fetch_add(1, SeqCst) + 1;
            if self.watchdog_asleep.load(SeqCst) {
                self.watchdog.unpark();
            }
            job();
            if self.turn.compare_exchange(turn, turn + 1, SeqCst, SeqCst).is_err() {
                return;
            }
        }
        self.finished.store(true, SeqCst);
        self.watchdog.unpark();
    }
}
