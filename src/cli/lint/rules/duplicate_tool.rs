use crate::lint::subject::Entry;
use crate::lint::{Level, Report, Rule, Subject};
use std::collections::HashMap;

pub const RULE: Rule = Rule { name: "duplicate-tool", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
Two tools have one name.

A client could reach only one of them. The same goes for resources and prompts, for a resource's address, and for a
prompt's arguments.";

fn check(subject: &Subject, report: &mut Report) {
    let mut unique = |what: &str, key: &str, entries: &[Entry]| {
        let mut first = HashMap::new();
        for (entry, text) in entries.iter().filter_map(|entry| Some((entry, entry.value[key].as_str()?))) {
            let earlier = *first.entry(text).or_insert(entry);
            if earlier.pointer != entry.pointer {
                report.at(entry.at(key), format!("the {what} `{text}` is defined twice")).related =
                    Some((earlier.at(key), "first defined here"));
            }
        }
    };
    unique("tool", "name", &subject.tools);
    unique("prompt", "name", &subject.prompts);
    for key in ["name", "uri", "uriTemplate"] {
        unique("resource", key, &subject.resources);
    }
    for prompt in &subject.prompts {
        unique("argument", "name", &prompt.items("arguments").collect::<Vec<_>>());
    }
}
