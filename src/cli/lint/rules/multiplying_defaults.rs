use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "multiplying-defaults", level: Level::Deny, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
Defaults within defaults turn an empty object into a huge value.

A default such as `{}` gains the defaults of its own properties. Where several of those refer to a schema that does the
same, each level multiplies the value, and a tiny call costs the server much time and memory, or is refused.";

fn check(subject: &Subject, report: &mut Report) {
    for root in subject.inputs() {
        if let Some(pointer) = root.compiled().ok().and_then(|schema| schema.multiplying_defaults()) {
            report
                .at(format!("{}{pointer}", root.pointer), "the defaults of this schema turn `{}` into a huge value")
                .help("remove `default` from the properties that hold objects with defaults of their own");
        }
    }
}
