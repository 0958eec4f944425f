//! What to look for, given a secret: its value, its lines, the credentials inside it, and their encodings.

use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD, Engine};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

/// A shorter value turns up inside other words by chance, so it counts only as a whole word.
pub(super) const MIN_LENGTH: usize = 8;
/// Values that are settings rather than secrets, and that ordinary text is full of.
const SETTINGS: [&str; 13] =
    ["true", "false", "yes", "off", "null", "none", "auto", "trace", "debug", "info", "warn", "error", "default"];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Form {
    /// At least two bytes.
    pub bytes: Vec<u8>,
    pub must_start_word: bool,
    pub must_end_word: bool,
    /// In base64, the characters on either side can hold some of the secret's bits.
    pub shares_previous: bool,
    pub shares_next: bool,
}

impl Form {
    fn anywhere(text: &str) -> Self {
        let bytes = text.into();
        Self { bytes, must_start_word: false, must_end_word: false, shares_previous: false, shares_next: false }
    }

    fn plain(text: &str) -> Self {
        let is_word = |character: char| is_short(text) && character.is_ascii_alphanumeric();
        Self {
            must_start_word: text.starts_with(is_word),
            must_end_word: text.ends_with(is_word),
            ..Self::anywhere(text)
        }
    }
}

/// Whether a variable or a field of this name is likely to hold a credential.
pub fn is_credential_name(name: &str) -> bool {
    const WORDS: [&str; 7] = ["KEY", "KEYS", "PASS", "PAT", "PIN", "JWT", "DSN"];
    const ENDINGS: &str = "TOKEN SECRET SECRETS PASSWORD PASSWORDS PASSWD PASSPHRASE PASSCODE CREDENTIAL CREDENTIALS \
        APIKEY ACCESSKEY ACCOUNTKEY SECRETKEY PRIVATEKEY";
    // As in KEY_FILE and TOKEN_LIMIT, which only say something about a credential.
    const ATTRIBUTES: [&str; 6] = ["FILE", "PATH", "DIR", "NAME", "LIMIT", "TTL"];
    let name = name.to_ascii_uppercase();
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).collect();
    let is_credential = |word: &&str| WORDS.contains(word) || ENDINGS.split(' ').any(|ending| word.ends_with(ending));
    match words[..] {
        [.., last] if ATTRIBUTES.contains(&last) => false,
        [.., "AUTH" | "AUTHORIZATION" | "COOKIE"] | [.., _, "PWD"] => true,
        _ => words.iter().any(is_credential),
    }
}

pub(super) fn forms_of(secret: &str) -> Vec<Form> {
    // A value read from a file often ends in a line break that the function trims.
    let secret = secret.trim();
    let mut values = credentials_inside(secret);
    values.push(secret.into());
    if secret.bytes().all(|byte| byte.is_ascii_digit()) {
        values.push(secret.trim_start_matches('0').into());
    }
    let mut forms = Vec::new();
    for value in values.iter().map(|value| value.trim()).filter(|value| is_distinctive(value)) {
        forms.push(Form::plain(value));
        forms.extend(base64_forms(value));
        if !is_short(value) {
            let hex: String = value.bytes().map(|byte| format!("{byte:02x}")).collect();
            forms.extend([Form::anywhere(&hex), Form::anywhere(&hex.to_ascii_uppercase())]);
        }
        // A PEM key is often set with `\n` for its line breaks, which the function then restores.
        let text = if value.starts_with("-----") { value.replace("\\n", "\n") } else { value.into() };
        forms.extend(text.lines().map(str::trim).filter(|line| is_distinctive(line)).map(Form::plain));
    }
    forms.sort();
    forms.dedup();
    forms
}

fn is_short(value: &str) -> bool {
    value.chars().count() < MIN_LENGTH
}

/// Whether masking `value` leaves ordinary text readable.
fn is_distinctive(value: &str) -> bool {
    let shortest = if value.bytes().all(|byte| byte.is_ascii_digit()) { 4 } else { 3 };
    value.chars().count() >= shortest
        && (!is_short(value) || value.contains(char::is_alphanumeric))
        && !SETTINGS.iter().any(|setting| setting.eq_ignore_ascii_case(value))
}

/// The parts that code takes out of a URL, a connection string, a header or a JSON object, and may print alone.
fn credentials_inside(secret: &str) -> Vec<String> {
    if let Ok(fields) = serde_json::from_str::<Map<String, Value>>(secret) {
        let named = fields.iter().filter(|(name, _)| is_credential_name(name));
        return named.filter_map(|(_, value)| value.as_str().map(Into::into)).collect();
    }
    let pairs = secret.split(['?', '&', ';', ' ', '\n']).filter_map(|pair| pair.split_once('='));
    let named = pairs.filter(|(name, _)| is_credential_name(name)).map(|(_, value)| value);
    let token = ["Bearer ", "Basic "].iter().find_map(|scheme| secret.strip_prefix(scheme));
    let parts = named.chain(token).chain(url_password(secret));
    parts.flat_map(|part| [part.into(), percent_decode_str(part).decode_utf8_lossy().into()]).collect()
}

fn url_password(url: &str) -> Option<&str> {
    let (user_info, _) = url.split_once("://")?.1.split('?').next()?.rsplit_once('@')?;
    match user_info.split_once(':') {
        Some((_, password)) => Some(password),
        // A token can stand in the place of the user's name.
        None => Some(user_info).filter(|token| token.len() >= 2 * MIN_LENGTH && !token.contains('/')),
    }
}

/// What stands for `value` in the base64 of any text that holds it. That depends on its offset, modulo three.
fn base64_forms(value: &str) -> Vec<Form> {
    let mut forms = Vec::new();
    for alphabet in [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD] {
        for offset in 0..3 {
            let encoded = alphabet.encode([&[0; 2][..offset], value.as_bytes()].concat());
            let (start, end) = ((offset * 8).div_ceil(6), (offset + value.len()) * 8 / 6);
            let form = |text| Form { shares_previous: offset > 0, ..Form::anywhere(text) };
            let inner = Form { shares_next: end < encoded.len(), ..form(&encoded[start..end]) };
            if !is_short(value) {
                forms.push(inner);
                continue;
            }
            // A few characters turn up in other base64 by chance, so they count only at its ends, as in
            // `user:password`.
            forms.push(Form { must_end_word: true, ..form(&encoded[start..]) });
            if offset == 0 {
                forms.push(Form { must_start_word: true, ..inner });
            }
        }
    }
    forms
}
