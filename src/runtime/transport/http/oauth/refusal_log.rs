//! Tells the operator why tokens are refused, without letting callers flood the log.

use crate::lock::lock;
use crate::support::stderr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

const WINDOW: Duration = Duration::from_secs(10);
const MAX_LINES_PER_WINDOW: usize = 20;

/// When the current window began, and the reasons that were logged in it.
#[derive(Default)]
pub(super) struct RefusalLog(Mutex<Option<(Instant, Vec<String>)>>);

impl RefusalLog {
    /// A reason is logged once in a window, so that one client's retries do not hide another's fault.
    pub fn record(&self, why: &str) {
        let mut window = lock(&self.0);
        window.take_if(|(began, _)| began.elapsed() >= WINDOW);
        let (_, logged) = window.get_or_insert_with(|| (Instant::now(), Vec::new()));
        if logged.len() < MAX_LINES_PER_WINDOW && !logged.iter().any(|earlier| earlier == why) {
            logged.push(why.into());
            stderr::line(format_args!("warning: refused a token: {why}"));
        }
    }
}
