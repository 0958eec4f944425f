//! The questions that a request has put to its client, and their answers.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use std::time::{Duration, Instant};

#[derive(Default)]
pub(super) struct Inputs {
    /// What request state is sealed to: the caller, the method, its target and its arguments.
    pub binding: Option<Binding>,
    pub answers: Map<String, Value>,
    /// The nested calls that have ended, in this run of the function or an earlier one.
    pub finished: Vec<FinishedCall>,
    pub times_asked: HashMap<String, u32>,
    pub unanswered: Map<String, Value>,
    pub missing_capability: Option<Value>,
    pub open_questions: usize,
    pub waiting_since: Option<Instant>,
    pub waited: Duration,
}

#[derive(Serialize, Deserialize)]
pub(super) struct FinishedCall {
    /// The tool's name, after those of the tools that led to it.
    pub path: String,
    /// The digest of its arguments.
    pub digest: String,
    pub outcome: Result<Value, String>,
    /// Whether this run of the function has made the call, or has been given its outcome.
    #[serde(skip)]
    pub is_claimed: bool,
}

pub(super) enum Binding {
    /// Hashed only if state is ever sealed, which most calls never need.
    Unhashed(Vec<u8>),
    Hashed(Vec<u8>),
}

pub(super) fn digest(value: &Value) -> Vec<u8> {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    Sha256::digest(sorted.to_string()).to_vec()
}

impl Inputs {
    pub fn binding(&mut self) -> &[u8] {
        if let Some(Binding::Unhashed(json)) = &self.binding {
            self.binding = Some(Binding::Hashed(digest(&serde_json::from_slice(json).unwrap_or_default())));
        }
        match &self.binding {
            Some(Binding::Hashed(hash)) => hash,
            _ => &[],
        }
    }
}
