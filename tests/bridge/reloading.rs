//! `dev` with JavaScript that hangs or is broken.

use crate::javascript::package;
use crate::runner::{Calls, assert_has};
use crate::support::session::Session;
use crate::support::{Scratch, cargo_mcp};
use serde_json::json;

fn dev(package: &Scratch) -> Session {
    Session::start(&mut cargo_mcp(package.path(), &["dev"]))
}

#[test]
#[ignore = "needs Node"]
fn a_newer_edit_abandons_a_version_that_never_loads() {
    let exiting = "import fs from 'fs'; process.on('exit', () => fs.writeSync(2, 'first is leaving\\n'));";
    let package = package("{}", &[("version", "./tool.mjs", &format!("{exiting} export const version = () => 1;"))]);
    let mut server = dev(&package);
    assert_eq!(server.text("version", json!({})), "1");
    package.write("tool.mjs", "export const version = () => 2; console.error('hanging'); await new Promise(() => {});");
    server.wait_for_stderr("hanging");
    assert_eq!(server.text("version", json!({})), "1");
    package.write("tool.mjs", "export const version = () => 3;");
    server.wait_for_stderr("first is leaving");
    assert_eq!(server.text("version", json!({})), "3");
}

#[test]
#[ignore = "needs Node"]
fn the_last_good_version_is_restarted_whatever_is_on_disk() {
    let common = "exports.version = () => one; const one = require('./one'); exports.die = () => process.exit(3);";
    let module = "import one from './one.js'; export const version = () => one, die = () => process.exit(3);";
    for (file, source) in [("./tool.js", common), ("./tool.mjs", module)] {
        let package = package("{}", &[("version", file, source), ("die", file, source)]);
        package.write("one.js", "module.exports = 1;");
        let mut server = dev(&package);
        assert_eq!(server.text("version", json!({})), "1");
        package.write(file, "syntax error {{");
        std::fs::remove_file(package.join("one.js")).unwrap();
        server.wait_for_stderr("last good version");
        for _ in 0..2 {
            assert_has(&server.error("die", json!({})), "status 3");
            assert_eq!(server.text("version", json!({})), "1", "{file}");
        }
    }
}
