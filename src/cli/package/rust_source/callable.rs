//! A function that another crate can call, and the text of that call.

use super::passing::Passing;
use crate::util::files;
use std::path::PathBuf;

/// The name that generated programs have for the package's library.
pub const LIBRARY: &str = "tools";

#[derive(Clone)]
pub struct Callable {
    /// The file that defines it, as a canonical path.
    pub file: PathBuf,
    /// Its name within that file, which is the manifest's `function`: `quote` or `Store::get`.
    pub function: String,
    /// The path that a generated program calls, such as `tools::pricing::quote`.
    pub path: String,
    pub line: usize,
    /// Its doc comment, without the comment marks.
    pub docs: String,
    pub is_async: bool,
    /// False if a macro or another crate makes it. It is then assumed to take one struct.
    pub is_seen: bool,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone)]
pub struct Parameter {
    /// Without `r#` and leading underscores. Empty for a pattern.
    pub name: String,
    pub role: Role,
    pub passing: Passing,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Role {
    /// The only parameter that callers fill, of a type that may be an object. If it is one, it is all the arguments.
    /// If it turns out to be none, as with a newtype of a number or a plain enum, it is the argument of its name.
    Arguments,
    /// The argument of its name.
    Named,
    /// What `start` returned. Its owned value is an `Arc` of the state.
    State,
    Context,
}

/// The function that makes the state.
pub struct Start {
    pub callable: Callable,
    /// The expression that makes an `Arc` of the state from the `value` that the function gave.
    pub shared: &'static str,
}

impl Callable {
    /// The Rust expression of a call, without `.await`. `value` gives an expression for each parameter's owned value,
    /// whose type rustc infers from the call. What is borrowed from those lasts until the end of the statement.
    pub fn call(&self, mut value: impl FnMut(usize, &Parameter) -> String) -> String {
        let parameters = self.parameters.iter().enumerate();
        let passed: Vec<_> = parameters.map(|(index, it)| it.passing.apply(&value(index, it))).collect();
        format!("{}({})", self.path, passed.join(", "))
    }

    /// Its file and line, as the user is shown them.
    pub fn place(&self) -> String {
        format!("{}:{}", files::shown(&self.file), self.line)
    }
}
