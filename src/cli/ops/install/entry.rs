//! A server's entry, in the form that a client reads. No secret's value is ever written.

use super::clients::{Client, References, Scope, Shape};
use crate::util::progress::Progress;
use mcp_tools_runtime::environment::{forwarding_name, value_of};
use mcp_tools_runtime::manifest::Variable;
use serde_json::{Value, json};

/// The program that an entry starts, and then its arguments.
pub fn words_of(entry: &Value) -> Vec<&str> {
    let listed = entry["command"].as_array().or(entry["args"].as_array()).into_iter().flatten();
    entry["command"].as_str().into_iter().chain(listed.filter_map(Value::as_str)).collect()
}

pub struct Entry {
    /// What is set. Whatever else the user has put in the entry stays.
    pub members: Value,
    /// Names in `env` whose references, from an earlier `install`, would now hide the real values.
    pub outdated: Vec<String>,
    scope: Scope,
}

impl Entry {
    /// `words` are the program, and then its arguments.
    pub fn new(client: &Client, scope: Scope, words: &[String]) -> Self {
        let (program, arguments) = (&words[0], &words[1..]);
        let members = match client.shape {
            Shape::Plain => json!({ "command": program, "args": arguments }),
            Shape::Typed => json!({ "type": "stdio", "command": program, "args": arguments }),
            Shape::CommandList => json!({ "type": "local", "command": words }),
        };
        Self { members, outdated: Vec::new(), scope }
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
                // A project's file is committed, so it takes no value of this machine.
                References::None if self.scope == Scope::Project => {
                    if variable.required {
                        progress.note(&format!("{} cannot refer to {name}: set it in the package's .env", client.name));
                    }
                }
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
