//! One worker process, from its start to its end.

use super::calls::Call;
use super::oversight;
use super::reports::Report;
use super::spawn::{self, Spawned, WorkerCommand};
use super::worker::{Death, Role, Step, Worker};
use crate::lock::lock;
use crate::model::environment::Overrides;
use crate::support::outbox::Outbox;
use crate::worker::Failure;
use crate::worker::channel::Answer;
use crate::worker::wire::Kind;
use serde_json::json;
use std::io;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::{Notify, watch};
use tokio::time::Instant;

/// How long to wait for a dead worker's exit status, and for the last of what it printed.
const EXIT_WAIT: Duration = Duration::from_millis(200);
pub(crate) const STOPPING: &str = "the server is stopping";

/// Dropping it tells the worker to exit.
pub(super) struct Process {
    worker: Arc<Worker>,
    printed: Arc<Mutex<Receiver<String>>>,
}

/// What became of a function that did not end when its time was up.
pub(crate) enum Fate {
    NeverBegan,
    EndsWithWorker,
    /// Its worker ends later, since it has other calls or is only waiting.
    GoesOnForNow,
    GoesOnInProcess,
}

impl Process {
    pub fn start(
        command: &WorkerCommand,
        variables: &Overrides,
        role: Arc<Role>,
        is_restart: bool,
    ) -> io::Result<Self> {
        let Spawned { mut child, group, pipes, printed: source } = spawn::spawn(command, variables)?;
        let (tail, printed) = std::sync::mpsc::channel();
        let secrets = role.hooks.secrets.clone();
        std::thread::Builder::new().spawn(move || tail.send(crate::support::stderr::forward(source, &secrets)))?;
        let printed = Arc::new(Mutex::new(printed));
        let worker = Arc::new(Worker {
            role,
            input: Outbox::default(),
            group,
            loaded: watch::Sender::default(),
            started: watch::Sender::default(),
            gone: watch::Sender::default(),
            attention: Notify::new(),
            state: Mutex::default(),
        });
        if let Some(exports) = &command.exports {
            let sources = if is_restart { &command.sources[..] } else { &[] };
            let request = json!({
                "exports": exports,
                "parsed": worker.role.parsed,
                "start": command.start,
                "sources": sources,
                "expected": command.expected.as_ref().filter(|_| !is_restart),
            });
            worker.send(Kind::Load, 0, 0, &request);
        }
        let process = Self { worker: worker.clone(), printed: printed.clone() };
        tokio::spawn(async move {
            let conversation = async {
                let (reader, writer) = pipes.await.ok()?;
                let own = worker.clone();
                tokio::spawn(async move { own.input.write_to(writer, || false).await });
                worker.listen(reader).await
            };
            let exit = async {
                // What it wrote before it died may still be in the pipe.
                let _ = child.wait().await;
                tokio::time::sleep(EXIT_WAIT).await;
            };
            // In this order, so that nothing is concluded about a worker while its lines are unread.
            let fatal = tokio::select! {
                biased;
                fatal = conversation => fatal,
                () = exit => None,
                () = oversight::watch_over(&worker) => None,
            };
            lock(&worker.state).retired_at.get_or_insert_with(Instant::now);
            let status = tokio::time::timeout(EXIT_WAIT, child.wait()).await.ok().and_then(Result::ok);
            let ended = || {
                Failure::crash(format!("the worker {}", status.map_or("closed its pipe".into(), spawn::describe_exit)))
            };
            let intended = lock(&worker.state).ending.clone().map(|(cause, _)| cause);
            let when = if fatal.is_some() { "" } else { " while starting" };
            let mut failure = intended.or(fatal).unwrap_or_else(ended);
            let is_loaded = lock(&worker.state).ready_at.is_some();
            if worker.started.borrow().is_none() && is_loaded {
                if !failure.message.starts_with(STOPPING) {
                    failure = start_failed(failure);
                }
            } else if !is_loaded {
                worker.group.kill();
                let printed = tokio::task::spawn_blocking(move || last_output(&printed)).await.unwrap_or_default();
                failure.message = format!("{}{when}\n{printed}", failure.message).trim().into();
            }
            worker.bury(&failure);
        });
        Ok(process)
    }

    pub async fn loaded(&self) -> Result<(), String> {
        outcome_of(&self.worker.loaded).await
    }

    pub async fn ready(&self) -> Result<(), String> {
        outcome_of(&self.worker.started).await
    }

