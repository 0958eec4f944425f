//! Judges a file that is named as one for secrets. Any value in it is suspect, so the test is stricter than elsewhere.

use super::placeholder::is_placeholder;
use crate::util::regex;
use mcp_tools_runtime::environment::is_credential_name;

/// Whether such a file holds only settings, references and placeholders. `name` is in lower case.
/// `plain` names the variables that are declared to be no secret.
pub(super) fn is_harmless(name: &str, text: &str, plain: &[String]) -> bool {
    if text.contains(['\0', char::REPLACEMENT_CHARACTER]) {
        return false;
    }
    if name.ends_with("netrc") {
        return regex!(r"\bpassword\s+(\S+)").captures_iter(text).all(|found| is_placeholder(&found[1], ""));
    }
    let has_settings = regex!(r"^\.env|\.env$|^\.npmrc$|^\.pypirc$|^credentials|\.json$").is_match(name);
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    if has_settings {
        lines.all(|line| sets_plain_variable(line, plain) || !has_secret(line))
    } else {
        // In a file such as `token` or `server.key`, the secret stands alone.
        lines.all(|line| line.starts_with('#') || is_placeholder(line, name))
    }
}

/// An identifier or a hash looks as random as a secret does.
fn sets_plain_variable(line: &str, plain: &[String]) -> bool {
    regex!(r"^(?:export +)?(\w+) *=").captures(line).is_some_and(|found| {
        let is_identifier = regex!(r"(?:^|_)(?:ID|SHA|COMMIT|DIGEST)$").is_match(&found[1]);
        (is_identifier && !is_credential_name(&found[1])) || plain.iter().any(|name| *name == found[1])
    })
}

/// Comments count too, because people keep an old value in one.
fn has_secret(line: &str) -> bool {
    let name_and_operator = regex!(r#"([\w.-]+)(?:["']?[ \t]*=|["'][ \t]*:|:[ \t])[ \t]*"#);
    let value = regex!(r#"^(?:"([^"]*)"|'([^']*)'|([^#]\S*))"#);
    let assigns_credential = name_and_operator.captures_iter(line).any(|found| {
        let (name, rest) = (&found[1], &line[found.get_match().end()..]);
        let is_sentence = line.starts_with(['#', ';']) && !found[0].contains('=');
        let is_real = |value: regex::Captures| !is_placeholder(value.extract::<1>().1[0], name);
        is_credential_name(name) && !is_sentence && value.captures(rest).is_some_and(is_real)
    });
    let mut passwords = regex!(r"://[^/:@\s]*:([^/@\s]+)@").captures_iter(line);
    let mut words = regex!(r"[A-Za-z0-9]{16,}").find_iter(line).map(|word| word.as_str());
    assigns_credential || passwords.any(|found| !is_placeholder(&found[1], "")) || words.any(looks_random)
}

fn looks_random(word: &str) -> bool {
    regex!(r"[A-Za-z]\d+[A-Za-z]+\d").is_match(word)
}
