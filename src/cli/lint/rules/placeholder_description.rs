use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "placeholder-description", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A description is a placeholder, or only repeats the tool's name.

It is long enough to pass `description-length`, and tells a model nothing.";

fn check(subject: &Subject, report: &mut Report) {
    // A server of to-do lists has true descriptions that start with "TODO".
    let placeholder = crate::util::regex!(concat!(
        // A marker in capitals, alone or before a note to the author.
        r"(?-u)^(?:TODO|FIXME|TBD|XXX)(?:$|\s*[:.!(]|\s+-|\s+(?i:add|describe|document|fill|replace|write)\b)",
        // In upper or lower case: a typical opening, or a stock phrase as the whole text.
        r"|(?i)^(?:(?:todo|fixme|tbd)\s*:|lorem ipsum",
        r"|(?:tbd|[.?_-]+|no description(?: provided| available| yet)?",
        r"|(?:your|add a|insert) (?:tool )?description(?: here)?|(?:tool )?description (?:goes )?here)\.?$)",
    ));
    // These words can describe a property, but never a tool.
    let is_filler_word = |text: &str| {
        ["todo", "placeholder", "description", "tool description"]
            .contains(&&*text.trim_end_matches('.').to_lowercase())
    };
    let entries = subject.entries().map(|entry| (&entry.pointer, entry.value, Some(entry.name())));
    for (pointer, owner, name) in entries.chain(subject.nodes().map(|(_, node)| (&node.pointer, node.value, None))) {
        let Some(text) = owner["description"].as_str().map(str::trim).filter(|text| !text.is_empty()) else { continue };
        if placeholder.is_match(text) || name.is_some_and(|name| text == name || is_filler_word(text)) {
            report
                .at(format!("{pointer}/description"), "this description is a placeholder")
                .help("write what a model needs to know");
        }
    }
}
