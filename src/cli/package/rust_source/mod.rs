//! What syn can tell about a library's functions without building it.

mod callable;
mod features;
mod items;
mod library;
mod names;
mod passing;
mod problem;
mod resolve;
mod signature;
mod types;

pub use callable::{Callable, Parameter, Role, Start};
pub use features::{Features, Gate};
pub use library::{Library, declares_module};
pub use names::is_keyword;
pub use problem::{Fault, Problem};
