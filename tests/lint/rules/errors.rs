use super::{finds, passes};
use crate::package::*;

const GREET: &str = "pub fn greet() -> Result<String, String> { todo!() }";
const FUNCTION: &str = "implementation: tools.js, function: greet";

rules! {
    syntax: [finds(manifest("name: [demo"), "", "not valid YAML"), passes(tool(""))],
    structure: [
        finds(manifest(""), "", "the file is empty"),
        finds(top("tools: []"), "/tools", "offers nothing"),
        finds(top("tools:"), "/tools", "it has no value"),
        finds(manifest("version: 2.1.0\nname: demo"), "/version", "not the package's"),
        finds(manifest("version: 1.0"), "", "lacks the key `name`"),
        finds(tool("titel: Greet"), "/tools/0/titel", "did you mean `title`?"),
        finds(tool("required: [a]"), "/tools/0/required", "inside `inputSchema`"),
        finds(tool("title: One, two or three"), "/two or three", "put that text in quotes"),
        finds(tool("title: 2048"), "/title", "must be a string put it in quotes"),
        finds(tool("enabled: no"), "/enabled", "must be `true` or `false`"),
        finds(tool("inputSchema: null"), "/inputSchema", "must be a mapping"),
        finds(tool("returns: text"), "/returns", "must be one of"),
        finds(tool("timeout: soon"), "/timeout", "not a time limit"),
        finds(tool("permissions: [read notes]"), "/permissions/0", "without spaces"),
        finds(tool("environment: [API-KEY]"), "/environment/0", "letters, digits and `_`"),
        finds(tool("environment: [{ name: A, requird: false }]"), "/requird", "did you mean `required`?"),
        finds(tool("lints: { array-items: off }"), "/lints/array-items", "must be one of"),
        passes(tool("x-owner: me, timeout: 2m, task: manual, environment: [A, { name: B, secret: false }]")),
        passes(prompt("template: Review")),
    ],
    entry_source: [
        finds(resource("file: tools.js"), "/resources/0", "one of `uri` and `uriTemplate`"),
        finds(resource("uri: 'a://b'"), "/resources/0", "one of `file` and `implementation`"),
        finds(resource("uriTemplate: 'a://{b}', file: tools.js"), "/file", "cannot serve"),
        finds(prompt("implementation: tools.js"), "/prompts/0", "together"),
        finds(tool("returns: content, outputSchema: *input"), "/outputSchema", "content blocks"),
        passes(resource("uri: 'a://b', file: tools.js")),
        passes(prompt(FUNCTION)),
    ],
    duplicate_tool: [
        finds(top("tools: [*tool, *tool]"), "/tools/1/name", "`greet` is defined twice"),
        finds(prompt("template: '{{a}}', arguments: [{ name: a }, { name: a }]"), "/arguments/1/name", "twice"),
        passes(top("tools: [*tool]\nprompts: [{ name: greet, template: Hello }]")),
    ],
    invalid_schema: [
        finds(tool("inputSchema: {}"), "/inputSchema/type", "`type: object`"),
        finds(argument("type: str"), "/a/type", "none of string, number"),
        finds(argument("type: [string, null]"), "/a/type", "in quotes"),
        finds(argument("required: true"), "/a/required", "beside `properties`"),
        finds(argument("items: [{}]"), "/a/items", "`prefixItems`"),
        finds(argument("minimum: 0, exclusiveMinimum: true"), "/exclusiveMinimum", "the bound itself"),
        finds(input("properties: { a: string }"), "/properties/a", "a property is a schema"),
        finds(tool("outputSchema: { type: object, minProperties: -1 }"), "/outputSchema/minProperties", "-1"),
        passes(input("$schema: 'http://json-schema.org/draft-07/schema#', properties: { a: { items: [{}] } }")),
        passes(argument("type: [number, 'null'], maximum: 99999999999999999999999")),
    ],
    unresolved_ref: [
        finds(argument("$ref: '#/$defs/gone'"), "/a/$ref", "names nothing"),
        finds(argument("$ref: other.json"), "/a/$ref", "remote"),
        passes(argument("$ref: '#'")),
        passes(input("properties: { a: { $ref: '#/$defs/A%20B' } }, $defs: { A B: {} }")),
        passes(input("properties: { a: { $ref: '#b' } }, $defs: { b: { $anchor: b } }")),
    ],
    bad_pattern: [
        finds(argument("pattern: '*.txt'"), "/a/pattern", "not a valid regular expression"),
        finds(argument("patternProperties: { '(': {} }"), "/patternProperties/(", "not a valid"),
        passes(argument(r"pattern: '^(?!x)\p{L}[\w.-]+$'")),
    ],
    invalid_template: [
        finds(resource(&format!("uriTemplate: 'a://{{b', {FUNCTION}")), "/uriTemplate", "never closed"),
        finds(resource("uri: notes, file: tools.js"), "/uri", "not a URI"),
        finds(prompt("template: '{{#if a}}'"), "/template", "invalid handlebars"),
        finds(prompt("template: '{{#if a}}{{upper a}}{{/if}}'"), "/template", "upper"),
        passes(prompt("template: '{{#if (eq a \"b\")}}{{a}}{{else}}none{{/if}}'")),
    ],
    missing_file: [
        finds(tool("implementation: tool.js"), "/implementation", "did you mean `tools.js`?"),
        finds(tool("implementation: ../tools.js"), "/implementation", "outside the package"),
        finds(tool(r"implementation: .\tools.js"), "/implementation", "backslash"),
        finds(tool("implementation: tools.py"), "/implementation", "is not a .rs"),
        finds(top("tools: [*tool, { <<: *tool, name: b, implementation: a.rs }]"), "/1/implementation", "one language"),
        finds(tool("implementation: src/lib.rs").file("src/lib.rs", GREET), "/implementation", "Cargo.toml"),
        finds(resource("uri: 'a://b', file: notes.md"), "/file", "does not exist"),
        passes(tool("implementation: ./tools.js")),
    ],
    missing_function: [
        finds(rust("src/lib.rs", &GREET.replace("greet", "greets")), "/function", "did you mean `greets`?"),
        passes(rust("src/lib.rs", GREET)),
    ],
    function_signature: [
        finds(rust("src/lib.rs", "pub fn greet() {}"), "/function", "does not return a `Result`"),
        passes(rust("src/lib.rs", GREET)),
    ],
    missing_export: [finds(tool("function: greets"), "/function", "did you mean `greet`?"), passes(tool(""))],
    unknown_lint: [
        finds(tool("lints: { tool-name-cas: allow }"), "/lints/tool-name-cas", "did you mean `tool-name-case`?"),
        finds(top("tools: [*tool]\nlints: { syntax: allow }"), "/lints/syntax", "always an error"),
        passes(tool("lints: { tool-name-case: allow }")),
    ],
}
