//! Turns an OpenAPI or Swagger document into HTTP tools, and keeps a manifest in step with it.
//!
//! Documents often break their own version's rules, so they are read as plain values, and every version's spelling is
//! accepted in all of them.

mod arguments;
mod body;
mod filter;
mod follow;
mod import;
mod media;
mod names;
mod operation;
mod parameters;
mod prose;
mod schema;
mod security;
mod servers;
mod source;

pub use filter::widened;
pub use follow::{Change, follow};
pub use import::{Import, import};
pub use names::api_name;
pub use source::Source;
