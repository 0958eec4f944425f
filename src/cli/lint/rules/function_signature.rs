use crate::lint::{Level, Report, Rule, Subject};
use crate::package::rust_source::Fault;

pub const RULE: Rule = Rule { name: "function-signature", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A Rust function is not public, or has a signature that the bridge cannot call.

It may be async or blocking. It takes nothing, one argument that implements `Deserialize`, or that and a `Context`,
and returns a `Result` of any `Serialize` value and any `Display` error.";

fn check(subject: &Subject, report: &mut Report) {
    for (entry, problem) in
        super::missing_function::problems(subject).filter(|(_, problem)| problem.fault == Fault::Signature)
    {
        report.at(entry.at("function"), problem.message).help(problem.help);
    }
}
