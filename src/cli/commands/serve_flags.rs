//! The serving flags, both parsed and as they were typed, so that `run` can pass them on to a compiled server.

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use mcp_tools_runtime::ServeOptions;
use std::ffi::OsString;

pub struct ServeFlags {
    pub options: ServeOptions,
    /// Each is `--flag` or `--flag=VALUE`.
    pub typed: Vec<OsString>,
}

impl FromArgMatches for ServeFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut typed = Vec::new();
        for argument in ServeOptions::augment_args(Command::default()).get_arguments() {
            let (id, flag) = (argument.get_id().as_str(), format!("--{}", argument.get_long().unwrap_or_default()));
            if matches.value_source(id) != Some(ValueSource::CommandLine) {
                continue;
            }
            if argument.get_action().takes_values() {
                let values = matches.get_raw(id).into_iter().flatten();
                typed.extend(values.map(|value| OsString::from_iter([flag.as_ref(), "=".as_ref(), value])));
            } else {
                typed.push(flag.into());
            }
        }
        Ok(Self { options: ServeOptions::from_arg_matches(matches)?, typed })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl Args for ServeFlags {
    fn augment_args(command: Command) -> Command {
        ServeOptions::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        ServeOptions::augment_args_for_update(command)
    }
}
