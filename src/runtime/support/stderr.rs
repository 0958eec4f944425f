//! Writes to standard error without ever blocking a server, because its client need not read that stream.

use super::secrets::{MaskedStream, Secrets};
use crate::lock::lock;
use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, Once, OnceLock, PoisonError};
use std::time::Duration;

/// Text past this is dropped, and counted, until the reader catches up.
const BACKLOG_BYTES: usize = 4 << 20;
const TAIL_BYTES: usize = 2000;

struct Backlog {
    text: String,
    dropped: usize,
    writing: bool,
}

static BACKLOG: Mutex<Backlog> = Mutex::new(Backlog { text: String::new(), dropped: 0, writing: false });
static CHANGED: Condvar = Condvar::new();
static IS_QUEUED: AtomicBool = AtomicBool::new(false);
static ORIGINAL: OnceLock<File> = OnceLock::new();

/// Writes to `original` from now on, because this process's own stderr is about to be captured.
pub(crate) fn redirect(original: File) {
    let _ = ORIGINAL.set(original);
    never_block();
}

/// From now on text is queued, and dropped if nobody takes it. Until then a slow reader, such as a pager, is waited
/// for.
pub fn never_block() {
    IS_QUEUED.store(true, Ordering::Relaxed);
}

/// Writes `text` to standard error.
pub fn write(text: &str) {
    static WRITER: Once = Once::new();
    if !IS_QUEUED.load(Ordering::Relaxed) {
        let _ = io::stderr().write_all(text.as_bytes());
        return;
    }
    WRITER.call_once(|| drop(std::thread::spawn(write_backlog)));
    let mut backlog = lock(&BACKLOG);
    if backlog.text.len() > BACKLOG_BYTES {
        backlog.dropped += text.len();
    } else {
        backlog.text.push_str(text);
    }
    if !std::mem::replace(&mut backlog.writing, true) {
        CHANGED.notify_all();
    }
}

/// Writes one line to standard error.
pub fn line(text: impl std::fmt::Display) {
    write(&format!("{text}\n"));
}

/// Gives queued text a moment to be written. Call it before the process exits.
pub fn flush() {
    drop(CHANGED.wait_timeout_while(lock(&BACKLOG), Duration::from_millis(500), |backlog| backlog.writing));
}

fn write_backlog() {
    loop {
        let mut backlog =
            CHANGED.wait_while(lock(&BACKLOG), |backlog| !backlog.writing).unwrap_or_else(PoisonError::into_inner);
        let mut text = std::mem::take(&mut backlog.text);
        match std::mem::take(&mut backlog.dropped) {
            0 => {}
            dropped => text += &format!("\nwarning: dropped {dropped} bytes, because stderr was not being read\n"),
        }
        if text.is_empty() {
            backlog.writing = false;
            CHANGED.notify_all();
            continue;
        }
        drop(backlog);
        let _ = match ORIGINAL.get() {
            Some(mut original) => original.write_all(text.as_bytes()),
            None => io::stderr().write_all(text.as_bytes()),
        };
        // Under load this turns thousands of wake-ups into one write.
        std::thread::sleep(Duration::from_micros(500));
    }
}

/// Copies what functions print to standard error, with secrets masked, until it ends, and returns the last of it.
pub(crate) fn forward(mut source: impl Read, secrets: &Secrets) -> String {
    let (mut buffer, mut undecoded, mut tail) = (vec![0; 1 << 16], Vec::new(), String::new());
    let mut masked = MaskedStream::default();
    loop {
        let count = source.read(&mut buffer).unwrap_or(0);
        undecoded.extend_from_slice(&buffer[..count]);
        // Neither a character nor a secret may be cut in two by the end of a read.
        let cut = undecoded.utf8_chunks().last().filter(|_| count > 0).map_or(0, |chunk| chunk.invalid().len());
        let complete = undecoded.len() - cut;
        let text = masked.push(secrets, &String::from_utf8_lossy(&undecoded[..complete]), count == 0);
        undecoded.drain(..complete);
        if !text.is_empty() {
            write(&text);
        }
        tail += &text;
        tail.drain(..tail.ceil_char_boundary(tail.len().saturating_sub(TAIL_BYTES)));
        if count == 0 {
            return tail;
        }
    }
}
