//! Many calls over many connections.

use crate::server::Server;
use serde_json::json;
use std::sync::Barrier;

const CONNECTIONS: usize = 256;
const ROUNDS: usize = 5;
const CALLS_IN_A_ROUND: usize = 80;

fn resident_kib(process: u32) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    status.split_once("VmRSS:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
#[ignore = "slow"]
fn a_hundred_thousand_calls_are_answered_rightly_in_flat_memory() {
    for server in [Server::team(&[]), Server::run("team")] {
        let clients: Vec<_> = (0..CONNECTIONS).map(|_| server.client()).collect();
        let memory: [usize; ROUNDS] = std::array::from_fn(|round| {
            let start = Barrier::new(CONNECTIONS);
            std::thread::scope(|scope| {
                for (connection, client) in clients.iter().enumerate() {
                    let start = &start;
                    scope.spawn(move || {
                        start.wait();
                        for text in (0..CALLS_IN_A_ROUND).map(|call| format!("{round} {connection} {call}")) {
                            client.call("echo", json!({ "text": text })).answers(&text);
                        }
                    });
                }
            });
            resident_kib(server.child.id())
        });
        let calls = ROUNDS * CONNECTIONS * CALLS_IN_A_ROUND;
        server.measures(&format!(r#"mcp_calls_total{{kind="tool",name="echo",outcome="ok"}} {calls}"#));
        println!("{calls} calls; resident KiB after each round: {memory:?}");
        // Threads and buffers grow in some rounds. A leak of 50 bytes a call would add 1000 KiB in every one.
        assert!(memory.windows(2).any(|pair| pair[1] < pair[0] + 1000), "{memory:?}");
    }
}
