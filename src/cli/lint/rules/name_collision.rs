use crate::codegen::names;
use crate::document::child_pointer;
use crate::lint::subject::Entry;
use crate::lint::{Level, Report, Rule, Subject};
use std::collections::HashMap;

pub const RULE: Rule = Rule { name: "name-collision", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
Two names become the same in generated code.

Tools such as `get-user` and `get_user`, or properties such as `userId` and `user_id`, are told apart in
`src/mcp.rs` only by a number that follows their order. Models confuse them too.";

fn check(subject: &Subject, report: &mut Report) {
    let gets_types = |tool: &Entry| tool.value.get("http").is_none();
    let mut distinct = |convert: fn(&str) -> String, written: &mut dyn Iterator<Item = (String, &str)>| {
        let mut first = HashMap::new();
        for (pointer, name) in written {
            let (earlier_pointer, earlier) = first.entry(convert(name)).or_insert((pointer.clone(), name));
            if *earlier != name {
                report.at(pointer, format!("`{name}` and `{earlier}` both become `{}`", convert(name))).related =
                    Some((earlier_pointer.clone(), "the other"));
            }
        }
    };
    distinct(
        names::pascal_case,
        &mut subject.tools.iter().filter(|tool| gets_types(tool)).map(|tool| (tool.at("name"), tool.name())),
    );
    let is_rust = subject.project.is_some_and(|project| project.is_rust());
    for (_, node) in subject.nodes().filter(|(root, _)| (root.is_input || is_rust) && gets_types(&root.tool)) {
        let properties = node.value["properties"].as_object().into_iter().flatten();
        distinct(
            names::snake_case,
            &mut properties.map(|(name, _)| (child_pointer(&node.at("properties"), name), name.as_str())),
        );
    }
}
