//! A value stays the same text wherever a template puts it.

use crate::desk::Desk;
use crate::support::run;
use serde_json::json;

const DESCRIPTIONS: [&str; 12] = [
    "Plain words",
    "Say \"hi\": it's #1 & <b>",
    "two\nlines: \"\"\" ''' \"#\r\n",
    r"C:\new\table \u12 \",
    "{{description}} ${{ x }} ${y} `z` */ /*",
    "- [a], {b}",
    "true",
    "123",
    "3.10",
    "",
    " é 日本 🦀 \u{2028}\t\u{1b} ",
    "null",
];

const TOML: &str = r#"# It's {{description}}
basic = "{{description}}" # "{{description}}
literal = 'a\b {{description}}'
long = """
a "{{description}}" b"""
"#;

const YAML: &str = r#"# It's {{description}}
description: {{description}} # {{description}}
double: "a {{description}}"
part: It's {{description}} b
flow: { name: {{description}}, list: [a {{description}} b, c] }
list:
  - title: {{description}}
  - run: |
      echo "a
      key: {{description}}
    name: {{description}}
single: '{{description}}'
last: end
"#;

const RUST: &str = r##"//! It's "{{description}}
/* {{description}} */
const QUOTE: char = '"';
const PLAIN: &'static str = "{{description}}";
const RAW: &str = r#"\"{{description}}"#;
const LONG: &str = "a
{{description}}";
"##;

fn generate(desk: &Desk, folder: &str, template: &str, description: &str) {
    let mut new = desk.cargo_mcp("", &format!("new {folder} --template {template} --define"));
    run(new.arg(format!("description={description}"))).exits(0);
}

#[test]
fn built_in_templates_take_any_description() {
    for text in DESCRIPTIONS {
        let desk = Desk::new();
        generate(&desk, "rust", "basic", text);
        generate(&desk, "script", "javascript", text);
        assert_eq!(desk.toml("rust/Cargo.toml")["package"]["description"], text);
        assert_eq!(desk.yaml("rust/mcp-tools.yaml")["description"], text);
        assert_eq!(desk.json("script/package.json")["description"], text);
        assert!(desk.read("rust/README.md").contains(text));
        desk.mcp("rust", "validate").exits(0);
    }
}

#[test]
fn every_place_in_toml_yaml_json_and_rust_keeps_the_text() {
    let json = r#"{ "url": "http://a", "text": "a {{description}}" }"#;
    for text in DESCRIPTIONS {
        let files = [("a.toml.hbs", TOML), ("a.yml.hbs", YAML), ("a.json.hbs", json), ("a.rs.hbs", RUST)];
        let desk = Desk::with_template(&files);
        generate(&desk, "out", "team", text);

        let expected = json!({ "basic": text, "literal": format!("a\\b {text}"), "long": format!("a \"{text}\" b") });
        assert_eq!(desk.toml("out/a.toml"), expected);
        assert_eq!(desk.json("out/a.json")["text"], format!("a {text}"));

        let one_line = text.replace(|c: char| c.is_control() || c == '\u{2028}', " ");
        let expected = json!({
            "description": text,
            "double": format!("a {text}"),
            "part": format!("It's {text} b"),
            "flow": { "name": text, "list": [format!("a {text} b"), "c"] },
            "list": [{ "title": text }, { "run": format!("echo \"a\nkey: {one_line}\n"), "name": text }],
            "single": one_line,
            "last": "end",
        });
        assert_eq!(desk.yaml("out/a.yml"), expected);

        let items = syn::parse_file(&desk.read("out/a.rs")).unwrap().items;
        let strings = items.iter().filter_map(|item| match item {
            syn::Item::Const(item) => match &*item.expr {
                syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(string), .. }) => Some(string.value()),
                _ => None,
            },
            _ => None,
        });
        assert_eq!(strings.collect::<Vec<_>>(), [text.into(), format!("\\\"{text}"), format!("a\n{text}")]);
    }
}

#[test]
#[ignore = "needs Node"]
fn every_kind_of_javascript_string_keeps_the_text() {
    let script = "// it's {{description}}\n/**\n {{description}}\n */\n\
        console.log(JSON.stringify([\"{{description}}\", '{{description}}', `\n{{description}}`]));\n";
    for text in DESCRIPTIONS {
        let desk = Desk::with_template(&[("a.js.hbs", script)]);
        generate(&desk, "out", "team", text);
        assert_eq!(desk.passes("out", "node a.js").json(), json!([text, text, format!("\n{text}")]));
    }
}

#[test]
fn numbers_and_flags_keep_their_types_and_triple_braces_insert_syntax() {
    let yaml = "port: {{port}}\nflag: {{is_init}}\npython: {{python}}\nlist: [{{{items}}}]\n";
    let desk = Desk::with_template(&[("a.yaml.hbs", yaml), ("a.toml.hbs", "port = {{port}}\n")]);
    desk.mcp("", "new out -t team -d port=8080 -d python=3.10 -d 'items=a, b'").exits(0);
    assert_eq!(desk.yaml("out/a.yaml"), json!({ "port": 8080, "flag": false, "python": "3.10", "list": ["a", "b"] }));
    assert_eq!(desk.toml("out/a.toml")["port"], 8080);
    desk.refuses("", "new bad -t team -d 'port=a b' -d python= -d items=", 1).says("a.toml.hbs does not render");
}

#[test]
fn a_value_after_a_json_style_key_is_escaped() {
    let desk = Desk::new();
    let manifest = r#"{"version":"1.0","name":"out","description":"{{description}}","tools":[]}"#;
    desk.write("team/mcp-tools.yaml.hbs", manifest);
    generate(&desk, "out", "./team", r#"Say "hi", twice"#);
    assert_eq!(desk.read("out/mcp-tools.yaml"), manifest.replace("{{description}}", r#"Say \"hi\", twice"#));
}
