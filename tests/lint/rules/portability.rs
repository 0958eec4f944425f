use super::{finds, passes};
use crate::package::*;

const DRAFT_7: &str = "$schema: 'http://json-schema.org/draft-07/schema#'";
const NULLABLE: &str = "anyOf: [{ type: string }, { type: 'null' }]";

fn of_length(key: &str, length: usize) -> Package {
    tool(&format!("{key}: {}", "a".repeat(length)))
}

fn nullable_arguments(count: usize) -> Package {
    let properties: String = (0..count).map(|index| format!("a{index}: {{ {NULLABLE} }}, ")).collect();
    input(&format!("properties: {{ {properties} }}"))
}

fn required_enum(count: usize) -> Package {
    input(&format!("properties: {{ a: {{ enum: {:?} }} }}, required: [a]", Vec::from_iter(0..count)))
}

rules! {
    tool_name_portability: [
        finds(tool("name: mail.send"), "/name", "holds `.`, so Anthropic"),
        finds(of_length("name", 65), "/name", "over 64 characters"),
        finds(tool("name: 2fa"), "/name", "Gemini"),
        passes(of_length("name", 64)),
        passes(tool("name: Mail-send")),
    ],
    too_many_tools: [
        finds(tools(129), "/tools", "OpenAI and VS Code"),
        finds(tools(41).client("cursor"), "/tools", "Cursor"),
        finds(tools(101).client("windsurf"), "/tools", "Windsurf"),
        passes(tools(128)),
    ],
    description_too_long: [
        finds(of_length("description", 2049), "/description", "Claude Code"),
        finds(top(&format!("tools: [*tool]\ninstructions: {}", "a".repeat(2049))), "/instructions", "Claude Code"),
        finds(of_length("description", 1025).client("azure"), "/description", "Azure"),
        passes(of_length("description", 2048)),
    ],
    root_combinator: [
        finds(input("anyOf: [{ required: [a] }, { required: [b] }]"), "/inputSchema/anyOf", "Anthropic"),
        finds(input("if: { required: [a] }, then: { required: [b] }"), "/inputSchema/if", "Claude Code"),
        passes(argument("anyOf: [{ type: string }, { type: number }]")),
    ],
    missing_properties: [
        finds(tool("inputSchema: { type: object, additionalProperties: false }"), "/inputSchema", "OpenAI"),
        passes(argument("type: object")),
    ],
    property_name: [
        finds(input("properties: { $top: {} }"), "/$top", "Anthropic"),
        finds(input("properties: { 'filter[name]': {} }"), "/filter[name]", "Anthropic"),
        passes(input("properties: { a.B-c_1: { properties: { $top: {} } } }")),
    ],
    boolean_schema: [
        finds(tool("outputSchema: { type: object, properties: { a: true } }"), "/properties/a", "Claude Code"),
        finds(input("properties: { additionalProperties: false }"), "/additionalProperties", "indent it less"),
        passes(argument("properties: { b: true }, additionalProperties: true")),
    ],
    array_items: [
        finds(argument("type: array"), "/a", "OpenAI"),
        finds(argument("type: [array, 'null'], prefixItems: [{}]"), "/a", "VS Code"),
        passes(argument("type: array, items: {}")),
    ],
    output_root: [
        finds(tool("outputSchema: { type: array }"), "/outputSchema", "TypeScript"),
        passes(tool("outputSchema: { type: object }")),
    ],
    schema_dialect: [
        finds(tool(&format!("outputSchema: {{ type: object, {DRAFT_7} }}")), "/outputSchema/$schema", "Claude Code"),
        finds(input(&format!("{DRAFT_7}, properties: {{ a: {{ items: [{{}}] }} }}")), "/a/items", "Anthropic"),
        finds(input(DRAFT_7).client("gemini"), "/inputSchema/$schema", "Gemini"),
        passes(input(DRAFT_7)),
    ],
    pattern_lookaround: [
        finds(argument("pattern: '^(?!x)'"), "/pattern", "OpenAI"),
        passes(argument(r"pattern: '^(?:a)\(?=[(?!]'")),
    ],
    header_annotation: [
        finds(argument("type: number, x-mcp-header: Region"), "/x-mcp-header", "2026-07-28"),
        finds(argument("type: string, x-mcp-header: My Region"), "/x-mcp-header", "2026-07-28"),
        finds(argument("items: { type: string, x-mcp-header: Region }"), "/x-mcp-header", "2026-07-28"),
        passes(argument("type: string, x-mcp-header: Region")),
    ],
    prefixed_name_length: [
        finds(of_length("name", 47).client("cursor"), "/name", "Cursor"),
        passes(of_length("name", 46).client("cursor")),
        passes(of_length("name", 47)),
    ],
    type_array: [
        finds(argument("type: [number, 'null']").client("gemini"), "/a/type", "Gemini"),
        passes(argument("type: number").client("gemini")),
        passes(argument("type: [number, 'null']")),
    ],
    nullable_union: [
        finds(argument(NULLABLE).client("claude-code"), "/anyOf/1", "Claude"),
        passes(argument("anyOf: [{ type: string }, { type: number }]").client("claude-code")),
        passes(argument(NULLABLE)),
    ],
    schema_ref: [
        finds(argument("$ref: '#'").client("claude-desktop"), "/$ref", "Claude"),
        passes(input("properties: { $ref: {} }").client("claude-desktop")),
        passes(argument("$ref: '#'")),
    ],
    gemini_schema: [
        finds(argument("type: string, const: a").client("gemini"), "/const", "Gemini"),
        finds(argument("type: string, format: uri").client("gemini"), "/format", "Gemini"),
        finds(argument("type: integer, enum: [1]").client("gemini"), "/enum", "not of strings"),
        finds(argument("type: number, multipleOf: 2").client("gemini"), "/multipleOf", "Gemini"),
        finds(argument("type: array, uniqueItems: true").client("gemini"), "/uniqueItems", "Gemini"),
        finds(argument("").client("gemini"), "/a", "without a `type`"),
        passes(argument("type: string, format: date-time").client("gemini")),
    ],
    schema_size: [
        finds(argument(&format!("title: {}", "a".repeat(5000))).client("codex"), "/inputSchema", "Codex"),
        passes(argument(&format!("title: {}", "a".repeat(4800))).client("codex")),
    ],
    openai_strict: [
        finds(argument("type: string").client("openai-strict"), "/a", "the optional property `a`"),
        finds(input("properties: { a: { oneOf: [{}] } }, required: [a]").client("openai-strict"), "/oneOf", "`oneOf`"),
        passes(input("properties: { a: { type: string, format: uuid } }, required: [a]").client("openai-strict")),
        finds(input("propertyNames: {}").client("openai-strict"), "/propertyNames", "`propertyNames`"),
        finds(required_enum(1001).client("openai-strict"), "/inputSchema", "more than 1000"),
        passes(required_enum(1000).client("openai-strict")),
        passes(argument("type: string").client("openai")),
    ],
    anthropic_strict: [
        finds(argument("type: integer, minimum: 0").client("anthropic-strict"), "/minimum", "`minimum`"),
        finds(argument("maxLength: 9").client("anthropic-strict"), "/maxLength", "`maxLength`"),
        finds(argument("oneOf: [{}]").client("anthropic-strict"), "/oneOf", "`oneOf`"),
        finds(argument("minItems: 2").client("anthropic-strict"), "/minItems", "above 1"),
        finds(argument("type: string, format: regex").client("anthropic-strict"), "/format", "`format`"),
        finds(argument(r"pattern: '\bx'").client("anthropic-strict"), "/pattern", "word boundaries"),
        finds(argument("$ref: '#'").client("anthropic-strict"), "/$ref", "recursive"),
        finds(nullable_arguments(17).client("anthropic-strict"), "/tools", "more than 16"),
        passes(nullable_arguments(16).client("anthropic-strict")),
        passes(argument(r"minItems: 1, format: uri, pattern: '[\b]\\b'").client("anthropic-strict")),
        finds(tools(21).client("anthropic-strict"), "/tools", "more than 20 tools"),
        passes(tools(20).client("anthropic-strict")),
    ],
}
