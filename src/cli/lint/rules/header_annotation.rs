use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "header-annotation", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
An `x-mcp-header` is not as MCP demands.

Clients of revision 2026-07-28 drop the tool. It belongs on a string, integer or boolean property reached through
`properties` alone, and is an HTTP token that the tool uses once, ignoring case.";

fn check(subject: &Subject, report: &mut Report) {
    for root in subject.inputs() {
        let mut seen = std::collections::HashSet::new();
        for node in root.nodes.iter().filter(|node| node.has("x-mcp-header")) {
            let name = node.value["x-mcp-header"].as_str().unwrap_or_default();
            let is_token =
                !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c));
            let is_direct = node.depth > 0 && node.pointer[root.pointer.len()..].matches('/').count() == 2 * node.depth;
            let is_simple = ["string", "integer", "boolean"].iter().any(|name| node.has_type(name));
            if !(is_token && is_direct && is_simple && seen.insert(name.to_lowercase())) {
                report.at(
                    node.at("x-mcp-header"),
                    "clients of revision 2026-07-28 drop a tool with this header annotation",
                );
            }
        }
    }
}
