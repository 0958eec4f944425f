//! How soon something that failed to start is tried again.

use std::fmt;
use std::time::Duration;
use tokio::time::Instant;

const FIRST: Duration = Duration::from_millis(250);
const LONGEST: Duration = Duration::from_secs(10);

/// Why a function cannot run now.
pub(super) struct Unavailable {
    pub cause: String,
    /// How long it is until the next attempt may begin.
    wait: Option<Duration>,
}

/// Refuses an attempt that comes too soon after a failure, which itself followed `earlier_failures` in a row.
pub(super) fn check(cause: &str, failed_at: Instant, earlier_failures: u32) -> Result<(), Unavailable> {
    let back_off = (FIRST * (1 << earlier_failures.min(8))).min(LONGEST);
    match back_off.checked_sub(failed_at.elapsed()) {
        None => Ok(()),
        wait => Err(Unavailable { cause: cause.into(), wait }),
    }
}

impl From<String> for Unavailable {
    fn from(cause: String) -> Self {
        Self { cause, wait: None }
    }
}

impl fmt::Display for Unavailable {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.cause)?;
        match self.wait {
            Some(wait) => write!(formatter, "\nIt will not be started again for {:.1} s.", wait.as_secs_f32()),
            None => Ok(()),
        }
    }
}
