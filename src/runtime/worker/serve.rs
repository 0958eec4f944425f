//! The worker process's loop.

use super::call::{Arguments, Function};
use super::channel::{Channel, Event};
use super::failure::{self, Failure};
use super::scheduler::{self, Job};
use super::start::{self, Start};
use super::wire::{self, Kind, Message};
use crate::lock::lock;
use serde_json::json;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::sync::{Arc, Mutex};

struct Worker {
    functions: Vec<Function>,
    output: Mutex<File>,
    running: Mutex<HashMap<u64, Arc<Channel>>>,
}

/// Serves `functions`, by index, to the bridge that started this process, and ends when the bridge does.
pub fn main(functions: Vec<Function>, start: Option<Start>) -> ! {
    failure::capture_panic_stacks();
    let served = pipes().and_then(|(input, output)| {
        let worker = Arc::new(Worker { functions, output: Mutex::new(output), running: Mutex::default() });
        let names: Vec<_> = worker.functions.iter().map(|function| function.name).collect();
        worker.write(Kind::Ready, 0, wire::VERSION, &json!({ "functions": names, "problems": [] }).to_string());
        if let Some(start) = start {
            let worker = worker.clone();
            scheduler::on_own_thread(Box::new(move || worker.run_start(&start)));
        }
        let mut lines = BufReader::with_capacity(1 << 16, input).lines().map_while(Result::ok);
        scheduler::relay(move || lines.find_map(|line| worker.receive(Message::parse(&line)?)))
    });
    if let Err(error) = served {
        eprintln!("error: cannot serve as a worker: {error}\nStart the package with `cargo mcp run`.");
        std::process::exit(2);
    }
    start::drop_state();
    #[cfg(unix)]
    {
        unsafe extern "C" {
            safe fn kill(process: i32, signal: i32) -> i32;
        }
        // The bridge made this process a group leader, so this ends the functions' children too.
        kill(-(std::process::id() as i32), 9);
    }
    std::process::exit(0)
}

impl Worker {
    /// Acts on a message, and returns the call if it is quick enough to run on this thread.
    fn receive(self: &Arc<Self>, Message { kind, call, number, json }: Message) -> Option<Job> {
        let channel = || lock(&self.running).get(&call).cloned();
        match kind {
            Kind::Call => return self.begin(call, number as usize, json),
            Kind::Answer => channel()?.answer(number, serde_json::from_str(json).map_err(|error| error.to_string())),
            Kind::Refuse => channel()?.answer(number, Err(serde_json::from_str(json).ok()?)),
            Kind::Cancel => channel()?.cancel(),
            Kind::Exit => {
                start::drop_state();
                // The bridge then ends the functions' children.
                std::process::exit(0)
            }
            _ => {}
        }
        None
    }

    fn run_start(&self, start: &Start) {
        match start.run() {
            Ok(()) => self.write(Kind::Started, 0, 0, "null"),
            Err(why) => {
                self.write(Kind::Fatal, 0, 0, &encode(&why));
                std::process::exit(1)
            }
        }
    }

    fn begin(self: &Arc<Self>, call: u64, index: usize, json: &str) -> Option<Job> {
        let worker = self.clone();
        let channel = Channel::new(move |event| worker.report(call, event));
        lock(&self.running).insert(call, channel.clone());
        let (worker, arguments) = (self.clone(), Arguments::Text(json.into()));
        let job = Box::new(move || worker.functions[index].run(arguments, &channel));
        if self.functions[index].is_quick() {
            return Some(job);
        }
        scheduler::on_own_thread(job);
        None
    }

    fn report(&self, call: u64, event: Event) {
        let (kind, json) = match event {
            Event::Ask { ask, method, params } => {
                let json = serde_json::to_string(&(method, params)).expect("its keys are strings");
                return self.write(Kind::Ask, call, ask, &json);
            }
            Event::Done(Ok(json)) => (Kind::Ok, json),
            Event::Done(Err(why)) => (Kind::Fail, encode(&why)),
            Event::Stopped => (Kind::Stopped, "null".into()),
        };
        lock(&self.running).remove(&call);
        // A `print!` without a line end would otherwise stay in the buffer for good.
        let _ = io::stdout().flush();
        self.write(kind, call, 0, &json);
    }

    fn write(&self, kind: Kind, call: u64, number: u64, json: &str) {
        let kind = kind.word();
        // A failed write means that the bridge is gone, which the reading side notices too.
        let _ = lock(&self.output).write_all(format!("{kind} {call} {number} {json}\n").as_bytes());
    }
}

fn encode(failure: &Failure) -> String {
    json!([failure.message, failure.stack, failure.crashed, failure.unfit]).to_string()
}

#[cfg(unix)]
fn pipes() -> io::Result<(File, File)> {
    use std::os::fd::{BorrowedFd, FromRawFd};
    let claim = |descriptor| {
        // SAFETY: the bridge opens both descriptors for this process, and nothing else here owns them. If one is
        // not open, the copy fails before it is closed. Unlike the original, the copy is not inherited by children.
        unsafe {
            let copy = BorrowedFd::borrow_raw(descriptor).try_clone_to_owned()?;
            io::Result::Ok((File::from(copy), File::from_raw_fd(descriptor)))
        }
    };
    let ((output, _original_output), (input, _original_input)) = (claim(4)?, claim(3)?);
    Ok((input, output))
}

#[cfg(windows)]
fn pipes() -> io::Result<(File, File)> {
    let name = std::env::var(super::wire::PIPE_VARIABLE).map_err(io::Error::other)?;
    Ok((File::open(format!("{name}-in"))?, File::options().write(true).open(format!("{name}-out"))?))
}
