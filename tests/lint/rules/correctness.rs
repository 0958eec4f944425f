use super::{finds, passes};
use crate::package::*;

const RUST_PACKAGE: &str = "[package]\nname = \"demo\"\n[profile.release]\n";

fn described(text: &str) -> Package {
    input(&format!("properties: {{ a: {{ description: '{text}' }} }}"))
}

fn templated(keys: &str) -> Package {
    resource(&format!("implementation: tools.js, function: greet, {keys}"))
}

/// Each level has two properties that default to the next level.
fn doubling_defaults(levels: usize) -> Package {
    let level = |number: usize| {
        let next = format!("{{ $ref: '#/$defs/n{}', default: {{}} }}", number + 1);
        format!("n{number}: {{ properties: {{ a: {next}, b: {next} }} }}, ")
    };
    let definitions: String = (0..levels).map(level).collect();
    input(&format!("properties: {{ a: {{ $ref: '#/$defs/n0' }} }}, $defs: {{ {definitions}n{levels}: {{}} }}"))
}

/// A tool that offers `name`, for a Rust function with these parameters.
fn offering_name(parameters: &str) -> Package {
    tool("implementation: src/lib.rs, inputSchema: { type: object, properties: { name: { type: string } } }")
        .file("Cargo.toml", RUST_PACKAGE)
        .file("src/lib.rs", &format!("pub fn greet({parameters}) {{}}"))
}

