//! Turns a function's error or panic into text.

use std::any::Any;
use std::backtrace::Backtrace;
use std::cell::Cell;

/// A function's result as JSON text, or why there is none.
pub type Outcome = Result<String, Failure>;

/// Why a call gave no value.
#[derive(Debug, Clone)]
pub struct Failure {
    pub(crate) message: String,
    pub(crate) stack: Option<String>,
    /// The function did not return: it panicked, or its process died.
    pub(crate) crashed: bool,
    /// The error is not the function's own: its arguments, result or environment do not fit what was declared.
    pub(crate) unfit: bool,
}

thread_local!(static PANIC_STACK: Cell<Option<String>> = const { Cell::new(None) });

impl Failure {
    /// A failure with this message for the caller.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), stack: None, crashed: false, unfit: false }
    }

    pub(crate) fn crash(message: String) -> Self {
        Self { crashed: true, ..Self::new(message) }
    }

    pub(crate) fn unfit(message: String) -> Self {
        Self { unfit: true, ..Self::new(message) }
    }

    pub(crate) fn cancelled() -> Self {
        Self::new("the call was cancelled")
    }

    pub(crate) fn panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        let message = format!("the function panicked: {}", text.unwrap_or("no message"));
        Self { stack: PANIC_STACK.take(), ..Self::crash(message) }
    }
}

/// Prints every panic with its stack, and keeps the stack for the reply under `--debug`.
pub(crate) fn capture_panic_stacks() {
    std::panic::set_hook(Box::new(|panic| {
        let stack = format!("{panic}\n{}", Backtrace::force_capture());
        eprintln!("{stack}");
        PANIC_STACK.set(Some(stack));
    }));
}

/// Describes any printable error with its causes: `(&&&&&Described(&error)).describe()`.
///
/// Each `&` lets method resolution try one more kind of error, the most informative first.
pub mod describe {
    use super::Failure;
    use std::error::Error;
    use std::fmt::{Debug, Display};

    /// An error of a type that only the generated call site knows.
    pub struct Described<'a, E>(pub &'a E);

    fn with_causes(error: &dyn Error) -> Failure {
        let mut message = error.to_string();
        for cause in std::iter::successors(error.source(), |&cause| cause.source()) {
            let cause = cause.to_string();
            if !message.contains(&cause) {
                message = format!("{message}: {cause}");
            }
        }
        Failure::new(message)
    }

    macro_rules! kind {
        ($name:ident, $doc:literal, $receiver:ty, [$($bound:tt)+], $describe:expr) => {
            #[doc = $doc]
            pub trait $name {
                /// The error as a failure.
                fn describe(&self) -> Failure;
            }

            impl<E: $($bound)+> $name for $receiver {
                fn describe(&self) -> Failure {
                    let describe: fn(&E) -> Failure = $describe;
                    describe(self.0)
                }
            }
        };
    }

    kind!(StdError, "Types that implement `Error`.", &&&&Described<'_, E>, [Error], |error| with_causes(error));
    kind!(
        SendableBox,
        "`anyhow::Error` and `Box<dyn Error + Send + Sync>`.",
        &&&Described<'_, E>,
        [AsRef<dyn Error + Send + Sync>],
        |error| with_causes(error.as_ref())
    );
    kind!(PlainBox, "`Box<dyn Error>`.", &&Described<'_, E>, [AsRef<dyn Error>], |error| with_causes(error.as_ref()));
    kind!(Displayed, "Any other `Display`.", &Described<'_, E>, [Display], |error| Failure::new(format!("{error:#}")));
    kind!(Debugged, "Anything else.", Described<'_, E>, [Debug], |error| Failure::new(format!("{error:?}")));
}
