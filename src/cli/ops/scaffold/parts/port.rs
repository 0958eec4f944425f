//! `--from`: generates a manifest and placeholder functions from any server's `tools/list` result.

use super::stubs::{self, RustStub};
use crate::codegen::{self, names};
use crate::document::{Document, yaml};
use crate::lint::{self, Levels};
use crate::package::project::{MANIFEST, SCHEMA_FILE};
use crate::util::error::{Error, Result};
use crate::util::progress::Progress;
use mcp_tools_runtime::manifest::Manifest;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::path::Path;

/// Returns the manifest's text, and the Rust source for the file that `implementation` names.
pub fn port(
    tools_file: &Path,
    name: &str,
    description: Option<&str>,
    implementation: &str,
    progress: &dyn Progress,
) -> Result<(String, String)> {
    let document = Document::read(tools_file)?;
    if ["openapi", "swagger"].iter().any(|key| document.value.get(key).is_some()) {
        return Err(Error::usage("an OpenAPI document cannot be read from a pipe").help("save it, and name its file"));
    }
    if document.syntax_error.is_none()
        && document.value.pointer(crate::document::tools_pointer(&document.value)).is_none()
    {
        return Err(Error::package(format!("{} is no list of tools, and no OpenAPI document", tools_file.display()))
            .help("--from takes an OpenAPI or Swagger document, or a server's `tools/list` result"));
    }
    let findings = lint::check_tools_list(&document, &Levels { skip_warnings: true, ..Levels::default() });
    let summary = |_| "these tools cannot be served".into();
    let denied = lint::check::refuse_errors(&document, findings, summary, progress)?;
    let listed = document
        .value
        .pointer(crate::document::tools_pointer(&document.value))
        .and_then(Value::as_array)
        .filter(|tools| !tools.is_empty());
    let listed = listed.ok_or_else(|| Error::package(format!("{} lists no tools", tools_file.display())))?;

    if ["/nextCursor", "/result/nextCursor"].iter().any(|at| document.value.pointer(at).is_some_and(Value::is_string)) {
        progress.warn(&format!("{} has a `nextCursor`, so the server has more tools than these", tools_file.display()));
    }

    let schema = mcp_tools_runtime::manifest::json_schema();
    let hints = &schema["$defs"]["tool"]["properties"]["annotations"]["properties"];
    let mut functions = names::Scope::default();
    let entry = |tool: &Value| {
        let kept = |keys: &[&str]| {
            keys.iter()
                .filter(|&key| !tool[key].is_null())
                .map(|&key| (key.to_owned(), tool[key].clone()))
                .collect::<Vec<_>>()
        };
        let mut entry = Map::from_iter(kept(&["name", "title", "description"]));
        entry.insert("implementation".into(), implementation.into());
        entry.insert(
            "function".into(),
            functions.claim(&names::identifier(tool["name"].as_str().unwrap_or_default())).into(),
        );
        for (key, mut value) in kept(&["inputSchema", "outputSchema", "annotations", "icons", "_meta"]) {
            match (key.as_str(), &mut value) {
                ("annotations", Value::Object(given)) => {
                    given.retain(|key, value| hints.get(key).is_some() && !value.is_null())
                }
                ("inputSchema" | "outputSchema", schema) if mcp_tools_runtime::schema::Schema::new(schema).is_ok() => {}
                (_, other) if key != "_meta" => *other = crate::document::without_nulls(other),
                _ => {}
            }
            entry.insert(key, value);
        }
        if matches!(tool["execution"]["taskSupport"].as_str(), Some("optional" | "required")) {
            entry.insert("task".into(), true.into());
        }
        Value::Object(entry)
    };
    let mut tools: Vec<_> = listed.iter().map(entry).collect();
    for finding in denied {
        let index = finding.pointer[crate::document::tools_pointer(&document.value).len()..]
            .split('/')
            .nth(1)
            .and_then(|index| index.parse::<usize>().ok());
        if let Some(tool) = index.and_then(|index| tools.get_mut(index)) {
            tool["lints"][finding.rule.name] = "allow".into();
        }
    }

    let text = manifest_text(name, description, &tools);
    let written = Document::parse(MANIFEST.as_ref(), &text).value;
    let manifest = Manifest::deserialize(&written).ok().filter(|_| written["tools"] == json!(tools));
    let manifest = manifest.ok_or_else(|| {
        Error::package(format!("the tools of {} cannot be written as a manifest", tools_file.display()))
    })?;
    let generated = codegen::generate(&manifest);
    let stubs =
        manifest.tools.iter().map(|tool| RustStub::new("tool", &tool.common, Some(&generated), None).to_string());
    Ok((text, stubs::rust_file(true, stubs)))
}

pub fn manifest_text(name: &str, description: Option<&str>, tools: &[Value]) -> String {
    text_with_head(&head(name, description), tools)
}

/// The keys that every manifest starts with.
pub fn head(name: &str, description: Option<&str>) -> Value {
    let mut head = json!({ "version": "1.0", "name": name });
    if let Some(description) = description {
        head["description"] = description.into();
    }
    head
}

pub fn text_with_head(head: &Value, tools: &[Value]) -> String {
    let entries: Vec<_> =
        tools.iter().map(|tool| format!("  - {}\n", yaml::to_block(tool).replace('\n', "\n    "))).collect();
    format!(
        "# yaml-language-server: $schema={}\n{}\n\ntools:\n{}",
        SCHEMA_FILE,
        yaml::to_block(head),
        entries.join("\n")
    )
}
