//! Tools whose descriptions and schemas follow their Rust code.

use crate::support::session::{PATIENCE, Session, eventually, text};
use crate::support::{Scratch, cargo_mcp};
use serde_json::{Value, json};

const MANIFEST: &str = "mcp-tools.yaml";
const DERIVE: &str = r#"#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]"#;

const LIBRARY: &str = r#"mod catalog;
pub use catalog::{Category, Item, Query, Store};

pub mod pricing {
    /// Quotes the price of an [`Item`](crate::Item),
    /// in cents.
    ///
    /// # Arguments
    /// * `id` - The item's number
    /// * `country` - Where it is sent
    /// * `count` - How many
    ///
    /// # Examples
    /// ```
    /// shop::pricing::quote(1, "DE", None);
    /// ```
    pub async fn quote(id: u64, country: &str, count: Option<u8>) -> String {
        format!("{count:?} of {id} to {country}")
    }

    pub fn search(anything: serde_json::Value) -> serde_json::Value {
        anything
    }
}
"#;

const CATALOG: &str = r#"DERIVE
#[derive(serde::Deserialize)]
pub struct Query {
    /// Only items of this [`Category`]
    pub category: Option<Category>,
}

DERIVE
#[derive(serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Category { Food, Tool }

DERIVE
#[derive(serde::Serialize)]
pub struct Item<'a> {
    pub name: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
}

pub struct Store(String);

impl Store {
    pub fn open() -> Result<Self, std::env::VarError> {
        std::env::var("SHOP_ITEM").map(Self)
    }

    /// Finds the first matching item.
    pub fn search(&self, query: &Query) -> std::io::Result<Item<'_>> {
        let Query { category: wanted } = query;
        Ok(Item { name: if wanted.is_some() { &self.0 } else { "any" }, tags: Vec::new() })
    }
}
"#;

/// A committed library without a manifest. With a version of `schemars`, its types derive that behind a feature.
fn library(schemars: Option<&str>) -> Scratch {
    let dependency = schemars.map(|version| format!("schemars = {{ version = \"{version}\", optional = true }}\n"));
    let cargo_toml = format!(
        "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[dependencies]\n\
         serde = {{ version = \"1\", features = [\"derive\"] }}\nserde_json = \"1\"\n{}",
        dependency.unwrap_or_default()
    );
    let catalog = CATALOG.replace("DERIVE", schemars.map_or("", |_| DERIVE));
    let scratch = Scratch::with(&[("Cargo.toml", &cargo_toml), ("src/lib.rs", LIBRARY), ("src/catalog.rs", &catalog)]);
    scratch.git(".", &["init", "-q"]);
    scratch.commit(".");
    scratch
}

const INIT: [&str; 7] =
    ["init", "--function", "Store::search", "--function", "pricing::quote", "--start", "Store::open"];

/// `start` would fail here, so this also shows that it is not run.
fn served(schemars: &str) -> Scratch {
    let scratch = library(Some(schemars));
    scratch.mcp(".", &[&INIT[..], &["--features", "schemars"]].concat()).exits(0);
    assert_eq!(changed_files(&scratch), "?? .mcp-tools.schema.json\n?? mcp-tools.yaml\n");
    scratch.write(".env", "SHOP_ITEM=apple\n");
    scratch
}

fn changed_files(scratch: &Scratch) -> String {
    scratch.git(".", &["status", "--porcelain"]).stdout
}

fn tool(scratch: &Scratch, index: usize) -> Value {
    serde_saphyr::from_str::<Value>(&scratch.read(MANIFEST)).unwrap()["tools"][index].take()
}

