//! Bytes waiting to be written. Whatever gathers during one write goes out in the next.

use crate::lock::lock;
use std::io;
use std::sync::Mutex;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::Notify;

/// Above this, those who can wait do. It is large enough for a client that writes a burst before it reads.
const HIGH_WATER: usize = 16 << 20;
const KEPT_CAPACITY: usize = 4 << 20;

#[derive(Default)]
pub(crate) struct Outbox {
    state: Mutex<State>,
    filled: Notify,
    drained: Notify,
}

#[derive(Default)]
struct State {
    waiting: Vec<u8>,
    being_written: usize,
    closed: bool,
}

impl Outbox {
    /// Appends what `write` writes, all of it or none.
    pub fn push(&self, write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) {
        let mut state = lock(&self.state);
        let start = state.waiting.len();
        if !state.closed && write(&mut state.waiting).is_err() {
            state.waiting.truncate(start);
        }
        if start == 0 {
            self.filled.notify_one();
        }
    }

    /// Takes nothing more. What is waiting is still written.
    pub fn close(&self) {
        lock(&self.state).closed = true;
        self.filled.notify_one();
        self.drained.notify_waiters();
    }

    pub fn is_full(&self) -> bool {
        let state = lock(&self.state);
        !state.closed && state.waiting.len() + state.being_written >= HIGH_WATER
    }

    pub async fn has_room(&self) {
        loop {
            let drained = self.drained.notified();
            if !self.is_full() {
                return;
            }
            drained.await;
        }
    }

    /// Swaps the written `batch` for what is waiting. Returns false once the outbox is closed and empty.
    pub async fn next_batch(&self, batch: &mut Vec<u8>) -> bool {
        batch.clear();
        batch.shrink_to(KEPT_CAPACITY);
        loop {
            let closed = {
                let mut state = lock(&self.state);
                if state.waiting.len() + state.being_written >= HIGH_WATER {
                    self.drained.notify_waiters();
                }
                if !state.waiting.is_empty() {
                    std::mem::swap(&mut state.waiting, batch);
                }
                state.being_written = batch.len();
                state.closed
            };
            if closed || !batch.is_empty() {
                return !batch.is_empty();
            }
            self.filled.notified().await;
        }
    }

    /// Writes until the outbox is closed and empty, or the reader has gone.
    ///
    /// While `expects_more`, every task that is ready runs before a write, so that they share it.
    pub async fn write_to(&self, mut writer: impl AsyncWrite + Unpin, expects_more: impl Fn() -> bool) {
        let mut batch = Vec::new();
        while self.next_batch(&mut batch).await {
            if expects_more() {
                tokio::task::yield_now().await;
                let mut state = lock(&self.state);
                batch.append(&mut state.waiting);
                state.being_written = batch.len();
            }
            if writer.write_all(&batch).await.is_err() || writer.flush().await.is_err() {
                break;
            }
        }
        self.close();
    }
}
