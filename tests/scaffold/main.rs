//! `new`, `init`, `add`, `template` and the generated types, through the real binary.

#[path = "../support/mod.rs"]
mod support;

mod adding;
mod adopting;
mod built_in;
mod desk;
mod init;
mod keeping;
mod members;
mod new;
mod porting;
mod quoting;
mod renames;
mod rendering;
mod secrets;
mod sources;
mod sqlite;
mod terminal;
mod types;
mod update;
mod workflows;
