use super::{finds, passes};
use crate::package::*;

/// `text` may hold the escapes of YAML.
fn titled(text: &str) -> Package {
    tool(&format!("title: \"{text}\""))
}

rules! {
    secret_argument: [
        finds(input("properties: { apiKey: { type: string } }"), "/apiKey", "looks like a secret"),
        finds(input("properties: { password: { anyOf: [{ type: string }, { type: 'null' }] } }"), "/password", "secret"),
        passes(input("properties: { page_token: { type: string }, secret_name: { type: string } }")),
        passes(input("properties: { has_password: { type: boolean } }")),
    ],
    literal_credential: [
        finds(titled(&format!("ghp_{}", "a1".repeat(18))), "/title", "a GitHub token"),
        finds(titled(&format!("postgres://app:{}@db/app", "k7".repeat(6))), "/title", "a password in a URL"),
        passes(titled(&format!("ghp_{}", "x".repeat(36)))),
        passes(titled("postgres://user:password@db/app")),
        finds(tool("environment: [{ name: API_KEY, default: hunter2 }]"), "/default", "API_KEY has a default"),
        passes(tool("environment: [{ name: API_URL, default: 'https://api.example' }]")),
    ],
    hidden_characters: [
        finds(titled(r"a\u200bb"), "/title", "U+200B"),
        finds(titled(r"a\u202eb"), "/title", "U+202E"),
        finds(titled(r"a\U000e0041"), "/title", "U+E0041"),
        finds(titled(r"😀\ufe01\ufe02"), "/title", "U+FE01"),
        finds(input(r#"properties: { "a\e": {} }"#), "/a\u{1b}", "U+001B"),
        passes(titled(r"⚠\ufe0f 👩\u200d💻 می\u200cخواهم 葛\U000e0100 a\u00a0b\tc")),
        passes(titled(r"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f")),
        passes(argument(r#"pattern: "^[^\0]*$""#)),
    ],
}
