//! The bridge's record of one worker: its calls, and what its messages change.

use super::calls::{Call, Calls};
use super::hooks::Hooks;
use super::incoming::{Incoming, Reader, Ready};
use super::reports::Report;
use super::spawn::Group;
use crate::lock::lock;
use crate::support::outbox::Outbox;
use crate::worker::Failure;
use crate::worker::start::DROP_TIME;
use crate::worker::wire::Kind;
use serde::Serialize;
use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::io::AsyncRead;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::Instant;

/// What all the workers of one package have in common.
pub(super) struct Role {
    pub hooks: Arc<Hooks>,
    /// The names of the functions, in the order by which calls pick them.
    pub functions: Vec<String>,
    /// For each function, whether Node passes its arguments through its own `input` schema.
    pub parsed: Vec<bool>,
    pub is_node: bool,
    pub has_start: bool,
    /// One for each worker that may be retired and still alive.
    pub retirements: Arc<Semaphore>,
}

/// How a step in bringing a worker up ended, once it has.
pub(super) type Step = watch::Sender<Option<Result<(), String>>>;

pub(super) struct Worker {
    pub role: Arc<Role>,
    pub input: Outbox,
    pub group: Group,
    pub loaded: Step,
    /// Follows `loaded`, and includes `start`.
    pub started: Step,
    pub gone: watch::Sender<bool>,
    /// Wakes the task that watches over the worker.
    pub attention: Notify,
    pub state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    pub last_call: u64,
    pub calls: Calls,
    /// When it had loaded its functions.
    pub ready_at: Option<Instant>,
    /// It has loaded, and `start`, if there is one, has succeeded.
    pub is_up: bool,
    pub lines_read: u64,
    /// When the `ping` that is still unanswered was sent.
    pub pinged_at: Option<Instant>,
    pub is_unsound: bool,
    /// Since when it has taken no new calls.
    pub retired_at: Option<Instant>,
    pub retirement: Option<OwnedSemaphorePermit>,
    /// Why it is being ended, and when it is killed if it has not exited.
    pub ending: Option<(Failure, Instant)>,
    pub death: Option<Death>,
}

#[derive(Clone)]
pub(super) struct Death {
    pub cause: String,
    pub at: Instant,
    pub while_starting: bool,
}

/// An argument of more bytes than this goes to Node as it is, which saves writing and reading it as JSON.
const LONG_TEXT: usize = 8192;
/// A worker that has been told to exit gets this long for its exit handlers.
const EXIT_GRACE: Duration = Duration::from_secs(2);

impl State {
    /// How long the worker's one thread has been too busy to read.
    pub fn blocked_for(&self) -> Duration {
        self.pinged_at.map_or(Duration::ZERO, |sent| sent.elapsed())
    }
}

impl Worker {
    pub fn send(&self, kind: Kind, call: u64, number: u64, value: &impl Serialize) {
        self.input.push(|buffer| {
            write!(buffer, "{} {call} {number} ", kind.word())?;
            serde_json::to_writer(&mut *buffer, value)?;
            buffer.write_all(if self.role.is_node { b"\0" } else { b"\n" })
        });
    }

    pub fn send_call(&self, number: u64, call: &mut Call) {
        let mut sent_apart = Vec::new();
        for (name, value) in call.arguments.as_object_mut().into_iter().flatten().filter(|_| self.role.is_node) {
            if let Some(text) = value.as_str().filter(|text| text.len() > LONG_TEXT)
                && !(name.contains('\0') || text.contains('\0'))
            {
                let (kind, length) = (Kind::Text.word(), name.encode_utf16().count());
                self.input.push(|buffer| write!(buffer, "{kind} {number} {length} {name}{text}\0"));
                sent_apart.push((name.clone(), value.take()));
            }
        }
        self.send(Kind::Call, number, call.function as u64, &call.arguments);
        // The call may yet have to go to another worker.
        for (name, text) in sent_apart {
            call.arguments[name] = text;
        }
        // A native worker gives each call a thread as soon as it reads it.
        if !self.role.is_node {
            call.has_begun = true;
            call.arguments.take();
        }
    }

    pub fn ping(&self, state: &mut State) {
        if self.role.is_node && state.pinged_at.is_none() {
            state.pinged_at = Some(Instant::now());
            self.send(Kind::Ping, 0, 0, &());
        }
    }

    /// Takes no new calls from now on, unless too many retired workers are alive.
    pub fn retire(&self, state: &mut State) {
        if state.retired_at.is_some() {
            return;
        }
        let Ok(permit) = self.role.retirements.clone().try_acquire_owned() else { return };
        state.retirement = Some(permit);
        state.retired_at = Some(Instant::now());
        for (&number, _) in state.calls.iter().filter(|(_, call)| !call.has_begun) {
            self.send(Kind::Recall, number, 0, &());
        }
        self.attention.notify_one();
    }

