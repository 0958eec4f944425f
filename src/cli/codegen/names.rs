//! Rust names for any names that a schema may use.

use heck::{ToSnakeCase, ToUpperCamelCase};
use std::collections::{HashMap, HashSet};

pub fn is_snake_case(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with(|first: char| first.is_ascii_digit())
        && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_'))
}

/// The ASCII words of `name`. Signs and comparisons are spelt out, and so are other symbols if it has no words.
fn words(name: &str) -> String {
    let has_words = name.contains(|character: char| character.is_ascii_alphanumeric());
    let is_digit_at = |index: usize| name.as_bytes().get(index).is_some_and(u8::is_ascii_digit);
    let word = |(index, character): (usize, char)| {
        let spelt = match character {
            _ if character.is_ascii_alphanumeric() => return character.into(),
            '.' if is_digit_at(index.wrapping_sub(1)) && is_digit_at(index + 1) => "dot",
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
    let words: String = name.char_indices().map(word).collect();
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
    if crate::package::rust_source::is_keyword(&snake) { format!("{snake}_") } else { snake }
}

/// The names in use in one scope.
#[derive(Default)]
pub struct Scope {
    taken: HashSet<String>,
    /// The last number tried for each name, so that claiming one name many times does not take quadratic time.
    numbers: HashMap<String, usize>,
}

impl Scope {
    pub fn without(reserved: &[&str]) -> Self {
        Self { taken: reserved.iter().map(|&name| name.into()).collect(), ..Self::default() }
    }

    /// Takes `wanted`, and says whether it was free.
    pub fn claim_exactly(&mut self, wanted: &str) -> bool {
        self.taken.insert(wanted.into())
    }

    /// `wanted`, or failing that `wanted` with the lowest free number.
    pub fn claim(&mut self, wanted: &str) -> String {
        let number = self.numbers.entry(wanted.into()).or_default();
        loop {
            *number += 1;
            let candidate = if *number == 1 { wanted.into() } else { format!("{wanted}{number}") };
            if self.taken.insert(candidate.clone()) {
                return candidate;
            }
        }
    }

    /// A name for each of `originals`, whatever their order, so that reordering a schema never swaps two meanings.
    pub fn claim_all<'a>(
        &mut self,
        originals: impl Iterator<Item = &'a str>,
        convert: fn(&str) -> String,
    ) -> HashMap<&'a str, String> {
        let mut wanted: Vec<_> = originals.map(|original| (original, convert(original))).collect();
        wanted.sort_by_key(|(original, name)| (original != name, original.len(), *original));
        wanted.into_iter().map(|(original, name)| (original, self.claim(&name))).collect()
    }
}
