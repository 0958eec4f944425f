//! Elicitation, sampling and roots, behind one API.
//!
//! An older client is sent a request, and a task shows its question to whoever polls; the function waits meanwhile.
//! A modern client instead gets an `input_required` result and calls again, so the function runs again from its
//! start, and finds its earlier answers in the sealed request state.

use super::answers::{Binding, Inputs};
use super::error::CallError;
use super::frame::CallFrame;
use super::masking::mask_message;
use super::reply::Reply;
use super::request::Request;
use crate::lock::lock;
use crate::model::schema::Schema;
use crate::state::server::ServerState;
use rmcp::ErrorData;
use rmcp::model::{ErrorCode, RequestStateCodec, SealOptions};
use serde_json::{Map, Value, json};
use std::time::{Duration, Instant};

const STATE_LIFE: Duration = Duration::from_secs(15 * 60);

/// What a client sends when it repeats a call.
#[derive(Default)]
pub(crate) struct Retry {
    pub responses: Option<Map<String, Value>>,
    pub state: Option<String>,
}

fn codec(server: &ServerState) -> &RequestStateCodec {
    server.state_codec.get_or_init(|| RequestStateCodec::new_unchecked(crate::support::random_id()))
}

/// Takes in the answers that came with a call, refusing state that was altered or made for another call.
pub(super) fn resume(
    server: &ServerState,
    request: &Request,
    call: (&str, &str, &Value),
    retry: Retry,
) -> Result<(), ErrorData> {
    let can_be_asked = ["elicitation", "sampling", "roots"].iter().any(|name| request.capabilities.get(name).is_some());
    if !request.revision.is_modern() || !(can_be_asked || retry.state.is_some() || retry.responses.is_some()) {
        return Ok(());
    }
    let mut inputs = lock(&request.inputs);
    inputs.binding = serde_json::to_vec(&(&*request.caller.owner, call)).ok().map(Binding::Unhashed);
    inputs.answers.extend(retry.responses.into_iter().flatten());
    if let Some(state) = retry.state {
        let (earlier, finished): (Map<String, Value>, _) =
            codec(server).open_json_with(&state, inputs.binding()).map_err(|_| {
                ErrorData::invalid_params(
                    "the request state is not valid for this call, or has expired; call again without it",
                    None,
                )
            })?;
        inputs.answers.extend(earlier);
        inputs.finished = finished;
    }
    Ok(())
}

fn required(server: &ServerState, request: &Request) -> Result<Reply, ErrorData> {
    let mut inputs = lock(&request.inputs);
    let Inputs { answers, unanswered, finished, .. } = &mut *inputs;
    // An answer that this run did not get to is kept: questions put side by side come in any order.
    answers.retain(|key, _| !unanswered.contains_key(key));
    let (payload, questions) = (json!([answers, finished]).to_string(), std::mem::take(unanswered));
    let options = SealOptions::new().associated_data(inputs.binding()).ttl(STATE_LIFE);
    let state = codec(server).seal_with(payload.as_bytes(), &options);
    if state.len() > server.settings.limits.max_message_bytes {
        let why = "the answers and nested results so far are too large for the client to send back (--max-message-bytes); \
                   the function should ask before it calls other tools";
        return Err(ErrorData::internal_error(why, None));
    }
    Ok(Reply::InputRequired(json!({ "inputRequests": questions, "requestState": state }).to_string()))
}

pub(super) fn missing_capability(request: &Request) -> Option<ErrorData> {
    let missing = lock(&request.inputs).missing_capability.take();
    missing.filter(|_| request.revision.is_modern() && request.task.get().is_none()).map(capability_error)
}

pub(crate) fn require_polling(request: &Request) -> Result<(), ErrorData> {
    let required = || capability_error(json!({ "extensions": { "io.modelcontextprotocol/tasks": {} } }));
    request.can_poll().then_some(()).ok_or_else(required)
}

fn capability_error(required: Value) -> ErrorData {
    let message = format!("this call needs the client capability {required}");
    ErrorData::new(
        ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY,
        message,
        Some(json!({ "requiredCapabilities": required })),
    )
}

/// How long this request has waited for its client, which counts against no time limit.
pub(super) fn time_waiting(request: &Request) -> Duration {
    let inputs = lock(&request.inputs);
    inputs.waited + inputs.waiting_since.map_or(Duration::ZERO, |since| since.elapsed())
}

/// While one of these lives, the request waits for its client, and does not count as a running call.
struct Waiting<'a>(&'a CallFrame);

impl<'a> Waiting<'a> {
    fn start(frame: &'a CallFrame) -> Result<Self, CallError> {
        let mut inputs = lock(&frame.request.inputs);
        if inputs.open_questions == 0 {
            if let Some(slot) = &*lock(&frame.request.slot) {
                frame.server.admission.pause(slot).map_err(CallError::failed)?;
            }
            inputs.waiting_since = Some(Instant::now());
        }
        inputs.open_questions += 1;
        Ok(Self(frame))
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        let CallFrame { server, request, .. } = self.0;
        let mut inputs = lock(&request.inputs);
        inputs.open_questions -= 1;
        if inputs.open_questions == 0 {
            let waited = inputs.waiting_since.take().map_or(Duration::ZERO, |since| since.elapsed());
            inputs.waited += waited;
            if let Some(slot) = &*lock(&request.slot) {
                server.admission.resume(slot);
            }
        }
    }
}

