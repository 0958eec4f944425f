use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "entry-source", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
An entry does not say where its contents come from, or says so twice.

A resource has one of `uri` and `uriTemplate`, and either a `file` or an `implementation` with its `function`. A
prompt has either a `template` or such a function. A tool has either `http` or such a function, and with
`returns: content` it has no `outputSchema`.";

fn check(subject: &Subject, report: &mut Report) {
    let resources =
        subject.resources.iter().flat_map(|entry| [(entry, "uri", "uriTemplate"), (entry, "file", "implementation")]);
    for (entry, one, other) in
        resources.chain(subject.prompts.iter().map(|entry| (entry, "template", "implementation")))
    {
        let has = |key: &str| entry.value.get(key).is_some();
        if has(one) == has(other) {
            report.at(&entry.pointer, format!("`{}` needs exactly one of `{one}` and `{other}`", entry.name()));
        } else if other == "implementation" && has(other) != has("function") {
            report.at(&entry.pointer, format!("`{}` needs `implementation` and `function` together", entry.name()));
        } else if one == "file" && has(one) && has("uriTemplate") {
            report.at(entry.at("file"), "a `file` cannot serve a `uriTemplate`").help("use `uri`, or a function");
        }
    }
    for tool in subject.tools.iter().filter(|tool| subject.project.is_some() && tool.value.get("http").is_some()) {
        if let Some(key) = ["function", "implementation"].into_iter().find(|key| tool.value.get(key).is_some()) {
            report
                .at(tool.at(key), format!("`{}` has both `http` and `{key}`", tool.name()))
                .at_key()
                .help("keep one; a function can call an HTTP tool by its name");
        }
    }
    for tool in subject
        .tools
        .iter()
        .filter(|tool| tool.value["returns"] == "content" && tool.value.get("outputSchema").is_some())
    {
        report
            .at(tool.at("outputSchema"), "content blocks cannot be checked against an `outputSchema`")
            .help("remove it, or `returns: content`");
    }
}
