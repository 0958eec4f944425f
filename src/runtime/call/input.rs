//! Elicitation, sampling and roots, behind one API.
//!
//! An older client is sent a request, and a task shows its question to whoever polls; the function waits meanwhile.
//! A modern client instead gets an `input_required` result and calls again, so the function runs again from its
//! start, and finds its earlier answers in the sealed request state.

use super::run::Scope;
use super::{Request, Stop};
use crate::model::schema::Schema;
use crate::state::server::Server;
use crate::worker::lock;
use rmcp::ErrorData;
use rmcp::model::{
    CustomRequest, ErrorCode, InputRequiredResult, InputResponses, RequestStateCodec, SealOptions, ServerRequest,
};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use std::time::{Duration, Instant};

const STATE_LIFE: Duration = Duration::from_secs(15 * 60);

#[derive(Default)]
pub(crate) struct Inputs {
    /// What request state is sealed to: the caller, the method, its target and its arguments.
    binding: Option<Binding>,
    answers: Map<String, Value>,
    times_asked: HashMap<String, u32>,
    unanswered: Map<String, Value>,
    missing_capability: Option<Value>,
    open_questions: usize,
    waiting_since: Option<Instant>,
    waited: Duration,
}

enum Binding {
    /// Hashed only if state is ever sealed, which most calls never need.
    Unhashed(Vec<u8>),
    Hashed(Vec<u8>),
}

/// What a client sends when it repeats a call.
#[derive(Default)]
pub(crate) struct Retry {
    pub responses: Option<InputResponses>,
    pub state: Option<String>,
}

fn codec(server: &Server) -> &RequestStateCodec {
    server.state_codec.get_or_init(|| RequestStateCodec::new_unchecked(super::random_id()))
}

pub(super) fn digest(value: &Value) -> Vec<u8> {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    Sha256::digest(sorted.to_string()).to_vec()
}

impl Inputs {
    fn binding(&mut self) -> &[u8] {
        if let Some(Binding::Unhashed(json)) = &self.binding {
            self.binding = Some(Binding::Hashed(digest(&serde_json::from_slice(json).unwrap_or_default())));
        }
        match &self.binding {
            Some(Binding::Hashed(hash)) => hash,
            _ => &[],
        }
    }
}

/// Takes in the answers that came with a call, refusing state that was altered or made for another call.
pub(super) fn resume(
    server: &Server,
    request: &Request,
    call: (&str, &str, &Value),
    retry: Retry,
) -> Result<(), ErrorData> {
    let can_be_asked = ["elicitation", "sampling", "roots"].iter().any(|name| request.capabilities.get(name).is_some());
    if !request.revision.is_modern() || !(can_be_asked || retry.state.is_some() || retry.responses.is_some()) {
        return Ok(());
    }
    let mut inputs = lock(&request.inputs);
    inputs.binding = serde_json::to_vec(&(&request.caller.owner, call)).ok().map(Binding::Unhashed);
    inputs.answers.extend(retry.responses.into_iter().flatten());
    if let Some(state) = retry.state {
        let earlier: Map<String, Value> = codec(server).open_json_with(&state, inputs.binding()).map_err(|_| {
            ErrorData::invalid_params(
                "the request state is not valid for this call, or has expired; call again without it",
                None,
            )
        })?;
        inputs.answers.extend(earlier);
    }
    Ok(())
}

pub(super) fn required(server: &Server, request: &Request) -> Result<InputRequiredResult, ErrorData> {
    let mut inputs = lock(&request.inputs);
    let Inputs { answers, unanswered, .. } = &mut *inputs;
    // An answer that this run did not get to is kept: questions put side by side come in any order.
    answers.retain(|key, _| !unanswered.contains_key(key));
    let (answers, questions) = (std::mem::take(answers), std::mem::take(unanswered));
    let options = SealOptions::new().associated_data(inputs.binding()).ttl(STATE_LIFE);
    let state = codec(server).seal_with(Value::Object(answers).to_string().as_bytes(), &options);
    let questions =
        serde_json::from_value(questions.into()).map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
    Ok(InputRequiredResult::new(Some(questions), Some(state)))
}

