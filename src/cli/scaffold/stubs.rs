//! The source of functions that are declared and not yet written, and the lines that make them part of a library.

use crate::codegen::{self, Generated};
use crate::error::{Error, Result};
use crate::files::{self, Changes};
use crate::project::Project;
use mcp_tools_runtime::manifest::Common;
use toml_edit::Item;

/// rustfmt's default.
const LINE_WIDTH: usize = 100;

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
        let (name, binding) =
            (entry.function.as_deref().unwrap_or_default(), if body.is_some() { "args" } else { "_args" });
        let mut signature = format!("pub async fn {name}({binding}: {parameter}) -> Result<{result}, String> {{");
        if signature.len() > LINE_WIDTH {
            signature = format!("pub async fn {name}(\n    {binding}: {parameter},\n) -> Result<{result}, String> {{");
        }
        let first_line = entry.description.as_deref().and_then(|text| text.trim().lines().next()).unwrap_or_default();
        let summary = codegen::doc_comment(first_line.trim_start_matches(|c: char| !c.is_alphabetic()), "");
        // On one line, so that no word of it can be taken for the start of a list.
        let summary = summary.replace("\n///", "");
        writeln!(formatter, "{summary}{signature}\n    {}\n}}", body.unwrap_or("Err(\"not written yet\".into())"))
    }
}

pub fn rust_file(uses_generated_types: bool, functions: impl IntoIterator<Item = String>) -> String {
    let import = uses_generated_types.then(|| "use crate::mcp;\n".to_owned());
    import.into_iter().chain(functions).collect::<Vec<_>>().join("\n")
}

/// A file that exports one function, in the module system that its name and the package call for.
pub fn script_file(project: &Project, file: &str, entry: &Common, body: Option<&str>) -> String {
    let (name, summary) =
        (entry.function.as_deref().unwrap_or_default(), entry.description.as_deref().unwrap_or_default());
    let summary = summary.replace("*/", "* /").split_whitespace().collect::<Vec<_>>().join(" ");
    let is_module = file.ends_with(".mjs")
        || (file.ends_with(".js") && project.package_file().is_some_and(|package| package["type"] == "module"));
    let (binding, body) =
        (if body.is_some() { "args" } else { "_args" }, body.unwrap_or("throw new Error(\"not written yet\");"));
    if file.ends_with(".ts") {
        return format!(
            "/** {summary} */\nexport async function {name}({binding}: Record<string, unknown>): Promise<string> {{\n  {body}\n}}\n"
        );
    }
    let head = format!(
        "/**\n * {summary}\n * @param {{Record<string, unknown>}} {binding}\n * @returns {{Promise<string>}}\n */"
    );
    let function = format!("async function {name}({binding}) {{\n  {body}\n}}\n");
    if is_module {
        format!("{head}\nexport {function}")
    } else {
        format!("{head}\n{function}\nmodule.exports = {{ {name} }};\n")
    }
}

/// Declares `modules` in the library's root, in order among those that it has, and adds the serde crates if it lacks them.
pub fn join_library(project: &Project, modules: &[&str], changes: &mut Changes) -> Result {
    let root_file = &project.library().root_file;
    let original = files::read_text(root_file)?;
    let mut lines: Vec<String> = original.lines().map(Into::into).collect();
    for module in modules {
        let declared = |line: &String| {
            crate::regex!(r"^(?:pub(?:\(\w+\))? )?mod (\w+);").captures(line).map(|found| found[1].to_owned())
        };
        let line = format!("pub mod {module};");
        let Some(first) = lines.iter().position(|line| declared(line).is_some()) else {
            lines.extend(lines.last().filter(|last| !last.is_empty()).map(|_| String::new()).into_iter().chain([line]));
            continue;
        };
        // After the last module that sorts before it, so that no attribute or comment changes owner.
        let earlier = lines[first..].iter().map_while(declared).take_while(|name| name.as_str() < *module).count();
        let has_attribute = first > 0
            && (lines[first - 1].starts_with("#[")
                || lines[first - 1].starts_with("///")
                || lines[first - 1].ends_with(")]"));
        lines.insert(first + if has_attribute { earlier.max(1) } else { earlier }, line);
    }
    changes.write(root_file.clone(), files::with_line_ends_of(&original, &(lines.join("\n") + "\n")));

    let path = project.root.join("Cargo.toml");
    let mut manifest = files::read_toml(&path)?;
    let dependencies = manifest.entry("dependencies").or_insert(toml_edit::table()).as_table_like_mut();
    let dependencies = dependencies.ok_or_else(|| Error::package("`dependencies` in Cargo.toml is not a table"))?;
    dependencies.entry("serde_json").or_insert(toml_edit::value("1"));
    if modules.contains(&"mcp") {
        let serde = dependencies.entry("serde").or_insert(toml_edit::value("1"));
        if let Some(version) = serde.as_str() {
            *serde = toml_edit::value(toml_edit::InlineTable::from_iter([("version", version)]));
        }
        let features = serde["features"].or_insert(toml_edit::value(toml_edit::Array::new()));
        if let Some(features) = Item::as_array_mut(features)
            .filter(|features| !features.iter().any(|feature| feature.as_str() == Some("derive")))
        {
            features.push("derive");
        }
    }
    changes.write(path.clone(), files::with_line_ends_of(&files::read_text(&path)?, &manifest.to_string()));
    Ok(())
}
