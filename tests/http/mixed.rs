//! Two callers, with time-outs, cancellations, crashes, questions, tasks and reloads at random.

use crate::client::{Client, call, polling, request};
use crate::server::{ADMIN, GUEST, SOON};
use crate::shop::{Shop, poll};
use crate::support::session::{eventually, text};
use crate::true_results::call_answering;
use serde_json::json;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

const SEED: u64 = 2027;
const STEPS: usize = 60;

/// Makes one ordinary call, which must succeed, and returns the side effects that it must have had.
fn behave(client: &Client, random: &mut fastrand::Rng, id: &str) -> Vec<String> {
    let (arguments, paid) = (json!({ "id": id, "ms": random.u64(0..150) }), format!("paid {id}"));
    match random.u8(0..4) {
        0 => client.call("pay", arguments).answers(&paid),
        1 => client.session("2025-06-18").post(&request("tools/call", call("pay", arguments))).answers(&paid),
        2 => {
            let ended = poll(client, &client.modern("tools/call", polling(call("pay_task", arguments))).result());
            assert!(ended.contains(&paid), "{ended}");
        }
        _ => {
            let result = call_answering(client, "checkout", json!({ "id": id }));
            assert_eq!(text(&result), format!("{paid}, declined, {paid}-slow, accept"));
            return vec![id.into(), format!("{id}-declined"), format!("{id}-slow")];
        }
    }
    vec![id.into()]
}

/// Does one thing that used to harm other callers. What becomes of these calls does not matter.
fn misbehave(shop: &Shop, client: &Client, random: &mut fastrand::Rng, id: &str) {
    let arguments = json!({ "id": id });
    match random.u8(0..8) {
        kind @ 0..4 => {
            client.call(["dawdle", "spin", "stray", "bug"][usize::from(kind)], arguments).text();
        }
        4 => {
            let flood: Vec<_> =
                (0..40).map(|_| client.begin("tools/call", call("nap", json!({ "ms": 60_000 })))).collect();
            std::thread::sleep(Duration::from_millis(random.u64(0..80)));
            drop(flood);
        }
        5 => {
            let task = client.modern("tools/call", polling(call("pay_task", json!({ "id": id, "ms": 200 })))).message();
            client.modern("tasks/cancel", polling(json!({ "taskId": task["result"]["taskId"] }))).text();
        }
        6 => {
            client.session("2025-11-25").post(&request("tools/call", call("confirm", json!({})))).message();
        }
        _ => shop.0.write("shop.js", format!("{}// {id}\n", shop.0.read("shop.js"))),
    }
}

/// Ends the misbehaviour, also when an assertion fails.
struct Done<'a>(&'a AtomicBool);

impl Drop for Done<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

#[test]
#[ignore = "needs Node"]
fn a_well_behaved_caller_loses_nothing_and_no_side_effect_runs_twice() {
    let shop = Shop::new();
    let server = shop.serve(&["dev", "--max-calls", "16", "--max-sessions", "8"]);
    let (good, bad, is_done) = (server.caller(ADMIN), server.caller(GUEST), AtomicBool::new(false));
    let mut expected: Vec<_> = std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut random = fastrand::Rng::with_seed(SEED);
            for step in (0..).take_while(|_| !is_done.load(Relaxed)) {
                misbehave(&shop, &bad, &mut random, &format!("bad-{step}"));
            }
        });
        let (_done, mut random) = (Done(&is_done), fastrand::Rng::with_seed(SEED + 1));
        let effects = (0..STEPS).flat_map(|step| behave(&good, &mut random, &format!("good-{step}"))).collect();
        eventually("the other caller has had side effects", SOON, || {
            shop.ledger().iter().filter(|id| id.starts_with("bad")).count() > 5
        });
        effects
    });
    expected.sort();
    let (good_effects, bad_effects): (Vec<_>, Vec<_>) =
        shop.ledger().into_iter().partition(|id| id.starts_with("good"));
    assert_eq!(good_effects, expected);
    assert!(bad_effects.windows(2).all(|pair| pair[0] != pair[1]), "{bad_effects:?}");
}

#[test]
#[ignore = "needs Node"]
fn a_hard_crash_fails_the_calls_that_had_begun_and_repeats_none() {
    let shop = Shop::new();
    let server = shop.serve(&["run"]);
    let good = server.caller(ADMIN);
    let begun =
        good.session("2025-11-25").post(&request("tools/call", call("pay", json!({ "id": "begun", "ms": 60_000 }))));
    eventually("it has begun", SOON, || !shop.ledger().is_empty());
    server.caller(GUEST).call("die", json!({ "id": "crash" })).fails("exited with status 3");
    begun.fails("exited with status 3");
    good.call("pay", json!({ "id": "later" })).answers("paid later");
    assert_eq!(shop.ledger(), ["begun", "crash", "later"]);
}
