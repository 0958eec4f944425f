use crate::lint::{Level, Report, Rule, Subject};
use handlebars::RenderErrorReason as Reason;
use mcp_tools_runtime::uri_template::UriTemplate;
use serde_json::{Value, json};

pub const RULE: Rule = Rule { name: "invalid-template", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A URI template or a prompt's template cannot be used.

A URI template is made of `{name}`, `{+name}`, which may hold slashes, and a closing `{?name,name}`. A prompt's
template is handlebars, with its built-in helpers and no partials.";

/// Whether a URI or URI template has a scheme's colon and no spaces.
pub fn looks_like_uri(text: &str) -> bool {
    text.contains(':') && !text.contains(' ')
}

fn check(subject: &Subject, report: &mut Report) {
    for resource in &subject.resources {
        if let Some(Err(why)) = resource.value["uriTemplate"].as_str().map(UriTemplate::new) {
            report.at(resource.at("uriTemplate"), format!("invalid URI template: {why}"));
        }
        if resource.value["uri"].as_str().is_some_and(|uri| !looks_like_uri(uri) || uri.contains('{')) {
            report
                .at(resource.at("uri"), "this is not a URI")
                .help("write it as `scheme://path`, or use `uriTemplate` for variables");
        }
    }
    for prompt in &subject.prompts {
        let Some(template) = prompt.value["template"].as_str() else { continue };
        let why = match crate::document::template_syntax::variables(template) {
            Ok(variables) => rendering_error(template, variables),
            Err(error) => Some(error.reason().to_string()),
        };
        if let Some(why) = why {
            report.at(prompt.at("template"), format!("invalid handlebars template: {why}"));
        }
    }
}

/// Renders with every variable set and with none, which takes both branches of a plain `if`.
fn rendering_error(template: &str, variables: Vec<(String, usize)>) -> Option<String> {
    let all_set: Value = variables.into_iter().map(|(name, _)| (name, "text")).collect();
    let registry = handlebars::Handlebars::new();
    let errors =
        [all_set, json!({})].into_iter().filter_map(|context| registry.render_template(template, &context).err());
    let mut lacking =
        errors.filter(|error| matches!(error.reason(), Reason::HelperNotFound(_) | Reason::PartialNotFound(_)));
    lacking.next().map(|error| error.reason().to_string())
}
