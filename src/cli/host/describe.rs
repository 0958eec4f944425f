//! The worker's `--describe` mode, which prints the schemas of the derived tools' types. It runs no function.

use super::mistakes::marked;
use crate::derive::Described;
use crate::derive::rust::{self, Signature};
use crate::lint::check::Checked;
use crate::package::rust_source::{Callable, Role};
use crate::util::error::{Cannot, Kind, Result};
use crate::util::programs;
use mcp_tools_runtime::manifest::Tool;
use serde_json::json;
use std::path::Path;
use std::process::{Command, Stdio};

/// The module's file in the host crate, and what `main` starts with if it is there.
pub(super) const MODULE_FILE: &str = "src/schemas.rs";
pub(super) const START_OF_MAIN: &str = r#"#[path = "schemas.rs"] mod schemas; schemas::answer_if_asked();"#;
const FLAG: &str = "--describe";
const SHARED_SOURCE: &str = include_str!("describe.rs.in");

const SCHEMARS_0_8: &str = r##"
use schemars::r#gen::{SchemaGenerator, SchemaSettings};
const HAS_CONTRACT: bool = false;
fn settings(_is_input: bool) -> SchemaSettings {
    SchemaSettings::draft2019_09().with(|settings| settings.definitions_path = "#/$defs/".into())
}
"##;
const SCHEMARS_1: &str = "
use schemars::generate::{SchemaGenerator, SchemaSettings};
const HAS_CONTRACT: bool = true;
fn settings(is_input: bool) -> SchemaSettings {
    if is_input { SchemaSettings::draft2020_12() } else { SchemaSettings::draft2020_12().for_serialize() }
}
";

/// The release of schemars whose trait the package's types implement.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Schemars(&'static str);

impl Schemars {
    /// A package that uses none gets the newest, for the standard types.
    pub fn matching(used: Option<semver::Version>) -> Self {
        Self(match used.map(|version| (version.major, version.minor)) {
            Some((0, 8)) => "0.8",
            Some((0, 9)) => "0.9",
            _ => "1",
        })
    }

    /// What the host crate depends on for this mode, as tables to add to its `Cargo.toml`.
    pub fn dependencies(self) -> Result<String> {
        let features: &[&str] = if self.0 == "0.8" { &[] } else { &["std"] };
        let schemars = json!({ "version": self.0, "default-features": false, "features": features });
        let tables = json!({ "dependencies": { "schemars": schemars, "serde_json": { "version": "1" } } });
        toml_edit::ser::to_string_pretty(&tables).cannot("write the host crate's Cargo.toml")
    }
}

pub fn derived_tools(package: &Checked) -> Vec<&Tool> {
    package.manifest.tools.iter().filter(|tool| tool.derived.any() && tool.http.is_none()).collect()
}

fn callable(package: &Checked, tool: &Tool) -> Result<Callable> {
    let [file, function] = [&tool.common.implementation, &tool.common.function].map(|it| it.as_deref().unwrap_or(""));
    Ok(package.library().callable(&package.root.join(file), function)?)
}

/// The host crate's module for this mode.
pub(super) fn module_source(package: &Checked, schemars: Schemars) -> Result<String> {
    let (mut functions, mut calls) = (String::new(), Vec::new());
    for (index, tool) in derived_tools(package).into_iter().enumerate() {
        functions += &function_source(index, &callable(package, tool)?);
        calls.push(format!("function_{index}()"));
    }
    let (calls, settings) = (calls.join(", "), if schemars.0 == "0.8" { SCHEMARS_0_8 } else { SCHEMARS_1 });
    Ok(format!(
        r#"{SHARED_SOURCE}{settings}{functions}
pub fn answer_if_asked() {{
    if std::env::args_os().nth(1).is_some_and(|flag| flag == {FLAG:?}) {{
        println!("\n{{}}", Value::Array(vec![{calls}]));
        std::process::exit(0);
    }}
}}
"#
    ))
}

/// The call comes after `return`, where rustc infers types but does not check what the result borrows from.
fn function_source(index: usize, callable: &Callable) -> String {
    let (mut declarations, mut parameters) = (String::new(), Vec::new());
    let call = callable.call(|position, parameter| match parameter.role {
        Role::State | Role::Context => "inferred().value()".into(),
        Role::Arguments | Role::Named => {
            declarations += &format!("let parameter_{position} = inferred();\n    ");
            parameters.push(format!("(parameter_{position}, {:?})", parameter.name));
            format!("parameter_{position}.value()")
        }
    });
    let (parameters, wait) = (parameters.join(", "), if callable.is_async { ".await" } else { "" });
    let code = format!(
        r#"
fn function_{index}() -> Value {{
    {declarations}let result = inferred();
    let _ = async {{
        return;
        result.is_type_of({call}{wait});
    }};
    let input = types!(settings(true), [{parameters}]);
    let output = types!(settings(false), [(result.success(), "")]);
    json!({{ "input": input, "output": output }})
}}
"#
    );
    marked(&code, callable)
}

/// Describes each of the package's derived tools, in order.
pub fn ask(package: &Checked, worker: &Path) -> Result<Vec<Described>> {
    let mut command = Command::new(worker);
    let printed = programs::output(command.arg(FLAG).current_dir(&package.root).stdin(Stdio::null()), Kind::Package)?;
    // The package's own `JsonSchema` code may have printed something before.
    let signatures: Vec<Signature> =
        serde_json::from_str(printed.lines().last().unwrap_or_default()).cannot("read the functions' schemas")?;
    let tools: Vec<_> = derived_tools(package).into_iter().zip(signatures).collect();
    rust::require_derives(package, &package.manifest, &tools)?;
    tools.iter().map(|(tool, signature)| Ok(signature.described(&callable(package, tool)?.docs))).collect()
}
