//! What the commands do. An operation takes plain options and returns a report; it never prints or prompts.

pub mod bundle;
pub mod compare;
pub mod dev;
pub mod install;
pub mod publish;
pub mod scaffold;
mod shipping;
pub mod sync;
pub mod test;
