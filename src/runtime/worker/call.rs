//! What a function is given, and what it gives back.

use super::channel::{Bridge, Channel};
use super::failure::{Failure, Outcome};
use super::pace::Pace;
use super::parameters::{Parameters, unfit};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

/// A package's function behind the one call shape.
pub struct Function {
    run: Box<dyn Fn(&mut Call) -> Outcome + Send + Sync>,
    pace: Pace,
    pub(super) name: Option<&'static str>,
}

impl Function {
    /// Wraps a closure that decodes the arguments, calls the function and encodes its result.
    pub fn new(run: impl Fn(&mut Call) -> Outcome + Send + Sync + 'static) -> Self {
        Self { run: Box::new(run), pace: Pace::new(), name: None }
    }

    /// Gives it its name in the manifest, by which the bridge can tell that it has the right worker.
    pub fn named(self, name: &'static str) -> Self {
        Self { name: Some(name), ..self }
    }

    /// Whether it may run on the thread that reads calls.
    pub(crate) fn is_quick(&self) -> bool {
        self.pace.is_quick()
    }

    /// Runs one call on this thread and reports its outcome on `channel`.
    pub(crate) fn run(&self, arguments: Arguments, channel: &Arc<Channel>) {
        #[cfg(feature = "reactor")]
        let _reactor = NEEDS_REACTOR.load(SeqCst).then(|| reactor().enter());
        let mut call = Call { arguments, channel: channel.clone(), waited: false, is_rehearsal: false };
        let began = self.pace.begin();
        let outcome = if channel.should_stop() {
            Err(Failure::cancelled())
        } else {
            catch_unwind(AssertUnwindSafe(|| (self.run)(&mut call)))
                .unwrap_or_else(|panic| Err(Failure::panic(&*panic)))
        };
        self.pace.end(began, call.waited);
        channel.finish(outcome);
    }

    /// The paths in `arguments` that it would drop. It stops at [`Parameters::finish`], before the package's function.
    pub(super) fn rehearse(&self, arguments: String) -> Vec<String> {
        let (arguments, channel) = (Arguments::Text(arguments), Channel::new(|_| {}));
        let mut call = Call { arguments, channel, waited: false, is_rehearsal: true };
        let stopped = catch_unwind(AssertUnwindSafe(|| (self.run)(&mut call))).ok().and_then(Result::err);
        stopped.and_then(|stopped| serde_json::from_str(&stopped.message).ok()).unwrap_or_default()
    }
}

/// Cleared by an executable whose package does not use tokio, which then starts without its threads.
#[cfg(feature = "reactor")]
pub(crate) static NEEDS_REACTOR: AtomicBool = AtomicBool::new(true);

/// Drives the timers and sockets of functions that use tokio. The functions themselves run on their callers' threads.
#[cfg(feature = "reactor")]
fn reactor() -> &'static tokio::runtime::Runtime {
    static REACTOR: std::sync::OnceLock<tokio::runtime::Runtime> = std::sync::OnceLock::new();
    REACTOR.get_or_init(|| tokio::runtime::Builder::new_multi_thread().enable_all().build().expect("tokio starts"))
}

pub(crate) enum Arguments {
    Text(String),
    #[cfg(feature = "bridge")]
    Parsed(Value),
}

/// One call in progress.
pub struct Call {
    arguments: Arguments,
    channel: Arc<Channel>,
    waited: bool,
    is_rehearsal: bool,
}

impl Call {
    /// Takes the arguments, which the bridge has already checked against the schema.
    pub fn arguments<T: DeserializeOwned>(&mut self) -> Result<T, Failure> {
        serde_json::from_value(self.take_arguments()?).map_err(unfit)
    }

    /// Takes the arguments, to be read into parameters. None that is named in the sorted `offered` may be dropped,
    /// and without that list none at all.
    pub fn parameters(&mut self, offered: Option<&'static [&'static str]>) -> Result<Parameters, Failure> {
        Ok(Parameters::new(self.take_arguments()?, offered, self.is_rehearsal))
    }

    /// Always a `Value`, so that a worker and an executable accept the same and word errors alike.
    fn take_arguments(&mut self) -> Result<Value, Failure> {
        match &mut self.arguments {
            Arguments::Text(text) => serde_json::from_str(text).map_err(unfit),
            #[cfg(feature = "bridge")]
            Arguments::Parsed(value) => Ok(value.take()),
        }
    }

    /// The closure through which a package's `Context` reaches the bridge.
    pub fn context(&mut self) -> Bridge {
        self.waited = true;
        self.channel.bridge()
    }

    /// Runs an async function on this thread, dropping it if the call is cancelled.
    pub fn block_on<T>(&mut self, future: impl Future<Output = T>) -> Result<T, Failure> {
        thread_local!(static WAKER: (Waker, Arc<Unpark>) = {
            let unpark = Arc::new(Unpark { thread: thread::current(), woken: AtomicBool::new(false) });
            (unpark.clone().into(), unpark)
        });
        let mut future = std::pin::pin!(future);
        WAKER.with(|(waker, unpark)| {
            while !self.channel.should_stop() {
                if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(waker)) {
                    return Ok(value);
                }
                self.waited = true;
                while self.channel.wake_on_cancel(waker) && !unpark.woken.swap(false, SeqCst) {
                    thread::park();
                }
            }
            Err(Failure::cancelled())
        })
    }

    /// Encodes a function's value, refusing NaN and infinity, which JSON would turn into `null`.
    pub fn output<T: Serialize + ?Sized>(&self, value: &T) -> Outcome {
        let unfit = |error| Failure::unfit(format!("the result cannot be sent as JSON: {error}"));
        let json = serde_json::to_string(value).map_err(unfit)?;
        if json.starts_with('"') {
            return Ok(json);
        }
        if json.contains("null") {
            value.serialize(super::finite::Finite).map_err(unfit)?;
        }
        // Only a `RawValue` can bring line breaks, and then they are white space.
        Ok(if json.contains('\n') || json.contains('\r') { json.replace(['\n', '\r'], " ") } else { json })
    }
}

struct Unpark {
    thread: Thread,
    /// `thread::park` alone can lose a wake-up, because a blocking channel in the user's code may consume it.
    woken: AtomicBool,
}

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.woken.store(true, SeqCst);
        self.thread.unpark();
    }
}
