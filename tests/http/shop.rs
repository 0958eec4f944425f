//! A copy of the `shop` fixture, whose tools keep a ledger of their side effects.

use crate::client::{Client, polling};
use crate::server::{SOON, Server};
use crate::support::session::eventually;
use crate::support::{Scratch, cargo_mcp, fixture};
use serde_json::{Value, json};

pub struct Shop(pub Scratch);

impl Shop {
    pub fn new() -> Self {
        let scratch = Scratch::with(&[("ledger", "")]);
        for file in ["package.json", "mcp-tools.yaml", "shop.js"] {
            scratch.write(file, std::fs::read(fixture("shop").join(file)).unwrap());
        }
        Self(scratch)
    }

    /// `cargo mcp ARGUMENTS`, with the callers `admin` and `guest`.
    pub fn serve(&self, arguments: &[&str]) -> Server {
        Server::start_guarded(&mut cargo_mcp(self.0.path(), arguments))
    }

    /// The ids of the side effects so far, sorted.
    pub fn ledger(&self) -> Vec<String> {
        let mut ids: Vec<_> = self.0.read("ledger").lines().map(String::from).collect();
        ids.sort();
        ids
    }
}

/// Polls a task until it is no longer `working`, and returns the text of that reply.
#[track_caller]
pub fn poll(client: &Client, task: &Value) -> String {
    let mut reply = String::new();
    eventually("the task stops working", SOON, || {
        reply = client.modern("tasks/get", polling(json!({ "taskId": task["taskId"] }))).text();
        !reply.contains(r#""status":"working""#)
    });
    reply
}
