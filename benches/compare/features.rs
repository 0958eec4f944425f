//! Requests that have no peer here, beside a plain call: a Rust package under `run --release`, and a long list.

use crate::median;
use crate::scale::many_tools;
use crate::serving::on_one_core;
use crate::stdio::Server;
use crate::workspace::Workspace;
use serde_json::{Value, json};

const SAMPLES: usize = 500;

/// The parameters of a request for this many rows.
type Params<'a> = &'a dyn Fn(usize) -> Value;

/// The median microseconds of a request whose result must contain `expected`.
fn time(server: &mut Server, method: &str, params: &Value, expected: &str) -> f64 {
    let sample = |_| {
        let (result, took) = server.request(method, params.clone()).expect("the request succeeds");
        assert!(result.to_string().contains(expected), "wrong result: {result}");
        took.as_secs_f64() * 1e6
    };
    median((0..SAMPLES).map(sample).collect())
}

pub fn measure(workspace: &Workspace) {
    let package = workspace.subject("rust-features");
    let start = || Server::on_pipes(&mut workspace.cargo_mcp(&package, &["run", "--release"]));
    start().tools().expect("the package builds");
    let long = workspace.fresh("long-list");
    many_tools(&long, 1000);
    let call = |name: &str, count: usize| json!({ "name": name, "arguments": { "count": count }, "_meta": { "progressToken": 1 } });
    let read = |count: usize| json!({ "uri": format!("rows://{count}") });
    let get = |name: &str, count: usize| json!({ "name": name, "arguments": { "count": count.to_string() } });
    let requests: [(&str, &str, Params); 5] = [
        ("A plain call", "tools/call", &|count| call("rows", count)),
        ("With an output schema", "tools/call", &|count| call("checked_rows", count)),
        ("With progress for each row", "tools/call", &|count| call("reported_rows", count)),
        ("A resource", "resources/read", &read),
        ("A prompt", "prompts/get", &|count| get("about_rows", count)),
    ];
    on_one_core(|| {
        let mut server = start();
        println!("\n| µs | 1 row | 1,000 rows |\n|---|---|---|");
        for (what, method, params) in requests {
            let [small, large] =
                [1, 1000].map(|count| time(&mut server, method, &params(count), &format!("row {count}")));
            println!("| {what} | {small:.0} | {large:.0} |");
        }
        let mut server = Server::on_pipes(&mut workspace.cargo_mcp(&long, &["run"]));
        let list = |_| {
            let (tools, took) = server.tools().expect("the tools are listed");
            assert_eq!(tools.len(), 1000);
            took.as_secs_f64() * 1e3
        };
        println!("\nListing 1,000 tools takes {:.2} ms.", median((0..21).map(list).collect()));
        let mut server = Server::on_pipes(&mut workspace.cargo_mcp(&long, &["run", "--search"]));
        let search = json!({ "name": "search_tools", "arguments": { "query": "records of set 731" } });
        println!("Searching them takes {:.0} µs.", time(&mut server, "tools/call", &search, "search_731"));
    });
}
