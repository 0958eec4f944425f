use crate::codegen::names::snake_case;
use crate::lint::{Level, Report, Rule, Subject};
use mcp_tools_runtime::schema::Types;

pub const RULE: Rule = Rule { name: "secret-argument", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
An argument looks as if it takes a secret.

Whatever a model sends stays in the conversation and in its logs. Read the secret from a variable listed under
`environment`.";

fn check(subject: &Subject, report: &mut Report) {
    let secret = crate::util::regex!(concat!(
        r"(?:^|_)(?:password|passwd|passphrase|api_?key|api_secret|client_secret|secret_key|secret_access_key",
        r"|private_key|(?:access|auth|bearer|refresh|api|bot|github|gitlab|slack)_token)$|^secret$",
    ));
    for node in subject.input_nodes().filter(|node| !node.has("enum")) {
        if let Some(name) = node.property.filter(|name| secret.is_match(&snake_case(name)))
            && node.schema.allowed_types().has(Types::STRING)
        {
            report
                .at(&node.pointer, format!("the argument `{name}` looks like a secret"))
                .help("list a variable under `environment` in its place");
        }
    }
}
