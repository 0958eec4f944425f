//! Calling a tool, and shaping its result for the client's revision.

use super::checks::{admitted, check_environment, check_permissions};
use super::error::CallError;
use super::frame::CallFrame;
use super::input::{self, Retry};
use super::request::Request;
use crate::model::manifest::{Returns, TaskMode, Tool};
use crate::model::revision::Revision;
use crate::state::catalog::Entry;
use crate::state::server::ServerState;
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, CreateTaskResult, InputRequiredResult};
use serde::Deserialize;
use serde_json::{Value, json};
use std::io::{self, Write};
use std::sync::Arc;

const MAX_NESTING: usize = 8;

pub(crate) enum Reply {
    Complete(Output),
    InputRequired(InputRequiredResult),
    Task(CreateTaskResult),
}

pub(crate) enum Output {
    /// The function's JSON, passed on without being parsed again.
    Json {
        json: String,
        has_schema: bool,
    },
    Content(Vec<Value>),
    Error(String),
}

fn find(server: &ServerState, request: &Request, name: &str) -> Result<Arc<Entry<Tool>>, String> {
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
    let tool = find(server, &request, name).map_err(|why| ErrorData::invalid_params(why, None))?;
    input::resume(server, &request, ("tools/call", name, &arguments), retry)?;
    if tool.spec.task == TaskMode::Required && !request.can_poll() {
        return Err(input::capability_error(json!({ "extensions": { "io.modelcontextprotocol/tasks": {} } })));
    }
    let may_become_task = tool.spec.task != TaskMode::Never && request.can_poll();
    let frame = CallFrame::new(server, &request);
    // Boxed once, since the large future would otherwise be copied at each level above.
    let mut call = Box::pin(async move {
        admitted(&frame.server, &frame.request, ("tool", tool.name()), async || run(&frame, &tool, arguments).await)
            .await
    });
    let result = tokio::select! {
        biased;
        () = request.task_wanted.notified(), if may_become_task => return Ok(into_task(server, &request, call)),
        result = &mut call => result,
    };
    match result {
        Ok(output) => Ok(Reply::Complete(output)),
        Err(error) => match error.as_protocol(server, &request) {
            Some(reply) => reply.map(Reply::InputRequired),
            None => Ok(Reply::Complete(Output::Error(error.message(server)))),
        },
    }
}

fn into_task(
    server: &Arc<ServerState>,
    request: &Request,
    call: impl Future<Output = Result<Output, CallError>> + Send + 'static,
) -> Reply {
    let (own_server, revision) = (server.clone(), request.revision);
    let started = |task| {
        let _ = request.task.set(task);
    };
    let task = server.tasks.spawn(&request.caller.owner, started, async move {
        match call.await {
            Ok(output) => output.into_result(revision),
            // Tasks tell a function that returned an error, which has completed, from one that never returned.
            Err(error) if matches!(&error, CallError::Failed(failure) if failure.crashed) => {
                Err(ErrorData::internal_error(error.message(&own_server), None))
            }
            Err(error) => Output::Error(error.message(&own_server)).into_result(revision),
        }
    });
    Reply::Task(CreateTaskResult::new(task))
}

/// One function calling another tool, as the same caller and with the same checks.
pub(super) async fn call_nested(outer: &CallFrame, name: &str, arguments: Value) -> Result<Value, CallError> {
    if outer.depth == MAX_NESTING {
        return Err(CallError::failed(format!("tool calls are nested past the depth limit of {MAX_NESTING}")));
    }
    let tool = find(&outer.server, &outer.request, name).map_err(CallError::failed)?;
    let arguments = if arguments.is_null() { json!({}) } else { arguments };
    let digest: String = super::answers::digest(&arguments)[..4].iter().map(|byte| format!("{byte:02x}")).collect();
    let frame = CallFrame {
        depth: outer.depth + 1,
        key_prefix: format!("{}{name}.{digest}.", outer.key_prefix),
        ..outer.clone()
    };
    match run(&frame, &tool, arguments).await? {
        Output::Json { json, .. } => serde_json::from_str(&json).map_err(|error| CallError::failed(error.to_string())),
        Output::Content(blocks) => Ok(blocks.into()),
        Output::Error(message) => Err(CallError::failed(message)),
    }
}

