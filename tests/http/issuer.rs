//! An OAuth issuer on loopback, whose keys a test can change.

use crate::server::{ON_A_FREE_PORT, Server, executable};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::UNIX_EPOCH;

pub const AUDIENCE: &str = "https://mcp.example/mcp";

pub struct Issuer {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// `None` while the issuer is down.
    keys: Option<Value>,
    fetches: usize,
    /// Other documents, by path.
    documents: HashMap<String, Value>,
    /// While this is `Some`, connections are kept here unanswered.
    stalled: Option<Vec<TcpStream>>,
}

/// The Ed25519 key whose every byte is `id`.
fn key(id: u8) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[id; 32]).unwrap()
}

pub fn public_key(id: u8) -> Value {
    let point = BASE64_URL_SAFE_NO_PAD.encode(key(id).public_key());
    json!({ "kty": "OKP", "crv": "Ed25519", "kid": id.to_string(), "x": point })
}

pub fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs()
}

pub fn jwt<S: AsRef<[u8]>>(header: Value, claims: &Value, sign: impl Fn(&[u8]) -> S) -> String {
    let message = [&header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    format!("{message}.{}", BASE64_URL_SAFE_NO_PAD.encode(sign(message.as_bytes())))
}

pub fn sign_with_header(header: Value, claims: &Value, used: u8) -> String {
    jwt(header, claims, |message| key(used).sign(message))
}

/// A token that names the key `named`, and is signed with the key `used`.
pub fn sign(claims: &Value, named: u8, used: u8) -> String {
    sign_with_header(json!({ "alg": "EdDSA", "kid": named.to_string() }), claims, used)
}

impl Issuer {
    /// Starts with key 1, and with its metadata where OpenID Connect puts it.
    pub fn start() -> Self {
        Self::with_metadata_at("/tenant/.well-known/openid-configuration")
    }

    pub fn with_metadata_at(metadata_path: &'static str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let issuer = Self { url: format!("http://{}/tenant", listener.local_addr().unwrap()), state: Arc::default() };
        let (url, state) = (issuer.url.clone(), issuer.state.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: String = lines.take_while(|line| !line.is_empty()).collect();
                let mut state = state.lock().unwrap();
                if let Some(stalled) = &mut state.stalled {
                    stalled.push(stream);
                    continue;
                }
                let document = match head.split(' ').nth(1) {
                    Some("/tenant/keys") => {
                        state.fetches += 1;
                        state.keys.clone()
                    }
                    Some(path) if path == metadata_path => {
                        Some(json!({ "issuer": url, "jwks_uri": format!("{url}/keys") }))
                    }
                    path => path.and_then(|path| state.documents.get(path).cloned()),
                };
                let (status, body) = document.map_or((404, String::new()), |document| (200, document.to_string()));
                let head = format!("HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {}", body.len());
                let _ = stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes());
            }
        });
        issuer.publish(&[public_key(1)]);
        issuer
    }

    pub fn publish(&self, keys: &[Value]) {
        self.state.lock().unwrap().keys = Some(json!({ "keys": keys }));
    }

    pub fn go_down(&self) {
        self.state.lock().unwrap().keys = None;
    }

    pub fn serve(&self, path: &str, document: Value) {
        self.state.lock().unwrap().documents.insert(path.into(), document);
    }

    pub fn stall(&self) {
        self.state.lock().unwrap().stalled = Some(Vec::new());
    }

    /// Whether a request is being kept unanswered.
    pub fn is_holding_a_request(&self) -> bool {
        self.state.lock().unwrap().stalled.as_ref().is_some_and(|held| !held.is_empty())
    }

    pub fn fetches(&self) -> usize {
        self.state.lock().unwrap().fetches
    }

    /// Valid claims, with `changes` laid over them. A null takes a claim out.
    pub fn claims(&self, changes: Value) -> Value {
        let expiry = now() + 3600;
        let mut claims = json!({ "iss": self.url, "aud": AUDIENCE, "sub": "ada", "exp": expiry });
        let members = claims.as_object_mut().unwrap();
        members.extend(changes.as_object().unwrap().clone());
        members.retain(|_, value| !value.is_null());
        claims
    }

    pub fn token(&self, changes: Value) -> String {
        sign(&self.claims(changes), 1, 1)
    }

    /// A server that trusts this issuer.
    pub fn server(&self, flags: &[&str]) -> Server {
        let trust = ["--oauth-issuer", &self.url, "--oauth-audience", AUDIENCE];
        Server::start(executable().args(ON_A_FREE_PORT).args(trust).args(flags))
    }
}
