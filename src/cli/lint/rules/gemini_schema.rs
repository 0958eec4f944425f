use crate::lint::{Client, Level, Report, Rule, Subject};

pub const RULE: Rule =
    Rule { name: "gemini-schema", level: Level::Allow, clients: &[Client::Gemini], docs: DOCS, check };

const DOCS: &str = "\
An input schema uses what Gemini's `parameters` field refuses.

That is a node without a `type`, an `enum` that is not of strings, a string `format` other than `enum` and
`date-time`, and the keywords that its subset of OpenAPI lacks, such as `const`, `multipleOf`, `uniqueItems`, `oneOf`
and `propertyNames`. It also refuses `additionalProperties`, which is not reported, because `additional-properties`
demands it and hosts commonly strip it. Gemini CLI sends a more lenient field.";

const REFUSED_KEYWORDS: &str = "const exclusiveMinimum exclusiveMaximum multipleOf uniqueItems prefixItems \
    additionalItems contains unevaluatedItems propertyNames patternProperties unevaluatedProperties dependencies \
    dependentRequired dependentSchemas oneOf allOf not if contentEncoding contentMediaType examples deprecated \
    readOnly writeOnly $comment";

fn check(subject: &Subject, report: &mut Report) {
    for node in subject.input_nodes() {
        let mut refused = |pointer, what: &str| {
            report.at(pointer, format!("{what} makes Gemini refuse every request"));
        };
        for keyword in REFUSED_KEYWORDS.split(' ').filter(|keyword| node.has(keyword)) {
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
            && !["type", "anyOf", "oneOf", "allOf", "$ref"].iter().any(|keyword| node.has(keyword))
        {
            refused(node.pointer.clone(), "a schema without a `type`");
        }
    }
}
