//! Rust names for any names that a schema may use.

use heck::{ToSnakeCase, ToUpperCamelCase};
use std::collections::HashSet;

pub fn is_snake_case(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with(|first: char| first.is_ascii_digit())
        && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_'))
}

/// The ASCII words of `name`. Symbols are spelt out where they are all that there is, or are a sign.
fn words(name: &str) -> String {
    let has_words = name.contains(|character: char| character.is_ascii_alphanumeric());
    let word = |(index, character): (usize, char)| {
        let spelt = match character {
            _ if character.is_ascii_alphanumeric() => return character.into(),
            '+' => "plus",
            '-' if !has_words || index == 0 => "minus",
            '<' => "lt",
            '>' => "gt",
            '=' => "eq",
            '!' => "not",
            '*' if !has_words => "star",
            '/' if !has_words => "slash",
            _ if character.is_alphanumeric() && !has_words => return format!(" u{:x} ", character as u32),
            _ => "",
        };
        format!(" {spelt} ")
    };
    let words: String = name.chars().enumerate().map(word).collect();
    if !words.trim().is_empty() {
        words
    } else if name.is_empty() {
        "empty".into()
    } else {
        "value".into()
    }
}

pub fn snake_case(name: &str) -> String {
    let snake = words(name).to_snake_case();
    if is_snake_case(&snake) { snake } else { format!("n{snake}") }
}

pub fn pascal_case(name: &str) -> String {
    let pascal = words(name).to_upper_camel_case();
    if pascal.starts_with(|first: char| first.is_ascii_digit()) { format!("V{pascal}") } else { pascal }
}

/// A snake_case name that is no keyword, not even one of those that cannot be raw.
pub fn identifier(name: &str) -> String {
    let snake = snake_case(name);
    if crate::rust_source::is_keyword(&snake) { format!("{snake}_") } else { snake }
}

/// The names in use in one scope.
#[derive(Default)]
pub struct Scope(HashSet<String>);

impl Scope {
    pub fn without(reserved: &[&str]) -> Self {
        Self(reserved.iter().map(|&name| name.into()).collect())
    }

    /// `wanted`, or failing that `wanted` with the lowest free number.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut candidates =
            (1_usize..).map(|number| if number == 1 { wanted.into() } else { format!("{wanted}{number}") });
        candidates.find(|candidate: &String| self.0.insert(candidate.clone())).expect("the numbers do not end")
    }
}
