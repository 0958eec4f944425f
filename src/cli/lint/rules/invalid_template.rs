use crate::lint::{Level, Report, Rule, Subject};
use mcp_tools_runtime::uri_template::UriTemplate;

pub const RULE: Rule = Rule { name: "invalid-template", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A URI template or a prompt's template cannot be parsed.

A URI template is made of `{name}`, `{+name}`, which may hold slashes, and a closing `{?name,name}`. A prompt's
template is handlebars.";

fn check(subject: &Subject, report: &mut Report) {
    for resource in &subject.resources {
        if let Some(Err(why)) = resource.value["uriTemplate"].as_str().map(UriTemplate::new) {
            report.at(resource.at("uriTemplate"), format!("invalid URI template: {why}"));
        }
        if resource.value["uri"].as_str().is_some_and(|uri| !uri.contains(':') || uri.contains(['{', ' '])) {
            report
                .at(resource.at("uri"), "this is not a URI")
                .help("write it as `scheme://path`, or use `uriTemplate` for variables");
        }
    }
    for prompt in &subject.prompts {
        if let Some(Err(error)) = prompt.value["template"].as_str().map(crate::template_syntax::variables) {
            report.at(prompt.at("template"), format!("invalid handlebars template: {}", error.reason()));
        }
    }
}
