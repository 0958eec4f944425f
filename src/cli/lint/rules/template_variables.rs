use crate::lint::{Level, Report, Rule, Subject};
use mcp_tools_runtime::suggest;
use mcp_tools_runtime::uri_template::UriTemplate;

pub const RULE: Rule = Rule { name: "template-variables", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A template's variables and its `arguments` do not match.

A variable of a prompt that is not an argument is always empty, and an argument that the template does not use is
asked for in vain.";

fn check(subject: &Subject, report: &mut Report) {
    for entry in subject.resources.iter().chain(&subject.prompts) {
        let in_prompt = entry.value["template"]
            .as_str()
            .and_then(|template| crate::document::template_syntax::variables(template).ok());
        let in_prompt = in_prompt.map(|found| found.into_iter().map(|(name, _)| name).collect::<Vec<_>>());
        let address = entry.value["uriTemplate"].as_str().or(entry.value["uri"].as_str());
        let in_uri = address
            .and_then(|address| UriTemplate::new(address).ok())
            .map(|uri| [uri.path_variables, uri.query_variables].concat());
        let Some(used) = in_prompt.as_ref().or(in_uri.as_ref()) else { continue };
        let declared: Vec<_> = entry.items("arguments").collect();
        for argument in declared.iter().filter(|argument| !used.iter().any(|name| name == argument.name())) {
            report.at(argument.at("name"), format!("the template does not use `{}`", argument.name()));
        }
        for (index, name) in used.iter().enumerate() {
            let is_repeat = used[..index].contains(name);
            if in_prompt.is_none() && is_repeat {
                report.at(entry.at("uriTemplate"), format!("`{name}` stands twice in the URI template"));
            } else if in_prompt.is_some() && !is_repeat && !declared.iter().any(|argument| argument.name() == name) {
                let hint = suggest::hint(name, declared.iter().map(|argument| argument.name()));
                report.at(entry.at("template"), format!("`{name}` is not one of the prompt's arguments")).help(hint);
            }
        }
    }
}
