use crate::document::edit::Edit;
use crate::lint::Fix;
use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "unknown-keyword", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A schema keyword is misspelt.

Validators ignore what they do not know, so the constraint does nothing. Only near misses of real keywords are
reported. `--fix` mends those that differ only in case, `_` or `-`.";

const KEYWORDS: &str = "$anchor $comment $defs $dynamicAnchor $dynamicRef $id $ref $schema $vocabulary additionalItems \
    additionalProperties allOf anyOf const contains contentEncoding contentMediaType contentSchema default definitions \
    dependencies dependentRequired dependentSchemas deprecated description else enum examples exclusiveMaximum \
    exclusiveMinimum format if items maxContains maxItems maxLength maxProperties maximum minContains minItems minLength \
    minProperties minimum multipleOf not oneOf pattern patternProperties prefixItems properties propertyNames readOnly \
    required then title type unevaluatedItems unevaluatedProperties uniqueItems writeOnly";
/// From OpenAPI, older drafts and MCP's forms.
const FOREIGN: [&str; 6] = ["example", "id", "name", "enumNames", "nullable", "note"];
const SHORT_FORMS: [(&str, &str); 3] = [("min", "minimum"), ("max", "maximum"), ("desc", "description")];

fn check(subject: &Subject, report: &mut Report) {
    let keywords: std::collections::BTreeSet<_> = KEYWORDS.split_whitespace().collect();
    for (_, node) in subject.nodes() {
        let keys = node.value.as_object().into_iter().flatten().map(|(key, _)| key.as_str());
        for key in keys.filter(|key| !keywords.contains(key) && !FOREIGN.contains(key) && !key.starts_with("x-")) {
            let short_for = SHORT_FORMS.iter().find(|(short, _)| *short == key).map(|(_, long)| *long);
            let Some(meant) = short_for.or_else(|| mcp_tools_runtime::suggest::closest(key, keywords.iter().copied()))
            else {
                continue;
            };
            let found =
                report.at(node.at(key), format!("`{key}` is not a JSON Schema keyword, and is ignored")).at_key();
            found.help(format!("did you mean `{meant}`?"));
            if key.replace(['_', '-'], "").eq_ignore_ascii_case(meant) && !node.has(meant) {
                found.fix =
                    Some(Fix::Edit(Edit::Rename { pointer: node.pointer.clone(), key: key.into(), to: meant.into() }));
            }
        }
    }
}
