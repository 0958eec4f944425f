//! One `POST /mcp`: starts its requests, and turns what they send into the response.

use super::app::App;
use super::events::{Events, Writer};
use super::headers::Accept;
use super::response::{KEEP_ALIVE, LARGE_BODY, Refusal, holding};
use super::sessions::{HttpSession, Visit};
use crate::call::peer::Peer;
use crate::call::request::Request;
use crate::lock::lock;
use crate::model::caller::Identity;
use crate::model::revision::Revision;
use crate::protocol::message::{Call, Message};
use crate::protocol::methods;
use crate::protocol::session::Session;
use crate::state::quota::Share;
use axum::body::Bytes;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use rmcp::model::{ErrorCode, RequestId};
use serde::Deserialize;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio_util::sync::{CancellationToken, DropGuard};

/// In a session, a reply that takes longer than this comes on a stream, which the client can resume if it breaks.
const QUICK_REPLY: Duration = Duration::from_millis(50);
/// How long after its last reply such a stream can still be resumed.
const REPLY_LIFE: Duration = Duration::from_secs(5);

pub(super) struct Exchange {
    app: Arc<App>,
    caller: Arc<Identity>,
    accept: Accept,
    protocol: Arc<Session>,
    visit: Option<Visit>,
    events: Arc<Events>,
    started: usize,
    body_bytes: usize,
    /// Without a session, a client cancels by hanging up, which drops these.
    cancel_on_drop: Vec<DropGuard>,
}

/// A request that has been admitted.
pub(super) struct Admitted {
    request: Request,
    call: Box<Call>,
    listening: Option<Share>,
}

/// A reply that counts against its caller's share of memory until it has been sent.
struct Counted {
    json: Vec<u8>,
    _share: Share,
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.json
    }
}

impl Exchange {
    /// Without a session, requests that name no revision are served as `revision`.
    pub fn new(
        app: &Arc<App>,
        caller: Arc<Identity>,
        accept: Accept,
        visit: Option<Visit>,
        revision: Revision,
        body_bytes: usize,
    ) -> Self {
        let protocol = visit
            .as_ref()
            .map_or_else(|| Session::new(revision, app.ending.clone()), |Visit(session)| session.protocol.clone());
        Self {
            app: app.clone(),
            caller,
            accept,
            protocol,
            visit,
            events: Events::new(),
            started: 0,
            body_bytes,
            cancel_on_drop: Vec::new(),
        }
    }

    fn session(&self) -> Option<&Arc<HttpSession>> {
        self.visit.as_ref().map(|Visit(session)| session)
    }

    /// Admits a request, which then has to be started. Any other message is acted on at once.
    pub fn receive(&self, message: Message) -> Result<Option<Admitted>, Box<Refusal>> {
        match (message, self.session()) {
            (Message::Request(call), _) => {
                let id = call.id.clone();
                return self.admit(call).map(Some).map_err(|refusal| refusal.answering(&id));
            }
            (Message::Response { id, result }, Some(_)) => self.protocol.questions.answer(&id, result),
            (Message::Response { .. }, None) => {
                return Err(Refusal::new(StatusCode::BAD_REQUEST, "without a session, the server asks no questions"));
            }
            (Message::Notification { method, mut params }, Some(session)) if method == "notifications/cancelled" => {
                let cancelled = RequestId::deserialize(params.take("requestId")).ok();
                let state = lock(&session.state);
                state
                    .running
                    .values()
                    .filter(|(id, _)| Some(id) == cancelled.as_ref())
                    .for_each(|(_, call)| call.cancel());
            }
            (Message::Notification { .. }, _) => {}
        }
        Ok(None)
    }

    fn admit(&self, mut call: Box<Call>) -> Result<Admitted, Box<Refusal>> {
        let mut request = self.protocol.request(self.caller.clone(), &mut call).map_err(Refusal::bad_request)?;
        request.slot = Mutex::new(self.app.admit(&self.caller, &call)?);
        request.peer = self.accept.events.then(|| Peer {
            outlet: self.events.clone(),
            questions: self.session().map(|_| self.protocol.questions.clone()),
        });
        let listening = (call.method == "subscriptions/listen").then(|| self.app.sessions.reserve(&self.caller));
        Ok(Admitted { request, call, listening: listening.transpose()? })
    }

