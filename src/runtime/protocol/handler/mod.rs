//! Our side of rmcp: each MCP method, on top of the catalog and the call pipeline.
#![expect(deprecated, reason = "older clients still use logging and resource subscriptions")]

mod lists;
mod session;

pub(crate) use session::Session;

use crate::call::input::Retry;
use crate::call::request::Request;
use crate::call::tools::{self, Reply};
use crate::call::{prompts, resources};
use crate::lock::lock;
use crate::model::caller::Identity;
use crate::model::revision::Revision;
use crate::state::server::{Change, ServerState};
use axum::http::request::Parts;
use rmcp::model::*;
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::sync::Arc;

pub(crate) const SERVER_INFO_KEY: &str = "io.modelcontextprotocol/serverInfo";

type RmcpContext = RequestContext<RoleServer>;
type Answer<T> = Result<T, ErrorData>;

/// Serves one connection or session, or one request that belongs to neither.
pub(crate) struct Handler {
    pub server: Arc<ServerState>,
    pub session: Arc<Session>,
}

fn typed<T: DeserializeOwned>(value: Value) -> Answer<T> {
    serde_json::from_value(value).map_err(|error| ErrorData::internal_error(error.to_string(), None))
}

/// Drops `call` when the client cancels it. rmcp then discards the reply.
async fn cancellable<T>(context: &RmcpContext, call: impl Future<Output = Answer<T>>) -> Answer<T> {
    context.ct.run_until_cancelled(call).await.unwrap_or_else(|| Err(ErrorData::internal_error("cancelled", None)))
}

pub(crate) fn unknown_method(method: &str) -> ErrorData {
    ErrorData::new(ErrorCode::METHOD_NOT_FOUND, format!("unknown method `{method:.200}`"), None)
}

fn revision(context: &RmcpContext) -> Revision {
    context.protocol_version().map_or(Revision::V2025_11_25, |version| Revision::of(version.as_str()))
}

impl Handler {
    /// Over HTTP each request names its own caller.
    fn caller(&self, context: &RmcpContext) -> Answer<Arc<Identity>> {
        let authenticated = context.extensions.get::<Parts>().and_then(|parts| parts.extensions.get::<Arc<Identity>>());
        let caller = authenticated.or(self.session.caller.as_ref());
        caller.cloned().ok_or_else(|| ErrorData::invalid_request("the request has no caller", None))
    }

    fn request(&self, context: &RmcpContext) -> Answer<Arc<Request>> {
        let capabilities = Arc::new(json!(context.client_capabilities().unwrap_or_default()));
        let mut request = Request::new(self.caller(context)?, revision(context), capabilities);
        let header =
            context.extensions.get::<Parts>().and_then(|parts| parts.headers.get("traceparent")?.to_str().ok());
        request.traceparent = context.meta.get_traceparent().or(header).map(Into::into);
        request.progress_token = context.meta.get_progress_token().map(|token| json!(token));
        let level = json!(context.meta.log_level());
        self.session.attach(&mut request, &context.peer, level.as_str());
        Ok(Arc::new(request))
    }

    /// Makes a result, naming the server in it as modern clients expect.
    fn result<T: DeserializeOwned>(&self, context: &RmcpContext, mut result: Value) -> Answer<T> {
        if revision(context).is_modern() {
            result["_meta"] = json!({ SERVER_INFO_KEY: self.server.catalog().info });
        }
        typed(result)
    }

    /// Every list is one page, because some clients read no further.
    async fn list<T: DeserializeOwned>(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RmcpContext,
        list: lists::List,
    ) -> Answer<T> {
        if page.is_some_and(|page| page.cursor.is_some()) {
            return Err(ErrorData::invalid_params("unknown cursor: this list has one page", None));
        }
        self.server.until_not_held().await;
        let items = list(&self.server.catalog(), &*self.caller(&context)?, revision(&context));
        self.result(&context, items)
    }

    fn task(&self, context: &RmcpContext, id: &str) -> Answer<rmcp::task_manager::TaskManager> {
        self.server.tasks.manager(&self.caller(context)?.owner, id)
    }

    fn may_watch(&self, caller: &Identity, uri: &str) -> Answer<bool> {
        Ok(caller.may_use(&resources::find(&self.server, uri)?.0.spec.common))
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let catalog = self.server.catalog();
        // All are declared even while a list is empty, because a reload or an embedder can fill it later.
        let capabilities = json!({
            "tools": { "listChanged": true },
            "resources": { "listChanged": true, "subscribe": true },
            "prompts": { "listChanged": true },
            "completions": {},
            "logging": {},
            "extensions": { "io.modelcontextprotocol/tasks": {} },
        });
        let mut info = ServerConfig::new(typed(capabilities).unwrap_or_default());
        info.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        info.server_info = typed(catalog.info.clone()).unwrap_or_default();
        info.instructions = catalog.instructions.clone();
        info
    }

    async fn initialize(&self, mut params: InitializeRequestParams, context: RmcpContext) -> Answer<InitializeResult> {
        if context.meta.protocol_version().is_some_and(|version| Revision::of(version.as_str()).is_modern()) {
            return Err(unknown_method("initialize"));
        }
        let mut result = self.negotiate_initialize(&params)?;
        // Tasks exist only in the era that has no handshake.
        result.capabilities.extensions = None;
        params.protocol_version = result.protocol_version.clone();
        self.session.begin(&self.server, &params, context.peer.clone());
        context.peer.set_peer_info(params);
        Ok(result)
    }

