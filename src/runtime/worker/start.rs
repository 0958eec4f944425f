//! A package's `start` function, and the state that it leaves for the others.

use super::call::{Arguments, Call, Function};
use super::channel::{Channel, Event};
use super::failure::Failure;
use super::scheduler;
use crate::lock::lock;
use std::any::{Any, type_name};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

/// How long the state gets to be dropped, once nothing more is asked of it.
pub(crate) const DROP_TIME: Duration = Duration::from_secs(5);
/// The bridge has let calls finish by then, so a function that still uses the state is likely stuck.
const RELEASE_TIME: Duration = Duration::from_millis(250);

/// A process serves one package, and so has one state.
static STATE: Mutex<Option<Arc<dyn Any + Send + Sync>>> = Mutex::new(None);

/// The function that runs before any other in its process.
pub struct Start(Function);

impl Start {
    /// Wraps a closure that makes the state. It may use [`Call::block_on`], but has no arguments and no context.
    pub fn new<T: Send + Sync + 'static>(
        run: impl Fn(&mut Call) -> Result<T, Failure> + Send + Sync + 'static,
    ) -> Self {
        Self(Function::new(move |call| {
            let state = Arc::new(run(call)?);
            *lock(&STATE) = Some(state);
            Ok(String::new())
        }))
    }

    /// Runs it on this thread.
    pub(crate) fn run(&self) -> Result<(), Failure> {
        run_alone(&self.0)
    }
}

impl Call {
    /// The value that `start` returned.
    pub fn state<T: Send + Sync + 'static>(&self) -> Result<Arc<T>, Failure> {
        let state = lock(&STATE).clone().and_then(|state| state.downcast().ok());
        state.ok_or_else(|| Failure::unfit(format!("`start` has left no `{}` for the function", type_name::<T>())))
    }
}

/// Drops the state, unless a function goes on using it, and waits for that for up to [`DROP_TIME`].
pub(crate) fn drop_state() {
    let Some(state) = lock(&STATE).take() else { return };
    let (state, deadline) = (Mutex::new(Some(state)), Instant::now() + RELEASE_TIME);
    // As a function, its `Drop` has the tokio runtime that it was made with, and may panic.
    let dropping = Function::new(move |_| {
        let state = lock(&state).take();
        while state.as_ref().is_some_and(|state| Arc::strong_count(state) > 1) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(String::new())
    });
    let (done, dropped) = mpsc::channel();
    scheduler::on_own_thread(Box::new(move || {
        let _ = done.send(run_alone(&dropping));
    }));
    let _ = dropped.recv_timeout(DROP_TIME);
}

/// Runs a function that no client has called.
fn run_alone(function: &Function) -> Result<(), Failure> {
    let (sender, outcome) = mpsc::channel();
    let channel = Channel::new(move |event| {
        if let Event::Done(outcome) = event {
            let _ = sender.send(outcome);
        }
    });
    function.run(Arguments::Text("{}".into()), &channel);
    outcome.try_recv().expect("nothing cancels it").map(drop)
}
