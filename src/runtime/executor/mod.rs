//! Runs a function, in this process or in a worker, behind one interface.

mod hooks;
mod process;
mod spawn;
mod supervisor;

pub(crate) use hooks::Hooks;
pub use spawn::WorkerCommand;
pub(crate) use supervisor::Supervisor;

use crate::worker::channel::{Answer, Channel, Event};
use crate::worker::{Arguments, Failure, Function, scheduler};
use process::Process;
use serde_json::Value;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio::time::Instant;

/// How long a function gets to stop once its time is up.
const GRACE: Duration = Duration::from_millis(250);
const MAX_LOADING: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub(crate) enum Target {
    InProcess(Arc<Function>),
    Worker(Arc<Supervisor>, usize),
}

enum Control {
    InProcess(Arc<Channel>),
    Worker(Arc<Process>, u64),
}

/// A call that has started. Dropping it cancels the call.
pub(crate) struct Running {
    events: UnboundedReceiver<Event>,
    control: Control,
    finished: bool,
    /// When a worker that still runs this call gets replaced.
    pub deadline: Option<Instant>,
}

impl Target {
    /// Why this target cannot take these arguments as they are.
    pub fn objections(&self, arguments: &Value) -> Vec<String> {
        let mut found = Vec::new();
        if matches!(self, Self::Worker(supervisor, _) if supervisor.is_node()) {
            find_rounded_integers(arguments, &mut found);
        }
        found
    }

    pub fn start(&self, hooks: &Arc<Hooks>, arguments: Value) -> Result<Running, Failure> {
        let (sender, events) = mpsc::unbounded_channel();
        let control = match self {
            Self::Worker(supervisor, index) => {
                let process = supervisor.process().map_err(Failure::crash)?;
                let call = process.call(*index, &arguments, sender);
                Control::Worker(process, call)
            }
            Self::InProcess(function) => {
                let own_hooks = hooks.clone();
                let channel = Channel::new(move |event| own_hooks.deliver(Some(&sender), event));
                let (running, own_channel) = (function.clone(), channel.clone());
                let job = Box::new(move || {
                    running.run(Arguments::Parsed(arguments), &own_channel);
                    // A `print!` without a line end would otherwise stay in the buffer until the server exits.
                    let _ = std::io::stdout().flush();
                });
                match hooks.quick_jobs.get().filter(|_| function.is_quick()) {
                    Some(quick_jobs) => {
                        let _ = quick_jobs.send(job);
                    }
                    None => scheduler::on_own_thread(job),
                }
                Control::InProcess(channel)
            }
        };
        Ok(Running { events, control, finished: false, deadline: None })
    }
}

fn find_rounded_integers(value: &Value, found: &mut Vec<String>) {
    const ALWAYS_EXACT: u128 = 1 << 53;
    let mut visit = |child, step: &dyn Fn() -> String| {
        let known = found.len();
        find_rounded_integers(child, found);
        found[known..].iter_mut().for_each(|path| path.insert_str(0, &format!("/{}", step())));
    };
    match value {
        Value::Object(map) => map.iter().for_each(|(key, child)| visit(child, &|| key.clone())),
        Value::Array(items) => items.iter().enumerate().for_each(|(index, child)| visit(child, &|| index.to_string())),
        Value::Number(number) => {
            let large = number.as_i128().filter(|integer| integer.unsigned_abs() > ALWAYS_EXACT);
            if large.is_some_and(|integer| (integer as f64).to_string() != integer.to_string()) {
                found.push(format!(": {number} is too large for JavaScript to hold exactly"));
            }
        }
        _ => {}
    }
}

impl Running {
    pub async fn next(&mut self) -> Event {
        let lost = || Event::Done(Err(Failure::crash("the call was lost".into())));
        let event = self.events.recv().await.unwrap_or_else(lost);
        self.finished |= matches!(event, Event::Done(_));
        event
    }

    /// How long a call made at `start` has waited for its worker to load, which has a limit of its own.
    pub fn time_loading(&self, start: Instant) -> Duration {
        let Control::Worker(process, _) = &self.control else { return Duration::ZERO };
        process.ready_at().map_or_else(Instant::now, Instant::from_std).duration_since(start).min(MAX_LOADING)
    }

    pub fn answer(&self, ask: u64, answer: Answer) {
        match &self.control {
            Control::InProcess(channel) => channel.answer(ask, answer),
            Control::Worker(process, call) => process.answer(*call, ask, answer),
        }
    }

    fn cancel(&self) {
        match &self.control {
            Control::InProcess(channel) => channel.cancel(),
            Control::Worker(process, call) => process.cancel(*call),
        }
    }

    /// Ends a call whose time is up, and returns what the caller should know about that.
    pub async fn stop(mut self) -> &'static str {
        self.cancel();
        let stopped = tokio::time::timeout(GRACE, async { while !matches!(self.next().await, Event::Done(_)) {} });
        if stopped.await.is_ok() {
            return "and was stopped";
        }
        self.finished = true;
        match &self.control {
            Control::InProcess(_) => {
                "and could not be stopped, so its work may go on; `--isolate` lets the server end it"
            }
            Control::Worker(process, call) => {
                process.end_if_running(*call);
                "and its worker was replaced"
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.finished {
            return;
        }
        self.cancel();
        if let (Control::Worker(process, call), Ok(runtime)) = (&self.control, tokio::runtime::Handle::try_current()) {
            let (process, call) = (Arc::downgrade(process), *call);
            let deadline = self.deadline.unwrap_or_else(|| Instant::now() + crate::model::manifest::DEFAULT_TIMEOUT);
            runtime.spawn(async move {
                tokio::time::sleep_until(deadline + GRACE).await;
                process.upgrade().inspect(|process| process.end_if_running(call));
            });
        }
    }
}
