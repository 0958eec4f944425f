//! Finding functions in source, without building or running it.

use crate::package::*;

/// `expected` is a part of the one finding's message or help, or empty for no finding.
#[track_caller]
fn check_says(package: Package, expected: &str, source: &str) {
    let found = package.diagnostics();
    let is_right = match &found[..] {
        [only] => !expected.is_empty() && format!("{} {}", only["message"], only["help"]).contains(expected),
        others => expected.is_empty() && others.is_empty(),
    };
    assert!(is_right, "expected `{expected}` for `{source}`, found {found:#?}");
}

#[test]
fn rust_signatures() {
    for (signature, expected) in [
        ("pub async fn greet(args: Args) -> anyhow::Result<Sum>", ""),
        ("pub fn greet(Args { name }: Args, context: crate::mcp::Context) -> Result<String, MyError>", ""),
        ("pub fn greet(_: Args) -> Outcome", ""),
        ("pub fn greet() -> impl Future<Output = Result<u8, u8>> + Send", ""),
        ("pub fn r#greet() -> Result<u8, u8>", ""),
        ("#[cfg(unix)] pub fn greet() -> Result<u8, u8> {} #[cfg(not(unix))] fn greet()", ""),
        ("fn greet() -> Result<u8, u8>", "is not public"),
        ("pub(crate) fn greet() -> Result<u8, u8>", "is not public"),
        ("pub unsafe fn greet() -> Result<u8, u8>", "is unsafe"),
        ("pub fn greet<T>(args: T) -> Result<u8, u8>", "is generic"),
        ("pub fn greet(name: &str) -> Result<u8, u8>", ""),
        ("pub fn greet(a: f64, b: f64) -> Result<u8, u8>", ""),
        ("pub fn greet(a: A, b: B, c: Context) -> Result<u8, u8>", ""),
        ("pub fn greet(context: Context) -> Result<u8, u8>", ""),
        ("pub fn greet() -> String", ""),
        ("pub fn greet() -> impl Serialize", ""),
        ("pub struct Sum; pub fn greet() -> Sum", ""),
        ("pub fn greet() -> ->", "does not compile"),
    ] {
        check_says(rust("src/lib.rs", &format!("{signature} {{ todo!() }}")), expected, signature);
    }
}

#[test]
fn rust_modules() {
    for (file, library, expected) in [
        ("src/a.rs", "pub mod a;", ""),
        ("src/a/mod.rs", "\u{feff}pub mod a;\r\n", ""),
        ("src/a/b.rs", "pub mod a { pub mod b; }", ""),
        ("src/type.rs", "pub mod r#type;", ""),
        ("tools/a.rs", "#[path = \"../tools/a.rs\"] pub mod other;", ""),
        ("src/a.rs", "mod a;", "the module `a` is not public"),
        ("src/a/b.rs", "pub(crate) mod a { pub mod b; }", "the module `a` is not public"),
        ("src/a.rs", "", "declare it with `pub mod a;`"),
        ("src/a/mod.rs", "", "declare it with `pub mod a;`"),
        ("src/main.rs", "", "into the library"),
    ] {
        check_says(rust(file, library).file(file, GREET), expected, library);
    }
}

#[test]
fn the_library_may_have_another_root() {
    let package = rust("code/root.rs", "").file("code/root.rs", GREET);
    check(package.file("Cargo.toml", "[package]\nname = 'demo'\n[lib]\npath = 'code/root.rs'"), &[]);
}

#[test]
fn javascript_exports() {
    for (source, expected) in [
        ("export const greet = async () => 1", ""),
        ("export\nfunction greet() {}", ""),
        ("function greet() {}\nmodule.exports = { greet }", ""),
        ("function hi() {}\nexport { hi as greet }", ""),
        ("export * from './other.js'", ""),
        ("module.exports = require('./other.js')", ""),
        ("module.exports = { a() { return 1; }, ...require('./other.js') }", ""),
        ("Object.assign(exports, require('./other.js'))", ""),
        ("for (const name of names) exports[name] = make(name)", ""),
        ("exports.other = () => 'é'", "does not export a function named `greet`"),
        ("async function greet() {}\nmodule.exports = { other }", "write `export` before it"),
        ("const greet = () => 1", "write `export` before it"),
    ] {
        check_says(tool("").file("tools.js", source), expected, source);
    }
}

#[test]
fn a_missing_export_with_no_similar_name_gets_no_suggestion() {
    let package = tool("function: f").file("tools.js", "export function other() {}");
    let ran = package.validate(&[]).exits(1).says("does not export a function named `f`");
    assert!(!ran.stderr.contains("did you mean"), "{}", ran.stderr);
}

#[test]
fn no_code_of_the_package_runs() {
    let package = tool("").file("tools.js", "require('fs').writeFileSync(__dirname + '/ran', ''); exports.greet = 1");
    package.validate(&[]).exits(0);
    assert!(!package.scratch.join("ran").exists());
}

#[cfg(unix)]
#[test]
fn a_link_may_not_lead_out_of_the_package() {
    let (package, other) = (tool("implementation: link.js"), tool(""));
    std::os::unix::fs::symlink(other.scratch.join("tools.js"), package.scratch.join("link.js")).unwrap();
    check_says(package, "leads outside the package", "a link");
}
