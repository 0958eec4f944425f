use crate::lint::{Level, Report, Rule, Subject};
use crate::package::rust_source::Fault;

pub const RULE: Rule = Rule { name: "function-signature", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A Rust function is not public, or has a signature that the bridge cannot call.

It may be async or blocking. It takes one struct of all the arguments, or a parameter for each, by value or by
reference. It may also take a `Context`, and `&self` or a reference to what `start` returned. It returns a
`Serialize` value, or a `Result` of one. It is not unsafe, and generic only as in `impl AsRef<str>`.";

fn check(subject: &Subject, report: &mut Report) {
    for (entry, problem) in
        super::missing_function::problems(subject).filter(|(_, problem)| problem.fault == Fault::Signature)
    {
        report.at(entry.at("function"), problem.message).help(problem.help);
    }
}
