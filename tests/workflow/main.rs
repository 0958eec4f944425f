//! The author's loop through the real binary: from `new` to a call, the host crate, `dev` and `test`.

mod calling;
mod choosing;
mod derived;
mod derived_scripts;
mod dev;
mod dotenv;
mod example_keys;
mod examples;
mod host;
mod installation;
mod main_job;
mod mistakes;
mod other_servers;
mod rust_forms;
mod script_types;
#[path = "../support/mod.rs"]
mod support;

use support::Scratch;

const NO_ARGUMENTS: &str = "{ type: object, properties: {}, additionalProperties: false }";

/// The manifest's entry for a Rust function of `src/lib.rs`. `more` holds further keys.
fn entry(name: &str, schema: &str, more: &str) -> String {
    let function = format!("implementation: ./src/lib.rs, function: {name}");
    format!("  - {{ name: {name}, description: A tool for a test, {function}, inputSchema: {schema}, {more} }}\n")
}

/// Writes a Rust package named `name` into `folder`. `cargo` follows its `[dependencies]`.
fn write_package(scratch: &Scratch, folder: &str, name: &str, cargo: &str, entries: &[String], source: &str) {
    let package = format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n");
    scratch.write(&format!("{folder}/Cargo.toml"), format!("{package}\n[dependencies]\nserde_json = \"1\"\n{cargo}"));
    scratch.write(
        &format!("{folder}/mcp-tools.yaml"),
        format!("version: \"1.0\"\nname: {name}\ntools:\n{}", entries.concat()),
    );
    scratch.write(&format!("{folder}/src/lib.rs"), source);
}

/// A function `answer` that returns `expression` as text.
fn answering(expression: &str) -> String {
    format!("pub fn answer() -> Result<String, String> {{ Ok(({expression}).to_string()) }}\n")
}

/// A package in `folder` with that one function.
fn write_answering(scratch: &Scratch, folder: &str, cargo: &str, expression: &str) {
    write_package(scratch, folder, "answers", cargo, &[entry("answer", NO_ARGUMENTS, "")], &answering(expression));
}
