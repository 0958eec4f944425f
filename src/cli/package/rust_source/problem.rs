//! Why a function cannot be called.

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    Module,
    Missing,
    Signature,
}

#[derive(Clone)]
pub struct Problem {
    pub fault: Fault,
    pub message: String,
    pub help: String,
}

impl Problem {
    pub(super) fn new(fault: Fault, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { fault, message: message.into(), help: help.into() }
    }
}

impl From<Problem> for crate::util::error::Error {
    fn from(problem: Problem) -> Self {
        Self::package(problem.message).help(problem.help)
    }
}
