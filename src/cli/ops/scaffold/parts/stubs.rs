//! Generates the source of placeholder Rust functions for new manifest entries.

use crate::codegen::{self, Generated};
use mcp_tools_runtime::manifest::Common;

/// rustfmt's default.
const LINE_WIDTH: usize = 100;
/// Clippy objects to a first paragraph of 200 characters.
const SUMMARY_LENGTH: usize = 180;
const ERRORS: &str = "The caller is shown the message of an `Err`.";

pub struct RustStub<'a> {
    entry: &'a Common,
    parameter: String,
    result: String,
    body: Option<&'a str>,
}

impl<'a> RustStub<'a> {
    /// Without generated types, the function takes plain JSON. Without a `body`, it returns an error.
    pub fn new(kind: &'static str, entry: &'a Common, generated: Option<&Generated>, body: Option<&'a str>) -> Self {
        let parameter = generated.and_then(|generated| generated.parameter_types.get(&(kind, entry.name.clone())));
        let result = generated.and_then(|generated| generated.result_types.get(&entry.name)).filter(|_| kind == "tool");
        let in_module = |name: &String| format!("mcp::{name}");
        Self {
            entry,
            parameter: parameter.map_or("serde_json::Value".into(), in_module),
            result: result.map_or("String".into(), in_module),
            body,
        }
    }
}

impl std::fmt::Display for RustStub<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { entry, parameter, result, body } = self;
        let name = entry.function.as_deref().unwrap_or_default();
        let binding = if body.is_some() { "args" } else { "_args" };
        let mut signature = format!("pub fn {name}({binding}: {parameter}) -> Result<{result}, String> {{");
        if signature.len() > LINE_WIDTH {
            signature = format!("pub fn {name}(\n    {binding}: {parameter},\n) -> Result<{result}, String> {{");
        }
        let body = body.unwrap_or("Err(\"not written yet\".into())");
        writeln!(formatter, "/// {}\n///\n/// # Errors\n/// {ERRORS}\n{signature}\n    {body}\n}}", summary(entry))
    }
}

/// The start of the description, in a form that passes clippy's and rustdoc's checks of doc comments.
/// It stays on one line, because Markdown could read a wrapped line as a list item.
fn summary(entry: &Common) -> String {
    let first_line = entry.description.as_deref().and_then(|text| text.trim().lines().next()).unwrap_or_default();
    let text = codegen::doc_comment(first_line.trim_start_matches(|c: char| !c.is_alphanumeric()), "").replace('`', "");
    let looks_like_code = crate::util::regex!(r"[_<\[\]]|::|://|\(\)|\w\p{Lu}.*\p{Ll}|\p{Ll}.*\p{Lu}");
    let mut summary = String::new();
    for word in text.lines().flat_map(|line| line.split_whitespace().skip(1)) {
        if summary.len() + word.len() > SUMMARY_LENGTH {
            summary += "...";
            break;
        }
        let core = word.trim_end_matches(['.', ',', ';', ':']);
        let quote = if looks_like_code.is_match(core) { "`" } else { "" };
        summary += &format!("{quote}{core}{quote}{} ", &word[core.len()..]);
    }
    if summary.is_empty() { "The manifest describes this function.".into() } else { summary.trim_end().into() }
}

pub fn rust_file(uses_generated_types: bool, functions: impl IntoIterator<Item = String>) -> String {
    let import = uses_generated_types.then(|| "use crate::mcp;\n".to_owned());
    let docs = "//! Functions that `mcp-tools.yaml` serves.\n".to_owned();
    [docs].into_iter().chain(import).chain(functions).collect::<Vec<_>>().join("\n")
}