fn closed(properties: Value) -> Value {
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

#[track_caller]
fn assert_serves_search(scratch: &Scratch) {
    let category =
        json!({ "type": "string", "enum": ["food", "tool"], "description": "Only items of this `Category`" });
    assert_eq!(tool(scratch, 0)["inputSchema"], closed(json!({ "category": category })));
    assert_eq!(tool(scratch, 0)["outputSchema"]["properties"]["name"], json!({ "type": "string" }));
    scratch.mcp(".", &["validate", "--deny-warnings"]).exits(0);
    assert_eq!(scratch.mcp(".", &["call", "search", "category=food"]).exits(0).json(), json!({ "name": "apple" }));
}

#[test]
fn a_library_is_served_unchanged_and_the_manifest_follows_it() {
    let scratch = served("1");
    assert_serves_search(&scratch);
    assert_eq!(tool(&scratch, 0)["outputSchema"]["required"], json!(["name"]));
    let mut arguments = closed(json!({
        "id": { "type": "integer", "minimum": 0, "description": "The item's number" },
        "country": { "type": "string", "description": "Where it is sent" },
        "count": { "type": "integer", "minimum": 0, "maximum": 255, "description": "How many" },
    }));
    arguments["required"] = json!(["id", "country"]);
    assert_eq!(tool(&scratch, 1)["inputSchema"], arguments);
    assert_eq!(tool(&scratch, 1)["description"], "Quotes the price of an `Item`, in cents.");
    assert_eq!(scratch.mcp(".", &["call", "quote", "id=7", "country=DE"]).exits(0).stdout, "None of 7 to DE\n");

    scratch.replace(MANIFEST, "    inputSchema:\n", "    timeout: 5s # Mine\n    # Theirs\n    inputSchema:\n");
    scratch.commit(".");
    scratch.mcp(".", &["sync", "--check"]).exits(0);
    scratch.replace("src/catalog.rs", "category:", "kind:");
    scratch.replace("src/catalog.rs", "Food, Tool", "Food, Tool, Toy");
    scratch.mcp(".", &["sync", "--check"]).exits(1).says("`search`: inputSchema").says("run `cargo mcp sync`");
    assert_eq!(changed_files(&scratch), " M src/catalog.rs\n");

    scratch.mcp(".", &["sync"]).exits(0).says("Synced");
    scratch.mcp(".", &["sync", "--check"]).exits(0);
    assert_eq!(tool(&scratch, 0)["inputSchema"]["properties"]["kind"]["enum"], json!(["food", "tool", "toy"]));
    assert_eq!(scratch.read(MANIFEST).matches("    timeout: 5s # Mine\n    # Theirs\n").count(), 2);
    let changes = scratch.mcp(".", &["diff", "HEAD"]).exits(1).stdout;
    assert!(changes.lines().any(|line| line.starts_with("breaking") && line.contains("category")), "{changes}");
}

#[test]
fn schemars_0_8_gives_the_same_arguments() {
    assert_serves_search(&served("0.8"));
}

#[test]
fn every_missing_derive_is_named_at_once_and_nothing_is_written() {
    let scratch = library(None);
    let ran = scratch.mcp(".", &INIT).exits(1).says("3 types").says("cargo add schemars");
    let place = |name, line| format!("`{name}`, at src/catalog.rs:{line}: add `#[derive(schemars::JsonSchema)]`");
    ran.says(&place("Query", 3)).says(&place("Category", 11)).says(&place("Item", 15));
    assert_eq!(changed_files(&scratch), "");
    library(Some("1")).mcp(".", &INIT).exits(1).says("--features schemars");
}

#[test]
fn a_type_with_its_own_serde_code_is_not_sent_to_a_plain_derive() {
    let scratch = library(None);
    let code = r#"
        pub struct Digits(u8);
        pub struct Code(Digits);
        impl serde::Serialize for Code {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> { to.collect_str(&self.0.0) }
        }
        /// Gives the shop's code.
        pub fn code() -> Code { Code(Digits(7)) }
    "#;
    scratch.write("src/lib.rs", scratch.read("src/lib.rs") + code);
    let ran = scratch.mcp(".", &["init", "--function", "code"]).exits(1);
    ran.says("for 1 type:").says("`Code`, at src/lib.rs").says("written by hand").says("with = \"String\"");
}

#[test]
fn standard_types_need_no_derive_and_an_entry_needs_no_schema_until_it_is_built() {
    let scratch = library(None);
    scratch.mcp(".", &["init", "--function", "pricing::quote"]).exits(0);
    scratch.mcp(".", &["add", "tool", "quote", "--function", "pricing::search"]).exits(2).says("already a tool");
    scratch.mcp(".", &["add", "tool", "--function", "pricing::search"]).exits(0).says("a doc comment");
    assert_eq!(scratch.mcp(".", &["call", "search", "a=b"]).exits(0).json(), json!({ "a": "b" }));

    let entry = "{ name: quote, implementation: ./src/lib.rs, function: 'pricing::quote', derived: true }";
    scratch.write(MANIFEST, format!("version: '1.0'\nname: shop\ntools:\n  - {entry}\n"));
    scratch.mcp(".", &["validate"]).exits(1).says("run `cargo mcp sync`, which writes it");
    assert_eq!(scratch.mcp(".", &["call", "quote", "id=7", "country=DE"]).exits(0).stdout, "None of 7 to DE\n");
    scratch.mcp(".", &["validate"]).exits(0);
}

#[test]
fn dev_follows_a_changed_type_in_one_reload() {
    let scratch = served("1");
    let mut session = Session::start(&mut cargo_mcp(scratch.path(), &["dev"]));
    session.initialize("2025-11-25", json!({}));
    scratch.replace_at_once("src/catalog.rs", "category:", "kind:");
    session.expect_build();
    session.wait_for(|message| message["method"] == "notifications/tools/list_changed");
    assert_eq!(text(&session.call("search", json!({ "kind": "food" }))), r#"{"name":"apple"}"#);
    eventually("the reload is reported", PATIENCE, || session.stderr().contains("Reloaded"));
    assert_eq!(session.stderr().matches("Finished").count(), 1, "{}", session.stderr());

    // Reloads happen in order, so one that the write to the manifest had started would come before this failure.
    scratch.write_at_once("src/lib.rs", "mistake");
    eventually("the reload fails", PATIENCE, || session.stderr().contains("last good version"));
    assert_eq!(session.stderr().matches("Reloaded").count(), 1, "{}", session.stderr());
}
