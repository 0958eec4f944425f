use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "pattern-lookaround", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A pattern in an input schema looks ahead or behind.

OpenAI refuses every request for it. Check that part in the function.";

fn check(subject: &Subject, report: &mut Report) {
    for node in subject.input_nodes().filter(|node| node.value["pattern"].as_str().is_some_and(looks_around)) {
        report.at(node.at("pattern"), "look-around in a pattern makes OpenAI refuse every request");
    }
}

pub(super) fn looks_around(pattern: &str) -> bool {
    let without_literals = escapes_and_classes().replace_all(pattern, "_");
    ["(?=", "(?!", "(?<=", "(?<!"].iter().any(|opening| without_literals.contains(opening))
}

pub(super) fn escapes_and_classes() -> &'static regex::Regex {
    crate::util::regex!(r"\\.|\[(?:\\.|[^\]\\])*\]")
}
