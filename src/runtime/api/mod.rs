//! What embedders and built executables call.

pub(crate) mod builder;
pub mod context;
pub mod executable;
mod serve;
pub(crate) mod server;
pub mod shipped;