    async fn list_tools(&self, page: Option<PaginatedRequestParams>, context: RmcpContext) -> Answer<ListToolsResult> {
        self.list(page, context, lists::tools).await
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RmcpContext,
    ) -> Answer<ListResourcesResult> {
        self.list(page, context, lists::resources).await
    }

    async fn list_resource_templates(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RmcpContext,
    ) -> Answer<ListResourceTemplatesResult> {
        self.list(page, context, lists::resource_templates).await
    }

    async fn list_prompts(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RmcpContext,
    ) -> Answer<ListPromptsResult> {
        self.list(page, context, lists::prompts).await
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        typed(lists::tool(&self.server.catalog().tools.get(name)?.spec, Revision::V2026_07_28)).ok()
    }

    async fn call_tool(&self, params: CallToolRequestParams, context: RmcpContext) -> Answer<CallToolResponse> {
        let retry = Retry { responses: params.input_responses, state: params.request_state };
        let call = tools::call(
            &self.server,
            self.request(&context)?,
            &params.name,
            params.arguments.unwrap_or_default().into(),
            retry,
        );
        Ok(match cancellable(&context, call).await? {
            Reply::InputRequired(result) => result.into(),
            Reply::Task(result) => result.into(),
            Reply::Complete(output) => {
                let mut result = output.into_result(revision(&context))?;
                result.meta = typed(self.result::<Value>(&context, json!({}))?["_meta"].take())?;
                result.into()
            }
        })
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        context: RmcpContext,
    ) -> Answer<ReadResourceResponse> {
        let retry = Retry { responses: params.input_responses, state: params.request_state };
        cancellable(&context, resources::read(&self.server, self.request(&context)?, &params.uri, retry)).await
    }

    async fn get_prompt(&self, params: GetPromptRequestParams, context: RmcpContext) -> Answer<GetPromptResponse> {
        let retry = Retry { responses: params.input_responses, state: params.request_state };
        let get = prompts::get(
            &self.server,
            self.request(&context)?,
            &params.name,
            params.arguments.unwrap_or_default(),
            retry,
        );
        cancellable(&context, get).await
    }

    async fn complete(&self, params: CompleteRequestParams, context: RmcpContext) -> Answer<CompleteResult> {
        self.result(
            &context,
            cancellable(&context, prompts::complete(&self.server, self.request(&context)?, params)).await?,
        )
    }

    async fn set_level(&self, params: SetLevelRequestParams, _: RmcpContext) -> Answer<()> {
        self.session.set_log_level(json!(params.level).as_str().unwrap_or_default());
        Ok(())
    }

    async fn subscribe(&self, params: SubscribeRequestParams, context: RmcpContext) -> Answer<()> {
        if !self.may_watch(&*self.caller(&context)?, &params.uri)? {
            return Err(ErrorData::invalid_params("permission denied", None));
        }
        self.session.subscribe(params.uri)
    }

    async fn unsubscribe(&self, params: UnsubscribeRequestParams, _: RmcpContext) -> Answer<()> {
        lock(&self.session.subscriptions).remove(&params.uri);
        Ok(())
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        // Subscribed before the acknowledgement is sent, so that no change after it is missed.
        lock(&self.session.early_listeners).push(self.server.changes.subscribe());
        Some(requested.clone())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Answer<()> {
        let caller = self.caller(subscription.request_context())?;
        let mut changes = lock(&self.session.early_listeners).pop().unwrap_or_else(|| self.server.changes.subscribe());
        let pass_on = async {
            while let Some(changes) = session::next_changes(&mut changes).await {
                for change in changes {
                    if !matches!(&change, Change::Resource(uri) if self.may_watch(&caller, uri) != Ok(true)) {
                        // The sink refuses whatever this listener did not ask for.
                        let _ = subscription.sink().send(session::notification(change)).await;
                    }
                }
            }
        };
        tokio::select! {
            () = pass_on => {}
            () = subscription.cancelled() => {}
            () = self.session.ending.cancelled() => {}
        }
        Ok(())
    }

    async fn get_task(&self, params: GetTaskParams, context: RmcpContext) -> Answer<GetTaskResult> {
        self.task(&context, &params.task_id)?.get_task(&params.task_id).map(GetTaskResult::new)
    }

    async fn update_task(&self, params: UpdateTaskParams, context: RmcpContext) -> Answer<()> {
        self.task(&context, &params.task_id)?.update_task(&params.task_id, params.input_responses)
    }

    async fn cancel_task(&self, params: CancelTaskParams, context: RmcpContext) -> Answer<()> {
        self.task(&context, &params.task_id)?.cancel_task(&params.task_id)
    }

    /// rmcp also sends here a method that it knows whose parameters it could not read.
    async fn on_custom_request(&self, request: CustomRequest, context: RmcpContext) -> Answer<CustomResult> {
        let is_known = match request.method.as_str() {
            "resources/read" | "prompts/get" | "completion/complete" => true,
            "initialize" | "logging/setLevel" | "resources/subscribe" | "resources/unsubscribe" => {
                !revision(&context).is_modern()
            }
            "subscriptions/listen" | "tasks/get" | "tasks/update" | "tasks/cancel" => revision(&context).is_modern(),
            _ => false,
        };
        Err(if is_known {
            ErrorData::invalid_params(format!("invalid parameters for {}", request.method), None)
        } else {
            unknown_method(&request.method)
        })
    }
}
