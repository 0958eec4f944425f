use crate::lint::{Client, Level, Report, Rule, Subject};

pub const RULE: Rule =
    Rule { name: "gemini-schema", level: Level::Allow, clients: &[Client::Gemini], docs: DOCS, check };

const DOCS: &str = "\
An input schema uses what Gemini's `parameters` field refuses.

That is a node without a `type`, an `enum` that is not of strings, a string `format` other than `enum` and
`date-time`, and the keywords `const`, `exclusiveMinimum`, `exclusiveMaximum` and `propertyNames`. It also refuses
`additionalProperties`, which is not reported, because `additional-properties` demands it and hosts commonly strip
it. Gemini CLI sends a more lenient field.";

fn check(subject: &Subject, report: &mut Report) {
    for node in subject.input_nodes() {
        let mut refused = |pointer, what: &str| {
            report.at(pointer, format!("{what} makes Gemini refuse every request"));
        };
        for keyword in ["const", "exclusiveMinimum", "exclusiveMaximum", "propertyNames"]
            .into_iter()
            .filter(|keyword| node.has(keyword))
        {
            refused(node.at(keyword), &format!("`{keyword}`"));
        }
        if node.has_type("string")
            && node.value["format"].as_str().is_some_and(|format| format != "enum" && format != "date-time")
        {
            refused(node.at("format"), "this `format`");
        }
        if node.value["enum"].as_array().is_some_and(|values| !values.iter().all(|value| value.is_string())) {
            refused(node.at("enum"), "an `enum` that is not of strings");
        }
        if matches!(node.keyword, "properties" | "items")
            && !["type", "anyOf", "$ref"].iter().any(|keyword| node.has(keyword))
        {
            refused(node.pointer.clone(), "a schema without a `type`");
        }
    }
}
