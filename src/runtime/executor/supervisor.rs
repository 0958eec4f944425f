//! Keeps one worker in service for a package, and the retired ones until they have ended.

use super::back_off::{self, Unavailable};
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
/// How long a new version waits for the last one to finish its calls and give up its state.
const MAKING_WAY: Duration = Duration::from_secs(15);

pub(crate) struct Supervisor {
    command: WorkerCommand,
    variables: Overrides,
    role: Arc<Role>,
    /// Why no worker may be started.
    refusal: Option<String>,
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
    pub fn new(
        command: WorkerCommand,
        variables: Overrides,
        hooks: Arc<Hooks>,
        manifest: &Manifest,
        refusal: Option<String>,
    ) -> Self {
        let functions = manifest.functions().into_iter().map(|function| function.function).collect();
        let derived = manifest.tools.iter().filter(|tool| tool.derived.has("inputSchema"));
        let derived: HashSet<_> = derived.filter_map(|tool| tool.common.function_ref()).collect();
        let parsed = manifest.functions().iter().map(|function| derived.contains(function)).collect();
        let has_start = manifest.start.is_some();
        let retirements = Arc::new(Semaphore::new(MAX_RETIRED));
        let role =
            Arc::new(Role { hooks, functions, parsed, is_node: command.exports.is_some(), has_start, retirements });
        Self { command, variables, role, refusal, state: Mutex::default() }
    }

    pub fn is_node(&self) -> bool {
        self.role.is_node
    }

    /// The worker in service, started now if the last one has died or retired and it is not too soon.
    pub(super) fn process(&self) -> Result<Arc<Process>, Unavailable> {
        let mut state = lock(&self.state);
        if state.is_shutting_down {
            return Err(STOPPING.to_owned().into());
        }
        if let Some(refusal) = &self.refusal {
            return Err(refusal.clone().into());
        }
        if let Some(current) = &state.current {
            if current.takes_calls() {
                return Ok(current.clone());
            }
            let failed_start = current.death().filter(|death| death.while_starting);
            if let Some(death) = &failed_start {
                back_off::check(&death.cause, death.at, state.failed_starts)?;
            }
            state.failed_starts = if failed_start.is_some() { state.failed_starts + 1 } else { 0 };
        }
        let process = Process::start(&self.command, &self.variables, self.role.clone(), state.current.is_some())
            .map_err(|error| self.not_started(&error))?;
        let process = Arc::new(process);
        let previous = state.current.replace(process.clone());
        state.retired.extend(previous);
        state.retired.retain(|retired| retired.death().is_none());
        Ok(process)
    }

    fn not_started(&self, error: &std::io::Error) -> String {
        let program = self.command.program.display();
        if self.is_node() && error.kind() == std::io::ErrorKind::NotFound {
            return format!(
                "this server needs Node.js 20 or later, and `{program}` was not found: install it from \
                 https://nodejs.org, or start the server with `--node PATH`"
            );
        }
        format!("cannot start the worker {program}: {error}")
    }

    pub fn is_loading(&self) -> bool {
        lock(&self.state).current.as_ref().is_some_and(|process| process.ready_at().is_none())
    }

    pub fn has_start(&self) -> bool {
        self.role.has_start
    }

    /// Whether a call would begin without waiting for a worker or its `start`.
    pub fn is_up(&self) -> bool {
        lock(&self.state).current.as_ref().is_some_and(|process| process.is_up() && process.takes_calls())
    }

    /// Waits until a worker has loaded every function. There is nothing to wait for if none may be started.
    pub async fn loaded(&self) -> Result<(), String> {
        if self.refusal.is_some() {
            return Ok(());
        }
        let process = self.process().map_err(|unavailable| self.masked(&unavailable.cause))?;
        process.loaded().await.map_err(|why| self.masked(&why))
    }

    /// Waits for `start` too.
    pub async fn ready(&self) -> Result<(), String> {
        let process = self.process().map_err(|unavailable| self.masked(&unavailable.cause))?;
        process.ready().await.map_err(|why| self.masked(&why))
    }

    /// Whether the latest worker's `start` succeeded, once that is known. No worker is started for this.
    pub async fn has_started(&self) -> bool {
        let current = lock(&self.state).current.clone();
        let Some(process) = current else { return false };
        process.ready().await.is_ok()
    }

    /// Waits until this version of a package can take over from `old`.
    pub async fn ready_to_replace(&self, old: Option<&Self>) -> Result<(), String> {
        let loaded = tokio::time::timeout(MAX_LOADING, self.loaded()).await;
        loaded.map_err(|_| "the package's files are still loading after a minute")??;
        let Err(why) = self.ready().await else { return Ok(()) };
        // The old state may hold what `start` needs, such as a port or the lock on a database.
        let in_the_way = old.filter(|old| old.has_start() && old.is_up() && self.refusal.is_none());
        let Some(process) = in_the_way.and_then(|old| lock(&old.state).current.clone()) else { return Err(why) };
        let _ = tokio::time::timeout(MAKING_WAY, process.retire()).await;
        lock(&self.state).current = None;
        self.ready().await
    }

    fn masked(&self, text: &str) -> String {
        self.role.hooks.secrets.mask(text).into()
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
