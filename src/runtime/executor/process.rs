//! One worker process and the calls that it is running.

use super::hooks::Hooks;
use super::spawn::{self, Group, Spawned, WorkerCommand};
use crate::lock::lock;
use crate::model::environment::Overrides;
use crate::support::outbox::Outbox;
use crate::worker::Failure;
use crate::worker::channel::{Answer, Event};
use crate::worker::wire::Message;
use serde::Serialize;
use serde_json::Value;
use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::sync::{mpsc::UnboundedSender, watch};

/// How long to wait for a dead worker's exit status, and for the last of what it printed.
const EXIT_WAIT: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub(super) struct Death {
    pub cause: String,
    pub at: Instant,
    pub while_starting: bool,
}

/// Dropping it ends the worker.
pub(super) struct Process(Arc<Shared>);

struct Shared {
    input: Outbox,
    group: Group,
    hooks: Arc<Hooks>,
    started: watch::Sender<Option<Result<(), String>>>,
    printed: Mutex<std::sync::mpsc::Receiver<String>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    last_call: u64,
    calls: HashMap<u64, UnboundedSender<Event>>,
    ready_at: Option<Instant>,
    death: Option<Death>,
}

impl Process {
    pub fn start(command: &WorkerCommand, variables: &Overrides, hooks: Arc<Hooks>) -> io::Result<Self> {
        let Spawned { mut child, group, pipes, printed: source } = spawn::spawn(command, variables)?;
        let (tail, printed) = std::sync::mpsc::channel();
        let secrets = hooks.secrets.clone();
        std::thread::Builder::new().spawn(move || tail.send(crate::support::stderr::forward(source, &secrets)))?;
        let shared = Arc::new(Shared {
            input: Outbox::default(),
            group,
            hooks,
            started: watch::Sender::default(),
            printed: Mutex::new(printed),
            state: Mutex::default(),
        });
        if let Some(exports) = &command.exports {
            shared.send("load", 0, 0, exports);
        }
        let process = Self(shared.clone());
        tokio::spawn(async move {
            let conversation = async {
                let (reader, writer) = pipes.await.ok()?;
                let writer_shared = shared.clone();
                tokio::spawn(async move { writer_shared.input.write_to(writer, || false).await });
                shared.listen(reader).await
            };
            let exit = async {
                // What it wrote before it died may still be in the pipe.
                let _ = child.wait().await;
                tokio::time::sleep(EXIT_WAIT).await;
            };
            let fatal = tokio::select! { fatal = conversation => fatal, () = exit => None };
            let status = tokio::time::timeout(EXIT_WAIT, child.wait()).await.ok().and_then(Result::ok);
            let ended = || {
                Failure::crash(format!("the worker {}", status.map_or("closed its pipe".into(), spawn::describe_exit)))
            };
            let mut failure = fatal.unwrap_or_else(ended);
            if shared.started.borrow().is_none() {
                shared.group.kill();
                let own = shared.clone();
                let printed = tokio::task::spawn_blocking(move || own.last_output()).await.unwrap_or_default();
                failure.message = format!("{} while starting\n{printed}", failure.message).trim().into();
            }
            shared.die(&failure);
        });
        Ok(process)
    }

    pub async fn ready(&self) -> Result<(), String> {
        let mut started = self.0.started.subscribe();
        started.wait_for(Option::is_some).await.ok().and_then(|started| started.clone()).unwrap_or(Ok(()))
    }

    pub fn ready_at(&self) -> Option<Instant> {
        lock(&self.0.state).ready_at
    }

    pub fn death(&self) -> Option<Death> {
        lock(&self.0.state).death.clone()
    }

    pub fn call(&self, function: usize, arguments: &Value, events: UnboundedSender<Event>) -> u64 {
        let mut state = lock(&self.0.state);
        state.last_call += 1;
        let call = state.last_call;
        match &state.death {
            Some(death) => drop(events.send(Event::Done(Err(Failure::crash(death.cause.clone()))))),
            None => drop(state.calls.insert(call, events)),
        }
        self.0.send("call", call, function as u64, arguments);
        call
    }

