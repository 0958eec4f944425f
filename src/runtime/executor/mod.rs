//! Runs a function, in this process or in a worker, behind one interface.

mod calls;
mod hooks;
mod in_process;
mod incoming;
mod oversight;
mod process;
mod reports;
mod running;
mod spawn;
mod supervisor;
mod worker;

pub(crate) use calls::Guard;
pub(crate) use hooks::Hooks;
pub(crate) use process::Fate;
pub(crate) use reports::{Report, Unreadable};
pub use spawn::WorkerCommand;
pub(crate) use supervisor::{MAX_LOADING, Supervisor};

use crate::worker::{Failure, Function};
use running::Running;
use serde_json::Value;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) enum Target {
    InProcess(Arc<Function>),
    Worker(Arc<Supervisor>, usize),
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

    /// Starts a call. `guard` is kept until the function has really ended, even if nobody waits for that.
    pub fn start(&self, hooks: &Arc<Hooks>, arguments: Value, guard: Guard) -> Result<Running, Failure> {
        match self {
            Self::Worker(supervisor, index) => Running::in_worker(supervisor, *index, arguments, guard),
            Self::InProcess(function) => {
                let (sender, receiver) = reports::queue();
                Ok(Running::in_process(in_process::start(function, hooks, arguments, sender, guard), receiver))
            }
        }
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
