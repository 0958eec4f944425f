use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "placeholder-description", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A description is a placeholder, or only repeats the tool's name.

It is long enough to pass `description-length`, and tells a model nothing.";

fn check(subject: &Subject, report: &mut Report) {
    let placeholder = crate::regex!(
        r"^(?:TODO|FIXME|TBD|XXX)\b|(?i)^(?:(?:todo|fixme|tbd)\s*(?:[:.]|$)|lorem ipsum|placeholder\W*$|no description|(?:(?:your|add a|insert|tool) )?description(?: goes)?(?: here)?\W*$|\W+$)"
    );
    let entries = subject.entries().map(|entry| (entry.at("description"), entry.value, entry.name()));
    let nodes = subject
        .nodes()
        .filter(|(_, node)| node.property != Some("description"))
        .map(|(_, node)| (node.at("description"), node.value, ""));
    for (pointer, owner, name) in entries.chain(nodes) {
        if owner["description"]
            .as_str()
            .map(str::trim)
            .is_some_and(|text| placeholder.is_match(text) || (text == name && !name.is_empty()))
        {
            report.at(pointer, "this description is a placeholder").help("write what a model needs to know");
        }
    }
}
