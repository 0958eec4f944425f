//! What the commands ask of a server: lists, and requests that may bring questions or become tasks.

use super::channel::Endpoint;
use super::error::{Error, METHOD_NOT_FOUND, MISSING_CAPABILITY};
use super::exchange::{Exchange, Listener};
use super::handshake::{self, Agreed, Options};
use super::tasks;
use mcp_tools_runtime::headers::HeaderArgument;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::time::Duration;

const MAX_ROUNDS: usize = 50;
const MAX_PAGES: usize = 1000;
/// How long another server's tool may go without a result or progress.
const DEFAULT_CALL_LIMIT: Duration = Duration::from_secs(600);

/// A connection on which the revision is agreed.
pub struct Client {
    exchange: Exchange,
    offered: Option<Value>,
    options: Options,
    call_limit: Duration,
    /// The listed tools that a 2025-11-25 server runs only when it is asked for a task.
    task_tools: HashSet<String>,
    is_listening: bool,
    calls: u64,
}

impl Client {
    pub(super) fn connect(endpoint: Endpoint, options: Options) -> Result<Self, Error> {
        // Our own server applies the limits of the manifest, which may be longer.
        let default_limit = if matches!(endpoint, Endpoint::Local(_)) { Duration::MAX } else { DEFAULT_CALL_LIMIT };
        let Agreed { exchange, offered } = handshake::open(endpoint, &options)?;
        let call_limit = options.timeout.unwrap_or(default_limit);
        Ok(Self { exchange, offered, options, call_limit, task_tools: HashSet::new(), is_listening: false, calls: 0 })
    }

    /// Changes what the client says it can answer. In a session, only our own server takes a second handshake.
    pub fn declare(&mut self, can_elicit: bool, can_sample: bool) -> Result<(), Error> {
        if (can_elicit, can_sample) == (self.options.can_elicit, self.options.can_sample) {
            return Ok(());
        }
        self.options = Options { can_elicit, can_sample, ..self.options };
        if self.exchange.modern_meta.is_some() {
            self.exchange.modern_meta = Some(self.options.modern_meta());
        } else {
            self.exchange.ask("initialize", self.options.hello(), &mut (), self.options.limit())?;
        }
        Ok(())
    }

    /// Whether the server may have a capability, such as `prompts`. Some never answer a request for one that they lack.
    pub fn may_have(&self, capability: &str) -> bool {
        self.offered.as_ref().is_none_or(|offered| !offered[capability].is_null())
    }

    /// Every item of a paged list, such as `("tools/list", "tools")`. A server without the method has none.
    pub fn list(&mut self, method: &str, key: &str) -> Result<Vec<Value>, Error> {
        let (mut items, mut params, mut cursors) = (Vec::new(), json!({}), HashSet::new());
        loop {
            let mut page = match self.exchange.ask(method, params, &mut (), self.options.limit()) {
                Err(Error::Refused(METHOD_NOT_FOUND, _)) => break,
                page => page?,
            };
            let mut found = page.get_mut(key).and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default();
            let cursor = page["nextCursor"].as_str();
            if cursor.is_some_and(|cursor| !cursors.insert(cursor.to_owned())) {
                // The server has gone round in a circle, so there is no more, and this page may be an earlier one.
                found.retain(|item| !items.contains(item));
                items.extend(found);
                break;
            }
            items.extend(found);
            let Some(cursor) = cursor else { break };
            if cursors.len() == MAX_PAGES {
                return Err(Error::other(format!("{method} has more than {MAX_PAGES} pages")));
            }
            params = json!({ "cursor": cursor });
        }
        if method == "tools/list" {
            self.remember_tools(&items);
        }
        Ok(items)
    }

    fn remember_tools(&mut self, tools: &[Value]) {
        for (name, tool) in tools.iter().filter_map(|tool| Some((tool["name"].as_str()?, tool))) {
            if self.exchange.channel.http().is_some() {
                self.exchange.header_arguments.insert(name.into(), HeaderArgument::all_of(&tool["inputSchema"]));
            }
            if tool["execution"]["taskSupport"] == "required" {
                self.task_tools.insert(name.into());
            }
        }
    }

    /// Sends a request, answers the server's questions, and returns the final result.
    ///
    /// List another server's tools before calling one, since a tool's entry says how it must be called.
    pub fn request(&mut self, method: &str, mut params: Value, listener: &mut dyn Listener) -> Result<Value, Error> {
        self.calls += 1;
        params["_meta"] = json!({ "progressToken": self.calls });
        if self.exchange.modern_meta.is_none() {
            match self.request_in_session(method, params.clone(), listener) {
                // Only a modern server has this code, and over HTTP+SSE no probe can find one. Nothing has run yet.
                Err(Error::Refused(MISSING_CAPABILITY, _)) if self.options.revision.is_none() => {
                    self.exchange.modern_meta = Some(self.options.modern_meta());
                }
                outcome => return outcome,
            }
        }
        self.request_modern(method, params, listener)
    }

    fn request_in_session(
        &mut self,
        method: &str,
        mut params: Value,
        listener: &mut dyn Listener,
    ) -> Result<Value, Error> {
        if let Some(http) = self.exchange.channel.http().filter(|_| !self.is_listening) {
            http.listen(self.options.can_elicit);
            self.is_listening = true;
        }
        let as_task = method == "tools/call" && params["name"].as_str().is_some_and(|it| self.task_tools.contains(it));
        if as_task {
            params["task"] = json!({});
        }
        let result = self.exchange.ask(method, params, listener, self.call_limit)?;
        if as_task && result["task"].is_object() {
            return tasks::follow(&mut self.exchange, &result["task"], listener, &self.options, self.call_limit);
        }
        Ok(result)
    }

    fn request_modern(&mut self, method: &str, first: Value, listener: &mut dyn Listener) -> Result<Value, Error> {
        let mut params = first.clone();
        for _ in 0..MAX_ROUNDS {
            let result = self.exchange.ask(method, params, listener, self.call_limit)?;
            match result["resultType"].as_str() {
                Some("input_required") => {}
                Some("task") => {
                    return tasks::follow(&mut self.exchange, &result, listener, &self.options, self.call_limit);
                }
                _ => return Ok(result),
            }
            params = first.clone();
            params["inputResponses"] = tasks::answer_all(&result, listener, |_| true).into();
            if let Some(state) = result.get("requestState") {
                params["requestState"] = state.clone();
            }
        }
        Err(Error::other(format!("the server still asks for input after {MAX_ROUNDS} rounds")))
    }
}
