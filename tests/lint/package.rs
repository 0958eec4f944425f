//! Small packages that pass every default rule except for the part that a test supplies.

use crate::support::{Ran, Scratch};
use serde_json::Value;

pub const MANIFEST: &str = "mcp-tools.yaml";
/// Source that the linter reads, and nothing compiles.
pub const GREET: &str = "pub fn greet() -> Result<String, String> { todo!() }";

/// What `*tool` and `*input` stand for.
const START: &str = r#"version: "1.0"
name: demo
x-tool: &tool
  name: greet
  description: Greets a person
  implementation: tools.js
  function: greet
  inputSchema: &input { type: object, properties: {}, additionalProperties: false }
"#;

pub struct Package {
    pub scratch: Scratch,
    arguments: Vec<&'static str>,
}

/// A JavaScript package with exactly this manifest.
pub fn manifest(contents: impl AsRef<[u8]>) -> Package {
    let scratch =
        Scratch::with(&[("tools.js", "export function greet() {}\n"), ("package.json", r#"{"name":"demo"}"#)]);
    scratch.write(MANIFEST, contents);
    Package { scratch, arguments: Vec::new() }
}

/// With these top-level keys.
pub fn top(yaml: &str) -> Package {
    manifest(format!("{START}{yaml}\n"))
}

/// With one tool, which has these keys, in flow style, over the usual ones.
pub fn tool(keys: &str) -> Package {
    top(&format!("tools:\n  - {{ <<: *tool, {keys} }}"))
}

pub fn tools(count: usize) -> Package {
    top(&(0..count).fold("tools:".into(), |yaml, index| format!("{yaml}\n  - {{ <<: *tool, name: t{index} }}")))
}

/// With these keywords at the root of the input schema.
pub fn input(keywords: &str) -> Package {
    tool(&format!("inputSchema: {{ <<: *input, {keywords} }}"))
}

/// With one described argument, `a`, which has these keywords.
pub fn argument(keywords: &str) -> Package {
    input(&format!("properties: {{ a: {{ description: An argument, {keywords} }} }}"))
}

pub fn resource(keys: &str) -> Package {
    top(&format!("resources:\n  - {{ name: notes, {keys} }}"))
}

pub fn prompt(keys: &str) -> Package {
    top(&format!("prompts:\n  - {{ name: review, {keys} }}"))
}

/// A Rust package whose one tool is `greet` in `file`.
pub fn rust(file: &str, library: &str) -> Package {
    tool(&format!("implementation: {file}"))
        .file("Cargo.toml", "[package]\nname = \"demo\"\nversion = \"0.1.0\"\n")
        .file("src/lib.rs", library)
}

/// A file of JSON, which is checked in place of the manifest.
pub fn tools_list(json: impl ToString) -> Package {
    manifest("").file("tools.json", &json.to_string()).with(&["tools.json"])
}

impl Package {
    pub fn file(self, path: &str, text: &str) -> Self {
        self.scratch.write(path, text);
        self
    }

    /// Adds arguments to every `validate`.
    pub fn with(mut self, arguments: &[&'static str]) -> Self {
        self.arguments.extend(arguments);
        self
    }

    pub fn client(self, name: &'static str) -> Self {
        self.with(&["--client", name])
    }

    pub fn validate(&self, arguments: &[&str]) -> Ran {
        self.scratch.mcp("", &[&["validate"], &self.arguments[..], arguments].concat())
    }

    /// Also checks that the exit code agrees with the levels.
    #[track_caller]
    pub fn diagnostics(&self) -> Vec<Value> {
        let ran = self.validate(&["--format", "json"]);
        let diagnostics = ran.json()["diagnostics"].as_array().unwrap().clone();
        ran.exits(diagnostics.iter().any(|found| found["level"] == "error").into());
        diagnostics
    }

    /// Each diagnostic as `LEVEL RULE POINTER`.
    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        let line = |found: &Value| ["level", "rule", "pointer"].map(|key| found[key].as_str().unwrap()).join(" ");
        self.diagnostics().iter().map(line).collect()
    }
}

#[track_caller]
pub fn check(package: Package, expected: &[&str]) {
    assert_eq!(package.findings(), expected);
}
