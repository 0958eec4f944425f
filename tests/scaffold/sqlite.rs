//! The `sqlite` template, on a database with odd names and keys.

use crate::desk::{Desk, connect, failure, value};
use crate::support::session::Session;
use serde_json::{Value, json};

const SCHEMA: &str = r#"
    CREATE TABLE "order ""lines""" ("the id" TEXT PRIMARY KEY, "select" INT, "a = ?" TEXT, twice AS ("select" * 2));
    INSERT INTO "order ""lines""" VALUES ('007', 1, '=1+1'), ('7', 2, 'x');
    CREATE TABLE pairs (a TEXT, b INT, note TEXT, PRIMARY KEY (a, b)) WITHOUT ROWID;
    INSERT INTO pairs VALUES ('x', 1, 'first'), ('x', 2, 'second');
    CREATE TABLE keyless (RowId INT, note TEXT);
    INSERT INTO keyless VALUES (1, 'first'), (1, 'second');
    CREATE TABLE untyped (id PRIMARY KEY, note);
    INSERT INTO untyped VALUES (9007199254740993, 'large'), (x'00ff', 'blob'), (1, 'number'), ('1', 'text');
    CREATE VIRTUAL TABLE search USING fts5(body);
    CREATE TABLE many AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
        SELECT i, 'row ' || i AS label FROM n;
"#;

fn note(server: &mut Session, object: &str, id: &str) -> Value {
    value(&server.call("get_record", json!({ "object": object, "id": id })))["note"].clone()
}

#[test]
fn follows_the_tables_of_any_database() {
    let desk = Desk::new();
    desk.mcp("", "new used-sqlite --template sqlite").exits(0);
    // The template makes its demo database from this file, which spares the test a program for making one.
    desk.write("used-sqlite/src/demo.sql", SCHEMA);
    desk.mcp("used-sqlite", "call list_objects").exits(0);
    std::fs::rename(desk.join("used-sqlite/demo.sqlite"), desk.join("own data.db")).unwrap();
    let mut command = desk.cargo_mcp("used-sqlite", "run --grant records:write");
    let server = &mut connect(command.env("DATABASE_PATH", desk.join("own data.db")));

    let lines = r#"order "lines""#;
    let objects = value(&server.call("list_objects", json!({})));
    assert_eq!(objects["objects"], json!(["keyless", "many", lines, "pairs", "untyped"]));
    let changed = server.call("update_record", json!({ "object": lines, "id": "007", "fields": { "select": 21 } }));
    assert_eq!(value(&changed), json!({ "the id": "007", "select": 21, "a = ?": "=1+1", "twice": 42 }));
    let filters = json!([{ "field": "twice", "operator": "lt", "value": 5 }, { "field": "a = ?", "value": "x" }]);
    let found = value(&server.call("find_records", json!({ "object": lines, "filters": filters })));
    assert_eq!(found["records"], json!([{ "the id": "7", "select": 2, "a = ?": "x", "twice": 4 }]));

    assert_eq!(value(&server.call("describe_object", json!({ "object": "pairs" })))["key"], json!(["a", "b"]));
    assert_eq!(note(server, "pairs", r#"["x", 2]"#), "second");
    assert!(failure(&server.call("get_record", json!({ "object": "pairs", "id": "x" }))).contains("JSON list of a, b"));
    let created = server.call("create_record", json!({ "object": "pairs", "fields": { "a": "y'", "b": 1 } }));
    assert_eq!(value(&created), json!({ "a": "y'", "b": 1, "note": null }));

    // A field that is merely called `rowid` is no key.
    let deleted = value(&server.call("delete_record", json!({ "object": "keyless", "id": "1" })));
    assert_eq!((&deleted["note"], note(server, "keyless", "2")), (&json!("first"), json!("second")));

    assert_eq!([note(server, "untyped", "9007199254740993"), note(server, "untyped", "00ff")], ["large", "blob"]);
    assert!(failure(&server.call("delete_record", json!({ "object": "untyped", "id": "1" }))).contains("several"));
    assert_eq!(value(&server.call("describe_object", json!({ "object": "untyped" })))["records"], 4);

    let page = value(&server.call("find_records", json!({ "object": "many", "limit": 2, "offset": 19997 })));
    assert_eq!((&page["records"][1]["i"], &page["next_offset"]), (&json!(19999), &json!(19999)));
    let mut export = |object: &str| -> Vec<String> {
        let read = server.request("resources/read", json!({ "uri": format!("records://{object}/export.csv") }));
        let chunks = read["result"]["contents"].as_array().unwrap_or_else(|| panic!("{read}"));
        chunks.iter().map(|chunk| chunk["text"].as_str().unwrap().into()).collect()
    };
    assert!(export("order%20%22lines%22")[0].contains(r#""007",21,"'=1+1",42"#));
    let chunks = export("many");
    assert!(chunks.len() > 1 && chunks.concat().lines().count() == 20_001);

    desk.mcp("used-sqlite", "call delete_record object=many id=1").exits(1).says("records:write");
    let mut mistyped = desk.cargo_mcp("used-sqlite", "call list_objects");
    crate::support::run(mistyped.env("DATABASE_PATH", desk.join("typo.db"))).exits(1).says("cannot open");
    assert!(!desk.has("typo.db"));
}
