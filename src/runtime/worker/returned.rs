//! Lets rustc tell whether a function returned a future or a `Result`, whatever alias it is written with.
//!
//! In `(&TypeOf::new(&value)).result_kind()`, method resolution prefers the implementation for `TypeOf<Result<..>>` to
//! the one for any `&TypeOf<T>`.

use super::call::Call;
use super::failure::Failure;
use std::convert::Infallible;
use std::marker::PhantomData;

/// The type of a value that only the generated call site knows.
pub struct TypeOf<T>(PhantomData<T>);

impl<T> TypeOf<T> {
    /// Takes the type from the value.
    pub fn new(_: &T) -> Self {
        Self(PhantomData)
    }
}

/// The value is of the kind that was asked about.
pub struct Wrapped;

/// The value is to be used as it is.
pub struct Plain;

impl Wrapped {
    /// The future's output.
    pub fn wait<F: Future>(self, call: &mut Call, future: F) -> Result<F::Output, Failure> {
        call.block_on(future)
    }

    /// The same `Result`.
    pub fn into_result<T, E>(self, result: Result<T, E>) -> Result<T, E> {
        result
    }
}

impl Plain {
    /// The same value.
    pub fn wait<T>(self, _: &mut Call, value: T) -> Result<T, Failure> {
        Ok(value)
    }

    /// The value as a success.
    pub fn into_result<T>(self, value: T) -> Result<T, Infallible> {
        Ok(value)
    }
}

macro_rules! kind {
    ($name:ident, $method:ident, $answer:ident, [$($generics:tt)+], $receiver:ty) => {
        /// One answer to the question that its method asks.
        pub trait $name {
            /// What to do with the value.
            fn $method(&self) -> $answer {
                $answer
            }
        }

        impl<$($generics)+> $name for $receiver {}
    };
}

kind!(IsFuture, future_kind, Wrapped, [F: Future], TypeOf<F>);
kind!(IsNoFuture, future_kind, Plain, [T], &TypeOf<T>);
kind!(IsResult, result_kind, Wrapped, [T, E], TypeOf<Result<T, E>>);
kind!(IsNoResult, result_kind, Plain, [T], &TypeOf<T>);

/// Shares a state that `start` returned in a box.
pub fn unbox<T: ?Sized>(state: Box<T>) -> std::sync::Arc<T> {
    state.into()
}
