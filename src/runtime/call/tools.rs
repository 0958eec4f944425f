//! Calling a tool, and shaping its result for the client's revision.

use super::checks::{admitted, check_environment, check_permissions};
use super::error::CallError;
use super::frame::CallFrame;
use super::http;
use super::input::{self, Retry};
use super::offer;
use super::reply::{Output, Reply};
use super::request::Request;
use super::results::{check_output, content_block};
use crate::executor::Target;
use crate::model::manifest::{Returns, TaskMode, Tool};
use crate::model::schema::Problems;
use crate::state::catalog::Entry;
use crate::state::server::ServerState;
use crate::state::tasks::End;
use rmcp::ErrorData;
use serde_json::Value;
use std::pin::pin;
use std::sync::Arc;

/// The tool that a function calls, which need not be one that clients are offered.
pub(super) fn find(server: &ServerState, request: &Request, name: &str) -> Result<Arc<Entry<Tool>>, String> {
    let catalog = server.catalog();
    catalog.tools.get(name).cloned().ok_or_else(|| {
        let visible = catalog.tools.enabled().filter(|tool| request.caller.may_use(&tool.spec.common));
        format!("unknown tool `{name:.200}`; {}", crate::support::suggest::hint(name, visible.map(|tool| tool.name())))
    })
}

/// A client's `tools/call`.
pub(crate) async fn call(
    server: &Arc<ServerState>,
    request: Arc<Request>,
    name: &str,
    arguments: Value,
    retry: Retry,
) -> Result<Reply, ErrorData> {
    server.until_not_held().await;
    let unknown = || ErrorData::invalid_params(offer::refusal(server, &request.caller, name), None);
    let tool = offer::named(server, name).ok_or_else(unknown)?;
    call_found(server, request, tool, arguments, retry).await
}

pub(super) async fn call_found(
    server: &Arc<ServerState>,
    request: Arc<Request>,
    tool: Arc<Entry<Tool>>,
    arguments: Value,
    retry: Retry,
) -> Result<Reply, ErrorData> {
    input::resume(server, &request, ("tools/call", tool.name(), &arguments), retry)?;
    if tool.spec.task == TaskMode::Required {
        input::require_polling(&request)?;
    }
    let may_become_task = tool.spec.task != TaskMode::Never && request.can_poll();
    let frame = CallFrame::new(server, &request, &tool.spec.common);
    // Pinned and boxed, since the large future would otherwise be copied at each level above.
    let mut call = Box::pin(async move {
        admitted(&frame.server, &frame.request, ("tool", tool.name()), pin!(run(&frame, &tool, arguments))).await
    });
    let result = tokio::select! {
        biased;
        () = request.task_wanted.notified(), if may_become_task => return Ok(into_task(server, &request, call)),
        result = &mut call => result,
    };
    match result {
        Ok(output) => Ok(Reply::Tool(output)),
        Err(error) => error
            .as_protocol(server, &request)
            .unwrap_or_else(|| Ok(Reply::Tool(Output::Error { message: error.message(server), fault: error.fault() }))),
    }
}

fn into_task(
    server: &Arc<ServerState>,
    request: &Request,
    call: impl Future<Output = Result<Output, CallError>> + Send + 'static,
) -> Reply {
    let task = request.task.get_or_init(|| server.tasks.create(&request.caller.owner));
    let (reply, own_server, revision) = (Reply::Task(task.to_json()), server.clone(), request.revision);
    tokio::spawn(server.tasks.clone().run(task.clone(), async move {
        let failed = |message: String| End::Failed(ErrorData::internal_error(message, None));
        let output = match call.await {
            Ok(output) => output,
            // A function that returned an error has completed. Only one that never returned has failed.
            Err(error) if matches!(&error, CallError::Failed(failure) if failure.crashed) => {
                return failed(error.message(&own_server));
            }
            Err(error) => Output::Error { message: error.message(&own_server), fault: error.fault() },
        };
        let mut json = Vec::new();
        let written = Reply::Tool(output).write(&mut json, revision, &own_server.catalog().info);
        let result = written.and_then(|()| Ok(serde_json::from_slice(&json)?));
        result.map_or_else(|error| failed(error.to_string()), End::Completed)
    }));
    reply
}

pub(super) async fn run(frame: &CallFrame, tool: &Entry<Tool>, mut arguments: Value) -> Result<Output, CallError> {
    let Tool { common, task, .. } = &tool.spec;
    check_permissions(&frame.request, common)?;
    let schemas = tool.compiled().map_err(CallError::failed)?;
    let problems = Problems::collect(&|text| frame.server.secrets.mask(text), |problems| {
        schemas.input.prepare_into(&mut arguments, problems);
        if let Some(target) = &tool.target {
            target.objections(&arguments, problems);
        }
    });
    if !problems.is_empty() {
        return Err(CallError::invalid_arguments(&common.name, &problems));
    }
    check_environment(&frame.server, common)?;
    if frame.depth == 0 && matches!(task, TaskMode::Preferred | TaskMode::Required) {
        frame.request.start_task().await;
    }
    if let Some(Target::Http(request)) = &tool.target {
        // Boxed, or every function's call would carry the room for a request.
        return Box::pin(http::run(frame, &tool.spec, request, schemas.output.as_ref(), arguments)).await;
    }
    let finished = frame.run(common, tool.target.as_ref(), tool.spec.time_limit(), arguments).await?;
    if common.returns == Returns::Content {
        let blocks = finished.into_list()?;
        return blocks
            .into_iter()
            .map(|block| content_block(frame, block))
            .collect::<Result<_, _>>()
            .map(Output::Content);
    }
    check_output(frame, common, schemas.output.as_ref(), &finished.json)?;
    Ok(Output::Json { json: frame.mask().json(finished.json), has_schema: schemas.output.is_some(), note: None })
}
