//! Getting a prompt, and completing the arguments of prompts and URI templates.

use super::input::{self, Retry};
use super::run::Scope;
use super::{Request, Stop, admitted, check_environment, check_permissions, tools};
use crate::executor::Target;
use crate::model::manifest::{Argument, Common, DEFAULT_TIMEOUT, Prompt, Returns};
use crate::state::catalog::Entry;
use crate::state::server::Server;
use rmcp::ErrorData;
use rmcp::model::{CompleteRequestParams, GetPromptResponse, GetPromptResult, Reference};
use serde_json::{Map, Value, json};
use std::sync::Arc;

/// MCP's limit on the values in one completion.
const MAX_COMPLETIONS: usize = 100;

fn find(server: &Server, name: &str) -> Result<Arc<Entry<Prompt>>, ErrorData> {
    let prompt = server.catalog().prompts.get(name).cloned();
    prompt.ok_or_else(|| ErrorData::invalid_params(format!("unknown prompt `{name:.200}`"), None))
}

pub(crate) async fn get(
    server: &Server,
    request: Arc<Request>,
    name: &str,
    arguments: Map<String, Value>,
    retry: Retry,
) -> Result<GetPromptResponse, ErrorData> {
    server.until_not_held().await;
    let prompt = find(server, name)?;
    input::resume(server, &request, ("prompts/get", name, &arguments.clone().into()), retry)?;
    let scope = Scope::new(server, &request);
    match admitted(server, &request, ("prompt", name), async || render(&scope, &prompt, arguments).await).await {
        Ok(result) => Ok(result.into()),
        Err(stop) => stop.into_reply(server, &request).map(Into::into),
    }
}

async fn render(scope: &Scope, prompt: &Entry<Prompt>, given: Map<String, Value>) -> Result<GetPromptResult, Stop> {
    let Prompt { common, template, .. } = &prompt.spec;
    check_permissions(&scope.request, common)?;
    let (mut arguments, mut missing) = (Map::new(), Vec::new());
    for Argument { name, required, .. } in &prompt.spec.arguments {
        match given.get(name) {
            Some(text @ Value::String(_)) => drop(arguments.insert(name.clone(), text.clone())),
            None | Some(Value::Null) => missing.extend(required.then_some(name.as_str())),
            Some(other) => drop(arguments.insert(name.clone(), other.to_string().into())),
        }
    }
    if !missing.is_empty() {
        return Err(Stop::Refused(format!(
            "the prompt `{}` needs these arguments: {}",
            common.name,
            missing.join(", ")
        )));
    }
    check_environment(common)?;
    let from_user = |text: String| vec![json!({ "role": "user", "content": { "type": "text", "text": text } })];
    let mut messages = if template.is_some() {
        let rendered = prompt.compiled().map_err(Stop::failed)?.render(&common.name, &arguments);
        from_user(rendered.map_err(|error| Stop::failed(error.to_string()))?)
    } else {
        let finished = scope.run(common, prompt.target.as_ref(), Some(DEFAULT_TIMEOUT), arguments.into()).await?;
        if common.returns == Returns::Content { finished.into_list()? } else { from_user(finished.into_text()) }
    };
    for content in messages.iter_mut().filter_map(|message| message.get_mut("content")) {
        *content = tools::content_block(content.take(), scope.request.revision)?;
    }
    serde_json::from_value(json!({ "description": common.description, "messages": messages })).map_err(|error| {
        Stop::failed(format!("with `returns: content`, the result must be MCP prompt messages: {error}"))
    })
}

pub(crate) async fn complete(
    server: &Server,
    request: Arc<Request>,
    params: CompleteRequestParams,
) -> Result<Value, ErrorData> {
    let scope = Scope::new(server, &request);
    let values = match &params.r#ref {
        Reference::Prompt(reference) => {
            let prompt = find(server, &reference.name)?;
            candidates(&scope, &prompt.spec.common, &prompt.spec.arguments, prompt.completer.as_ref(), &params).await
        }
        Reference::Resource(reference) => {
            let resource =
                server.catalog().resources.enabled().find(|resource| resource.spec.address() == reference.uri).cloned();
            let resource = resource.ok_or_else(|| ErrorData::invalid_params("unknown resource template", None))?;
            candidates(&scope, &resource.spec.common, &resource.spec.arguments, resource.completer.as_ref(), &params)
                .await
        }
        _ => Ok(Vec::new()),
    };
    let values = values.map_err(|stop| ErrorData::invalid_params(stop.message(server), None))?;
    let (total, shown) = (values.len(), &values[..values.len().min(MAX_COMPLETIONS)]);
    Ok(json!({ "completion": { "values": shown, "total": total, "hasMore": total > shown.len() } }))
}

async fn candidates(
    scope: &Scope,
    entry: &Common,
    arguments: &[Argument],
    completer: Option<&Target>,
    CompleteRequestParams { argument, context, .. }: &CompleteRequestParams,
) -> Result<Vec<String>, Stop> {
    check_permissions(&scope.request, entry)?;
    let listed = arguments.iter().find(|known| known.name == argument.name && !known.values.is_empty());
    if listed.is_some() || completer.is_none() {
        let (typed, listed) = (argument.value.to_lowercase(), listed.into_iter().flat_map(|known| &known.values));
        return Ok(listed.filter(|value| value.to_lowercase().starts_with(&typed)).cloned().collect());
    }
    check_environment(entry)?;
    let others = context.as_ref().and_then(|context| context.arguments.clone()).unwrap_or_default();
    let question = json!({ "argument": argument.name, "value": argument.value, "arguments": others });
    let _permit = scope.server.call_permits.acquire().await;
    let finished = scope.run(entry, completer, Some(DEFAULT_TIMEOUT), question).await?;
    serde_json::from_str(&finished.json)
        .map_err(|_| Stop::failed("a `complete` function must return a list of strings"))
}