    /// Tells the worker to exit. Calls that have begun and do not finish first fail with `cause`.
    pub fn dismiss(&self, state: &mut State, cause: &str) {
        if state.ending.is_none() {
            let grace = if self.role.has_start && state.is_up { EXIT_GRACE + DROP_TIME } else { EXIT_GRACE };
            state.ending = Some((Failure::crash(cause.into()), Instant::now() + grace));
            self.send(Kind::Exit, 0, 0, &());
            self.attention.notify_one();
        }
    }

    /// Its calls are settled once the last of its lines has been read, since only those tell which have begun.
    pub fn kill(&self, state: &mut State, cause: &str) {
        state.ending.get_or_insert_with(|| (Failure::crash(cause.into()), Instant::now()));
        if state.death.is_none() {
            self.group.kill();
        }
    }

    /// Acts on the worker's messages until they end, and returns the fatal error that ended them, if any.
    pub async fn listen(&self, source: impl AsyncRead + Unpin) -> Option<Failure> {
        let mut reader = Reader::new(source, self.role.hooks.size_limit);
        loop {
            match reader.next().await.and_then(|(call, incoming)| self.receive(call, incoming).map_err(Some)) {
                Ok(Backlog::Small) => {}
                Ok(Backlog::Large) => tokio::task::yield_now().await,
                Err(fatal) => return fatal,
            }
        }
    }

    fn receive(&self, number: u64, incoming: Incoming) -> Result<Backlog, Failure> {
        let mut state = lock(&self.state);
        state.lines_read += 1;
        match incoming {
            Incoming::Ready(ready) => self.become_ready(&mut state, ready)?,
            Incoming::Started => self.come_up(&mut state),
            Incoming::Began => {
                if let Some(call) = state.calls.get_mut(&number) {
                    call.has_begun = true;
                }
            }
            Incoming::Skipped => {
                if let Some(call) = state.calls.remove(&number) {
                    call.hand_back();
                }
            }
            Incoming::Ask { ask, method, params, size } => {
                let is_served = params.as_ref().is_ok_and(|params| self.role.hooks.serves(&method, params));
                if let Some(call) = state.calls.get(&number).filter(|_| !is_served) {
                    call.reports.ask(ask, method, params, size);
                    if call.reports.is_crowded() {
                        return Ok(Backlog::Large);
                    }
                }
            }
            Incoming::End(report) => {
                if let Some(call) = state.calls.remove(&number) {
                    call.end(report);
                }
            }
            Incoming::Stray(failure) => {
                if let Some(call) = state.calls.get_mut(&number) {
                    call.due = Some(Instant::now());
                    call.reports.send(Report::Broken(failure));
                    self.attention.notify_one();
                }
            }
            Incoming::Unsound => {
                state.is_unsound = true;
                // One that is still in `start` is retired after that.
                if state.is_up {
                    self.retire(&mut state);
                    self.attention.notify_one();
                }
            }
            Incoming::Ping => self.send(Kind::Pong, 0, 0, &()),
            Incoming::Pong => state.pinged_at = None,
        }
        Ok(Backlog::Small)
    }

    fn become_ready(&self, state: &mut State, Ready { functions, problems }: Ready) -> Result<(), Failure> {
        let wanted = &self.role.functions;
        let is_wanted = |(name, wanted): (&Option<String>, &String)| name.as_ref().is_none_or(|name| name == wanted);
        if functions.len() != wanted.len() || !functions.iter().zip(wanted).all(is_wanted) {
            let found: Vec<_> = functions.iter().map(|name| name.as_deref().unwrap_or("(unnamed)")).collect();
            return Err(Failure::crash(format!(
                "the worker was built from another manifest: it has the functions [{}], and the manifest names [{}]; \
                 build it again",
                found.join(", "),
                wanted.join(", ")
            )));
        }
        state.ready_at = Some(Instant::now());
        self.loaded.send_replace(Some(if problems.is_empty() { Ok(()) } else { Err(problems.join("\n")) }));
        if !self.role.has_start {
            self.come_up(state);
        }
        Ok(())
    }

    fn come_up(&self, state: &mut State) {
        state.is_up = true;
        self.started.send_replace(self.loaded.borrow().clone());
        if state.is_unsound {
            self.attention.notify_one();
        }
        for (&number, call) in &mut state.calls {
            self.send_call(number, call);
        }
    }

    /// Records the worker's end, and settles its calls. Only the first cause counts.
    pub fn bury(&self, failure: &Failure) {
        let mut state = lock(&self.state);
        if state.death.is_some() {
            return;
        }
        self.group.kill();
        self.input.close();
        let while_starting = !state.is_up;
        if state.ready_at.is_none() {
            self.loaded.send_replace(Some(Err(failure.message.clone())));
        }
        if while_starting {
            self.started.send_replace(Some(Err(failure.message.clone())));
        }
        state.death = Some(Death { cause: failure.message.clone(), at: Instant::now(), while_starting });
        state.retirement = None;
        for call in std::mem::take(&mut state.calls).into_values() {
            if call.has_begun || while_starting {
                call.end(Report::Done(Err(failure.clone())));
            } else {
                call.hand_back();
            }
        }
        self.gone.send_replace(true);
    }
}

/// How much waits in the queue that a message went to.
enum Backlog {
    Small,
    Large,
}
