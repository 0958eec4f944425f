//! `validate`, `explain`, `schema` and `diff`. Nothing here builds a package.

#[path = "../support/mod.rs"]
mod support;

mod clients;
mod diff;
mod fix;
mod formats;
mod functions;
mod levels;
mod package;
mod policy;
mod rules;
mod saved_files;
mod snapshots;
mod tools_list;