    /// The request runs in a task of its own, so it ends in time even if the client stops reading.
    pub fn start(&mut self, Admitted { mut request, call, listening }: Admitted, traceparent: Option<&str>) {
        request.traceparent = request.traceparent.or_else(|| traceparent.map(Into::into));
        let cancelled = self.session().map_or_else(CancellationToken::new, |session| session.closed.child_token());
        let registered = self.session().map(|session| {
            let mut state = lock(&session.state);
            let number = state.next_number();
            state.running.insert(number, (call.id.clone(), cancelled.clone()));
            (session.clone(), number)
        });
        if registered.is_none() {
            self.cancel_on_drop.push(cancelled.clone().drop_guard());
        }
        self.started += 1;
        let (app, protocol, owner) = (self.app.clone(), self.protocol.clone(), self.caller.owner.clone());
        let writer = self.events.writer();
        // A large request stays in memory until it is answered. The first of a batch counts for all of it.
        let is_counted = self.started == 1 && self.body_bytes >= LARGE_BODY;
        let memory = is_counted.then(|| app.buffers.charge(&owner, self.body_bytes));
        let request = Arc::new(request);
        tokio::spawn(async move {
            let response = tokio::select! {
                biased;
                () = cancelled.cancelled() => None,
                response = methods::respond(&app.server, &protocol, request, call) => Some(response),
            };
            drop((listening, memory));
            if let Some((session, number)) = registered {
                lock(&session.state).running.remove(&number);
            }
            if let Some(response) = response {
                send_reply(&app, &owner, &response, writer);
            }
        });
    }

    pub async fn respond(self, is_batch: bool) -> Response {
        if self.started == 0 {
            return StatusCode::ACCEPTED.into_response();
        }
        if self.accept.json && !is_batch {
            let quiet_limit = match self.visit {
                _ if !self.accept.events => Duration::MAX,
                Some(_) => QUICK_REPLY,
                None => KEEP_ALIVE,
            };
            if let Ok(Some(response)) = tokio::time::timeout(quiet_limit, self.events.as_json()).await {
                return response;
            }
            if !self.accept.events {
                // The request was cancelled, and so has no reply.
                return StatusCode::ACCEPTED.into_response();
            }
        }
        let stream_id = self.session().map(|session| keep_for_resuming(session.clone(), self.events.clone()));
        // Earlier clients take an event without data for a broken message.
        let opening = match stream_id.filter(|_| self.protocol.revision() >= Revision::V2025_11_25) {
            Some(stream) => format!("id: {stream}-0\nretry: 1000\ndata: \n\n"),
            None => ":\n\n".into(),
        };
        holding(self.events.into_stream(opening, stream_id, 0), (self.visit, self.cancel_on_drop))
    }
}

fn send_reply(app: &App, owner: &Arc<str>, response: &methods::Response, writer: Writer) {
    // An older client gets every reply with 200, because a 404 would make it start a new session.
    let status = match response.answer.as_ref().err().filter(|_| response.revision.is_modern()).map(|error| error.code)
    {
        Some(ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY) => StatusCode::BAD_REQUEST,
        Some(ErrorCode::METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
        _ => StatusCode::OK,
    };
    let mut json = Vec::with_capacity(512);
    response.write(&app.server, &mut json).expect("a reply has only string keys, and a vector takes any bytes");
    if json.len() < LARGE_BODY {
        writer.reply(status, json.into());
    } else {
        writer.reply(status, Bytes::from_owner(Counted { _share: app.buffers.charge(owner, json.len()), json }));
    }
}

fn keep_for_resuming(session: Arc<HttpSession>, events: Arc<Events>) -> u64 {
    let mut state = lock(&session.state);
    let number = state.next_number();
    state.streams.insert(number, events.clone());
    drop(state);
    tokio::spawn(async move {
        events.ended().await;
        tokio::time::sleep(REPLY_LIFE).await;
        lock(&session.state).streams.remove(&number);
    });
    number
}
