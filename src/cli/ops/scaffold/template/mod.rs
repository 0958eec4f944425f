//! Finds a template, loads it, gets values for its variables, and renders it.

pub mod answers;
pub mod clones;
mod engine;
pub mod load;
pub mod names;
mod quoting;
pub mod record;
pub mod render;
pub(super) mod secrets;
pub mod source;
