//! Lets a slow operation report its steps, without knowing where they are shown.

use crate::util::error::Result;
use std::path::Path;

/// Receives what an operation has to say before it has finished. Its results go in the report that it returns.
pub trait Progress: Sync {
    /// A step, worded as cargo does: `status("Fetching", url)`.
    fn status(&self, verb: &str, message: &str);

    /// A step that failed.
    fn failed(&self, verb: &str, message: &str);

    /// Something that the user should know at once, although the operation goes on.
    fn warn(&self, message: &str);

    fn note(&self, message: &str);

    /// The compiler's or the linter's findings, already rendered.
    fn diagnostics(&self, rendered: &str);

    /// Names a file that was made, and that is of use even if a later step fails.
    fn produced(&self, path: &Path) -> Result;

    /// A spinner for a build. Its position is the number of crates compiled.
    fn build_spinner(&self) -> indicatif::ProgressBar;

    /// Whether diagnostics should be rendered in colour.
    fn has_color(&self) -> bool;

    /// Whether a person is there, whom git or npm may ask for a password.
    fn is_interactive(&self) -> bool;
}
