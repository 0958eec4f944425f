//! The round trip through npm, against verdaccio.

use crate::package::{self, MANIFEST, greet};
use crate::registry::Registry;
use crate::support::{Scratch, cargo_mcp};
use crate::verdaccio::Verdaccio;
use serde_json::{Value, json};

#[test]
#[ignore = "needs Node, npm and `npm ci` in tests/tools"]
fn a_package_is_gated_published_installed_and_run() {
    let (package, npm) = (package::javascript("@acme/greeter"), Verdaccio::start());
    // --registry wins over the registry that the scope is set up with.
    let elsewhere = Registry::start();
    npm.folder.write("npmrc", npm.folder.read("npmrc") + &format!("@acme:registry={}/\n", elsewhere.url));

    package.write(".env", "GREET_KEY=1");
    npm.publish(package.path()).exits(1).says(".env is a file for secrets");
    package.replace("package.json", "\"type\"", "\"files\":[\"greet.js\"],\"type\"");
    npm.publish(package.path()).exits(1).says("the archive lacks mcp-tools.yaml").says("`files` in package.json");
    package.replace("package.json", "[\"greet.js\"]", "[\"greet.js\",\"mcp-tools.yaml\"]");
    npm.publish(package.path()).exits(0).says("Published @acme/greeter v0.1.0");

    package.replace(MANIFEST, "type: string,", "type: string, maxLength: 9,");
    package.replace("greet.js", "Hello", "Hi");
    package.replace("package.json", "0.1.0", "0.1.1");
    npm.publish(package.path()).exits(1).says("breaking").says("raise the version to 0.2.0");
    package.replace("package.json", "0.1.1", "0.2.0");
    npm.publish(package.path()).exits(0);
    package.replace("package.json", "0.2.0", "0.3.0-beta.1");
    npm.publish(package.path()).exits(0);
    // A fix to the older line must not become what people get by default.
    package.replace(MANIFEST, " maxLength: 9,", "");
    package.replace("greet.js", "Hi", "Hello");
    package.replace("package.json", "0.3.0-beta.1", "0.1.2");
    npm.publish(package.path()).exits(0);
    assert_eq!(elsewhere.requests(), 0);

    npm.folder.replace("npmrc", "@acme:", "@other:");
    let user = Scratch::with(&[("package.json", "{}"), ("deep/er/file", "")]);
    let versions = npm.npm(user.path(), &["view", "@acme/greeter", "versions", "--json"]).exits(0).json();
    assert_eq!(versions, json!(["0.1.0", "0.1.2", "0.2.0", "0.3.0-beta.1"]));
    npm.npm(user.path(), &["install", "--no-audit", "@acme/greeter"]).exits(0);
    drop(npm);
    assert_eq!(greet(&mut cargo_mcp(&user.join("deep/er"), &["run", "@acme/greeter"])).0, "Hi, Ada!");
}

#[test]
#[ignore = "needs Node, npm and `npm ci` in tests/tools"]
fn a_new_package_passes_and_a_dependency_must_be_declared() {
    let (scratch, npm) = (Scratch::new(), Verdaccio::start());
    scratch.mcp(".", &["new", "fresh", "--template", "javascript"]).exits(0);
    npm.publish(&scratch.join("fresh")).exits(1).says("not committed");
    scratch.commit("fresh");
    npm.publish(&scratch.join("fresh")).exits(0).says("1 passed");

    let package = package::javascript("needy");
    package.write("greet.js", "export { greet } from 'fresh/src/greet.js';\n");
    // With no example, only loading the files can tell.
    package.replace(MANIFEST, "    examples:\n      - { arguments: { name: Ada } }\n", "");
    npm.npm(package.path(), &["install", "--no-audit", "--save-dev", "fresh"]).exits(0);
    npm.publish(package.path()).exits(1).says("[ ] build the unpacked archive").says("fresh");
    package.replace("package.json", "devDependencies", "dependencies");
    npm.publish(package.path()).exits(0);
}

/// Sets keys of the package's `package.json`.
pub fn set(package: &Scratch, keys: Value) {
    let mut file: Value = serde_json::from_str(&package.read("package.json")).unwrap();
    file.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    package.write("package.json", file.to_string());
}

#[test]
#[ignore = "needs Node, npm and `npm ci` in tests/tools"]
fn scripts_and_dependencies_are_treated_as_npm_treats_them() {
    let (package, helper, npm) = (package::javascript("scripted"), package::javascript("helper"), Verdaccio::start());
    npm.npm(helper.path(), &["publish"]).exits(0);
    set(&package, json!({ "scripts": { "prepublishOnly": "echo the build broke && exit 1" } }));
    npm.publish(package.path()).exits(1).says("the build broke").says("nothing was uploaded");

    let on_this_machine = json!({ "helper": format!("file:{}", helper.path().display()) });
    set(&package, json!({ "scripts": {}, "optionalDependencies": on_this_machine }));
    npm.publish(package.path()).exits(1).says("`helper`").says("users will not have");

    // `prepare` needs a file that is not shipped, and the code needs a peer and the place where users have it.
    let scripts = json!({
        "prepare": "node mark.cjs prepared",
        "prepublishOnly": "node mark.cjs built.js",
        "postpublish": "node mark.cjs announced",
    });
    let files = json!(["greet.js", "built.js", MANIFEST]);
    set(&package, json!({ "scripts": scripts, "files": files, "optionalDependencies": {} }));
    set(&package, json!({ "peerDependencies": { "helper": "^0.1.0" } }));
    package.write("mark.cjs", "require('fs').writeFileSync(process.argv[2], '');");
    let greet = "import './built.js';\nexport { greet } from 'helper/greet.js';\n\
                 if (!import.meta.url.endsWith('/node_modules/scripted/greet.js')) throw new Error('misplaced');\n";
    package.write("greet.js", greet);
    npm.publish(package.path()).exits(0).says("1 passed");
    assert!(package.join("prepared").exists() && package.join("announced").exists());
}
