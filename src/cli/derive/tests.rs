use super::{Described, Origin, update};
use crate::document::Document;
use mcp_tools_runtime::manifest::Manifest;
use mcp_tools_runtime::schema::Schema;
use schemars::{JsonSchema, schema_for};
use serde::Deserialize;
use serde_json::{Value, json};

#[allow(dead_code, reason = "only their schemas are used")]
mod types {
    use super::*;

    #[derive(JsonSchema)]
    pub struct Query {
        /// At most this many.
        limit: Option<u8>,
        order: Option<Order>,
        page: Page,
    }

    #[derive(JsonSchema)]
    #[schemars(rename_all = "lowercase")]
    enum Order {
        /// Newest first.
        Newest,
        Oldest,
    }

    #[derive(JsonSchema)]
    struct Page {
        number: u64,
    }

    #[derive(JsonSchema)]
    pub struct Tree {
        children: Vec<Tree>,
    }

    #[derive(JsonSchema)]
    pub struct Drawing {
        name: String,
        #[schemars(flatten)]
        shape: Shape,
    }

    #[derive(JsonSchema)]
    #[schemars(tag = "kind")]
    pub enum Shape {
        Circle { radius: f64 },
        Square { side: f64 },
    }
}

fn synced(tool: &str, input: &Value) -> Document {
    let document = Document::parse("mcp-tools.yaml".as_ref(), &format!("version: 1.0\nname: a\ntools:\n{tool}"));
    let sync = |document: &Document| {
        let described =
            |_: &_| Ok(Described { description: Some("Find items".into()), input: Some(input.clone()), output: None });
        update(document, &Manifest::deserialize(&document.value).unwrap(), Origin::Serde, described).unwrap()
    };
    let once = sync(&document).document;
    assert!(sync(&once).stale.is_empty());
    once
}

fn input_schema<T: JsonSchema>() -> Value {
    synced("  - { name: a, derived: true }\n", schema_for!(T).as_value()).value["tools"][0]["inputSchema"].take()
}

#[test]
fn schemas_are_closed_plain_and_bounded() {
    let page = json!({ "number": { "type": "integer", "minimum": 0 } });
    let properties = json!({
        "limit": { "type": "integer", "minimum": 0, "maximum": 255, "description": "At most this many." },
        "order": { "type": "string", "enum": ["oldest", "newest"], "description": "- newest: Newest first." },
        "page": { "type": "object", "properties": page, "required": ["number"], "additionalProperties": false },
    });
    let expected =
        json!({ "type": "object", "properties": properties, "required": ["page"], "additionalProperties": false });
    assert_eq!(input_schema::<types::Query>(), expected);
}

#[test]
fn recursive_types_and_variants_accept_what_serde_does_and_no_other_key() {
    let circle = json!({ "kind": "Circle", "radius": 1 });
    let cases = [
        (input_schema::<types::Tree>(), json!({ "children": [{ "children": [] }] }), "/children/0"),
        (input_schema::<types::Drawing>(), json!({ "name": "a", "kind": "Circle", "radius": 1 }), ""),
        (input_schema::<types::Shape>(), circle, ""),
    ];
    for (schema, mut value, inner) in cases {
        assert_eq!((&schema["type"], &schema["additionalProperties"]), (&json!("object"), &json!(false)), "{schema}");
        let compiled = Schema::new(&schema).unwrap();
        assert_eq!(compiled.problems(&value), [""; 0], "{schema}");
        value.pointer_mut(inner).unwrap()["other"] = 1.into();
        assert!(!compiled.problems(&value).is_empty(), "{schema}");
    }
}

#[test]
fn comments_and_other_keys_stay_where_they_are() {
    let tool = "  - name: a # the name
    derived: true
    description: >
      An old
      text # with no comment
    inputSchema:
      type: object
      properties:
        # about the limit
        limit: { type: string } # on its line
        old:
          # inside
          type: string
        gone: { type: string }
      required:
      - old
      additionalProperties: false
    # about the time limit
    timeout: 5s
    outputSchema: { type: object }
";
    let expected = "  - name: a # the name
    derived: true
    description: Find items
    inputSchema:
      type: object
      properties:
        # about the limit
        limit: { type: integer } # on its line
        # inside
        new:
          type: string
      required: [new]
      additionalProperties: false
    # about the time limit
    timeout: 5s
";
    let input = json!({ "type": "object", "properties": { "limit": { "type": "integer" }, "new": { "type": "string" } }, "required": ["new"] });
    for line_end in ["\n", "\r\n"] {
        let text = format!("version: 1.0\nname: a\ntools:\n{tool}").replace('\n', line_end);
        let document = Document::parse("mcp-tools.yaml".as_ref(), &text);
        let described =
            |_: &_| Ok(Described { description: Some("Find items".into()), input: Some(input.clone()), output: None });
        let updated = update(&document, &Manifest::deserialize(&document.value).unwrap(), Origin::Serde, described);
        assert_eq!(
            updated.unwrap().document.text,
            format!("version: 1.0\nname: a\ntools:\n{expected}").replace('\n', line_end)
        );
    }
}

#[test]
fn an_alias_is_replaced_and_its_anchor_left_alone() {
    let tools = "  - { name: b, inputSchema: &shared { type: object, properties: {} } }\n  - name: a\n    derived: [inputSchema]\n    inputSchema: *shared\n";
    let value = synced(tools, &json!({ "type": "object", "properties": { "a": true } })).value;
    assert_eq!(value["tools"][0]["inputSchema"]["properties"], json!({}));
    assert_eq!(value["tools"][1]["inputSchema"]["properties"], json!({ "a": {} }));
    assert!(value["tools"][1].get("description").is_none());
}
