//! What the commands do. An operation takes plain options and returns a report; it never prints or prompts.

pub mod dev;
pub mod install;
pub mod release;
pub mod scaffold;
pub mod test;
