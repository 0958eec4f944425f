//! The linter. It reads a manifest or a `tools/list` result, and never runs a package's code.

pub mod check;
mod client;
mod derived;
mod engine;
pub mod fix;
mod http;
pub mod output;
mod policy;
pub mod policy_file;
pub mod reference;
mod rule;
mod rule_set;
mod rules;
mod subject;
mod team_rule;

pub use client::Client;
pub use engine::{Levels, check_project, check_tools_list};
pub use rule::{Diagnostic, Fix, Level, Report, Rule};
pub use rule_set::RuleSet;
pub use rules::bad_pattern::is_portable as is_portable_pattern;
pub use rules::invalid_template::looks_like_uri;
pub use rules::{RULES, description_length};
pub use subject::Subject;
