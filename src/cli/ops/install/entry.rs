//! A server's entry, in the form that a client reads. No secret's value is ever written.

use super::clients::{Client, References, Shape};
use crate::util::progress::Progress;
use mcp_tools_runtime::environment::{forwarding_name, value_of};
use mcp_tools_runtime::manifest::Variable;
use serde_json::{Value, json};
use std::path::Path;

/// The program that an entry starts.
pub fn program_of(entry: &Value) -> Option<&Path> {
    entry["command"].as_str().or(entry["command"][0].as_str()).map(Path::new)
}

pub struct Entry {
    /// What is set. Whatever else the user has put in the entry stays.
    pub members: Value,
    /// Names in `env` whose references, from an earlier `install`, would now hide the real values.
    pub outdated: Vec<String>,
}

impl Entry {
    pub fn new(client: &Client, program: &Path, arguments: &[String]) -> Self {
        let members = match client.shape {
            Shape::Plain => json!({ "command": program, "args": arguments }),
            Shape::Typed => json!({ "type": "stdio", "command": program, "args": arguments }),
            Shape::CommandList => {
                json!({ "type": "local", "command": ([&[program.display().to_string()], arguments].concat()) })
            }
        };
        Self { members, outdated: Vec::new() }
    }

    /// Makes `variables` reach the server, except for those that the user gave a value in our `old` entry.
    pub fn pass_on(&mut self, variables: &[Variable], client: &Client, old: &Value, progress: &dyn Progress) {
        let mut listed = old["env_vars"].as_array().cloned().unwrap_or_default();
        for variable in variables {
            let name = &variable.name;
            let (required, optional, env) =
                (format!("${{{name}}}"), format!("${{{name}:-}}"), format!("${{env:{name}}}"));
            let earlier = old[if client.shape == Shape::CommandList { "environment" } else { "env" }].get(name);
            let is_ours = |value: &Value| match client.references {
                References::Shell => *value == required || *value == optional,
                References::Forwarded => *value == env,
                _ => false,
            };
            if earlier.is_some_and(|value| !is_ours(value)) {
                continue;
            }
            match client.references {
                References::Inherited => {}
                References::Shell if !variable.required => self.members["env"][name] = optional.into(),
                References::Shell | References::Plain => self.members["env"][name] = required.into(),
                References::Env => self.members["env"][name] = env.into(),
                References::Forwarded => {
                    self.members["env"][forwarding_name(name)] = env.into();
                    self.outdated.push(name.clone());
                }
                References::ByName if listed.contains(&json!(name)) => {}
                References::ByName => listed.push(json!(name)),
                References::None => match value_of(name).filter(|_| !variable.secret) {
                    Some(value) => self.members["env"][name] = value.into(),
                    None if variable.default.is_some() && value_of(name).is_none() => {}
                    None => progress.warn(&add_it_yourself(client, variable)),
                },
            }
            if variable.required && client.references != References::None {
                progress.note(&format!("{name} must be set in the environment that {} is started in", client.name));
            }
        }
        if !listed.is_empty() {
            self.members["env_vars"] = listed.into();
        }
    }
}

fn add_it_yourself(client: &Client, variable: &Variable) -> String {
    let need = if variable.required { "required" } else { "optional" };
    let bundle = if client.name == "claude-desktop" {
        ", or use a bundle from `cargo mcp package --format mcpb`, which asks for it"
    } else {
        ""
    };
    format!(
        "{} cannot refer to a variable: add the {need} {} under the entry's \"env\" yourself{bundle}",
        client.name, variable.name
    )
}
