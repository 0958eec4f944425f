//! Runs a function, in this process or in a worker, behind one interface, or sends a tool's HTTP request.

mod back_off;
mod calls;
mod hooks;
pub(crate) mod http;
mod in_process;
mod incoming;
mod oversight;
mod process;
mod reports;
mod running;
mod spawn;
mod starter;
mod supervisor;
mod worker;

pub(crate) use calls::Guard;
pub(crate) use hooks::Hooks;
pub(crate) use process::{Fate, STOPPING};
pub(crate) use reports::{Report, Unreadable};
pub use spawn::WorkerCommand;
pub(crate) use starter::Starter;
pub(crate) use supervisor::{MAX_LOADING, Supervisor};

use crate::model::schema::{Path, Problems};
use crate::worker::{Failure, Function};
use futures_util::future::BoxFuture;
use running::Running;
use serde_json::Value;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) enum Target {
    /// With what runs `start` first, if the package has one.
    InProcess(Arc<Function>, Option<Arc<Starter>>),
    Worker(Arc<Supervisor>, usize),
    /// A request, or why no call could send it.
    Http(Arc<Result<http::HttpTool, String>>),
}

impl Target {
    /// Adds why this target cannot take these arguments as they are.
    pub fn objections(&self, arguments: &Value, problems: &mut Problems) {
        if matches!(self, Self::Worker(supervisor, _) if supervisor.is_node()) {
            find_rounded_integers(arguments, &Path::Root, problems);
        }
    }

    /// The wait for a `start` in this process, if it has yet to succeed. A worker holds its calls back itself.
    pub fn pending_start(&self) -> Option<BoxFuture<'_, Result<(), Failure>>> {
        let Self::InProcess(_, Some(starter)) = self else { return None };
        let attempt = async { starter.attempt().await.map_err(|unavailable| Failure::crash(unavailable.to_string())) };
        (!starter.is_up()).then(|| Box::pin(attempt) as _)
    }

    /// Starts a function's call. `guard` is kept until the function has really ended, even if nobody waits for that.
    pub fn start(&self, hooks: &Arc<Hooks>, arguments: Value, guard: Guard) -> Result<Running, Failure> {
        match self {
            Self::Worker(supervisor, index) => Running::in_worker(supervisor, *index, arguments, guard),
            Self::InProcess(function, _) => {
                let (sender, receiver) = reports::queue();
                Ok(Running::in_process(in_process::start(function, hooks, arguments, sender, guard), receiver))
            }
            Self::Http(_) => Err(Failure::new("only a tool can be an HTTP request")),
        }
    }
}

fn find_rounded_integers(value: &Value, path: &Path, problems: &mut Problems) {
    const ALWAYS_EXACT: u128 = 1 << 53;
    match value {
        _ if problems.is_full() => {}
        Value::Object(members) => {
            for (key, member) in members {
                find_rounded_integers(member, &Path::Member(path, key), problems);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                find_rounded_integers(item, &Path::Item(path, index), problems);
            }
        }
        Value::Number(number) => {
            let large = number.as_i128().filter(|integer| integer.unsigned_abs() > ALWAYS_EXACT);
            if large.is_some_and(|integer| (integer as f64).to_string() != integer.to_string()) {
                problems.add(path, &format!("{} is too large for JavaScript to hold exactly", problems.quote(value)));
            }
        }
        _ => {}
    }
}
