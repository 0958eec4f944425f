use crate::lint::{Level, Report, Rule, Subject};
use mcp_tools_runtime::manifest::FIELDS_ARGUMENT;
use serde_json::{Value, json};

pub const RULE: Rule = Rule { name: "invalid-example", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
An example fails its own schema.

This covers a schema's `examples`, which models imitate, and the arguments of a tool's `examples` that do not expect
an error. It also reports an example that cannot pass, such as one of a URI template that gives no `uri`.";

const HELP: &str = "correct them, or say with `error:` that the refusal is expected";

fn check(subject: &Subject, report: &mut Report) {
    for (root, node) in subject.nodes() {
        for (index, why) in
            node.value["examples"].as_array().map(|values| root.refusals(node, values)).unwrap_or_default()
        {
            report.at(
                format!("{}/{index}", node.at("examples")),
                format!("the example fails its own schema: {why:.200}"),
            );
        }
    }
    if subject.project.is_some() {
        check_expectations(subject, report);
        check_arguments(subject, report);
    }
}

fn check_expectations(subject: &Subject, report: &mut Report) {
    for entry in subject.entries() {
        for example in entry.items("examples") {
            let has = |key| example.value.get(key).is_some();
            if has("error") && (has("result") || has("contains")) {
                report.at(&example.pointer, "an example cannot expect both a result and an `error`");
            }
            if entry.value.get("uriTemplate").is_some() && !has("uri") {
                report.at(&example.pointer, "an example of a `uriTemplate` needs the `uri` to read");
            }
            if has("api") && subject.value.get("apis").is_none() {
                report.at(example.at("api"), "`api` stands in for the manifest's `apis`, and there are none");
            }
        }
    }
}

fn check_arguments(subject: &Subject, report: &mut Report) {
    let must_succeed = |example: &Value| example.get("error").is_none();
    for root in subject.inputs() {
        for example in root.tool.items("examples").filter(|example| must_succeed(example.value)) {
            let mut arguments = example.value.get("arguments").cloned().unwrap_or(json!({}));
            // The server adds this argument to an HTTP tool's schema.
            if let Some(arguments) = arguments.as_object_mut().filter(|_| root.tool.value.get("http").is_some()) {
                arguments.shift_remove(FIELDS_ARGUMENT);
            }
            if let Ok(Err(problems)) = root.compiled().map(|schema| schema.prepare(&mut arguments)) {
                let why = format!("the example's arguments would be refused: {}", problems.join("; "));
                report.at(example.at("arguments"), why).help(HELP);
            }
        }
    }
    for prompt in &subject.prompts {
        let required = prompt.items("arguments").filter(|argument| argument.value["required"] == true);
        for name in required.map(|argument| argument.name()) {
            let lacks_it = |example: &Value| must_succeed(example) && example["arguments"].get(name).is_none();
            for example in prompt.items("examples").filter(|example| lacks_it(example.value)) {
                report.at(&example.pointer, format!("the example's arguments lack `{name}`")).help(HELP);
            }
        }
    }
}
