//! Judges whether a function is quick enough to run on the thread that reads its calls.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A call this short costs less than handing it to another thread and back.
const QUICK_CALL: Duration = Duration::from_micros(250);
/// A call this long would have held up the reader noticeably.
const SLOW_CALL: Duration = Duration::from_millis(5);
const PROOFS_AFTER_SLOW_CALL: u32 = 1000;
const NEVER_QUICK: u32 = u32::MAX;

pub(super) struct Pace {
    /// How many more quick calls it takes for the function to count as quick.
    proofs_needed: AtomicU32,
    running: AtomicU32,
}

impl Pace {
    pub fn new() -> Self {
        Self { proofs_needed: AtomicU32::new(1), running: AtomicU32::new(0) }
    }

    /// Never while a call is running, since that one may be the first slow one of many.
    pub fn is_quick(&self) -> bool {
        self.proofs_needed.load(Relaxed) == 0 && self.running.load(Relaxed) == 0
    }

    pub fn begin(&self) -> Instant {
        self.running.fetch_add(1, Relaxed);
        Instant::now()
    }

    pub fn end(&self, began: Instant, waited: bool) {
        let (time, needed) = (began.elapsed(), self.proofs_needed.load(Relaxed));
        if waited || needed == NEVER_QUICK {
            self.proofs_needed.store(NEVER_QUICK, Relaxed);
        } else if time >= QUICK_CALL {
            self.proofs_needed.fetch_max(if time >= SLOW_CALL { PROOFS_AFTER_SLOW_CALL } else { 1 }, Relaxed);
        } else if needed > 0 {
            // If another call has just changed the count, its word stands.
            let _ = self.proofs_needed.compare_exchange(needed, needed - 1, Relaxed, Relaxed);
        }
        self.running.fetch_sub(1, Relaxed);
    }
}
