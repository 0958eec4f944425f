//! An OAuth issuer on loopback, whose keys a test can change.

use crate::server::{ON_A_FREE_PORT, Server, executable};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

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
}

/// The Ed25519 key whose every byte is `id`.
fn key(id: u8) -> EncodingKey {
    let pkcs8_header = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
    EncodingKey::from_ed_der(&[&pkcs8_header[..], &[id; 32]].concat())
}

pub fn public_key(id: u8) -> Value {
    let mut jwk = Jwk::from_encoding_key(&key(id), Algorithm::EdDSA).unwrap();
    jwk.common.key_id = Some(id.to_string());
    json!(jwk)
}

/// A token that names the key `named`, and is signed with the key `used`.
pub fn sign(claims: &Value, named: u8, used: u8) -> String {
    let header = Header { kid: Some(named.to_string()), ..Header::new(Algorithm::EdDSA) };
    jsonwebtoken::encode(&header, claims, &key(used)).unwrap()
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
                let document = match head.split(' ').nth(1) {
                    Some("/tenant/keys") => {
                        state.fetches += 1;
                        state.keys.clone()
                    }
                    Some(path) if path == metadata_path => {
                        Some(json!({ "issuer": url, "jwks_uri": format!("{url}/keys") }))
                    }
                    _ => None,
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

    pub fn fetches(&self) -> usize {
        self.state.lock().unwrap().fetches
    }

    /// Valid claims, with `changes` laid over them. A null takes a claim out.
    pub fn claims(&self, changes: Value) -> Value {
        let expiry = jsonwebtoken::get_current_timestamp() + 3600;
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
        Server::start(executable().args(ON_A_FREE_PORT).args(trust).args(flags).env("NO_PROXY", "127.0.0.1"))
    }
}
