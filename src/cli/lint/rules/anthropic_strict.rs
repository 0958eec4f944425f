use crate::lint::{Client, Level, Report, Rule, Subject};

pub const RULE: Rule =
    Rule { name: "anthropic-strict", level: Level::Allow, clients: &[Client::AnthropicStrict], docs: DOCS, check };

const DOCS: &str = "\
The tools do not fit Anthropic's strict mode.

It refuses bounds on integers and open objects, and takes at most 20 strict tools and 24 optional parameters in a
request.";

fn check(subject: &Subject, report: &mut Report) {
    let mut refused = |pointer, what: &str| {
        report.at(pointer, format!("Anthropic's strict mode refuses {what}"));
    };
    for node in subject.input_nodes() {
        for keyword in
            ["minimum", "maximum"].into_iter().filter(|keyword| node.has_type("integer") && node.has(keyword))
        {
            refused(node.at(keyword), &format!("`{keyword}` on an integer"));
        }
        if node.has_type("object") && node.value["additionalProperties"] != false {
            refused(node.pointer.clone(), "an object without `additionalProperties: false`");
        }
    }
    let optional =
        subject.input_nodes().flat_map(|node| super::openai_strict::optional_properties(&node.schema)).count();
    for (count, limit, what) in [(subject.tools.len(), 20, "tools"), (optional, 24, "optional parameters")] {
        if count > limit {
            refused(
                crate::document::tools_pointer(subject.value).into(),
                &format!("more than {limit} {what}, and there are {count}"),
            );
        }
    }
}
