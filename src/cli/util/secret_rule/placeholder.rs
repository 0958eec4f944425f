//! Tells a value that only stands for a secret from one that may be real.

use crate::util::regex;

/// One of these words makes a value an instruction to the reader.
const INSTRUCTIONS: &str = "your yours example placeholder changeme change replace replaceme redacted insert paste \
    todo tbd fixme here";

/// A value that is made only of these words, and of those in its variable's name, says nothing secret.
const FILLERS: &str = "a an the my some me of for to from in is not no real api access auth key apikey token secret \
    password pass value string test testing dummy fake mock sample demo dev local foo bar abc xyz 123 abc123 sk \
    true false null none nil undefined unset empty required optional http https localhost";

pub(super) fn is_placeholder(value: &str, variable: &str) -> bool {
    let value = value.trim();
    // The secret in a URL is its password, whatever the host is called.
    if let Some(url) = regex!(r"://[^/:@\s]*:([^/@\s]+)@").captures(value) {
        return is_placeholder(&url[1], variable);
    }
    let is_reference = regex!(r"^(?:\$[{(]|\$[A-Za-z_:]+\d?$|\$[A-Z0-9_]+\b|[<{\[]|%\w+%$|op://)|\$\{|\{\{|<[\w -]+>");
    let is_blanked = regex!(r"\.\.\.|…|\*\*\*|(?i:xxxx)|^0+$");
    let is_local_url = regex!(r"^\w+://(?:localhost|127\.0\.0\.1)(?::\d+)?[/a-z]*$");
    if value.chars().count() < 4 || [is_reference, is_blanked, is_local_url].iter().any(|form| form.is_match(value)) {
        return true;
    }
    let (value, variable) = (value.to_lowercase(), variable.to_lowercase());
    let words: Vec<_> = value.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_among = |list: &str, word: &str| list.split([' ', '_']).any(|listed| listed == word);
    let is_random = |word: &&str| word.len() >= 8 && word.contains(|c: char| c.is_ascii_digit());
    let is_instruction = |word: &&str| is_among(INSTRUCTIONS, word) || word.starts_with("your");
    (words.iter().any(is_instruction) && !words.iter().any(is_random))
        || words.iter().all(|word| is_among(FILLERS, word) || is_among(&variable, word))
}
