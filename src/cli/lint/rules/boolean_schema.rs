use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "boolean-schema", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
The schema of a top-level property is `true` or `false`.

Claude Code and clients on the TypeScript and Python SDKs then lose all of the server's tools, often silently. Write
`{}` for `true`, or better a schema with a `type`.";

fn check(subject: &Subject, report: &mut Report) {
    let booleans = subject.nodes().filter(|(_, node)| node.value.is_boolean() && node.property.is_some());
    // The SDKs check only the top-level properties.
    for (_, node) in booleans.filter(|(root, node)| node.pointer[root.pointer.len()..].matches('/').count() == 2) {
        report
            .at(&node.pointer, "a boolean schema makes Claude Code and SDK clients drop every tool of the server")
            .help(match node.property {
                Some("additionalProperties") => "indent it less, to stand beside `properties`",
                _ => "give the property a `type`",
            });
    }
}
