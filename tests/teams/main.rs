//! Several servers in one repository, through the real binary.

mod building;
mod choosing;
mod comparing;
mod reports;
#[path = "../support/mod.rs"]
mod support;

mod guide;
#[path = "../release/loopback.rs"]
mod loopback;
#[path = "../release/package.rs"]
#[allow(dead_code, reason = "only the registries use it here")]
mod package;
#[path = "../release/registry.rs"]
#[allow(dead_code, reason = "the guide uses a part")]
mod registry;
mod updating;
mod variables;
#[path = "../release/verdaccio.rs"]
#[allow(dead_code, reason = "the guide uses a part")]
mod verdaccio;

use support::Scratch;

/// An npm workspace whose members are `servers/NAME`, each written by `write_script`.
fn npm_workspace(names: &[&str]) -> Scratch {
    let scratch = Scratch::with(&[("package.json", r#"{ "private": true, "workspaces": ["servers/*"] }"#)]);
    for name in names {
        write_script(&scratch, &format!("servers/{name}"), name);
    }
    scratch
}

/// A manifest whose one tool, `answer`, is a function of `file`. Its example expects the package's name.
fn manifest(name: &str, file: &str) -> String {
    format!(
        r#"version: "1.0"
name: {name}
tools:
  - name: answer
    description: Say which server this is, for a test
    implementation: {file}
    function: answer
    inputSchema: {{ type: object, properties: {{}}, additionalProperties: false }}
    examples:
      - {{ arguments: {{}}, result: {name} }}
"#
    )
}

/// A JavaScript package at version 1.0.0.
fn write_script(scratch: &Scratch, folder: &str, name: &str) {
    scratch.write(&format!("{folder}/package.json"), format!(r#"{{ "name": "{name}", "version": "1.0.0" }}"#));
    scratch.write(&format!("{folder}/mcp-tools.yaml"), manifest(name, "./tools.js"));
    scratch.write(&format!("{folder}/tools.js"), format!("exports.answer = async () => \"{name}\";\n"));
}

/// A Rust package at version 1.0.0. `cargo` follows its `[package]`.
fn write_crate(scratch: &Scratch, folder: &str, name: &str, cargo: &str) {
    let package = format!("[package]\nname = \"{name}\"\nversion = \"1.0.0\"\nedition = \"2024\"\n{cargo}");
    scratch.write(&format!("{folder}/Cargo.toml"), package);
    scratch.write(&format!("{folder}/mcp-tools.yaml"), manifest(name, "./src/lib.rs"));
    scratch.write(&format!("{folder}/src/lib.rs"), format!("pub fn answer() -> String {{ \"{name}\".into() }}\n"));
}

/// A package that is only a manifest, with one prompt.
fn write_manifest_only(scratch: &Scratch, folder: &str, name: &str) {
    let prompt = "{ name: review, description: Ask for a review of the last change, template: Review it }";
    scratch
        .write(&format!("{folder}/mcp-tools.yaml"), format!("version: \"1.0\"\nname: {name}\nprompts: [{prompt}]\n"));
}
