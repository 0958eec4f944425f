//! The bridge's side of a function's `Context`.

use super::error::CallError;
use super::frame::CallFrame;
use super::request::{Request, log_rank};
use super::{input, nested};
use crate::executor::Unreadable;
use crate::model::revision::Revision;
use crate::state::catalog::EntryKind;
use crate::state::server::Change;
use crate::support::secrets::Secrets;
use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};

/// A function's progress, log messages and resource chunks, which need no answer. They are passed on in order.
pub(super) struct Notifications<'a> {
    request: &'a Request,
    secrets: &'a Secrets,
    last_progress: f64,
    pub chunks: Vec<Value>,
    pub chunk_bytes: usize,
}

impl<'a> Notifications<'a> {
    pub fn new(request: &'a Request, secrets: &'a Secrets) -> Self {
        Self { request, secrets, last_progress: f64::MIN, chunks: Vec::new(), chunk_bytes: 0 }
    }

    /// Takes a notification, or gives `params` back if `method` is a question.
    pub fn take(&mut self, method: &str, params: Value) -> Option<Value> {
        match method {
            "progress" => self.progress(&params),
            "log" => self.log(&params),
            "emit" => self.emit(params),
            _ => return Some(params),
        }
        None
    }

    /// Deals with a request whose parameters were not taken. Gives the refusal if `method` is a question.
    pub fn refuse(&mut self, method: &str, why: Unreadable, size_limit: usize) -> Option<String> {
        let why = match why {
            Unreadable::TooLarge => format!("it is over the limit of {size_limit} bytes, set by --max-message-bytes"),
            Unreadable::Invalid(why) => why,
        };
        match method {
            "progress" => {}
            "log" => self.log(&json!({ "level": "warning", "data": format!("a log message was dropped: {why}") })),
            _ => return Some(format!("the request cannot be sent: {why}")),
        }
        None
    }

    fn progress(&mut self, params: &Value) {
        let Some(progress) = params["progress"].as_f64().filter(|&progress| progress > self.last_progress) else {
            return;
        };
        self.last_progress = progress;
        let message =
            params["message"].as_str().filter(|message| !message.is_empty()).map(|text| self.secrets.mask(text));
        if let Some(task) = self.request.task.get() {
            task.set_status_message(message.map_or_else(|| progress.to_string(), Into::into));
        } else if let Some(token) = &self.request.progress_token {
            let mut report = json!({ "progressToken": token, "progress": progress });
            if params["total"].is_number() {
                report["total"] = params["total"].clone();
            }
            if let Some(message) = message.filter(|_| self.request.revision >= Revision::V2025_03_26) {
                report["message"] = message.into();
            }
            self.request.notify("notifications/progress", report);
        }
    }

    fn log(&mut self, params: &Value) {
        let level = params["level"].as_str().map(|level| if level == "warn" { "warning" } else { level });
        let level = level.filter(|level| log_rank(level).is_some()).unwrap_or("info");
        let data = self.secrets.mask_value(params["data"].clone());
        if self.request.wants_log(level) {
            self.request.notify("notifications/message", json!({ "level": level, "data": data }));
        } else if level != "debug" {
            crate::support::stderr::line(format_args!(
                "{level}: {}",
                data.as_str().map_or_else(|| data.to_string(), Into::into)
            ));
        }
    }

    fn emit(&mut self, chunk: Value) {
        // Each chunk is sent with a URI and a type of its own, so an empty one has a size too.
        self.chunk_bytes += 64 + chunk["text"].as_str().or(chunk["blob"].as_str()).map_or(0, str::len);
        self.chunks.push(chunk);
    }
}

/// Answers a function's question number `ask`.
pub(super) fn answer(
    frame: CallFrame,
    ask: u64,
    method: String,
    params: Value,
) -> BoxFuture<'static, (u64, Result<Value, CallError>)> {
    Box::pin(async move {
        let CallFrame { request, .. } = &frame;
        let answer = match method.as_str() {
            "caller" => Ok(describe_caller(request)),
            "call_tool" => {
                nested::call(&frame, params["name"].as_str().unwrap_or_default(), params["arguments"].clone()).await
            }
            "ask" => input::ask(&frame, params).await,
            "start_task" => {
                request.start_task().await;
                Ok(Value::Null)
            }
            "set_enabled" => set_enabled(&frame, params).map_err(CallError::failed),
            _ => Err(CallError::failed(format!("this bridge does not know `{method}`; upgrade cargo-mcp-tools"))),
        };
        (ask, answer)
    })
}

fn describe_caller(request: &Request) -> Value {
    let mut caller = json!({
        "name": request.caller.name,
        "permissions": request.caller.permissions,
        "capabilities": *request.capabilities,
    });
    if let Some(claims) = &request.caller.claims {
        caller["claims"] = claims.clone();
    }
    caller
}

fn set_enabled(CallFrame { server, .. }: &CallFrame, params: Value) -> Result<Value, String> {
    #[derive(Deserialize)]
    struct Switch {
        kind: EntryKind,
        name: String,
        enabled: bool,
    }
    let Switch { kind, name, enabled } = serde_json::from_value(params).map_err(|error| error.to_string())?;
    let changed = match kind {
        EntryKind::Tool => server.catalog().tools.switch(&name, enabled),
        EntryKind::Resource => server.catalog().resources.switch(&name, enabled),
        EntryKind::Prompt => server.catalog().prompts.switch(&name, enabled),
    };
    if changed.ok_or_else(|| format!("there is nothing of that kind named `{name}` to switch"))? {
        server.announce(Change::List(kind));
    }
    Ok(Value::Null)
}
