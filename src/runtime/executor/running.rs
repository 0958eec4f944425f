//! A call that has been started, wherever it runs.

use super::calls::{Call, Guard};
use super::process::{Fate, Process};
use super::reports::{self, Receiver, Report};
use super::supervisor::{MAX_LOADING, Supervisor};
use crate::model::manifest::DEFAULT_TIMEOUT;
use crate::worker::Failure;
use crate::worker::channel::{Answer, Channel};
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

/// How long a function gets to end once its time is up.
const GRACE: Duration = Duration::from_millis(250);
/// Ends the wandering of a call whose every worker dies before it begins.
const MAX_MOVES: u32 = 32;

enum Place {
    InProcess(Arc<Channel>),
    Worker(Placement),
}

struct Placement {
    supervisor: Arc<Supervisor>,
    function: usize,
    guard: Guard,
    process: Arc<Process>,
    call: u64,
    moves: u32,
    moved_at: Option<Instant>,
}

/// Dropping it cancels the call.
pub(crate) struct Running {
    reports: Receiver,
    place: Place,
    needs_cancelling: bool,
    /// When its time is up.
    pub deadline: Option<Instant>,
}

impl Running {
    pub(super) fn in_process(channel: Arc<Channel>, reports: Receiver) -> Self {
        Self { reports, place: Place::InProcess(channel), needs_cancelling: true, deadline: None }
    }

    pub(super) fn in_worker(
        supervisor: &Arc<Supervisor>,
        function: usize,
        arguments: Value,
        guard: Guard,
    ) -> Result<Self, Failure> {
        let (process, call, reports) = send(supervisor, function, arguments, guard.clone())?;
        let supervisor = supervisor.clone();
        let place = Place::Worker(Placement { supervisor, function, guard, process, call, moves: 0, moved_at: None });
        Ok(Self { reports, place, needs_cancelling: true, deadline: None })
    }

    /// A call that its worker skipped moves to the next worker, unless it has been told to stop.
    pub async fn next(&mut self) -> Report {
        loop {
            let report = match (self.reports.next().await, &mut self.place) {
                (Report::Skipped(arguments), Place::Worker(placement)) if self.needs_cancelling => {
                    match placement.move_on(arguments) {
                        Ok(reports) => {
                            self.reports = reports;
                            continue;
                        }
                        Err(failure) => Report::Done(Err(failure)),
                    }
                }
                (report, _) => report,
            };
            self.needs_cancelling &= matches!(report, Report::Ask { .. } | Report::Broken(_));
            return report;
        }
    }

    /// How long a call made at `start` has waited for a worker to load or to be replaced, up to a limit of its own.
    pub fn time_without_worker(&self, start: Instant) -> Duration {
        let Place::Worker(Placement { process, call, moved_at, .. }) = &self.place else { return Duration::ZERO };
        let ready_at = process.ready_at().filter(|_| !process.is_recalled(*call)).unwrap_or_else(Instant::now);
        let placed_at = moved_at.unwrap_or(start);
        placed_at.duration_since(start) + ready_at.duration_since(placed_at).min(MAX_LOADING)
    }

    /// Whether its worker has loaded, and `start` has not succeeded there.
    pub fn awaits_start(&self) -> bool {
        let Place::Worker(Placement { process, .. }) = &self.place else { return false };
        process.ready_at().is_some() && !process.is_up()
    }

    pub fn answer(&self, ask: u64, answer: Answer) {
        match &self.place {
            Place::InProcess(channel) => channel.answer(ask, answer),
            Place::Worker(Placement { process, call, .. }) => process.answer(*call, ask, answer),
        }
    }

    fn cancel(&mut self, due: Instant) {
        self.needs_cancelling = false;
        match &self.place {
            Place::InProcess(channel) => channel.cancel(),
            Place::Worker(Placement { process, call, .. }) => process.cancel(*call, due),
        }
    }

    /// Tells a function whose time is up to stop, and moves the deadline to the end of its grace period.
    pub fn interrupt(&mut self) {
        let due = Instant::now() + GRACE;
        self.deadline = Some(due);
        self.cancel(due);
        if let Place::Worker(placement) = &self.place {
            placement.process.give_up_loading();
        }
    }

    /// For a function that has outlasted its grace period too.
    pub fn give_up(&self) -> Fate {
        match &self.place {
            Place::InProcess(_) => Fate::GoesOnInProcess,
            Place::Worker(Placement { process, call, .. }) => process.give_up_on(*call),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.needs_cancelling {
            self.cancel(self.deadline.unwrap_or_else(|| Instant::now() + DEFAULT_TIMEOUT) + GRACE);
        }
    }
}

impl Placement {
    fn move_on(&mut self, arguments: Value) -> Result<Receiver, Failure> {
        self.moves += 1;
        if self.moves > MAX_MOVES {
            return Err(Failure::crash(format!("{MAX_MOVES} workers in a row ended before the call could begin")));
        }
        let reports;
        (self.process, self.call, reports) = send(&self.supervisor, self.function, arguments, self.guard.clone())?;
        self.moved_at = Some(Instant::now());
        Ok(reports)
    }
}

fn send(
    supervisor: &Supervisor,
    function: usize,
    arguments: Value,
    guard: Guard,
) -> Result<(Arc<Process>, u64, Receiver), Failure> {
    let process = supervisor.process().map_err(|unavailable| Failure::crash(unavailable.to_string()))?;
    let (reports, receiver) = reports::queue();
    let call = process.call(Call { function, arguments, reports, guard, has_begun: false, due: None });
    Ok((process, call, receiver))
}
