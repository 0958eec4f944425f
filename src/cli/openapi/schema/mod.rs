//! A document's schemas as lean JSON Schema 2020-12.
//!
//! Each step may accept more than the document does, and never less: the API still checks what is left out here.

mod budget;
mod finish;
mod merge;
mod read;

pub use budget::fit_budget;
pub use finish::{Finisher, Nulls};
pub use merge::{Draft, OtherKeys, object_of_union};
pub use read::Reader;
