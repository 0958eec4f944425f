use crate::lint::{Level, Report, Rule, Subject, http};
use mcp_tools_runtime::manifest::Place;
use mcp_tools_runtime::suggest;

pub const RULE: Rule = Rule { name: "path-variable", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A `{variable}` in a request's path is not filled in on every call.

It needs an argument of its name that is required or has a default.";

fn check(subject: &Subject, report: &mut Report) {
    for tool in http::tools(subject).filter(|tool| tool.http.check_request().is_ok()) {
        let Some(arguments) = tool.arguments() else { continue };
        for variable in tool.http.placeholders() {
            let fills_it =
                |name: &&str| tool.http.wire_name(name) == variable && tool.http.place_of(name) == Place::Path;
            match arguments.names.iter().copied().find(fills_it) {
                Some(name) if arguments.always_given.contains(name) => {}
                Some(name) => {
                    report
                        .at(tool.request_pointer(), format!("the path needs `{name}`, which a call may leave out"))
                        .help("list it under `required`, or give it a `default`");
                }
                None => {
                    let help = match suggest::closest(variable, arguments.names.iter().copied()) {
                        Some(same) if same == variable => format!("`arguments` sends `{same}` elsewhere"),
                        Some(close) => format!("did you mean `{close}`?"),
                        None => "add it to the `properties` and `required` of `inputSchema`".into(),
                    };
                    report.at(tool.request_pointer(), format!("no argument fills `{{{variable}}}`")).help(help);
                }
            }
        }
    }
}
