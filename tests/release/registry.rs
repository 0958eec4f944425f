//! A cargo registry with a sparse index.

use crate::loopback::{Loopback, Request};
use crate::package::sha256;
use crate::support::session::{SOON, eventually};
use crate::support::{self, Ran, cargo_mcp, run};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use tokio::net::TcpSocket;

const TOKEN: &str = "loopback";

#[derive(Default)]
struct State {
    /// Each index line, with its crate.
    crates: Vec<(Value, Vec<u8>)>,
    requests: usize,
}

pub struct Registry {
    server: Option<Loopback>,
    /// Holds the port of a stopped registry, so that no other server answers on it.
    closed_port: Option<TcpSocket>,
    pub url: String,
    state: Arc<Mutex<State>>,
}

fn sized(body: &[u8]) -> (&[u8], &[u8]) {
    body[4..].split_at(u32::from_le_bytes(body[..4].try_into().unwrap()) as usize)
}

fn answer(state: &mut State, url: &str, request: Request) -> Option<(u16, Vec<u8>)> {
    state.requests += 1;
    let words: Vec<_> = request.line.split('/').collect();
    let body = match words[2..] {
        ["index", "config.json"] => json!({ "dl": format!("{url}/dl"), "api": url }).to_string().into(),
        ["index", .., name] => {
            let lines = state.crates.iter().filter(|(line, _)| line["name"] == name);
            lines.map(|(line, _)| format!("{line}\n")).reduce(|all, line| all + &line)?.into()
        }
        ["dl", name, version, "download"] => {
            state.crates.iter().find(|(line, _)| line["name"] == name && line["vers"] == version)?.1.clone()
        }
        ["api", "v1", "crates", "new"] if request.authorization != TOKEN => {
            return Some((403, json!({ "errors": [{ "detail": "bad token" }] }).to_string().into()));
        }
        ["api", "v1", "crates", "new"] => {
            let (about, rest) = sized(&request.body);
            let (about, bytes): (Value, _) = (serde_json::from_slice(about).unwrap(), sized(rest).0);
            let mut dependencies = about["deps"].clone();
            dependencies.as_array_mut()?.iter_mut().for_each(|each| each["req"] = each["version_req"].take());
            let line = json!({ "name": about["name"], "vers": about["vers"], "deps": dependencies, "cksum": sha256(bytes), "features": {}, "yanked": false });
            state.crates.push((line, bytes.into()));
            "{}".into()
        }
        _ => return None,
    };
    Some((200, body))
}

impl Registry {
    pub fn start() -> Self {
        // Cargo keeps downloads by the registry's URL, and a port can come up again.
        let (unique, state) = (fastrand::u64(..), Arc::<Mutex<State>>::default());
        let shared = state.clone();
        let server = Loopback::start(move |url, request| {
            answer(&mut shared.lock().unwrap(), &format!("{url}/{unique}"), request).unwrap_or((404, Vec::new()))
        });
        Self { url: format!("{}/{unique}", server.url), server: Some(server), closed_port: None, state }
    }

    pub fn stop(&mut self) {
        let address = self.server.take().unwrap().url["http://".len()..].parse().unwrap();
        let socket = self.closed_port.insert(TcpSocket::new_v4().unwrap());
        socket.set_reuseaddr(true).unwrap();
        // A child that another test is starting can hold the listener for a moment.
        eventually("the port is closed", SOON, || socket.bind(address).is_ok());
    }

    pub fn requests(&self) -> usize {
        self.state.lock().unwrap().requests
    }

    /// Each upload as `NAME@VERSION`.
    pub fn uploads(&self) -> Vec<String> {
        let named = |(line, _): &(Value, _)| format!("{}@{}", line["name"], line["vers"]).replace('"', "");
        self.state.lock().unwrap().crates.iter().map(named).collect()
    }

    pub fn last_crate(&self) -> Vec<u8> {
        self.state.lock().unwrap().crates.last().unwrap().1.clone()
    }

    /// As if a dependency of the last upload had been withdrawn.
    pub fn break_dependencies(&self) {
        let gone = json!({ "name": "gone", "req": "^1", "features": [], "optional": false, "default_features": true, "kind": "normal" });
        self.state.lock().unwrap().crates.last_mut().unwrap().0["deps"] = json!([gone]);
    }

    pub fn aim(&self, mut command: Command) -> Command {
        command.args(["--registry", "local"]).env("CARGO_REGISTRIES_LOCAL_TOKEN", TOKEN);
        command.env("CARGO_REGISTRIES_LOCAL_INDEX", format!("sparse+{}/index/", self.url));
        command
    }

    /// `cargo mcp ARGUMENTS --registry local`.
    pub fn mcp(&self, folder: &Path, arguments: &[&str]) -> Command {
        self.aim(cargo_mcp(folder, arguments))
    }

    pub fn publish(&self, folder: &Path) -> Ran {
        run(&mut self.mcp(folder, &["publish"]))
    }

    /// With cargo alone, past the gate.
    pub fn upload(&self, folder: &Path) {
        let mut cargo = support::command("cargo", folder);
        cargo.args(["publish", "--no-verify", "--allow-dirty", "--target-dir", "target"]);
        run(&mut self.aim(cargo)).exits(0);
    }
}

/// Removes what cargo kept of this registry, which no later run could use.
impl Drop for Registry {
    fn drop(&mut self) {
        let kept = crate::package::home_of("CARGO_HOME", ".cargo").join("registry");
        let is_ours = |index: &PathBuf| {
            std::fs::read_to_string(index.join("config.json")).is_ok_and(|config| config.contains(&self.url))
        };
        for index in
            kept.join("index").read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).filter(is_ours)
        {
            for part in ["src", "cache", "index"] {
                let _ = std::fs::remove_dir_all(kept.join(part).join(index.file_name().unwrap()));
            }
        }
    }
}
