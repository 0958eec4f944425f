//! An npm registry on a free loopback port, which stops when dropped.

use crate::package::npm_tool;
use crate::support::port::ReservedPort;
use crate::support::session::{SOON, eventually};
use crate::support::{self, Ran, Scratch, cargo_mcp, run};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

const CONFIG: &str = "storage: ./storage
uplinks: {}
max_body_size: 300mb
web: { enable: false }
packages:
  '**': { access: $all, publish: $all }
log: { type: stdout, level: error }
";

pub struct Verdaccio {
    child: Child,
    pub url: String,
    pub folder: Scratch,
}

impl Verdaccio {
    pub fn start() -> Self {
        let port = ReservedPort::new();
        let address = port.address.to_string();
        let npmrc = format!("registry=http://{address}/\n//{address}/:_authToken=anyone\nupdate-notifier=false\n");
        let folder = Scratch::with(&[("config.yaml", CONFIG), ("npmrc", &npmrc)]);
        let mut command = npm_tool("verdaccio", folder.path());
        command.args(["--config", "config.yaml", "--listen", &address]).stdout(Stdio::null());
        let mut server = Self { child: command.spawn().unwrap(), url: format!("http://{address}/"), folder };
        eventually("verdaccio listens", SOON, || {
            assert!(server.child.try_wait().unwrap().is_none(), "verdaccio has ended");
            TcpStream::connect(&address).is_ok()
        });
        server
    }

    pub fn run(&self, command: &mut Command) -> Ran {
        run(self.aim(command).args(["--registry", &self.url]))
    }

    pub fn aim<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("npm_config_userconfig", self.folder.join("npmrc")).env("npm_config_registry", &self.url);
        command.env("npm_config_cache", self.folder.join("cache"))
    }

    pub fn publish(&self, folder: &Path) -> Ran {
        self.run(&mut cargo_mcp(folder, &["publish"]))
    }

    pub fn npm(&self, folder: &Path, arguments: &[&str]) -> Ran {
        self.run(support::command("npm", folder).args(arguments))
    }
}

impl Drop for Verdaccio {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
