use crate::lint::{Level, Report, Rule, Subject, http};
use mcp_tools_runtime::suggest;

pub const RULE: Rule = Rule { name: "unknown-variable", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
`reveals` names a variable that neither an `environment` nor `apis` declares.

The variable that was meant would stay masked in the entry's results.";

fn check(subject: &Subject, report: &mut Report) {
    let of_apis = http::apis(subject).flat_map(|named| named.api.variables(named.name, None));
    let of_tools = http::tools(subject).flat_map(|tool| tool.http.auth.unwrap_or_default().variables(""));
    let of_requests: Vec<_> = of_apis.chain(of_tools).collect();
    let listed = subject.variables().map(|variable| variable.value.as_str().unwrap_or(variable.name()));
    let declared: Vec<_> = listed.chain(of_requests.iter().map(|variable| variable.name.as_str())).collect();
    for revealed in subject.entries().flat_map(|entry| entry.items("reveals")).filter(|_| subject.project.is_some()) {
        if let Some(name) = revealed.value.as_str().filter(|name| !declared.contains(name)) {
            report
                .at(&revealed.pointer, format!("`{name}` is not listed under any `environment`"))
                .help(suggest::hint(name, declared.iter().copied()));
        }
    }
}