/// Turns `{key: {method, params}}` into `{key: result}`.
pub(super) async fn ask(frame: &CallFrame, questions: Value) -> Result<Value, CallError> {
    let Value::Object(mut questions) = questions else {
        return Err(CallError::failed("`ask` takes an object of questions"));
    };
    let request = &*frame.request;
    for question in questions.values_mut() {
        check_question(request, question)?;
        mask_message(frame.mask(), question);
    }
    let asked = questions.iter().map(|(key, question)| async move {
        let shown_key = format!("{}{}", frame.key_prefix, frame.mask().text(key));
        let answer = ask_one(frame, unique_key(request, shown_key), question).await?;
        Ok::<_, CallError>((key.clone(), answer))
    });
    // Every question is put before the first failure is returned, so that one round trip carries them all.
    futures_util::future::join_all(asked).await.into_iter().collect()
}

/// A key that is asked again, as in a loop, gets a number, so that each time has an answer of its own.
fn unique_key(request: &Request, key: String) -> String {
    let times_asked = &mut lock(&request.inputs).times_asked;
    let times = *times_asked.entry(key.clone()).and_modify(|times| *times += 1).or_insert(1);
    if times == 1 {
        return key;
    }
    let numbered = format!("{key}#{times}");
    times_asked.insert(numbered.clone(), 1);
    numbered
}

fn check_question(request: &Request, question: &Value) -> Result<(), CallError> {
    let name = match question["method"].as_str() {
        Some("elicitation/create") => "elicitation",
        Some("sampling/createMessage") => "sampling",
        Some("roots/list") => "roots",
        _ => {
            return Err(CallError::failed(
                "a question's method is elicitation/create, sampling/createMessage or roots/list",
            ));
        }
    };
    if serde_json::from_value::<rmcp::model::InputRequest>(question.clone()).is_err() {
        return Err(CallError::failed(format!(
            "the {name} request is not as MCP defines it; a form is a flat object of simple fields"
        )));
    }
    let declared = &request.capabilities[name];
    let (is_declared, required) = match name {
        "elicitation" if question["params"]["mode"] == "url" => {
            (declared.get("url").is_some(), json!({ name: { "url": {} } }))
        }
        "elicitation" if declared.get("url").is_some() => {
            (declared.get("form").is_some(), json!({ name: { "form": {} } }))
        }
        _ => (declared.is_object(), json!({ name: {} })),
    };
    if is_declared {
        return Ok(());
    }
    lock(&request.inputs).missing_capability = Some(required);
    Err(CallError::failed(format!("the client does not support {name}")))
}

async fn ask_one(frame: &CallFrame, key: String, question: &Value) -> Result<Value, CallError> {
    let request = &*frame.request;
    let answer = if let Some(task) = request.task.get() {
        let _waiting = Waiting::start(frame)?;
        task.ask(key, question.clone()).await.ok_or_else(|| CallError::failed("the task was cancelled"))?
    } else if request.revision.is_modern() {
        let mut inputs = lock(&request.inputs);
        if let Some(answer) =
            inputs.answers.get(&key).and_then(|answer| checked_answer(frame, question, answer.clone()).ok())
        {
            return Ok(answer);
        }
        inputs.unanswered.insert(key, question.clone());
        return Err(CallError::NeedsInput);
    } else {
        let _waiting = Waiting::start(frame)?;
        send_request(request, question)
            .await
            .map_err(|why| CallError::failed(format!("the client did not answer: {why}")))?
    };
    checked_answer(frame, question, answer)
        .map_err(|why| CallError::failed(format!("the client's answer is not valid: {why}")))
}

async fn send_request(request: &Request, question: &Value) -> Result<Value, String> {
    let reachable = request.peer.as_ref().and_then(|peer| Some((&peer.outlet, peer.questions.as_ref()?)));
    let (outlet, questions) = reachable.ok_or("it cannot be reached")?;
    questions.ask(&**outlet, question).await
}

fn checked_answer(frame: &CallFrame, question: &Value, mut answer: Value) -> Result<Value, String> {
    match (question["method"].as_str(), answer["action"].as_str()) {
        (Some("roots/list"), _) if answer["roots"].is_array() => {}
        (Some("sampling/createMessage"), _) if answer.get("content").is_some() => {}
        (Some("elicitation/create"), Some("decline" | "cancel")) => {}
        (Some("elicitation/create"), Some("accept")) => {
            if let Some(form) = question["params"].get("requestedSchema") {
                if answer["content"].is_null() {
                    answer["content"] = json!({});
                }
                let form = Schema::new(form).map_err(|error| error.to_string())?;
                form.prepare_masking(&mut answer["content"], &|text| frame.server.secrets.mask(text))
                    .map_err(|problems| problems.join("; "))?;
            }
        }
        _ => return Err("it is not the result of that request".into()),
    }
    Ok(answer)
}

impl CallError {
    /// The reply for the two cases that MCP defines itself: input is required, or the client lacks a capability.
    pub(super) fn as_protocol(&self, server: &ServerState, request: &Request) -> Option<Result<Reply, ErrorData>> {
        match self {
            Self::NeedsInput => Some(required(server, request)),
            Self::Failed(_) => missing_capability(request).map(Err),
            _ => None,
        }
    }

    /// For resources and prompts, which have no `isError`.
    pub fn into_reply(self, server: &ServerState, request: &Request) -> Result<Reply, ErrorData> {
        self.as_protocol(server, request).unwrap_or_else(|| match self {
            Self::Denied(_) | Self::Refused(_) => Err(ErrorData::invalid_params(self.message(server), None)),
            _ => Err(ErrorData::internal_error(self.message(server), None)),
        })
    }
}
