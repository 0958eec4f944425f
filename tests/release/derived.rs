//! Shipping a package whose tools are derived from its code.

use crate::package::{self, MANIFEST};
use crate::registry::Registry;
use crate::support::run;

#[test]
fn publish_refuses_a_manifest_that_is_behind_the_code() {
    let (package, registry) = (package::rust("follows"), Registry::start());
    std::fs::remove_file(package.join(MANIFEST)).unwrap();
    package.write("src/lib.rs", "/// Greets someone by name.\npub fn greet(name: &str) -> String { name.into() }\n");
    package.mcp(".", &["init", "--function", "greet"]).exits(0);
    let publish = || run(&mut registry.mcp(package.path(), &["publish", "--dry-run", "--allow-dirty"]));
    publish().exits(0);

    let manifest = package.read(MANIFEST);
    package.replace("src/lib.rs", "name: &str) -> String { name", "who: &str) -> String { who");
    publish().exits(1).says("[ ] compare the derived tools").says("`greet`: inputSchema");
    assert_eq!(package.read(MANIFEST), manifest);
}
