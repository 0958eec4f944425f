//! The linter. It reads a manifest or a `tools/list` result, and never runs a package's code.

pub mod check;
mod client;
mod derived;
mod engine;
pub mod fix;
pub mod output;
pub mod reference;
mod rule;
mod rules;
mod subject;

pub use client::Client;
pub use engine::{Levels, check_project, check_tools_list, rule};
pub use rule::{Diagnostic, Fix, Level, Report, Rule};
pub use rules::invalid_template::looks_like_uri;
pub use rules::{RULES, description_length};
pub use subject::Subject;
