//! Expected failures, and the exit code of each kind.

use std::fmt::Display;

pub type Result<T = ()> = std::result::Result<T, Error>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// A finding, or a failed build, test or call.
    Package = 1,
    Usage = 2,
    /// The job could not be done: I/O, a missing program, the network.
    Environment = 3,
}

#[derive(Debug, Clone)]
pub struct Error {
    pub kind: Kind,
    pub message: String,
    /// What the user can do about it.
    pub help: Option<String>,
}

impl Error {
    pub fn package(message: impl Display) -> Self {
        Self { kind: Kind::Package, message: message.to_string(), help: None }
    }

    pub fn usage(message: impl Display) -> Self {
        Self { kind: Kind::Usage, ..Self::package(message) }
    }

    pub fn environment(message: impl Display) -> Self {
        Self { kind: Kind::Environment, ..Self::package(message) }
    }

    pub fn help(self, help: impl Display) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.message)?;
        match &self.help {
            Some(help) => write!(formatter, "\nhelp: {help}"),
            None => Ok(()),
        }
    }
}

pub trait Cannot<T> {
    /// Turns a failure into an error of kind `Environment`, worded "cannot `what`: cause".
    fn cannot(self, what: impl Display) -> Result<T>;
}

impl<T, E: Display> Cannot<T> for std::result::Result<T, E> {
    fn cannot(self, what: impl Display) -> Result<T> {
        self.map_err(|cause| Error::environment(format!("cannot {what}: {cause}")))
    }
}
