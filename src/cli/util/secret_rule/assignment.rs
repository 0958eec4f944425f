//! Finds where a text gives a variable a literal value, in the syntax of any common configuration file or script.

use super::placeholder::is_placeholder;
use crate::util::regex;
use ::regex::Captures;

/// What may follow a variable's name. `operator` is absent in the forms that have a keyword in its place.
const AFTER_NAME: &str = r#"(?x) ^
    (?:
        # Kubernetes, and lists of pairs in JSON or XML: `name: NAME`, then `value: ...`
        ["']? ,? \s+ ["']? value ["']? [\ \t]* [:=] [\ \t]*
      | ["'] , ["'] value ["'] :
        # A typed constant, or a table in cargo's `[env]`
      | : [\ \t]* (?: &(?:'static\ )?str | [sS]tring | str ) [\ \t]* = \s*
      | [\ \t]* = [\ \t]* \{ [\ \t]* value [\ \t]* = [\ \t]*
        # A YAML block
      | ["']? : [\ \t]+ [|>] [+-]? \s+
      | (?<operator> ["'] [\ \t]* : \s* | (?: \\? ["'] \]? )? [\ \t]* (?: => | [:?]?= | :- | :[\ \t] ) [\ \t]* )
    )"#;

const VALUE: &str = r#"(?x) ^
    (?: (?: \\ | r\#* | "" )? " (?<double> [^"\r\n]+? ) \\? "
      | (?: '' )? ' (?<single> [^'\r\n]+ ) '
      | (?<bare> [^\s"'`=\#\\] [^\s"'`\\]* ) (?<rest> [^\r\n]{0,200} )
    )"#;

#[derive(Clone, Copy)]
enum Syntax {
    /// A word without quotes is usually an expression.
    Code,
    /// A word without quotes may be part of a sentence, or of a sample of code.
    Prose,
    /// A word without quotes is a value.
    Data,
}

impl Syntax {
    fn of(file_name: &str) -> Self {
        if regex!(r"\.(?:rs|[cm]?[jt]sx?|py|go|rb|java|map)$").is_match(file_name) {
            Self::Code
        } else if regex!(r"\.(?:mdx?|markdown|rst|adoc|html?|txt)$|^readme$").is_match(file_name) {
            Self::Prose
        } else {
            Self::Data
        }
    }
}

/// The number of the first line on which `variable` gets a value that is no placeholder.
pub(super) fn first_line(variable: &str, file_name: &str, text: &str) -> Option<usize> {
    let (start, _) = text.match_indices(variable).find(|(start, _)| {
        let value = assigned_value(&text[..*start], &text[start + variable.len()..], Syntax::of(file_name));
        value.is_some_and(|value| !is_placeholder(value, variable))
    })?;
    Some(text[..start].matches('\n').count() + 1)
}

/// The literal that is assigned to the name between `before` and `after`.
fn assigned_value<'a>(before: &str, after: &'a str, syntax: Syntax) -> Option<&'a str> {
    let before = &before[before.floor_char_boundary(before.len().saturating_sub(40))..];
    // The end of a longer name, or a shell's `$NAME`. A `\n` is a line break inside a string.
    if regex!(r"[\w$]$").is_match(before) && !before.ends_with("\\n") {
        return None;
    }
    let separator = if let Some(found) = regex!(AFTER_NAME).captures(after) {
        found
    } else if regex!(r"(?:\bENV|\bsetenv|\bsetx|\bset(?: -\w+)+) +$").is_match(before) {
        regex!(r"^[ \t]+").captures(after)?
    } else if regex!(r#"(?i)(?:set_?(?:env|var)\w*|\.env)\(["']$"#).is_match(before) {
        regex!(r#"^["'],\s*"#).captures(after)?
    } else if before.ends_with('<') {
        return Some(regex!(r"^>([^<]+)</").captures(after)?.get(1)?.as_str());
    } else {
        return None;
    };
    let operator = separator.name("operator").map_or("", |operator| operator.as_str());
    literal(&regex!(VALUE).captures(&after[separator[0].len()..])?, operator, syntax)
}

fn literal<'a>(value: &Captures<'a>, operator: &str, syntax: Syntax) -> Option<&'a str> {
    if let Some(quoted) = value.name("double").or(value.name("single")).map(|quoted| quoted.as_str()) {
        // In `"no API_KEY: " + reason + "."`, the quote ends a string.
        let is_between_strings = quoted.starts_with([' ', ',', ')', ';']);
        return (!is_between_strings).then_some(quoted);
    }
    let word = value.name("bare")?.as_str();
    let is_expression =
        regex!(r"^[\w.:!&]+[(\[]|^(?:process|import\.meta|os|env|ENV|secrets|config|self|this)\.").is_match(word);
    let is_sentence = operator.contains(": ") && regex!(r"^ +[A-Za-z]").is_match(&value["rest"]);
    let is_shell = operator == "=";
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    let is_value = match syntax {
        Syntax::Code => is_shell && (has_digit || word.contains('-')) && !word.contains([';', ',', ')']),
        Syntax::Prose => is_shell || (has_digit && !word.ends_with(';')),
        Syntax::Data => has_digit || !is_sentence,
    };
    (is_value && !is_expression).then(|| word.trim_end_matches([',', ';', '}', ']', ')']))
}