rules! {
    ignored_argument: [
        finds(offering_name("names: &str"), "/properties/name", "did you mean `names`?"),
        finds(offering_name(""), "/properties/name", "has no parameter `name`"),
        passes(offering_name("name: &str, times: Option<u8>")),
        passes(offering_name("args: Args")),
    ],
    tool_name_case: [
        finds(tool("name: getUser"), "/tools/0/name", "rename it to `get_user`"),
        finds(tool("name: mail.send"), "/name", "`mail_send`"),
        finds(tool("name: 2fa"), "/name", "not snake_case"),
        passes(tool("name: _get_2")),
    ],
    description_length: [
        finds(tool("description: '  123456789  '"), "/description", "has 9 characters"),
        finds(tool("description: ééééééééé"), "/description", "has 9 characters"),
        passes(tool("description: éééééééééé")),
    ],
    additional_properties: [
        finds(tool("inputSchema: { type: object }"), "/inputSchema/additionalProperties", "`greet` accepts"),
        finds(input("additionalProperties: true"), "/additionalProperties", "accepts"),
        finds(input("additionalProperties: { type: string }"), "/additionalProperties", "accepts"),
        passes(tool("outputSchema: { type: object }")),
    ],
    required_unknown: [
        finds(input("properties: { name: {} }, required: [name, nmae]"), "/required/1", "did you mean `name`?"),
        passes(argument("properties: { b: {} }, anyOf: [{ required: [b] }]")),
        passes(argument("type: object, required: [b]")),
    ],
    multiplying_defaults: [
        finds(doubling_defaults(30), "/properties/a", "a huge value"),
        passes(doubling_defaults(4)),
        passes(input("properties: { a: { $ref: '#', default: {} }, b: { $ref: '#', default: {} } }")),
    ],
    invalid_default: [
        finds(argument("type: integer, minimum: 1, default: 0"), "/a/default", "less than the minimum"),
        finds(
            input("properties: { a: { $ref: '#/$defs/n', default: x } }, $defs: { n: { type: number } }"),
            "/a/default",
            "not of type",
        ),
        passes(argument("type: string, default: null")),
        passes(argument("type: string, format: email, default: ''")),
        passes(argument("type: number, multipleOf: 0.01, default: 0.07")),
    ],
    invalid_enum: [
        finds(argument("type: string, enum: [a, 1]"), "/enum/1", "can never be used"),
        finds(argument("enum: []"), "/enum", "empty"),
        finds(argument("type: string, const: 1"), "/const", "can never be used"),
        passes(argument("type: string, enum: [no, on, 007, 1_000, 2024-01-01, nan]")),
    ],
    invalid_example: [
        finds(argument("type: string, examples: [a, 1]"), "/examples/1", "fails its own schema"),
        finds(tool("examples: [{ arguments: { b: 1 } }]"), "/examples/0/arguments", "would be refused"),
        finds(tool("examples: [{ result: a, error: b }]"), "/examples/0", "both"),
        finds(tool("examples: [{ contains: a, error: b }]"), "/examples/0", "both"),
        finds(tool("examples: [{ api: [] }]"), "/examples/0/api", "there are none"),
        passes(tool("examples: [{ arguments: { b: 1 }, error: b }, { result: a }]")),
    ],
    impossible_bounds: [
        finds(argument("minLength: 3, maxLength: 2"), "/minLength", "no value fits"),
        finds(argument("type: integer, exclusiveMinimum: 1, exclusiveMaximum: 2"), "/exclusiveMinimum", "no value"),
        passes(argument("type: number, exclusiveMinimum: 1, exclusiveMaximum: 2")),
        passes(argument("minimum: 1, maximum: 1")),
    ],
    unknown_keyword: [
        finds(argument("minLenght: 1"), "/minLenght", "did you mean `minLength`?"),
        finds(argument("max: 1"), "/max", "`maximum`"),
        finds(argument("title: One, two or three"), "/two or three", "put that text in quotes"),
        finds(argument("type: object, city: { type: string }"), "/city", "under `properties`"),
        passes(argument("nullable: true, example: a, x-typ: a, in: query, propertyOrder: 1, enumDescriptions: []")),
        passes(argument("properties: { typ: {} }, default: { typ: 1 }")),
    ],
    open_nested_object: [
        finds(argument("items: { type: object, properties: { b: {} } }"), "/a/items", "accepts keys"),
        passes(argument("type: object, properties: { b: {} }, additionalProperties: true")),
        passes(argument("type: object")),
        passes(argument("allOf: [{ properties: { b: {} } }, { properties: { c: {} } }]")),
    ],
    undescribed_property: [
        finds(described(" "), "/properties/a", "`a` of `greet` has no description"),
        passes(input("properties: { a: { $ref: '#/$defs/a' } }, $defs: { a: { description: A city } }")),
        passes(input("properties: { a: { anyOf: [{ description: A city }, { type: 'null' }] } }")),
    ],
    placeholder_description: [
        finds(tool("description: 'TODO: say what it does'"), "/tools/0/description", "placeholder"),
        finds(tool("name: list_records, description: list_records"), "/description", "placeholder"),
        finds(tool("description: Tool description"), "/description", "placeholder"),
        finds(described("TODO"), "/a/description", "placeholder"),
        finds(described("No description provided."), "/a/description", "placeholder"),
        passes(described("TODO list to add to")),
        passes(described("No description is needed when closing")),
        passes(described("XXX-XX-XXXX")),
        passes(described("Description")),
    ],
    contradictory_annotations: [
        finds(tool("annotations: { readOnlyHint: true, destructiveHint: true }"), "/destructiveHint", "both"),
        passes(tool("annotations: { readOnlyHint: true, destructiveHint: false }")),
    ],
    template_variables: [
        finds(prompt("template: '{{topic}} {{topik}}', arguments: [{ name: topic }]"), "/template", "`topic`?"),
        finds(prompt("template: Review, arguments: [{ name: topic }]"), "/arguments/0/name", "does not use"),
        finds(templated("uriTemplate: 'a://{b}', arguments: [{ name: c }]"), "/arguments/0/name", "does not use"),
        finds(templated("uriTemplate: 'a://{b}/{b}'"), "/uriTemplate", "twice"),
        passes(prompt("template: '{{#if a}}{{{b}}}{{/if}}', arguments: [{ name: a }, { name: b }]")),
        passes(templated("uriTemplate: 'a://{b}{?c}', arguments: [{ name: c }]")),
    ],
    name_collision: [
        finds(input("properties: { userId: {}, user_id: {} }"), "/user_id", "both become `user_id`"),
        finds(top("tools: [*tool, { <<: *tool, name: _greet }]"), "/tools/1/name", "both become `Greet`"),
        passes(input("properties: { 'date<': {}, 'date>': {}, 名前: {}, 住所: {} }")),
        passes(tool("outputSchema: { type: object, properties: { id: {}, _id: {} } }")),
    ],
    package_name: [
        finds(tool("").file("package.json", r#"{"name":"other"}"#), "/name", "package.json says `other`"),
        passes(rust("src/lib.rs", GREET)),
    ],
    stale_types: [
        finds(rust("src/lib.rs", &format!("pub mod mcp; {GREET}")), "/tools", "mcp.rs is out of date"),
        passes(rust("src/lib.rs", &format!("pub mod mcp; {GREET}")).file("src/mcp.rs", "// The author's own")),
        passes(rust("src/lib.rs", GREET)),
    ],
    function_name_case: [
        finds(tool("function: say_hi").file("tools.js", "export function say_hi() {}"), "/function", "`sayHi`"),
        finds(tool("implementation: src/lib.rs, function: sayHi"), "/function", "`say_hi`"),
        passes(tool("")),
    ],
    panic_abort: [
        finds(
            rust("src/lib.rs", GREET).file("Cargo.toml", &format!("{RUST_PACKAGE}panic = 'abort'")),
            "/name",
            "[profile.release]",
        ),
        passes(rust("src/lib.rs", GREET).file("Cargo.toml", &format!("{RUST_PACKAGE}panic = 'unwind'"))),
    ],
}
