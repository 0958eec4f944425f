//! Asks the questions of `new`, `init`, `add` and `template update` in a terminal.

use super::shell;
use crate::ops::scaffold::template::answers::Questions;
use crate::util::error::Result;
use dialoguer::{Confirm, Input, Select};

struct Terminal;

/// Returns `None` if there is no terminal to ask in.
pub fn in_terminal() -> Option<Box<dyn Questions>> {
    if shell::is_interactive() { Some(Box::new(Terminal)) } else { None }
}

impl Questions for Terminal {
    fn confirm(&self, prompt: &str, default: bool) -> Result<bool> {
        shell::ask(|| Confirm::new().with_prompt(prompt).default(default).interact())
    }

    fn choose(&self, prompt: &str, items: &[String], default: usize) -> Result<usize> {
        shell::ask(|| Select::new().with_prompt(prompt).items(items).default(default).interact())
    }

    fn text(
        &self,
        prompt: &str,
        default: Option<String>,
        find_problem: &dyn Fn(&str) -> Option<String>,
    ) -> Result<String> {
        let mut input =
            Input::new().with_prompt(prompt).validate_with(|text: &String| find_problem(text).map_or(Ok(()), Err));
        if let Some(default) = default {
            input = input.default(default);
        }
        shell::ask(|| input.interact_text())
    }
}
