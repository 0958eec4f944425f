use crate::document::child_pointer;
use crate::document::edit::Edit;
use crate::document::tools_pointer;
use crate::lint::Fix;
use crate::lint::{Level, Report, Rule, Subject};
use crate::package::project::MANIFEST_SCHEMA;
use jsonschema::Validator;
use jsonschema::error::ValidationErrorKind as Kind;
use mcp_tools_runtime::manifest::Timeout;
use mcp_tools_runtime::suggest;
use serde_json::{Value, json};

pub const RULE: Rule = Rule { name: "structure", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A key is missing or unknown, or its value is of the wrong kind.

`cargo mcp schema` prints the manifest's structure. Keys that start with `x-` are free for your own use. Of a
`tools/list` result, only a list of tools that each have a name and an input schema is demanded.";

fn check(subject: &Subject, report: &mut Report) {
    if subject.project.is_none() {
        let (text, mapping) = (json!({ "type": "string" }), json!({ "type": "object" }));
        let known = json!({ "name": text, "description": text, "inputSchema": mapping, "outputSchema": mapping });
        let tool = json!({ "type": "object", "required": ["name", "inputSchema"], "properties": known });
        let schema = json!({
            "type": "object",
            "required": ["tools"],
            "properties": { "tools": { "type": "array", "items": tool } },
        });
        if let Some(message) = subject.value["error"]["message"].as_str() {
            report.at("/error", format!("the reply is an error, and lists no tools: {message}"));
            return;
        }
        return check_against(
            &compiled(schema),
            tools_pointer(subject.value).trim_end_matches("/tools"),
            subject,
            report,
        );
    }
    check_against(&MANIFEST_SCHEMA, "", subject, report);
    if report.found.is_empty() && subject.entries().next().is_none() {
        report.at("/tools", "the package offers nothing").help("list at least one tool, resource or prompt");
    }
    for entry in subject.entries() {
        let timeout = entry.value.get("timeout").filter(|timeout| timeout.is_string() || timeout.is_number());
        if let Some(Err(why)) = timeout.cloned().map(Timeout::try_from) {
            report.at(entry.at("timeout"), why).help("write it as `500ms`, `30s`, `2m` or `none`");
        }
    }
    let mut defaults = std::collections::HashMap::new();
    for variable in subject.variables() {
        let Some(default) = variable.value.get("default") else { continue };
        if *defaults.entry(variable.name()).or_insert(default) != default {
            report.at(variable.at("default"), format!("{} already has another default", variable.name())).help(
                "the functions share one environment, so give the default once, under the top-level `environment`",
            );
        }
    }
}

fn compiled(schema: Value) -> (Value, Validator) {
    let validator = jsonschema::validator_for(&schema).expect("our schema is valid");
    (schema, validator)
}

fn check_against((schema, validator): &(Value, Validator), base: &str, subject: &Subject, report: &mut Report) {
    let mut misspelt = std::collections::HashSet::new();
    let mut errors: Vec<_> = validator.iter_errors(subject.value.pointer(base).unwrap_or(subject.value)).collect();
    errors.sort_by_key(|error| !matches!(error.kind(), Kind::AdditionalProperties { .. }));
    for error in errors {
        let pointer = format!("{base}{}", error.instance_path());
        let name = pointer.rsplit('/').find(|step| step.parse::<usize>().is_err()).filter(|name| !name.is_empty());
        let is_item = pointer.ends_with(|last: char| last.is_ascii_digit());
        let name =
            name.map_or("the file".into(), |name| format!("{}`{name}`", if is_item { "an item of " } else { "" }));
        match error.kind() {
            Kind::AdditionalProperties { unexpected } => {
                let owner = schema.pointer(error.schema_path().as_str().trim_end_matches("/additionalProperties"));
                let known = || {
                    owner
                        .and_then(|owner| owner["properties"].as_object())
                        .into_iter()
                        .flatten()
                        .map(|(key, _)| key.as_str())
                };
                for key in unexpected {
                    let found = report.at(child_pointer(&pointer, key), format!("unknown key `{key}`")).at_key();
                    let is_schema_keyword =
                        ["type", "properties", "required", "additionalProperties"].contains(&key.as_str());
                    found.help(if is_schema_keyword && known().any(|key| key == "inputSchema") {
                        "indent it further, to stand inside `inputSchema`".into()
                    } else if error.instance()[key].is_null() && key.contains(' ') {
                        super::unknown_keyword::COMMA_HELP.into()
                    } else {
                        suggest::hint(key, known())
                    });
                    if let Some(meant) =
                        suggest::closest(key, known()).filter(|meant| error.instance().get(meant).is_none())
                    {
                        misspelt.insert(child_pointer(&pointer, meant));
                        let is_same_word = key.replace(['_', '-'], "").eq_ignore_ascii_case(meant);
                        found.fix = is_same_word.then(|| {
                            Fix::Edit(Edit::Rename { pointer: pointer.clone(), key: key.clone(), to: meant.into() })
                        });
                    }
                }
            }
            Kind::Required { property } => {
                let key = property.as_str().unwrap_or_default();
                if !misspelt.contains(&child_pointer(&pointer, key)) {
                    let missing = child_pointer(&pointer, key);
                    let is_derived = crate::lint::derived::key_at(subject.value, &missing).is_some();
                    report.at(if is_derived { missing } else { pointer }, format!("{name} lacks the key `{key}`"));
                }
            }
            Kind::Enum { .. } if pointer == "/version" => {
                report
                    .at(pointer, format!("unknown format version {}", error.instance()))
                    .help("this is the manifest format's version, \"1.0\", not the package's");
            }
            Kind::Enum { options } => {
                report.at(pointer, format!("{name} must be one of {options}"));
            }
            Kind::Type { .. } if pointer.is_empty() && error.instance().is_null() => {
                report.at(pointer, "the file is empty");
            }
            Kind::Type { .. } => {
                let expected = schema.pointer(error.schema_path().as_str()).unwrap_or(&Value::Null);
                let help = match (&**error.instance(), expected.as_str()) {
                    (Value::Null, _) => Some("it has no value; give it one, or remove it"),
                    (Value::Bool(_) | Value::Number(_), Some("string")) => Some("put it in quotes"),
                    (Value::Array(_), _) if pointer.is_empty() => Some("a list of tools stands under the key `tools`"),
                    _ => None,
                };
                report.at(pointer, format!("{name} must be {}", in_words(expected))).help = help.map(Into::into);
            }
            Kind::Pattern { .. } if pointer.contains("/permissions/") => {
                report.at(pointer, "a permission is ASCII without spaces, quotes or backslashes, as an OAuth scope is");
            }
            Kind::Pattern { .. } if pointer.contains("/environment/") => {
                report.at(pointer, "a variable's name is made of letters, digits and `_`");
            }
            Kind::Pattern { .. } if pointer.ends_with("/reply/select") => {
                report
                    .at(pointer, "`select` is a JSON pointer, which starts with `/`")
                    .help("write it as `/data/items`");
            }
            Kind::Pattern { .. } if is_in_auth(&pointer) || pointer.ends_with("/url/env") => {
                report
                    .at(pointer, format!("{name} must be a variable's name, made of letters, digits and `_`"))
                    .help("write the bare name, such as `API_TOKEN`; its value belongs in `.env`");
            }
            _ => {
                report.at(pointer.clone(), error.masked_with(name).to_string());
            }
        }
    }
    // The credential itself may stand where its variable's name belongs.
    for found in report.found.iter_mut().filter(|found| is_in_auth(&found.pointer)) {
        found.is_sensitive = true;
    }
    // `API_KEY=...` or `API_KEY: ...` here would put a secret in the log.
    let is_in_environment = |pointer: &str| [1, 3].iter().any(|&at| pointer.split('/').nth(at) == Some("environment"));
    for found in report.found.iter_mut().filter(|found| is_in_environment(&found.pointer)) {
        found.is_sensitive = true;
        if !found.help.as_ref().is_some_and(|help| help.starts_with("did you mean")) {
            found.help("list names, as `- API_KEY` or `- { name: API_URL, required: false }`; values belong in `.env`");
        }
    }
}

fn is_in_auth(pointer: &str) -> bool {
    crate::util::regex!(r"^/(?:apis/[^/]+|tools/\d+/http)/auth(?:/|$)").is_match(pointer)
}

/// Describes the value of a `type` keyword with YAML's words.
fn in_words(expected: &Value) -> String {
    match expected {
        Value::Array(names) => names.iter().map(in_words).collect::<Vec<_>>().join(" or "),
        name if name == "object" => "a mapping".into(),
        name if name == "array" => "a list".into(),
        name if name == "boolean" => "`true` or `false`".into(),
        name => format!("a {}", name.as_str().unwrap_or("value")),
    }
}
