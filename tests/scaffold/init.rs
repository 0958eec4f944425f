//! `init`: a manifest for a library that exists, or a package for a folder without one.

use crate::desk::Desk;

fn library(name: &str, dependencies: &str, source: &str) -> Desk {
    let manifest = format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n{dependencies}");
    Desk::with(&[("Cargo.toml", &manifest), ("src/lib.rs", source)])
}

#[test]
fn a_fresh_cargo_library_becomes_a_server() {
    let desk = Desk::new();
    desk.passes("", "cargo new --lib init-fresh");
    let original = desk.read("init-fresh/src/lib.rs");
    desk.mcp("", "init --path init-fresh").exits(0);
    assert_eq!(desk.read("init-fresh/src/lib.rs"), format!("pub mod greet;\npub mod mcp;\n\n{original}"));
    desk.mcp("init-fresh", "validate --deny-warnings").exits(0);
    desk.is_clean_rust("init-fresh");
    desk.mcp("init-fresh", "test").exits(0).says("1 passed");
    desk.refuses("init-fresh", "init", 2).says("already exists");
}

#[test]
fn a_users_own_mcp_module_is_never_overwritten() {
    let (desk, own) = (library("init-own-module", "", "pub mod mcp;\n"), "pub const MINE: u8 = 1;\n");
    desk.write("src/mcp.rs", own);
    desk.write("tools.json", r#"{ "tools": [{ "name": "a", "inputSchema": { "type": "object" } }] }"#);
    desk.refuses("", "init --from tools.json", 2).says("never overwritten");
    desk.mcp("", "init").exits(0);
    desk.mcp("", "add tool other --description 'Another plain tool'").exits(0);
    desk.mcp("", "validate --fix --deny-warnings").exits(0);
    assert_eq!(desk.mcp("", "call greet name=Ada").exits(0).stdout, "Hello, Ada!\n");
    desk.is_clean_rust("");
    assert_eq!(desk.read("src/mcp.rs"), own);
}

#[test]
fn new_modules_take_no_attribute_or_comment_from_another_item() {
    for (before, after) in [
        ("", "+"),
        ("//! Docs.\n", "//! Docs.\n\n+"),
        ("// Licence\n\n// About f\n/// Docs\nfn f() {}\n", "// Licence\n\n+\n// About f\n/// Docs\nfn f() {}\n"),
        ("#![deny(\n    warnings\n)]\n\nuse a::b;\n", "#![deny(\n    warnings\n)]\n\n+\nuse a::b;\n"),
        ("#[cfg(test)]\nmod tests;\n", "+#[cfg(test)]\nmod tests;\n"),
        ("mod a;\n/// Docs\nmod b;\n#[cfg(unix)]\nmod z;\n", "mod a;\n/// Docs\nmod b;\n+#[cfg(unix)]\nmod z;\n"),
        ("#[macro_use]\nmod z;\n\nmod a;\n", "#[macro_use]\nmod z;\n\nmod a;\n+"),
        ("/*\nmod a;\n*/\n\nmod z;\n", "/*\nmod a;\n*/\n\n+mod z;\n"),
    ] {
        let desk = library("layout", "", before);
        desk.mcp("", "init").exits(0);
        assert_eq!(desk.read("src/lib.rs"), after.replace('+', "pub mod greet;\npub mod mcp;\n"));
    }
}

#[test]
fn serde_gains_its_derive_feature_however_it_is_declared() {
    for (before, after) in [
        ("serde = \"1.0.100\" # why\n", "serde = { version = \"1.0.100\", features = [\"derive\"] } # why\n"),
        ("serde = { workspace = true }\n", "serde = { workspace = true, features = [\"derive\"] }\n"),
        ("serde.workspace = true\n", "serde.workspace = true\nserde.features = [\"derive\"]\n"),
        (
            "serde = { version = \"1\", features = [\"rc\"] }\n",
            "serde = { version = \"1\", features = [\"rc\", \"derive\"] }\n",
        ),
    ] {
        let desk = library("serde-forms", &format!("[dependencies]\n{before}"), "");
        desk.mcp("", "init").exits(0);
        let manifest = desk.read("Cargo.toml");
        assert!(manifest.ends_with(&format!("{after}serde_json = \"1\"\n")), "{manifest}");
    }
}

#[test]
fn what_could_not_compile_is_refused() {
    let optional = "[dependencies]\nserde = { version = \"1\", optional = true }\n";
    library("a", optional, "").refuses("", "init", 1).says("`serde` is optional");
    library("a", "", "\nfn broken(").refuses("", "init", 1).says("src/lib.rs:2");
    library("a", "", "").refuses("", "init --template javascript", 2).says("the package is in Rust");
    let old = Desk::with(&[("Cargo.toml", "[package]\nname = \"a\"\n")]);
    old.refuses("", "init", 1).says("has no library");
    old.write("src/lib.rs", "");
    old.refuses("", "init", 1).says("edition 2015");
}

#[test]
fn a_folder_without_a_package_gets_a_whole_one() {
    let desk = Desk::with(&[("clone/README.md", "Mine"), ("clone/notes.txt", "Mine"), ("other/src/lib.rs", "// Mine")]);
    desk.mcp("clone", "init --template math").exits(0).says("README.md exists, and is kept");
    assert_eq!(desk.read("clone/README.md"), "Mine");
    desk.mcp("clone", "validate --deny-warnings").exits(0);
    desk.refuses("other", "init", 2).says("never overwritten");
}

#[test]
#[ignore = "needs Node"]
fn a_node_package_becomes_a_server_in_its_own_module_system() {
    for kind in ["commonjs", "module"] {
        let desk = Desk::with(&[("package.json", &format!(r#"{{ "name": "@team/lib", "type": "{kind}" }}"#))]);
        desk.mcp("", "init").exits(0);
        desk.mcp("", "validate --deny-warnings").exits(0);
        desk.mcp("", "test").exits(0).says("1 passed");
    }
}
