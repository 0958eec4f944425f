//! Keeps one worker in service for a package, and the retired ones until they have ended.

use super::hooks::Hooks;
use super::process::{Process, STOPPING};
use super::spawn::WorkerCommand;
use super::worker::Role;
use crate::lock::lock;
use crate::model::environment::Overrides;
use crate::model::manifest::Manifest;
use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::Semaphore;

pub(crate) const MAX_LOADING: Duration = Duration::from_secs(60);
const MAX_RETIRED: usize = 8;
const FIRST_BACK_OFF: Duration = Duration::from_millis(250);
const MAX_BACK_OFF: Duration = Duration::from_secs(10);

pub(crate) struct Supervisor {
    command: WorkerCommand,
    variables: Overrides,
    role: Arc<Role>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    current: Option<Arc<Process>>,
    retired: Vec<Arc<Process>>,
    /// How many workers before the current one died in a row while starting.
    failed_starts: u32,
    is_shutting_down: bool,
}

impl Supervisor {
    pub fn new(command: WorkerCommand, variables: Overrides, hooks: Arc<Hooks>, manifest: &Manifest) -> Self {
        let functions = manifest.functions().into_iter().map(|function| function.function).collect();
        let derived = manifest.tools.iter().filter(|tool| tool.derived.has("inputSchema"));
        let derived: HashSet<_> = derived.filter_map(|tool| tool.common.function_ref()).collect();
        let parsed = manifest.functions().iter().map(|function| derived.contains(function)).collect();
        let has_start = manifest.start.is_some();
        let retirements = Arc::new(Semaphore::new(MAX_RETIRED));
        let role =
            Arc::new(Role { hooks, functions, parsed, is_node: command.exports.is_some(), has_start, retirements });
        Self { command, variables, role, state: Mutex::default() }
    }

    pub fn is_node(&self) -> bool {
        self.role.is_node
    }

    /// The worker in service, started now if the last one has died or retired and it is not too soon.
    pub(super) fn process(&self) -> Result<Arc<Process>, String> {
        let mut state = lock(&self.state);
        if state.is_shutting_down {
            return Err(STOPPING.into());
        }
        if let Some(current) = &state.current {
            if current.takes_calls() {
                return Ok(current.clone());
            }
            let failed_start = current.death().filter(|death| death.while_starting);
            let back_off = (FIRST_BACK_OFF * (1 << state.failed_starts.min(8))).min(MAX_BACK_OFF);
            if let Some(death) = &failed_start
                && let Some(wait) = back_off.checked_sub(death.at.elapsed())
            {
                return Err(format!("{}\nIt will not be started again for {:.1} s.", death.cause, wait.as_secs_f32()));
            }
            state.failed_starts = if failed_start.is_some() { state.failed_starts + 1 } else { 0 };
        }
        let process = Process::start(&self.command, &self.variables, self.role.clone(), state.current.is_some())
            .map_err(|error| format!("cannot start the worker {}: {error}", self.command.program.display()))?;
        let process = Arc::new(process);
        let previous = state.current.replace(process.clone());
        state.retired.extend(previous);
        state.retired.retain(|retired| retired.death().is_none());
        Ok(process)
    }

    pub fn is_loading(&self) -> bool {
        lock(&self.state).current.as_ref().is_some_and(|process| process.ready_at().is_none())
    }

    pub async fn ready(&self) -> Result<(), String> {
        self.process()?.ready().await.map_err(|why| self.role.hooks.secrets.mask(&why).into())
    }

    /// Why the worker did not start. A client that leaves while it is loading is no failure.
    pub async fn failure_to_start(&self) -> Option<String> {
        self.ready().await.err().filter(|why| !why.starts_with(STOPPING))
    }

    fn all(&self) -> Vec<Arc<Process>> {
        let state = lock(&self.state);
        state.retired.iter().chain(&state.current).cloned().collect()
    }

    /// Lets every worker run its exit handlers, and waits until all have gone.
    pub async fn shut_down(&self) {
        lock(&self.state).is_shutting_down = true;
        futures_util::future::join_all(self.all().iter().map(|process| process.shut_down())).await;
    }

    pub fn stop(&self) {
        for process in self.all() {
            process.stop();
        }
        *lock(&self.state) = State::default();
    }
}
