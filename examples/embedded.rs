//! A server whose tools, resources and prompts are closures.
//!
//! ```sh
//! cargo build --example embedded
//! cargo mcp call add a=2 b=3 --server target/debug/examples/embedded
//! ```

use mcp_tools_runtime::Server;
use mcp_tools_runtime::manifest::{Argument, Prompt, Resource, Tool};
use serde::Deserialize;
use serde_json::{Value, json};
use std::io;

#[derive(Deserialize)]
struct Terms {
    a: i64,
    b: i64,
}

#[derive(Deserialize)]
struct Square {
    side: String,
}

#[derive(Deserialize)]
struct Explain {
    topic: String,
}

fn arguments(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

pub fn server() -> io::Result<Server> {
    let terms = arguments(json!({ "a": { "type": "integer" }, "b": { "type": "integer", "default": 1 } }), &["a"]);
    let topic = Argument { name: "topic".into(), required: true, ..Argument::default() };
    let server = Server::builder("arithmetic", "1.0.0")
        .instructions("Use these tools for exact arithmetic.")
        .tool(Tool::new("add", "Add two integers", terms), async |Terms { a, b }, _| {
            a.checked_add(b).map(|sum| json!({ "sum": sum })).ok_or("the sum is too large")
        })
        .resource(Resource::new("square", "The square of a number", "squares://{side}"), async |Square { side }, _| {
            side.parse::<i32>().map(|side| i64::from(side).pow(2))
        })
        .prompt(Prompt::new("explain", "Explain a topic", vec![topic]), async |Explain { topic }, _| {
            Ok::<_, String>(format!("Explain {topic} with a worked example."))
        })
        .build()?;

    // A clone of the server can change what is offered while it serves. Clients are told.
    let own_server = server.clone();
    let switch = arguments(json!({ "on": { "type": "boolean" } }), &["on"]);
    server
        .add_tool(Tool::new("expert_mode", "Offer or withdraw more tools", switch), async move |args: Value, _| {
            set_expert_mode(&own_server, args["on"] == true).map(|()| "done")
        })?;
    Ok(server)
}

fn set_expert_mode(server: &Server, on: bool) -> io::Result<()> {
    if !on {
        server.remove_tool("negate");
        return Ok(());
    }
    let negate = Tool::new("negate", "Negate a number", arguments(json!({ "a": { "type": "number" } }), &["a"]));
    server.add_tool(negate, async |args: Value, _| args["a"].as_f64().map(|a| -a).ok_or("`a` is not a number"))
}

#[tokio::main]
async fn main() -> io::Result<()> {
    server()?.serve_stdio().await
}
