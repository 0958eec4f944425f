use crate::document::child_pointer;
use crate::lint::subject::Subschema;
use crate::lint::{Level, Report, Rule, Subject};
use mcp_tools_runtime::schema::Schema;
use serde_json::json;

pub const RULE: Rule = Rule { name: "bad-pattern", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A `pattern` is not a regular expression.

No value could be checked against it. JSON Schema reads a pattern as JavaScript does with the `u` flag, which refuses
a bare `{` and a class such as `[\\w-.]`. In YAML, single quotes keep backslashes as they are.";

fn check(subject: &Subject, report: &mut Report) {
    for (pointer, pattern) in
        subject.nodes().filter(|(root, _)| root.compiled().is_err()).flat_map(|(_, node)| problems(node))
    {
        report
            .at(pointer, format!("`{pattern}` is not a valid regular expression"))
            .help("patterns are JavaScript's with the `u` flag: escape a literal bracket, and a `-` inside a class");
    }
}

pub(super) fn problems<'a>(node: &Subschema<'a>) -> Vec<(String, &'a str)> {
    let keys = node.value["patternProperties"].as_object().into_iter().flatten();
    let keys = keys.map(|(key, _)| (child_pointer(&node.at("patternProperties"), key), key.as_str()));
    let patterns = keys.chain(node.value["pattern"].as_str().map(|pattern| (node.at("pattern"), pattern)));
    patterns.filter(|(_, pattern)| Schema::new(&json!({ "pattern": pattern })).is_err()).collect()
}
