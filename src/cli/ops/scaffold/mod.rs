//! Creates packages from templates, and adds to them.
//!
//! The operations (`new`, `init`, `add`, `adopt`, `update` and `check`) are built on `template`, which is built on
//! `parts`.

pub mod add;
pub mod adopt;
pub mod check;
pub mod functions;
pub mod import;
pub mod init;
mod membership;
pub mod new;
mod parts;
pub mod template;
pub mod update;
mod workflows;
