//! A running call's channel to the bridge: its questions, their answers, and cancellation.

use super::failure::Outcome;
use crate::lock::lock;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashMap;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

pub(crate) type Answer = Result<Value, String>;
/// Published packages spell this type out in their `src/mcp.rs`, so it must never change.
pub(crate) type Bridge = Arc<dyn Fn(&str, Value) -> Pin<Box<dyn Future<Output = Answer> + Send>> + Send + Sync>;

/// What a call tells the bridge.
pub(crate) enum Event {
    Ask {
        ask: u64,
        method: String,
        params: Value,
    },
    Done(Outcome),
    /// The function ended because it was told to, so what it gave may be incomplete.
    Stopped,
}

pub(crate) struct Channel {
    send: Box<dyn Fn(Event) + Send + Sync>,
    cancelled: AtomicBool,
    saw_cancellation: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    finished: bool,
    last_ask: u64,
    /// Holds a slot for each question that someone still waits for.
    answers: HashMap<u64, Option<Answer>>,
    wakers: Vec<Waker>,
}

impl State {
    fn remember(&mut self, waker: &Waker) {
        if !self.wakers.iter().any(|known| known.will_wake(waker)) {
            self.wakers.push(waker.clone());
        }
    }
}

impl Channel {
    pub fn new(send: impl Fn(Event) + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self {
            send: Box::new(send),
            cancelled: AtomicBool::new(false),
            saw_cancellation: AtomicBool::new(false),
            state: Mutex::default(),
        })
    }

    /// Whether the call is cancelled. A function that has been told so counts as stopped, whatever it then returns.
    pub fn should_stop(&self) -> bool {
        let cancelled = self.cancelled.load(SeqCst);
        if cancelled {
            self.saw_cancellation.store(true, SeqCst);
        }
        cancelled
    }

    pub fn cancel(&self) {
        self.change(|_| self.cancelled.store(true, SeqCst));
    }

    pub fn answer(&self, ask: u64, answer: Answer) {
        self.change(|state| {
            if let Some(slot) = state.answers.get_mut(&ask) {
                *slot = Some(answer);
            }
        });
    }

    pub fn finish(&self, outcome: Outcome) {
        self.change(|state| state.finished = true);
        (self.send)(if self.saw_cancellation.load(SeqCst) { Event::Stopped } else { Event::Done(outcome) });
    }

    /// Returns false if the call is cancelled already.
    pub fn wake_on_cancel(&self, waker: &Waker) -> bool {
        lock(&self.state).remember(waker);
        !self.cancelled.load(SeqCst)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = lock(&self.state);
        change(&mut state);
        let wakers = std::mem::take(&mut state.wakers);
        drop(state);
        wakers.into_iter().for_each(Waker::wake);
    }

    pub fn bridge(self: &Arc<Self>) -> Bridge {
        let channel = self.clone();
        Arc::new(move |method, params| {
            if method == "is_cancelled" {
                return Box::pin(std::future::ready(Ok(channel.should_stop().into())));
            }
            let mut state = lock(&channel.state);
            state.last_ask += 1;
            let ask = state.last_ask;
            state.answers.insert(ask, None);
            drop(state);
            // Nothing answers `cancelled`: like any question, it ends when the call does.
            if method != "cancelled" {
                let params = if method == "emit" { as_blob(params) } else { params };
                (channel.send)(Event::Ask { ask, method: method.into(), params });
            }
            Box::pin(Question { channel: channel.clone(), ask })
        })
    }
}

/// The `src/mcp.rs` of packages published with 0.1.0 emits bytes as a list of numbers, which is dear to pass on.
fn as_blob(chunk: Value) -> Value {
    match Vec::<u8>::deserialize(&chunk["bytes"]) {
        Ok(bytes) => Value::from_iter([("blob", BASE64_STANDARD.encode(bytes))]),
        Err(_) => chunk,
    }
}

struct Question {
    channel: Arc<Channel>,
    ask: u64,
}

impl Future for Question {
    type Output = Answer;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Answer> {
        let mut state = lock(&self.channel.state);
        if let Some(answer) = state.answers.get_mut(&self.ask).and_then(Option::take) {
            Poll::Ready(answer)
        } else if self.channel.should_stop() {
            Poll::Ready(Err("the call was cancelled".into()))
        } else if state.finished {
            Poll::Ready(Err("the call has ended".into()))
        } else {
            state.remember(context.waker());
            Poll::Pending
        }
    }
}

impl Drop for Question {
    fn drop(&mut self) {
        lock(&self.channel.state).answers.remove(&self.ask);
    }
}