    pub fn is_up(&self) -> bool {
        lock(&self.worker.state).is_up
    }

    pub fn ready_at(&self) -> Option<Instant> {
        lock(&self.worker.state).ready_at
    }

    pub fn death(&self) -> Option<Death> {
        lock(&self.worker.state).death.clone()
    }

    /// One that is failing to start keeps taking calls, so that they learn why.
    pub fn takes_calls(&self) -> bool {
        let state = lock(&self.worker.state);
        let is_leaving = state.retired_at.is_some() || state.ending.is_some();
        state.death.is_none() && (!state.is_up || !is_leaving)
    }

    /// Whether the call is on its way to another worker.
    pub fn is_recalled(&self, number: u64) -> bool {
        let state = lock(&self.worker.state);
        state.retired_at.is_some() && state.calls.get(&number).is_some_and(|call| !call.has_begun)
    }

    pub fn call(&self, mut call: Call) -> u64 {
        let mut state = lock(&self.worker.state);
        state.last_call += 1;
        let number = state.last_call;
        if state.death.is_some() || (state.is_up && state.retired_at.is_some()) {
            call.hand_back();
            return number;
        }
        // Until the worker is up the call waits here, where cancelling it is certain.
        if state.is_up {
            self.worker.send_call(number, &mut call);
        }
        state.calls.insert(number, call);
        number
    }

    pub fn answer(&self, call: u64, ask: u64, answer: Answer) {
        match answer {
            Ok(value) => self.worker.send(Kind::Answer, call, ask, &value),
            Err(why) => self.worker.send(Kind::Refuse, call, ask, &why),
        }
    }

    /// Tells the function to stop. It counts as stuck if it still runs at `due`.
    pub fn cancel(&self, number: u64, due: Instant) {
        let mut state = lock(&self.worker.state);
        if !state.is_up {
            if let Some(call) = state.calls.remove(&number) {
                call.end(Report::Skipped(serde_json::Value::Null));
            }
        } else if let Some(call) = state.calls.get_mut(&number) {
            call.due.get_or_insert(due);
            self.worker.send(Kind::Cancel, number, 0, &());
            self.worker.ping(&mut state);
            self.worker.attention.notify_one();
        }
    }

    /// Deals at once with a cancelled call that is past its due time.
    pub fn give_up_on(&self, number: u64) -> Fate {
        let mut state = lock(&self.worker.state);
        if state.calls.get(&number).is_some_and(|call| !call.has_begun) {
            return Fate::NeverBegan;
        }
        oversight::review(&self.worker, &mut state);
        if state.ending.is_some() { Fate::EndsWithWorker } else { Fate::GoesOnForNow }
    }

    pub fn give_up_loading(&self) {
        let mut state = lock(&self.worker.state);
        if state.ready_at.is_none() {
            self.worker.kill(&mut state, "the worker hung");
        }
    }

    /// Lets the worker finish its calls and end, and waits until it has gone.
    pub async fn retire(&self) {
        self.worker.retire(&mut lock(&self.worker.state));
        let _ = self.worker.gone.subscribe().wait_for(|&gone| gone).await;
    }

    /// Lets the worker run its exit handlers, and waits until it has gone.
    pub async fn shut_down(&self) {
        self.worker.dismiss(&mut lock(&self.worker.state), STOPPING);
        let _ = self.worker.gone.subscribe().wait_for(|&gone| gone).await;
    }

    /// Kills the worker, and waits for the last of what it printed.
    pub fn stop(&self) {
        for call in lock(&self.worker.state).calls.values_mut() {
            // With its last lines unread, none is known not to have begun.
            call.has_begun = true;
        }
        self.worker.bury(&Failure::crash(STOPPING.into()));
        last_output(&self.printed);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.worker.dismiss(&mut lock(&self.worker.state), "the worker was replaced");
    }
}

async fn outcome_of(step: &Step) -> Result<(), String> {
    step.subscribe().wait_for(Option::is_some).await.ok().and_then(|outcome| outcome.clone()).unwrap_or(Ok(()))
}

/// A failure of `start`, as a call that waited for it is told.
pub(super) fn start_failed(failure: Failure) -> Failure {
    Failure { message: format!("`start` failed: {}", failure.message), crashed: true, ..failure }
}

fn last_output(printed: &Mutex<Receiver<String>>) -> String {
    lock(printed).recv_timeout(EXIT_WAIT).unwrap_or_default()
}
