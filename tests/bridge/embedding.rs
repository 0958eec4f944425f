//! The runtime as a library.

use crate::runner::{assert_has, call_message, each};
use crate::support::session::text;
use mcp_tools_runtime::manifest::{Argument, Prompt, Resource, Timeout, Tool};
use mcp_tools_runtime::{Builder, Context, Server, Settings};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Lines, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;
use tokio::runtime::Runtime;

#[allow(dead_code, reason = "its `main` takes over this process's streams")]
#[path = "../../examples/embedded.rs"]
mod example;

struct Client {
    input: UnixStream,
    output: Lines<BufReader<UnixStream>>,
    notices: Vec<Value>,
}

impl Client {
    fn of(server: &Server, runtime: &Runtime) -> Self {
        let (ours, theirs) = UnixStream::pair().unwrap();
        ours.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let (server, input) = (server.clone(), OwnedFd::from(theirs.try_clone().unwrap()));
        runtime.spawn(async move { server.serve_files(input.into(), OwnedFd::from(theirs).into()).await });
        let mut client =
            Self { output: BufReader::new(ours.try_clone().unwrap()).lines(), input: ours, notices: Vec::new() };
        let info = json!({ "name": "test", "version": "0" });
        client
            .request("initialize", json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info }));
        client
    }

    fn next(&mut self) -> Value {
        serde_json::from_str(&self.output.next().unwrap().unwrap()).unwrap()
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        writeln!(self.input, "{}", json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })).unwrap();
        loop {
            match self.next() {
                mut reply if reply["id"] == 1 => return reply["result"].take(),
                notice => self.notices.push(notice),
            }
        }
    }

    fn call(&mut self, name: &str, arguments: Value) -> String {
        text(&self.request("tools/call", json!({ "name": name, "arguments": arguments }))).into()
    }

    fn notice(&mut self) -> Value {
        self.notices.pop().unwrap_or_else(|| self.next())["method"].take()
    }
}

fn tool(name: &str) -> Tool {
    Tool::new(name, "A tool for a test", json!({ "type": "object" }))
}

async fn echo(arguments: Value, _: Context) -> Result<Value, String> {
    Ok(arguments)
}

fn builder() -> Builder {
    Server::builder("embedded", "1.0.0")
}

#[test]
fn the_example_adds_and_removes_while_serving() {
    let runtime = Runtime::new().unwrap();
    let mut client = Client::of(&example::server().unwrap(), &runtime);
    assert_eq!(client.call("add", json!({ "a": "2" })), r#"{"sum":3}"#);
    assert_has(&client.call("add", json!({ "a": 0.5 })), "/a: ");
    assert_eq!(client.request("resources/read", json!({ "uri": "squares://12" }))["contents"][0]["text"], "144");
    let prompt = client.request("prompts/get", json!({ "name": "explain", "arguments": { "topic": "primes" } }));
    assert_has(&prompt["messages"].to_string(), "Explain primes");

    for (on, tools) in [(true, &["add", "expert_mode", "negate"][..]), (false, &["add", "expert_mode"])] {
        client.call("expert_mode", json!({ "on": on }));
        assert_eq!(client.notice(), "notifications/tools/list_changed");
        assert_eq!(each(&client.request("tools/list", json!({}))["tools"], "name"), tools);
    }
}

#[test]
fn every_client_hears_of_changes() {
    let (runtime, server) = (Runtime::new().unwrap(), builder().build().unwrap());
    let mut clients = [Client::of(&server, &runtime), Client::of(&server, &runtime)];
    let mut all_see = |list: &str, names: &[&str]| {
        for client in &mut clients {
            assert_eq!(client.notice(), format!("notifications/{list}/list_changed"));
            assert_eq!(each(&client.request(&format!("{list}/list"), json!({}))[list], "name"), names);
        }
    };
    server.add_resource(Resource::new("one", "A resource", "a://b"), echo).unwrap();
    all_see("resources", &["one"]);
    server.add_prompt(Prompt::new("two", "A prompt", vec![Argument::default()]), echo).unwrap();
    all_see("prompts", &["two"]);
    assert!(server.remove_resource("one") && !server.remove_resource("one"));
    all_see("resources", &[]);
    assert!(server.remove_prompt("two"));
    all_see("prompts", &[]);
}

#[test]
fn closures_go_through_the_same_pipeline() {
    let (mut guarded, mut slow, mut checked) = (tool("guarded"), tool("slow"), tool("checked"));
    guarded.common.permissions = vec!["admin".into()];
    slow.common.timeout = Some(Timeout(Some(Duration::from_millis(50))));
    checked.output_schema = Some(json!({ "type": "object", "required": ["count"] }));
    let server = builder()
        .settings(Settings { tools: vec!["[!u]*".parse().unwrap()], ..Settings::default() })
        .tool(tool("unserved"), echo)
        .tool(guarded, echo)
        .tool(checked, echo)
        .tool(slow, async |_: Value, _| std::future::pending::<Result<(), String>>().await)
        .tool(tool("panics"), async |_: Value, _| -> Result<(), String> { panic!("out of cheese") })
        .tool(tool("relay"), async |_: Value, context: Context| {
            context.call_tool("checked", json!({ "count": 1 })).await
        });
    let runtime = Runtime::new().unwrap();
    let mut client = Client::of(&server.build().unwrap(), &runtime);
    assert_eq!(each(&client.request("tools/list", json!({}))["tools"], "name"), ["checked", "slow", "panics", "relay"]);
    for (name, expected) in [
        ("guarded", "permission denied"),
        ("checked", "/count: is required"),
        ("slow", "timed out after 50ms"),
        ("panics", "out of cheese"),
        ("relay", r#"{"count":1}"#),
    ] {
        assert_has(&client.call(name, json!({})), expected);
    }
}

#[test]
fn an_entry_that_cannot_be_served_is_named() {
    let wrong_schema = Tool::new("wrong", "A tool for a test", json!({ "type": "object", "required": 5 }));
    let wrong_template = Resource::new("wrong", "A resource", "a://{open");
    for builder in [builder().tool(wrong_schema, echo), builder().resource(wrong_template, echo)] {
        assert_has(&builder.build().err().unwrap().to_string(), "`wrong` cannot be used");
    }
}

#[test]
fn the_last_reply_survives_the_end_of_input_on_many_threads() {
    let (runtime, server) = (Runtime::new().unwrap(), builder().tool(tool("echo"), echo).build().unwrap());
    for _ in 0..200 {
        let mut client = Client::of(&server, &runtime);
        writeln!(client.input, "{}", call_message(2, "echo", json!({}))).unwrap();
        client.input.shutdown(std::net::Shutdown::Write).unwrap();
        assert_eq!(client.next()["id"], 2);
    }
}

/// A blocking wait inside an async function parks the thread that the function's waker unparks.
#[test]
fn a_wake_up_during_a_blocking_wait_is_not_lost() {
    let function = async |_: Value, _| {
        let mut is_first = true;
        std::future::poll_fn(|context| {
            if !std::mem::take(&mut is_first) {
                return std::task::Poll::Ready(Ok::<_, String>("woken"));
            }
            context.waker().wake_by_ref();
            std::thread::park_timeout(Duration::from_millis(1));
            std::task::Poll::Pending
        })
        .await
    };
    let (runtime, server) = (Runtime::new().unwrap(), builder().tool(tool("waits"), function).build().unwrap());
    assert_eq!(Client::of(&server, &runtime).call("waits", json!({})), "woken");
}
