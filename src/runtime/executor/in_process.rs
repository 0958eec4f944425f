//! Runs a function on a thread of this process.

use super::calls::Guard;
use super::hooks::Hooks;
use super::reports::{Report, Sender, Unreadable};
use crate::lock::lock;
use crate::worker::channel::{Channel, Event};
use crate::worker::{Arguments, Function, scheduler};
use serde_json::Value;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// How long a function is held back while its earlier requests wait to be served.
const PATIENCE: Duration = Duration::from_secs(1);

pub(super) fn start(
    function: &Arc<Function>,
    hooks: &Arc<Hooks>,
    arguments: Value,
    reports: Sender,
    guard: Guard,
) -> Arc<Channel> {
    let (own_hooks, guard) = (hooks.clone(), Mutex::new(guard));
    let channel = Channel::new(move |event| {
        let end = match event {
            Event::Ask { ask, method, params } => return pass_on(&own_hooks, &reports, ask, method, params),
            Event::Done(Err(failure)) if failure.message.len() > own_hooks.size_limit => {
                Report::TooLarge { is_error: true }
            }
            Event::Done(outcome) => Report::Done(outcome),
            Event::Stopped => Report::Stopped,
        };
        // Before the reply, so that the caller's next call finds the room.
        *lock(&guard) = None;
        reports.send(end);
    });
    let (running, own_channel) = (function.clone(), channel.clone());
    let job = move || {
        running.run(Arguments::Parsed(arguments), &own_channel);
        // A `print!` without a line end would otherwise stay in the buffer until the server exits.
        let _ = io::stdout().flush();
    };
    match hooks.quick_jobs.get().filter(|_| function.is_quick()) {
        Some(quick_jobs) => {
            let function = function.clone();
            // A call ahead of this one in the queue may turn out slow.
            let checked = move || if function.is_quick() { job() } else { scheduler::on_own_thread(Box::new(job)) };
            let _ = quick_jobs.send(Box::new(checked));
        }
        None => scheduler::on_own_thread(Box::new(job)),
    }
    channel
}

fn pass_on(hooks: &Hooks, reports: &Sender, ask: u64, method: String, params: Value) {
    if hooks.serves(&method, &params) {
        return;
    }
    let mut size = ByteCount(0);
    serde_json::to_writer(&mut size, &params).expect("counting cannot fail");
    let params = if size.0 > hooks.size_limit { Err(Unreadable::TooLarge) } else { Ok(params) };
    let start = Instant::now();
    while reports.is_crowded() && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(1));
    }
    reports.ask(ask, method, params, size.0);
}

struct ByteCount(usize);

impl Write for ByteCount {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
