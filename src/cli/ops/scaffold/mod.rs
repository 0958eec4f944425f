//! Creates packages from templates, and adds to them.
//!
//! The operations (`new`, `init`, `add`, `update` and `check`) are built on `template`, which is built on `parts`.

pub mod add;
pub mod check;
pub mod functions;
pub mod init;
pub mod new;
mod parts;
pub mod template;
pub mod update;
