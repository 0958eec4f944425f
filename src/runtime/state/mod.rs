//! What all of a server's connections share.

pub(crate) mod admission;
pub(crate) mod catalog;
pub(crate) mod metrics;
pub(crate) mod package;
pub(crate) mod quota;
pub(crate) mod server;
mod startup;
pub(crate) mod tasks;