async fn run(frame: &CallFrame, tool: &Entry<Tool>, mut arguments: Value) -> Result<Output, CallError> {
    let Tool { common, task, .. } = &tool.spec;
    check_permissions(&frame.request, common)?;
    let schemas = tool.compiled().map_err(CallError::failed)?;
    let mut problems = schemas
        .input
        .prepare_masking(&mut arguments, &|text| frame.server.secrets.mask(text))
        .err()
        .unwrap_or_default();
    problems.extend(tool.target.iter().flat_map(|target| target.objections(&arguments)));
    if !problems.is_empty() {
        return Err(CallError::Refused(format!(
            "invalid arguments for `{}`:\n- {}",
            common.name,
            problems.join("\n- ")
        )));
    }
    check_environment(&frame.server, common)?;
    if frame.depth == 0 && matches!(task, TaskMode::Preferred | TaskMode::Required) {
        frame.request.start_task().await;
    }
    let finished = frame.run(common, tool.target.as_ref(), tool.spec.time_limit(), arguments).await?;
    if common.returns == Returns::Content {
        let blocks = finished.into_list()?;
        return blocks
            .into_iter()
            .map(|block| content_block(block, frame.request.revision))
            .collect::<Result<_, _>>()
            .map(Output::Content);
    }
    if let Some(schema) = &schemas.output {
        let problems = schema.problems_masking(&finished.value()?, &|text| frame.server.secrets.mask(text));
        if !problems.is_empty() {
            let problems = problems.join("\n- ");
            return Err(CallError::failed(format!(
                "the result of `{}` does not match its outputSchema:\n- {problems}",
                common.name
            )));
        }
    }
    Ok(Output::Json { json: finished.json, has_schema: schemas.output.is_some() })
}

/// Checks a block, and puts text in the place of a kind that the client's revision lacks.
pub(super) fn content_block(block: Value, revision: Revision) -> Result<Value, CallError> {
    ContentBlock::deserialize(&block).map_err(|error| {
        CallError::failed(format!("with `returns: content`, the result must be MCP content blocks: {error}"))
    })?;
    let text = |key: &str| block[key].as_str().unwrap_or_default();
    let stand_in = match text("type") {
        "audio" if revision < Revision::V2025_03_26 => {
            format!("[{} audio, which this client cannot receive]", text("mimeType"))
        }
        "resource_link" if revision < Revision::V2025_06_18 => format!("{}: {}", text("name"), text("uri")),
        _ => return Ok(block),
    };
    Ok(json!({ "type": "text", "text": stand_in }))
}

impl Output {
    /// Writes the members of the MCP result, without its braces.
    pub fn write_members(&self, out: &mut Vec<u8>, revision: Revision) -> io::Result<()> {
        out.write_all(br#""content":"#)?;
        match self {
            Self::Json { json, has_schema } => {
                let is_string = json.starts_with('"');
                out.write_all(br#"[{"type":"text","text":"#)?;
                if is_string {
                    out.write_all(json.as_bytes())?
                } else {
                    serde_json::to_writer(&mut *out, json)?
                }
                out.write_all(b"}]")?;
                let is_structured = match revision {
                    Revision::V2026_07_28 => *has_schema || !(is_string || json == "null"),
                    _ => revision >= Revision::V2025_06_18 && json.starts_with('{'),
                };
                if is_structured {
                    out.write_all(br#","structuredContent":"#)?;
                    out.write_all(json.as_bytes())?;
                }
            }
            Self::Content(blocks) => serde_json::to_writer(&mut *out, blocks)?,
            Self::Error(message) => {
                serde_json::to_writer(&mut *out, &json!([{ "type": "text", "text": message }]))?;
                out.write_all(br#","isError":true"#)?;
            }
        }
        if revision.is_modern() {
            out.write_all(br#","resultType":"complete""#)?;
        }
        Ok(())
    }

    pub fn into_result(self, revision: Revision) -> Result<CallToolResult, ErrorData> {
        let mut json = b"{".to_vec();
        let written = self.write_members(&mut json, revision).and_then(|()| json.write_all(b"}"));
        written
            .and_then(|()| Ok(serde_json::from_slice(&json)?))
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }
}
