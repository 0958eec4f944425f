//! Getting a prompt, and completing the arguments of prompts and URI templates.

use super::checks::{Admitted, admitted, check_environment, check_permissions};
use super::error::CallError;
use super::frame::CallFrame;
use super::input::{self, Retry};
use super::reply::Reply;
use super::request::Request;
use super::results::content_block;
use crate::executor::Target;
use crate::model::manifest::{Argument, Common, Prompt, Returns, Source};
use crate::state::catalog::Entry;
use crate::state::server::ServerState;
use rmcp::ErrorData;
use rmcp::model::{CompleteRequestParams, PromptMessage, Reference};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::sync::Arc;

/// MCP's limit on the values in one completion.
const MAX_COMPLETIONS: usize = 100;

fn find(server: &ServerState, request: &Request, name: &str) -> Result<Arc<Entry<Prompt>>, ErrorData> {
    let catalog = server.catalog();
    catalog.prompts.get(name).cloned().ok_or_else(|| {
        let visible = catalog.prompts.enabled().filter(|prompt| request.caller.may_use(&prompt.spec.common));
        let hint = crate::support::suggest::hint(name, visible.map(|prompt| prompt.name()));
        ErrorData::invalid_params(format!("unknown prompt `{name:.200}`; {hint}"), None)
    })
}

pub(crate) async fn get(
    server: &Arc<ServerState>,
    request: Arc<Request>,
    name: &str,
    arguments: Map<String, Value>,
    retry: Retry,
) -> Result<Reply, ErrorData> {
    server.until_not_held().await;
    let prompt = find(server, &request, name)?;
    input::resume(server, &request, ("prompts/get", name, &arguments.clone().into()), retry)?;
    let frame = CallFrame::new(server, &request, &prompt.spec.common);
    match admitted(server, &request, ("prompt", name), render(&frame, &prompt, arguments)).await {
        Ok(result) => Ok(Reply::Complete(result.to_string())),
        Err(error) => error.into_reply(server, &request),
    }
}

async fn render(frame: &CallFrame, prompt: &Entry<Prompt>, given: Map<String, Value>) -> Result<Value, CallError> {
    let common = &prompt.spec.common;
    check_permissions(&frame.request, common)?;
    let (mut arguments, mut missing) = (Map::new(), Vec::new());
    for Argument { name, required, .. } in &prompt.spec.arguments {
        match given.get(name) {
            None | Some(Value::Null) => missing.extend(required.then_some(name.as_str())),
            Some(value) => {
                let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
                arguments.insert(name.clone(), text.into());
            }
        }
    }
    if !missing.is_empty() {
        return Err(CallError::Refused(format!(
            "the prompt `{}` needs these arguments: {}",
            common.name,
            missing.join(", ")
        )));
    }
    check_environment(&frame.server, common)?;
    let from_user = |text: String| vec![json!({ "role": "user", "content": { "type": "text", "text": text } })];
    let mut messages = if let Some(Source::Template(_)) = prompt.spec.source() {
        let rendered = prompt.compiled().map_err(CallError::failed)?.render(&common.name, &arguments);
        from_user(rendered.map_err(|error| CallError::failed(error.to_string()))?)
    } else {
        let finished = frame.run(common, prompt.target.as_ref(), common.time_limit(), arguments.into()).await?;
        if common.returns == Returns::Content { finished.into_list()? } else { from_user(finished.into_text()) }
    };
    for message in &mut messages {
        for (key, member) in message.as_object_mut().into_iter().flatten() {
            match key.as_str() {
                "role" => {}
                "content" => *member = content_block(frame, member.take())?,
                _ => frame.mask().value(member),
            }
        }
        PromptMessage::deserialize(&*message).map_err(|error| {
            CallError::failed(format!("with `returns: content`, the result must be MCP prompt messages: {error}"))
        })?;
    }
    let mut result = json!({ "messages": messages });
    if let Some(description) = &common.description {
        result["description"] = description.as_str().into();
    }
    Ok(result)
}

pub(crate) async fn complete(
    server: &Arc<ServerState>,
    request: Arc<Request>,
    params: CompleteRequestParams,
) -> Result<Value, ErrorData> {
    let values = match &params.r#ref {
        Reference::Prompt(reference) => {
            let prompt = find(server, &request, &reference.name)?;
            let frame = CallFrame::new(server, &request, &prompt.spec.common);
            candidates(&frame, &prompt.spec.common, &prompt.spec.arguments, prompt.completer.as_ref(), &params).await
        }
        Reference::Resource(reference) => {
            let resource =
                server.catalog().resources.enabled().find(|resource| resource.spec.address() == reference.uri).cloned();
            let resource = resource.ok_or_else(|| ErrorData::invalid_params("unknown resource template", None))?;
            let frame = CallFrame::new(server, &request, &resource.spec.common);
            candidates(&frame, &resource.spec.common, &resource.spec.arguments, resource.completer.as_ref(), &params)
                .await
        }
        _ => Ok(Vec::new()),
    };
    let values = values.map_err(|error| ErrorData::invalid_params(error.message(server), None))?;
    let (total, shown) = (values.len(), &values[..values.len().min(MAX_COMPLETIONS)]);
    Ok(json!({ "completion": { "values": shown, "total": total, "hasMore": total > shown.len() } }))
}

async fn candidates(
    frame: &CallFrame,
    entry: &Common,
    arguments: &[Argument],
    completer: Option<&Target>,
    CompleteRequestParams { argument, context, .. }: &CompleteRequestParams,
) -> Result<Vec<String>, CallError> {
    check_permissions(&frame.request, entry)?;
    let listed = arguments.iter().find(|known| known.name == argument.name && !known.values.is_empty());
    if listed.is_some() || completer.is_none() {
        let (typed, listed) = (argument.value.to_lowercase(), listed.into_iter().flat_map(|known| &known.values));
        return Ok(listed.filter(|value| value.to_lowercase().starts_with(&typed)).cloned().collect());
    }
    check_environment(&frame.server, entry)?;
    let others = context.as_ref().and_then(|context| context.arguments.clone()).unwrap_or_default();
    let question = json!({ "argument": argument.name, "value": argument.value, "arguments": others });
    let _admitted = Admitted::wait(&frame.server, &frame.request).await;
    let finished = frame.run(entry, completer, entry.time_limit(), question).await?;
    serde_json::from_str(&frame.mask().json(finished.json))
        .map_err(|_| CallError::failed("a `complete` function must return a list of strings"))
}
