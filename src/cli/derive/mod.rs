//! Turns what a function's code says about it into the derived keys of its manifest entry.

mod doc_comment;
mod key_edits;
mod missing_derives;
mod normalize;
pub mod rust;
#[cfg(test)]
mod tests;
mod update;

pub use key_edits::KeyEdits;
pub use update::{Described, Origin, Update, update};
