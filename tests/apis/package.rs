//! Packages that are only a manifest.

use crate::support::session::{Session, text};
use crate::support::{Scratch, cargo_mcp};
use serde_json::{Map, Value, json};

/// A tool with this `http`, whose `arguments` take any value. Only those in the path are required.
pub fn tool(name: &str, http: Value, arguments: &[&str]) -> Value {
    let any = json!({ "description": "Any value" });
    let properties: Map<_, _> = arguments.iter().map(|&name| (name.into(), any.clone())).collect();
    let request = http.get("request").unwrap_or(&http).to_string();
    let required: Vec<_> = arguments.iter().filter(|name| request.contains(&format!("{{{name}}}"))).collect();
    let schema =
        json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false });
    json!({ "name": name, "description": "Send a request to the API", "http": http, "inputSchema": schema })
}

/// `object`, with the keys of `more` too.
pub fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

/// A folder with nothing but a manifest, in which `api` is the one item of `apis`.
pub fn package(api: Value, tools: &[Value]) -> Scratch {
    let manifest = json!({ "version": "1.0", "name": "tracker", "apis": { "tracker": api }, "tools": tools });
    Scratch::with(&[("mcp-tools.yaml", &format!("{manifest:#}"))])
}

/// A package, served over stdio.
pub struct Served {
    pub session: Session,
    _package: Scratch,
}

impl Served {
    /// Tools of an API that needs no credentials.
    pub fn at(url: &str, tools: &[Value]) -> Self {
        Self::start(package(json!({ "url": url }), tools), &[])
    }

    pub fn start(package: Scratch, variables: &[(&str, &str)]) -> Self {
        let mut session = Session::start(cargo_mcp(package.path(), &["run"]).envs(variables.iter().copied()));
        session.initialize("2025-11-25", json!({}));
        Self { session, _package: package }
    }

    /// The result of a call that must succeed.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.session.call(tool, arguments);
        assert_ne!(result["isError"], true, "{result}");
        result
    }

    /// The text of a call that must fail, and say `expected`.
    #[track_caller]
    pub fn fails(&mut self, tool: &str, arguments: Value, expected: &str) -> String {
        let result = self.session.call(tool, arguments);
        assert!(result["isError"] == true && text(&result).contains(expected), "no error `{expected}` in {result}");
        text(&result).into()
    }
}

/// The text of a result's second block.
#[track_caller]
pub fn note(result: &Value) -> &str {
    result["content"][1]["text"].as_str().unwrap_or_else(|| panic!("no second block in {:.500}", result.to_string()))
}
