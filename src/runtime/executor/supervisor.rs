//! Keeps one worker alive for a package.

use super::hooks::Hooks;
use super::process::Process;
use super::spawn::WorkerCommand;
use crate::lock::lock;
use crate::model::environment::Overrides;
use std::sync::{Arc, Mutex};
use std::time::Duration;

const FIRST_BACK_OFF: Duration = Duration::from_millis(250);
const MAX_BACK_OFF: Duration = Duration::from_secs(10);

pub(crate) struct Supervisor {
    command: WorkerCommand,
    variables: Overrides,
    hooks: Arc<Hooks>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    current: Option<Arc<Process>>,
    /// How many workers before the current one died in a row while starting.
    failed_starts: u32,
}

impl Supervisor {
    pub fn new(command: WorkerCommand, variables: Overrides, hooks: Arc<Hooks>) -> Self {
        Self { command, variables, hooks, state: Mutex::default() }
    }

    pub fn is_node(&self) -> bool {
        self.command.exports.is_some()
    }

    /// The live worker, started now if the last one has died and it is not too soon.
    pub(super) fn process(&self) -> Result<Arc<Process>, String> {
        let mut state = lock(&self.state);
        if let Some(current) = &state.current {
            let Some(death) = current.death() else { return Ok(current.clone()) };
            let back_off = (FIRST_BACK_OFF * (1 << state.failed_starts.min(8))).min(MAX_BACK_OFF);
            if let Some(wait) = back_off.checked_sub(death.at.elapsed()).filter(|_| death.while_starting) {
                return Err(format!("{}\nIt will not be started again for {:.1} s.", death.cause, wait.as_secs_f32()));
            }
            state.failed_starts = if death.while_starting { state.failed_starts + 1 } else { 0 };
        }
        let process = Process::start(&self.command, &self.variables, self.hooks.clone())
            .map_err(|error| format!("cannot start the worker {}: {error}", self.command.program.display()))?;
        Ok(state.current.insert(Arc::new(process)).clone())
    }

    pub fn is_loading(&self) -> bool {
        lock(&self.state).current.as_ref().is_some_and(|process| process.ready_at().is_none())
    }

    pub async fn ready(&self) -> Result<(), String> {
        self.process()?.ready().await.map_err(|why| self.hooks.secrets.mask(&why).into())
    }

    pub fn stop(&self) {
        if let Some(process) = lock(&self.state).current.take() {
            process.stop();
        }
    }
}