    pub fn answer(&self, call: u64, ask: u64, answer: Answer) {
        match answer {
            Ok(value) => self.0.send("answer", call, ask, &value),
            Err(why) => self.0.send("refuse", call, ask, &why),
        }
    }

    pub fn cancel(&self, call: u64) {
        self.0.send("cancel", call, 0, &());
    }

    pub fn end_if_running(&self, call: u64) {
        if lock(&self.0.state).calls.contains_key(&call) {
            self.0.die(&Failure::crash("the worker was replaced, because another call ran past its time limit".into()));
        }
    }

    pub fn stop(&self) {
        self.0.die(&Failure::crash("the server is stopping".into()));
        self.0.last_output();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.die(&Failure::crash("the worker was replaced".into()));
    }
}

impl Shared {
    fn send(&self, kind: &str, call: u64, number: u64, value: &impl Serialize) {
        self.input.push(|buffer| {
            write!(buffer, "{kind} {call} {number} ")?;
            serde_json::to_writer(&mut *buffer, value)?;
            buffer.write_all(b"\n")
        });
    }

    fn last_output(&self) -> String {
        lock(&self.printed).recv_timeout(EXIT_WAIT).unwrap_or_default()
    }

    /// Passes on the worker's messages until they end, and returns the fatal error that it reported, if any.
    async fn listen(&self, reader: impl AsyncRead + Unpin) -> Option<Failure> {
        let failure = |json: &str| match serde_json::from_str(json) {
            Ok((message, stack, crashed)) => Failure { message, stack, crashed },
            Err(error) => Failure::crash(format!("the worker sent an unreadable error: {error}")),
        };
        let (mut reader, mut line) = (BufReader::with_capacity(1 << 16, reader), String::new());
        loop {
            line.clear();
            line.shrink_to(1 << 20);
            reader.read_line(&mut line).await.ok().filter(|_| line.ends_with('\n'))?;
            let Message { kind, call, number, json } = Message::parse(&line)?;
            let event = match kind {
                "ok" => Event::Done(Ok(json.into())),
                "text" => {
                    let mut text = vec![0; number as usize];
                    reader.read_exact(&mut text).await.ok()?;
                    Event::Done(Ok(serde_json::to_string(std::str::from_utf8(&text).ok()?).ok()?))
                }
                "fail" => Event::Done(Err(failure(json))),
                "fatal" => return Some(failure(json)),
                "ready" => {
                    let problems: Vec<String> = serde_json::from_str(json).ok()?;
                    lock(&self.state).ready_at = Some(Instant::now());
                    self.started.send_replace(Some(if problems.is_empty() {
                        Ok(())
                    } else {
                        Err(problems.join("\n"))
                    }));
                    continue;
                }
                _ => {
                    let unreadable = |error: serde_json::Error| ("unreadable".to_owned(), error.to_string().into());
                    let (method, params) = serde_json::from_str(json).unwrap_or_else(unreadable);
                    Event::Ask { ask: number, method, params }
                }
            };
            let mut state = lock(&self.state);
            let events = if matches!(event, Event::Done(_)) {
                state.calls.remove(&call)
            } else {
                state.calls.get(&call).cloned()
            };
            drop(state);
            self.hooks.deliver(events.as_ref(), event);
        }
    }

    /// Ends the worker, and fails its calls. Only the first cause counts.
    fn die(&self, failure: &Failure) {
        let mut state = lock(&self.state);
        if state.death.is_some() {
            return;
        }
        self.group.kill();
        self.input.close();
        let while_starting = self.started.borrow().is_none();
        if while_starting {
            self.started.send_replace(Some(Err(failure.message.clone())));
        }
        state.death = Some(Death { cause: failure.message.clone(), at: Instant::now(), while_starting });
        for (_, events) in state.calls.drain() {
            let _ = events.send(Event::Done(Err(failure.clone())));
        }
    }
}
