//! Cuts a document's Markdown down to the sentences that a model needs.

use crate::util::{credentials, regex};
use std::collections::HashSet;

/// Only so much of a text is looked at, however long it is.
const MAX_READ_BYTES: usize = 2000;

/// The first sentences of `text` as one plain line, in at most about `limit` bytes.
pub fn shortened(text: &str, limit: usize) -> String {
    let text = &text[..text.floor_char_boundary(MAX_READ_BYTES)];
    let mut plain = String::new();
    for line in text.lines().map(str::trim) {
        let is_heading = line.starts_with("# ") || line.starts_with("##");
        let ends_paragraph = (line.is_empty() || is_heading) && plain.trim_end().ends_with(['.', '>']);
        if ends_paragraph || line.starts_with("```") || line.starts_with('|') {
            break;
        } else if is_heading {
            continue;
        }
        plain += line.trim_start_matches('>');
        plain.push(' ');
    }
    let markup = regex!(concat!(
        r"\[!(?:NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]|!?\[([^\]]*)\]\([^)]*\)|\*\*",
        r"|</?(?:a|b|br|code|div|em|h[1-6]|i|li|ol|p|pre|span|strong|ul)(?: [^>]*)?/?>",
    ));
    let plain = markup.replace_all(&plain.replace("</p>", " ").replace("<br>", " "), "$1").into_owned();
    let plain = printable(&plain.split_whitespace().collect::<Vec<_>>().join(" "));
    if plain.len() <= limit {
        return plain;
    }
    let start = &plain[..plain.floor_char_boundary(limit)];
    let is_abbreviation = |end: usize| ["e.g", "i.e", " etc", " vs"].iter().any(|word| start[..end].ends_with(word));
    match start.rmatch_indices(". ").find(|(end, _)| !is_abbreviation(*end)) {
        Some((end, _)) => start[..=end].into(),
        None => format!("{}...", start.rsplit_once(' ').map_or(start, |(words, _)| words).trim_end_matches([',', ':'])),
    }
}

/// Without credentials, and without the characters that could hide instructions from a reviewer or steer a terminal.
pub fn printable(text: &str) -> String {
    let hidden = regex!(r"[[\p{Cc}\p{Cf}\u{3164}\u{fe00}-\u{fe0d}\u{e0000}-\u{e01ef}]--[\u{200c}\u{200d}]]");
    let text = hidden.replace_all(text, "");
    if credentials::suspect(&text).is_some() { credentials::masked(&text) } else { text.into() }
}

/// Joins two texts, either of which may be empty, as sentences.
pub fn joined(first: &str, second: &str) -> String {
    if first.is_empty() || second.is_empty() {
        format!("{first}{second}")
    } else if first.ends_with(['.', '!', '?', ':', '。']) {
        format!("{first} {second}")
    } else {
        format!("{first}. {second}")
    }
}

/// Whether `whole` has every word of `part`, apart from articles and a final `s`.
pub fn says_all_of(whole: &str, part: &str) -> bool {
    let words = |text: &str| -> HashSet<String> {
        let text = text.to_lowercase();
        let words = text.split(|character: char| !character.is_alphanumeric());
        words
            .filter(|word| !["", "a", "an", "the"].contains(word))
            .map(|word| word.trim_end_matches('s').into())
            .collect()
    };
    words(part).is_subset(&words(whole))
}
