use crate::codegen::names;
use crate::lint::{Level, Report, Rule, Subject};
use crate::package::project::Language;
use heck::ToLowerCamelCase;

pub const RULE: Rule = Rule { name: "function-name-case", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A function's name is not in its language's style.

Rust functions are snake_case, and JavaScript functions are camelCase.";

fn check(subject: &Subject, report: &mut Report) {
    for (entry, file, function) in subject.functions() {
        let function = function.rsplit("::").next().unwrap_or(function);
        let (style, better) = match Language::of_file(file) {
            Some(Language::Rust) if !names::is_snake_case(function.trim_start_matches("r#")) => {
                ("snake_case", names::snake_case(function))
            }
            Some(Language::JavaScript) if function.contains(['_', '-']) || function.starts_with(char::is_uppercase) => {
                ("camelCase", function.to_lower_camel_case())
            }
            _ => continue,
        };
        report
            .at(entry.at("function"), format!("the function name `{function}` is not {style}"))
            .help(format!("rename it to `{better}`"));
    }
}
