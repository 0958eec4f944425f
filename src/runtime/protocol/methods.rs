//! Each MCP method, on top of the catalog and the call pipeline.

use super::message::{Call, Params};
use super::session::{Session, check_capabilities};
use super::{changes, lists};
use crate::call::input::{Retry, require_polling};
use crate::call::reply::{Output, Reply};
use crate::call::request::{Request, log_rank};
use crate::call::search::{self, FixedTool};
use crate::call::{prompts, resources, tools};
use crate::model::revision::Revision;
use crate::model::uri_template::UriKey;
use crate::state::catalog::EntryKind;
use crate::state::server::{Change, ServerState};
use rmcp::ErrorData;
use rmcp::model::{ErrorCode, RequestId, SubscriptionFilter};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use std::io::{self, Write};
use std::sync::Arc;

type Answer = Result<Reply, ErrorData>;

/// The response to a request.
pub(crate) struct Response {
    pub id: RequestId,
    pub revision: Revision,
    pub answer: Answer,
}

impl Response {
    pub fn write(&self, server: &ServerState, out: &mut Vec<u8>) -> io::Result<()> {
        out.write_all(br#"{"jsonrpc":"2.0","id":"#)?;
        serde_json::to_writer(&mut *out, &self.id)?;
        match &self.answer {
            Ok(reply) => {
                out.write_all(br#","result":"#)?;
                reply.write(out, self.revision, &server.catalog().info)?;
            }
            Err(error) => {
                out.write_all(br#","error":"#)?;
                serde_json::to_writer(&mut *out, error)?;
            }
        }
        out.write_all(b"}")
    }
}

/// Whether a request may run a function, and so has to be admitted.
pub(crate) fn runs_function(method: &str) -> bool {
    matches!(method, "tools/call" | "resources/read" | "prompts/get" | "completion/complete")
}

/// Whether a request changes how those behind it are served. Such a request never waits.
pub(crate) fn changes_session(method: &str) -> bool {
    matches!(method, "initialize" | "logging/setLevel" | "resources/subscribe" | "resources/unsubscribe")
}

pub(crate) fn unknown_method(method: &str) -> ErrorData {
    ErrorData::new(ErrorCode::METHOD_NOT_FOUND, format!("unknown method `{method:.200}`"), None)
}

pub(crate) async fn respond(
    server: &Arc<ServerState>,
    session: &Session,
    request: Arc<Request>,
    mut call: Box<Call>,
) -> Response {
    let revision = request.revision;
    let answer = match (call.inexact.take(), call.method.as_str()) {
        (None, "tools/call") => call_tool(server, request, &mut call.params).await,
        // Boxed, so that a tool call's future does not have the size of all the others.
        (None, _) => Box::pin(answer(server, session, request, &mut call)).await,
        (Some(why), "tools/call") => Ok(Reply::Tool(Output::Error {
            message: format!("invalid arguments: {}", server.secrets.mask(&why)),
            fault: None,
        })),
        (Some(why), _) => Err(ErrorData::invalid_params(server.secrets.mask(&why).into_owned(), None)),
    };
    let answer = answer.map_err(|error| match error.code {
        ErrorCode::RESOURCE_NOT_FOUND if revision.is_modern() => ErrorData { code: ErrorCode::INVALID_PARAMS, ..error },
        _ => error,
    });
    Response { id: call.id, revision, answer }
}

fn invalid(key: &str) -> ErrorData {
    ErrorData::invalid_params(format!("invalid parameters: `{key}` is missing, or is not as MCP defines it"), None)
}

fn take<T: DeserializeOwned>(params: &mut Params, key: &str) -> Result<T, ErrorData> {
    serde_json::from_value(params.take(key)).map_err(|_| invalid(key))
}

fn take_arguments(params: &mut Params) -> Result<Map<String, Value>, ErrorData> {
    match params.arguments.take() {
        Value::Object(arguments) => Ok(arguments),
        Value::Null => Ok(Map::new()),
        _ => Err(invalid("arguments")),
    }
}

fn take_retry(params: &mut Params) -> Result<Retry, ErrorData> {
    Ok(Retry { responses: take(params, "inputResponses")?, state: take(params, "requestState")? })
}

async fn call_tool(server: &Arc<ServerState>, request: Arc<Request>, params: &mut Params) -> Answer {
    let (name, arguments): (String, _) = (take(params, "name")?, take_arguments(params)?);
    let retry = take_retry(params)?;
    match FixedTool::named(server, &name) {
        Some(fixed) => Box::pin(search::call(server, request, fixed, arguments.into(), retry)).await,
        None => tools::call(server, request, &name, arguments.into(), retry).await,
    }
}

async fn answer(server: &Arc<ServerState>, session: &Session, request: Arc<Request>, call: &mut Call) -> Answer {
    let (Call { id, method, params, .. }, is_modern) = (call, request.revision.is_modern());
    match method.as_str() {
        "tools/list" => list(server, &request, params, lists::tools).await,
        "resources/list" => list(server, &request, params, lists::resources).await,
        "resources/templates/list" => list(server, &request, params, lists::resource_templates).await,
        "prompts/list" => list(server, &request, params, lists::prompts).await,
        "resources/read" => {
            resources::read(server, request, &take::<String>(params, "uri")?, take_retry(params)?).await
        }
        "prompts/get" => {
            let (name, arguments): (String, _) = (take(params, "name")?, take_arguments(params)?);
            prompts::get(server, request, &name, arguments, take_retry(params)?).await
        }
        "completion/complete" => {
            let wanted = serde_json::from_value(std::mem::take(&mut params.others).into());
            let values = prompts::complete(server, request, wanted.map_err(|_| invalid("ref` or `argument"))?);
            Ok(Reply::Complete(values.await?.to_string()))
        }
        "server/discover" => Ok(discover(server)),
        "subscriptions/listen" if is_modern => {
            listen(server, session, &request, id, take(params, "notifications")?).await
        }
        "tasks/get" | "tasks/update" | "tasks/cancel" => manage_task(server, &request, method, params),
        "initialize" if !is_modern => initialize(server, session, params),
        "ping" if !is_modern => Ok(Reply::empty()),
        "logging/setLevel" if !is_modern => {
            session.set_log_rank(params.text("level").and_then(log_rank).ok_or_else(|| invalid("level"))?);
            Ok(Reply::empty())
        }
        "resources/subscribe" if !is_modern => {
            let uri: String = take(params, "uri")?;
            if !may_watch(server, &request, &uri)? {
                return Err(ErrorData::invalid_params("permission denied", None));
            }
            session.subscribe(uri).map(|()| Reply::empty())
        }
        "resources/unsubscribe" if !is_modern => {
            session.unsubscribe(&take::<String>(params, "uri")?);
            Ok(Reply::empty())
        }
        _ => Err(unknown_method(method)),
    }
}

/// What both `initialize` and `server/discover` say about the server.
fn description(server: &ServerState) -> Value {
    // All are declared even while a list is empty, because a reload or an embedder can fill it later.
    let mut description = json!({ "capabilities": {
        "tools": { "listChanged": true },
        "resources": { "listChanged": true, "subscribe": true },
        "prompts": { "listChanged": true },
        "completions": {},
        "logging": {},
    } });
    if let Some(instructions) = &server.catalog().instructions {
        description["instructions"] = instructions.as_str().into();
    }
    description
}

/// The revision that an `initialize` request agrees on, or why it fails.
pub(crate) fn check_handshake(params: &Params) -> Result<Revision, ErrorData> {
    let wanted = Revision::named(params.text("protocolVersion").ok_or_else(|| invalid("protocolVersion"))?);
    check_capabilities(params.others.get("capabilities").unwrap_or(&Value::Null), || invalid("capabilities"))?;
    Ok(wanted.filter(|revision| !revision.is_modern()).unwrap_or(Revision::LAST_WITH_HANDSHAKE))
}

fn initialize(server: &ServerState, session: &Session, params: &mut Params) -> Answer {
    let revision = check_handshake(params)?;
    session.agree(server, revision, params.take("capabilities"));
    let mut result = description(server);
    result["protocolVersion"] = revision.name().into();
    result["serverInfo"] = server.catalog().info.clone();
    Ok(Reply::Complete(result.to_string()))
}

fn discover(server: &ServerState) -> Reply {
    let mut result = description(server);
    result["supportedVersions"] = json!(Revision::ALL.map(Revision::name));
    result["capabilities"]["extensions"] = json!({ "io.modelcontextprotocol/tasks": {} });
    Reply::cacheable(&result)
}

/// Every list is one page, because some clients read no further.
async fn list(server: &ServerState, request: &Request, params: &mut Params, list: lists::List) -> Answer {
    if !params.take("cursor").is_null() {
        return Err(ErrorData::invalid_params("unknown cursor: this list has one page", None));
    }
    server.until_not_held().await;
    Ok(list(server, &server.catalog(), request))
}

fn manage_task(server: &ServerState, request: &Request, method: &str, params: &mut Params) -> Answer {
    require_polling(request)?;
    let task = server.tasks.get(&request.caller.owner, &take::<String>(params, "taskId")?)?;
    match method {
        "tasks/get" => return Ok(Reply::Complete(task.to_json())),
        "tasks/update" => task.answer(take(params, "inputResponses")?),
        _ => task.cancel(),
    }
    Ok(Reply::empty())
}

fn may_watch(server: &ServerState, request: &Request, uri: &str) -> Result<bool, ErrorData> {
    Ok(request.caller.may_use(&resources::find(server, uri)?.0.spec.common))
}

async fn listen(
    server: &ServerState,
    session: &Session,
    request: &Request,
    id: &RequestId,
    filter: SubscriptionFilter,
) -> Answer {
    let needs_stream = || ErrorData::invalid_request("listening needs `Accept: text/event-stream`", None);
    let outlet = &*request.peer.as_ref().ok_or_else(needs_stream)?.outlet;
    let meta = json!({ "io.modelcontextprotocol/subscriptionId": id });
    // Subscribed before the acknowledgement is sent, so that no change after it is missed.
    let mut changes = server.changes.subscribe();
    outlet.notify("notifications/subscriptions/acknowledged", json!({ "notifications": filter, "_meta": meta }));
    let as_wanted = |change: Change| match &change {
        Change::List(EntryKind::Tool) => filter.tools_list_changed?.then_some(change),
        Change::List(EntryKind::Resource) => filter.resources_list_changed?.then_some(change),
        Change::List(EntryKind::Prompt) => filter.prompts_list_changed?.then_some(change),
        Change::Resource(uri) => {
            let changed = UriKey::new(uri);
            let wanted = filter.resource_subscriptions.iter().flatten().find(|wanted| changed.matches(wanted))?;
            (may_watch(server, request, wanted) == Ok(true)).then(|| Change::Resource(wanted.clone()))
        }
        Change::Problem(_) => None,
    };
    session.ending.run_until_cancelled(changes::pass_on(&mut changes, outlet, Some(&meta), as_wanted)).await;
    Ok(Reply::ListeningEnded(id.clone()))
}
