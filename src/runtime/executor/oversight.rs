//! Decides when a worker is stuck, and when a retired one ends.

use super::calls::Call;
use super::worker::{State, Worker};
use crate::lock::lock;
use std::time::Duration;
use tokio::time::Instant;

const TICK: Duration = Duration::from_millis(100);
/// After this, a recalled call that has not begun never will. `wire.rs` says why.
const RECALL_TIME: Duration = Duration::from_millis(100);
/// A Node worker that takes this long over a `ping` is blocked.
const BLOCKED: Duration = Duration::from_millis(200);
/// How long others wait in line for a blocked worker whose cancelled call is still within its limit.
const BLOCKED_AFTER_CANCELLING: Duration = Duration::from_secs(1);
/// A retired worker that is blocked for this long will not get back to its other calls.
const BLOCKED_FOR_GOOD: Duration = Duration::from_secs(60);
/// An overdue function that only waits holds up nobody, so it gets this long before module state is given up.
const WAITING_PATIENCE: Duration = Duration::from_secs(2);
const HELD_UP: &str = "the worker was ended, because another call blocked it past its time limit";

/// Watches over a worker whenever it has a call that nobody waits for, or is on its way out. Never returns.
pub(super) async fn watch_over(worker: &Worker) {
    loop {
        worker.attention.notified().await;
        while needs_attention(&lock(&worker.state)) {
            let (since, lines_read) = (Instant::now(), lock(&worker.state).lines_read);
            tokio::time::sleep(TICK).await;
            let mut state = lock(&worker.state);
            // Silence shows that every `began` from before has been read.
            if state.lines_read == lines_read && state.retired_at.is_some_and(|at| at + RECALL_TIME < since) {
                hand_back_waiting(&mut state);
            }
            review(worker, &mut state);
        }
    }
}

fn needs_attention(state: &State) -> bool {
    let is_leaving = state.is_unsound || state.retired_at.is_some() || state.ending.is_some();
    is_leaving || state.calls.values().any(|call| call.due.is_some())
}

fn hand_back_waiting(state: &mut State) {
    let waiting: Vec<u64> = state.calls.iter().filter(|(_, call)| !call.has_begun).map(|(&number, _)| number).collect();
    waiting.iter().filter_map(|number| state.calls.remove(number)).for_each(Call::hand_back);
}

pub(super) fn review(worker: &Worker, state: &mut State) {
    let now = Instant::now();
    if let Some((_, kill_at)) = state.ending {
        if now >= kill_at {
            worker.kill(state, HELD_UP);
        }
        return;
    }
    let blocked_for = state.blocked_for();
    let is_blocked = blocked_for >= BLOCKED;
    worker.ping(state);

    let first_due = state.calls.values().filter(|call| call.has_begun).filter_map(|call| call.due).min();
    let patience = if worker.role.is_node && !is_blocked { WAITING_PATIENCE } else { Duration::ZERO };
    let has_queue = state.calls.values().any(|call| !call.has_begun && call.due.is_none());
    let is_stuck =
        first_due.is_some_and(|due| now >= due + patience || (has_queue && blocked_for >= BLOCKED_AFTER_CANCELLING));
    if is_stuck || state.is_unsound {
        worker.retire(state);
    }
    if state.retired_at.is_none() && is_stuck && is_blocked {
        // There is no room to retire it, and it can serve nobody. One that still answers just stays in service.
        return worker.kill(state, HELD_UP);
    }
    if state.retired_at.is_none() {
        return;
    }
    let has_work = state.calls.values().any(|call| call.has_begun && call.due.is_none_or(|due| now < due));
    if blocked_for >= BLOCKED_FOR_GOOD || (is_blocked && !has_work) {
        worker.kill(state, HELD_UP);
    } else if !has_work && state.calls.values().all(|call| call.has_begun) {
        worker.dismiss(state, "the worker was replaced");
    }
}
