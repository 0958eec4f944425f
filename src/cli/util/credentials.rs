//! Recognises credentials by their patterns. Each one is specific enough that a match may stop a release.

const PATTERNS: [(&str, &str); 10] = [
    (
        "a private key",
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\[rn])+(?:[A-Za-z-]+: .*\s+)*[A-Za-z0-9+/]{16}",
    ),
    ("an AWS access key", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    ("a GitHub token", r"\b(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_[A-Za-z0-9_]{40,})"),
    ("a GitLab token", r"\bglpat-[A-Za-z0-9_-]{20,}"),
    ("a Slack token", r"\bxox[abprs]-[0-9]{6,}-[A-Za-z0-9-]{10,}"),
    ("an API key", r"\bsk-(?:(?:ant|proj)-[A-Za-z0-9_-]{24,}|[A-Za-z0-9]{32,})"),
    ("a Stripe key", r"\b[sr]k_live_[A-Za-z0-9]{20,}"),
    ("a Google API key", r"\bAIza[A-Za-z0-9_-]{35}\b"),
    ("an npm token", r"\bnpm_[A-Za-z0-9]{36}\b"),
    ("a crates.io token", r"\bcio[A-Za-z0-9]{32}\b"),
];

fn any_pattern() -> &'static regex::bytes::Regex {
    static ANY: std::sync::LazyLock<regex::bytes::Regex> = std::sync::LazyLock::new(|| {
        let groups: Vec<_> = PATTERNS.iter().map(|(_, pattern)| format!("({pattern})")).collect();
        regex::bytes::RegexBuilder::new(&groups.join("|")).unicode(false).build().expect("the patterns are valid")
    });
    &ANY
}

/// What kind of credential `bytes` holds, if any. Placeholders from documentation do not count.
pub fn find(bytes: &[u8]) -> Option<&'static str> {
    let is_placeholder = |found: &[u8]| {
        ["example", "xxxxxxxx"].iter().any(|word| String::from_utf8_lossy(found).to_lowercase().contains(word))
    };
    let found = any_pattern().captures_iter(bytes).find(|found| !is_placeholder(&found[0]))?;
    PATTERNS.iter().enumerate().find(|(index, _)| found.get(index + 1).is_some()).map(|(_, (kind, _))| *kind)
}

fn url_with_password() -> &'static regex::Regex {
    crate::util::regex!(r"(?-u)(://[\w.-]+:)([\w.~%+=!-]{8,})@")
}

/// As `find`, and also a password in a URL, which is too uncertain to stop a release on.
pub fn suspect(text: &str) -> Option<&'static str> {
    let is_real =
        |password: &str| password.contains(|c: char| c.is_ascii_digit()) && !password.to_lowercase().contains("pass");
    let in_url = || url_with_password().captures(text).is_some_and(|found| is_real(&found[2]));
    find(text.as_bytes()).or_else(|| in_url().then_some("a password in a URL"))
}

/// `text` with `***` in place of each credential.
pub fn masked(text: &str) -> String {
    let text = any_pattern().replace_all(text.as_bytes(), b"***");
    url_with_password().replace_all(&String::from_utf8_lossy(&text), "${1}***@").into()
}
