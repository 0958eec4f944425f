use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "output-root", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
An output schema's root is not `type: object`.

Before revision 2026-07-28 only objects are allowed, and TypeScript clients lose all of the server's tools over any
other. Our bridge leaves such a schema out for them, so they get no structured result. Wrap the value in an object.";

fn check(subject: &Subject, report: &mut Report) {
    for root in subject.schemas.iter().filter(|root| !root.is_input && root.value["type"] != "object") {
        report.at(
            &root.pointer,
            "TypeScript clients before 2026-07-28 cannot take an output schema that is not `type: object`",
        );
    }
}
