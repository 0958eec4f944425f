//! Shows the steps of a release as they pass or fail.

use crate::util::error::Result;
use crate::util::progress::Progress;

/// Runs the steps, and reports each one's outcome.
pub(super) struct Checklist<'a> {
    pub progress: &'a dyn Progress,
    /// Says what has been uploaded, for the message of a step that fails afterwards.
    pub uploaded: Option<String>,
}

impl Checklist<'_> {
    pub fn step<T>(&self, name: &str, run: impl FnOnce() -> Result<T>) -> Result<T> {
        let result = run();
        match (&result, &self.uploaded) {
            (Ok(_), _) => self.progress.status("[x]", name),
            (Err(_), None) => self.progress.failed("[ ]", &format!("{name}; nothing was uploaded")),
            (Err(_), Some(done)) => {
                self.progress.failed("[ ]", &format!("{name}; {done}, and the same command does only what is left"))
            }
        }
        result
    }
}
