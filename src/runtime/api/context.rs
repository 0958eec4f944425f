//! A function's way to reach the client. The CLI copies everything below this header into packages' `src/mcp.rs`.

/// What the bridge gives back for a request: a value, or a message that says why not.
pub type Answer = ::std::result::Result<serde_json::Value, ::std::string::String>;

/// The closure through which a [`Context`] reaches the bridge.
pub type Bridge = ::std::sync::Arc<
    dyn Fn(&str, serde_json::Value) -> ::std::pin::Pin<Box<dyn ::std::future::Future<Output = Answer> + Send>>
        + Send
        + Sync,
>;

/// Take this as a function's second parameter to report progress, ask the user, call other tools, and more.
///
/// A function that asks the client something (`elicit`, `sample`, `roots`, `ask`) **may run again from its start**
/// once the answer arrives. Ask before any side effect.
#[derive(Clone)]
pub struct Context(Bridge);

impl ::std::fmt::Debug for Context {
    fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
        f.debug_struct("Context").finish_non_exhaustive()
    }
}

impl From<Bridge> for Context {
    fn from(bridge: Bridge) -> Self {
        Self(bridge)
    }
}

/// A request that the bridge or the client refused.
#[derive(Debug, Clone, PartialEq)]
pub struct ContextError(pub String);

impl ::std::fmt::Display for ContextError {
    fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl ::std::error::Error for ContextError {}

/// Who is calling.
#[derive(Debug, Clone, PartialEq, serde::Deserialize)]
pub struct Caller {
    /// The token's name or subject; `local` on stdio.
    pub name: String,
    /// The permissions granted to the caller.
    pub permissions: Vec<String>,
    /// The capabilities that the client declared, as in MCP.
    pub capabilities: serde_json::Value,
    /// The verified claims of the caller's JWT, or null if there is none.
    #[serde(default)]
    pub claims: serde_json::Value,
}

/// What the user did with a form.
#[derive(Debug, Clone, PartialEq)]
pub enum Elicited {
    /// They submitted these values, which fit the form's schema.
    Accepted(serde_json::Value),
    /// They said no.
    Declined,
    /// They dismissed the form.
    Cancelled,
}

impl Context {
    /// A stand-in for unit tests: notifications go nowhere and questions fail.
    #[must_use]
    pub fn for_tests() -> Self {
        Self::answering(|method, _| Err(format!("nothing answers `{method}` in this test")))
    }

    /// A stand-in for unit tests that hands each method and its parameters to `answer`.
    pub fn answering(answer: impl Fn(&str, serde_json::Value) -> Answer + Send + Sync + 'static) -> Self {
        Self(::std::sync::Arc::new(move |method, params| Box::pin(::std::future::ready(answer(method, params)))))
    }

    /// Waits for one of the async methods from a blocking function: `context.wait(context.caller())`.
    pub fn wait<T>(&self, future: impl ::std::future::Future<Output = T>) -> T {
        /// Wakes the waiting thread.
        struct Unpark(::std::thread::Thread);
        impl ::std::task::Wake for Unpark {
            fn wake(self: ::std::sync::Arc<Self>) {
                self.0.unpark();
            }
        }
        let waker = ::std::sync::Arc::new(Unpark(::std::thread::current())).into();
        let mut pinned = ::std::pin::pin!(future);
        loop {
            match pinned.as_mut().poll(&mut ::std::task::Context::from_waker(&waker)) {
                ::std::task::Poll::Ready(value) => return value,
                ::std::task::Poll::Pending => ::std::thread::park(),
            }
        }
    }

    /// Reports how far the work has come. `done` must grow from one report to the next.
    pub fn progress(&self, done: f64, total: Option<f64>, message: &str) {
        self.notify("progress", serde_json::json!({ "progress": done, "total": total, "message": message }));
    }

    /// Sends a log message. `level` is `debug`, `info`, `warning`, `error` or another of MCP's levels.
    pub fn log(&self, level: &str, message: impl ::std::fmt::Display) {
        self.notify("log", serde_json::json!({ "level": level, "data": message.to_string() }));
    }

    /// Whether the call was cancelled or timed out. Async functions are stopped for you; blocking ones should check.
    #[must_use]
    pub fn is_cancelled(&self) -> bool {
        self.wait(self.request("is_cancelled", serde_json::Value::Null)) == Ok(true.into())
    }

    /// Completes when the call is cancelled or times out.
    pub async fn cancelled(&self) {
        if (self.0)("cancelled", serde_json::Value::Null).await.is_err() && !self.is_cancelled() {
            ::std::future::pending::<()>().await;
        }
    }

    /// Who is calling, and what they may do.
    ///
    /// # Errors
    /// If the bridge does not answer.
    pub async fn caller(&self) -> Result<Caller, ContextError> {
        let caller = self.request("caller", serde_json::Value::Null).await?;
        serde_json::from_value(caller).map_err(|error| ContextError(error.to_string()))
    }

