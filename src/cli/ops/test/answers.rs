//! Answers a function's questions as an example says.

use super::example::Example;
use crate::client::Listener;
use crate::util::plain_text;
use mcp_tools_runtime::schema::Schema;
use serde_json::{Value, json};
use std::slice::Iter;

pub(super) struct Answers<'a> {
    forms: Iter<'a, Value>,
    samples: Iter<'a, Value>,
    problems: Vec<String>,
}

impl<'a> Answers<'a> {
    pub fn of(example: Example<'a>) -> Self {
        let list = |key| example.get(key).and_then(Value::as_array).map(|list| list.iter()).unwrap_or_default();
        Self { forms: list("answers"), samples: list("sampling"), problems: Vec::new() }
    }

    /// The questions that had no fitting answer, and the answers that had no question.
    pub fn problems(mut self) -> Vec<String> {
        self.problems.extend(self.forms.map(|answer| format!("no form was shown for the answer {answer}")));
        self.problems.extend(self.samples.map(|reply| format!("the model was not asked for the reply {reply}")));
        self.problems
    }

    fn next_answer(&mut self, params: &Value) -> Result<Value, String> {
        let message = &params["message"];
        let answer = self.forms.next().ok_or_else(|| format!("`answers` has nothing for the form {message}"))?;
        if answer.is_string() {
            return Ok(json!({ "action": answer }));
        }
        // The server would only ask again, and so take the next form's answer.
        if let Ok(form) = Schema::new(&params["requestedSchema"]) {
            let explain = |why: Vec<String>| format!("{answer} does not fit the form {message}: {}", why.join("; "));
            form.prepare(&mut answer.clone()).map_err(explain)?;
        }
        Ok(json!({ "action": "accept", "content": answer }))
    }
}

impl Listener for Answers<'_> {
    fn elicit(&mut self, params: &Value) -> Value {
        self.next_answer(params).unwrap_or_else(|problem| {
            self.problems.push(problem);
            json!({ "action": "cancel" })
        })
    }

    fn sample(&mut self, params: &Value) -> Option<Value> {
        let text = self.samples.next().map(plain_text).unwrap_or_else(|| {
            self.problems.push(format!("`sampling` has no reply for {:.500}", params["messages"].to_string()));
            String::new()
        });
        Some(json!({ "role": "assistant", "model": "example", "content": { "type": "text", "text": text } }))
    }
}
