//! Getting a package to other people: `build`, `package`, `publish`, downloads, `install` and `uninstall`.
//!
//! Every registry here is on loopback, and every home folder is a scratch folder.

#[path = "../support/mod.rs"]
mod support;

mod api_examples;
mod bundles;
mod derived;
mod downloads;
mod gate;
#[cfg(unix)]
mod http_tools;
#[cfg(target_os = "linux")]
mod install;
mod listing;
mod loopback;
mod npm;
#[cfg(unix)]
mod npx;
mod package;
mod registry;
mod secrets;
mod state;
mod vendored;
mod verdaccio;
mod workspace;