    /// Calls another tool as the same caller, with the same checks, and returns its value.
    ///
    /// # Errors
    /// If the call is refused, or the tool fails.
    pub async fn call_tool(&self, name: &str, arguments: serde_json::Value) -> Result<serde_json::Value, ContextError> {
        self.request("call_tool", serde_json::json!({ "name": name, "arguments": arguments })).await
    }

    /// Shows the user a form with the fields of `schema`. `key` names the question within this function.
    ///
    /// # Errors
    /// If the client cannot show a form.
    pub async fn elicit(&self, key: &str, message: &str, schema: serde_json::Value) -> Result<Elicited, ContextError> {
        let params = serde_json::json!({ "message": message, "requestedSchema": schema });
        let answer = self.ask_one(key, "elicitation/create", params).await?;
        Ok(match answer.get("action").and_then(serde_json::Value::as_str) {
            Some("accept") => Elicited::Accepted(answer.get("content").cloned().unwrap_or_default()),
            Some("decline") => Elicited::Declined,
            _ => Elicited::Cancelled,
        })
    }

    /// Asks the client's model. `params` and the result are those of MCP's `sampling/createMessage`.
    ///
    /// # Errors
    /// If the client cannot or will not ask its model.
    pub async fn sample(&self, key: &str, params: serde_json::Value) -> Result<serde_json::Value, ContextError> {
        self.ask_one(key, "sampling/createMessage", params).await
    }

    /// The folders that the client works in, each with a `uri` and perhaps a `name`.
    ///
    /// # Errors
    /// If the client cannot list its folders.
    pub async fn roots(&self, key: &str) -> Result<Vec<serde_json::Value>, ContextError> {
        let answer = self.ask_one(key, "roots/list", serde_json::json!({})).await?;
        Ok(answer.get("roots").and_then(serde_json::Value::as_array).cloned().unwrap_or_default())
    }

    /// Asks several things at once: `{key: {method, params}}` gives `{key: result}`.
    ///
    /// # Errors
    /// If the client cannot answer one of the requests.
    pub async fn ask(&self, requests: serde_json::Value) -> Result<serde_json::Value, ContextError> {
        self.request("ask", requests).await
    }

    /// In a tool with `task: manual`, goes on as a task if the client can poll.
    ///
    /// # Errors
    /// If the bridge refuses.
    pub async fn start_task(&self) -> Result<(), ContextError> {
        self.request("start_task", serde_json::Value::Null).await.map(drop)
    }

    /// Tells subscribers that a resource has changed. A clone of the context can do so after its call has ended.
    pub fn resource_changed(&self, uri: &str) {
        self.notify("resource_changed", serde_json::json!({ "uri": uri }));
    }

    /// Switches a `tool`, `resource` or `prompt` on or off for every client, and announces the changed list.
    ///
    /// # Errors
    /// If there is no such entry.
    pub async fn set_enabled(&self, kind: &str, name: &str, enabled: bool) -> Result<(), ContextError> {
        let params = serde_json::json!({ "kind": kind, "name": name, "enabled": enabled });
        self.request("set_enabled", params).await.map(drop)
    }

    /// Adds a chunk of text to the resource being read.
    pub fn emit(&self, text: &str) {
        self.notify("emit", serde_json::json!({ "text": text }));
    }

    /// Adds a chunk of binary data to the resource being read.
    pub fn emit_bytes(&self, bytes: &[u8]) {
        /// Base64 is written by hand, so that a package needs no dependency for it.
        const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
        let mut blob = String::new();
        for group in bytes.chunks(3) {
            let byte = |index: usize| usize::from(group.get(index).copied().unwrap_or(0));
            let bits = (byte(0) << 16_u8) | (byte(1) << 8_u8) | byte(2);
            for (place, shift) in [18_u8, 12, 6, 0].iter().enumerate() {
                let digit = DIGITS.get((bits >> shift) & 63).filter(|_| place <= group.len());
                blob.push(digit.copied().map_or('=', char::from));
            }
        }
        self.notify("emit", serde_json::json!({ "blob": blob }));
    }

    /// Asks the client one thing.
    async fn ask_one(
        &self,
        key: &str,
        method: &str,
        params: serde_json::Value,
    ) -> Result<serde_json::Value, ContextError> {
        let answers = self.ask(serde_json::json!({ key: { "method": method, "params": params } })).await?;
        Ok(answers.get(key).cloned().unwrap_or_default())
    }

    /// Sends the bridge a message, and waits for its answer.
    async fn request(&self, method: &str, params: serde_json::Value) -> Result<serde_json::Value, ContextError> {
        (self.0)(method, params).await.map_err(ContextError)
    }

    /// Sends the bridge a message that has no answer.
    fn notify(&self, method: &str, params: serde_json::Value) {
        drop((self.0)(method, params));
    }
}
