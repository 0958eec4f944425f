//! How long operations say what they are doing, without knowing where that is shown.

/// Receives what an operation has to say before it has finished. Its results go in the report that it returns.
pub trait Progress: Sync {
    /// A step, worded as cargo does: `status("Fetching", url)`.
    fn status(&self, verb: &str, message: &str);

    /// Something that the user should know at once, although the operation goes on.
    fn warn(&self, message: &str);
}