pub(super) fn missing_capability(request: &Request) -> Option<ErrorData> {
    let missing = lock(&request.inputs).missing_capability.take();
    missing.filter(|_| request.revision.is_modern() && request.task.get().is_none()).map(capability_error)
}

pub(super) fn capability_error(required: Value) -> ErrorData {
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

struct Waiting<'a>(&'a Request);

impl<'a> Waiting<'a> {
    fn start(request: &'a Request) -> Self {
        let mut inputs = lock(&request.inputs);
        inputs.open_questions += 1;
        inputs.waiting_since.get_or_insert_with(Instant::now);
        Self(request)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        let mut inputs = lock(&self.0.inputs);
        inputs.open_questions -= 1;
        if inputs.open_questions == 0 {
            let waited = inputs.waiting_since.take().map_or(Duration::ZERO, |since| since.elapsed());
            inputs.waited += waited;
        }
    }
}

/// Turns `{key: {method, params}}` into `{key: result}`.
pub(super) async fn ask(scope: &Scope, questions: Value) -> Result<Value, Stop> {
    let Value::Object(questions) = questions else { return Err(Stop::failed("`ask` takes an object of questions")) };
    let request = &*scope.request;
    for question in questions.values() {
        check_question(request, question)?;
    }
    let asked = questions.iter().map(|(key, question)| async move {
        let answer = ask_one(request, unique_key(request, format!("{}{key}", scope.key_prefix)), question).await?;
        Ok::<_, Stop>((key.clone(), answer))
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

fn check_question(request: &Request, question: &Value) -> Result<(), Stop> {
    let name = match question["method"].as_str() {
        Some("elicitation/create") => "elicitation",
        Some("sampling/createMessage") => "sampling",
        Some("roots/list") => "roots",
        _ => {
            return Err(Stop::failed(
                "a question's method is elicitation/create, sampling/createMessage or roots/list",
            ));
        }
    };
    if serde_json::from_value::<rmcp::model::InputRequest>(question.clone()).is_err() {
        return Err(Stop::failed(format!(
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
    Err(Stop::failed(format!("the client does not support {name}")))
}

async fn ask_one(request: &Request, key: String, question: &Value) -> Result<Value, Stop> {
    let answer = if let Some(task) = request.task.get() {
        let _waiting = Waiting::start(request);
        let question = serde_json::from_value(question.clone()).map_err(|error| Stop::failed(error.to_string()))?;
        task.request_input(key, question).await.map_err(|_| Stop::failed("the task was cancelled"))?
    } else if request.revision.is_modern() {
        let mut inputs = lock(&request.inputs);
        if let Some(answer) = inputs.answers.get(&key).and_then(|answer| checked_answer(question, answer.clone()).ok())
        {
            return Ok(answer);
        }
        inputs.unanswered.insert(key, question.clone());
        return Err(Stop::NeedsInput);
    } else {
        let _waiting = Waiting::start(request);
        send_request(request, question)
            .await
            .map_err(|why| Stop::failed(format!("the client did not answer: {why}")))?
    };
    checked_answer(question, answer).map_err(|why| Stop::failed(format!("the client's answer is not valid: {why}")))
}

async fn send_request(request: &Request, question: &Value) -> Result<Value, String> {
    let peer = request.peer.as_ref().ok_or("it cannot be reached")?;
    let question = CustomRequest::new(question["method"].as_str().unwrap_or_default(), question.get("params").cloned());
    let input_closed = request.input_closed.clone().unwrap_or_default();
    let answer = input_closed.run_until_cancelled(peer.send_request(ServerRequest::CustomRequest(question))).await;
    Ok(json!(answer.ok_or("its input has ended")?.map_err(|error| error.to_string())?))
}

fn checked_answer(question: &Value, mut answer: Value) -> Result<Value, String> {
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
                form.prepare_masking(&mut answer["content"], &crate::model::environment::mask)
                    .map_err(|problems| problems.join("; "))?;
            }
        }
        _ => return Err("it is not the result of that request".into()),
    }
    Ok(answer)
}
