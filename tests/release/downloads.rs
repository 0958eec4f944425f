//! `run` of a published crate and of a git URL.

use crate::package::{self, greet};
use crate::registry::Registry;
use crate::support::{Scratch, cargo_mcp, run};

#[test]
fn a_published_crate_runs_from_an_empty_folder_and_then_offline() {
    let (package, empty, mut registry) = (package::rust("greeter"), Scratch::new(), Registry::start());
    registry.publish(package.path()).exits(0);
    let start = |registry: &Registry, spec: &str| registry.mcp(empty.path(), &["run", spec]);
    let (greeting, log) = greet(&mut start(&registry, "greeter@0.1.0"));
    assert!(greeting == "Hello, Ada!" && log.contains("Compiling"), "{greeting}\n{log}");
    assert!(!greet(&mut start(&registry, "greeter@latest")).1.contains("Compiling"));

    package.replace("src/lib.rs", "Hello", "Hi");
    package.replace("Cargo.toml", "0.1.0", "0.1.1");
    registry.upload(package.path());
    assert_eq!(greet(&mut start(&registry, "greeter@latest")).0, "Hi, Ada!");
    run(&mut start(&registry, "greeter@0.9.0")).exits(2).says("no library `greeter` of version 0.9.0");
    run(&mut start(&registry, "greter@latest")).exits(2).says("no library `greter`");

    registry.stop();
    // Without PATH there is no cargo, so nothing can be built or fetched.
    assert_eq!(greet(start(&registry, "greeter@0.1.0").env("PATH", "")), ("Hello, Ada!".into(), String::new()));
    let (greeting, log) = greet(&mut start(&registry, "greeter@latest"));
    assert!(greeting == "Hi, Ada!" && log.contains("last fetched") && !log.contains("Compiling"), "{greeting}\n{log}");
    assert_eq!(empty.path().read_dir().unwrap().count(), 0);

    // Another registry that goes by the same name does not get this one's crate.
    run(&mut start(&Registry::start(), "greeter@0.1.0")).exits(2).says("no library");
}

#[test]
fn only_a_name_with_a_whole_version_downloads() {
    let (empty, registry) = (Scratch::new(), Registry::start());
    for (spec, message) in [
        ("greeter", "a bare name downloads nothing"),
        ("greeter@1", "is not a version"),
        ("greeter@", "is not a version"),
        ("@acme/greeter@1.0.0", "the URL of an npm registry"),
        ("./greeter", "does not exist"),
    ] {
        assert_eq!(run(&mut registry.mcp(empty.path(), &["run", spec])).exits(2).says(message).stdout, "");
    }
    assert_eq!(registry.requests(), 0);
}

#[test]
fn a_git_url_is_fetched_once() {
    let (source, empty) = (Scratch::new(), Scratch::new());
    package::write_rust(&source, "repository/tools", "cloned");
    source.git("repository", &["init", "-q"]);
    source.commit("repository");
    let url = format!("file://{}", source.join("repository").display());
    let start = || cargo_mcp(empty.path(), &["run", &url, "--subfolder", "tools"]);
    assert_eq!(greet(&mut start()).0, "Hello, Ada!");
    empty.mcp(".", &["run", &url]).exits(1).says("mcp-tools.yaml").says("--subfolder");

    source.replace("repository/tools/src/lib.rs", "Hello", "Hi");
    source.commit("repository");
    assert_eq!(greet(start().env("PATH", "")), ("Hello, Ada!".into(), String::new()));
    assert_eq!(greet(start().arg("--refresh")).0, "Hi, Ada!");

    drop(source);
    run(start().arg("--refresh")).exits(3);
    assert_eq!(greet(&mut start()), ("Hi, Ada!".into(), String::new()));
}

#[test]
fn a_published_crate_keeps_the_types_that_an_earlier_version_generated() {
    // Neither `impl` would compile against today's types.
    let library = r#"pub mod mcp;
        impl std::fmt::Display for mcp::GreetOpening {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { f.write_str("Hello") }
        }
        impl From<mcp::GreetClosing> for mcp::GreetOpening {
            fn from(_: mcp::GreetClosing) -> Self { Self::Warm }
        }
        pub fn greet(args: mcp::GreetArgs, context: mcp::Context) -> Result<String, mcp::ContextError> {
            context.wait(context.caller())?;
            Ok(format!("{}, {}!", args.opening, args.name))
        }"#;
    let (package, empty, registry) = (package::rust("earlier"), Scratch::new(), Registry::start());
    let dependencies = "[dependencies]\nserde = { version = \"1\", features = [\"derive\"] }\nserde_json = \"1\"\n";
    package.write("Cargo.toml", package.read("Cargo.toml") + dependencies);
    package.write("mcp-tools.yaml", include_str!("from-0.1.0/mcp-tools.yaml"));
    package.write("src/mcp.rs", include_str!("from-0.1.0/mcp.rs.txt"));
    package.write("src/lib.rs", library);
    registry.upload(package.path());
    assert_eq!(greet(&mut registry.mcp(empty.path(), &["run", "earlier@0.1.0"])).0, "Hello, Ada!");
}
