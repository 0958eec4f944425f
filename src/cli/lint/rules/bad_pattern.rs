use crate::document::child_pointer;
use crate::lint::subject::Subschema;
use crate::lint::{Level, Report, Rule, Subject};
use mcp_tools_runtime::schema::Schema;
use serde_json::json;

pub const RULE: Rule = Rule { name: "bad-pattern", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A `pattern` is not a regular expression.

JSON Schema reads a pattern as JavaScript does with the `u` flag, which refuses a bare `{`, a class such as `[\\w-.]`,
a needless escape such as `\\_`, and other languages' syntax such as `(?i)`, `\\z` and `[[:alpha:]]`. One of them
can lose a client every tool. `run` stops only if the server cannot read it either. In YAML, single quotes keep
backslashes as they are.";

fn check(subject: &Subject, report: &mut Report) {
    for (root, node) in subject.nodes() {
        for (pointer, pattern) in patterns(node) {
            let stops_running = root.compiled().is_err() && !server_reads(pattern);
            if let Some(why) = javascript_error(pattern) {
                let found = report.at(pointer, format!("`{pattern}` is not a valid regular expression: {why}"));
                found.help(
                    "patterns are JavaScript's with the `u` flag: escape a literal bracket, and a `-` inside a class, \
                     but nothing that has no special meaning",
                );
                found.level = if stops_running { Level::Error } else { Level::Deny };
            } else if stops_running {
                report
                    .at(pointer, format!("the server cannot read the pattern `{pattern}`"))
                    .help("write it more simply");
            }
        }
    }
}

/// Whether both clients and the server can read `pattern`.
pub(super) fn is_readable(pattern: &str) -> bool {
    javascript_error(pattern).is_none() && server_reads(pattern)
}

/// Whether model APIs accept `pattern` too.
pub fn is_portable(pattern: &str) -> bool {
    !super::pattern_lookaround::looks_around(pattern) && is_readable(pattern)
}

/// Whether a pattern of `node` keeps its schema from being compiled.
pub(super) fn stops_compiling(node: &Subschema) -> bool {
    patterns(node).iter().any(|(_, pattern)| !server_reads(pattern))
}

fn javascript_error(pattern: &str) -> Option<String> {
    if let Err(error) = regress::Regex::with_flags(pattern, "u") {
        return Some(error.to_string());
    }
    // The library takes two things that Node 22 refuses.
    let mut pieces =
        crate::util::regex!(r"(\\[bB][*+?{])|(\(\?[ims-]+:)|\\.|\[(?:\\.|[^\]\\])*\]").captures_iter(pattern);
    pieces.find_map(|piece| match (piece.get(1), piece.get(2)) {
        (Some(_), _) => Some("a word boundary cannot be repeated".into()),
        (_, Some(_)) => Some("flags on a group need Node 23".into()),
        _ => None,
    })
}

fn server_reads(pattern: &str) -> bool {
    Schema::new(&json!({ "pattern": pattern })).is_ok()
}

/// Each with its pointer.
fn patterns<'a>(node: &Subschema<'a>) -> Vec<(String, &'a str)> {
    let keys = node.value["patternProperties"].as_object().into_iter().flatten();
    let keys = keys.map(|(key, _)| (child_pointer(&node.at("patternProperties"), key), key.as_str()));
    keys.chain(node.value["pattern"].as_str().map(|pattern| (node.at("pattern"), pattern))).collect()
}
