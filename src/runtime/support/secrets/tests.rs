use super::*;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use percent_encoding::{CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

fn knowing(values: &[&str]) -> Secrets {
    let secrets = Secrets::default();
    values.iter().for_each(|value| secrets.add(value));
    secrets
}

fn unquoted(quoted: String) -> String {
    quoted[1..quoted.len() - 1].into()
}

fn url_encoded(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

fn json_escaped(text: &str) -> String {
    unquoted(json!(text).to_string())
}

fn spellings(secret: &str) -> Vec<String> {
    let debugged = |text: &str| unquoted(format!("{text:?}"));
    let utf16: String = secret.encode_utf16().map(|unit| format!("\\u{unit:04X}")).collect();
    vec![
        secret.into(),
        url_encoded(secret),
        url_encoded(secret).replace("%20", "+"),
        url_encoded(&url_encoded(secret).replace("%20", "+")),
        url_encoded(&json_escaped(secret)),
        utf8_percent_encode(secret, CONTROLS).to_string(),
        secret.bytes().map(|byte| format!("%{byte:02x}")).collect(),
        json_escaped(secret).replace('/', "\\/"),
        json_escaped(&json_escaped(&json_escaped(secret))),
        debugged(&json_escaped(&debugged(secret))),
        secret.escape_default().to_string(),
        secret.as_bytes().escape_ascii().to_string(),
        secret.replace('&', "&amp;").replace('"', "&quot;").replace('\'', "&#x27;"),
        json_escaped(&utf16),
        utf16,
    ]
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_spelling_is_masked_however_it_is_read(
        secret in "[Qä/][a-c2 %&+/\\\\\"'\n\tä😀]{1,12}Z9",
        size in 1..9usize,
    ) {
        let secrets = knowing(&[&secret]);
        for spelling in spellings(&secret) {
            let text = format!("é <{spelling}> é");
            prop_assert_eq!(secrets.mask(&text), "é <[secret]> é", "{}", text);
            let masked = secrets.in_logs().json(json!({ "text": text, "n": 1 }).to_string());
            prop_assert_eq!(masked, r#"{"text":"é <[secret]> é","n":1}"#, "{}", text);
            let (mut stream, characters) = (MaskedStream::default(), text.chars().collect::<Vec<_>>());
            let reads = characters.chunks(size).map(|read| stream.push(&secrets, &String::from_iter(read), false));
            prop_assert_eq!(reads.collect::<String>(), "é <[secret]> é", "{}", text);
        }
    }

    #[test]
    fn any_text_leaves_json_valid(secret in "[n1u\\\\\",:%]{3,9}", text in "[n1u0\\\\\",:%&#;{}\nä]{0,40}") {
        let json = json!({ &text: [&text, 11111111, -1.1111, &secret] }).to_string();
        let masked = knowing(&[&secret]).in_logs().json(json);
        prop_assert!(serde_json::from_str::<Value>(&masked).is_ok(), "{}", masked);
    }
}

#[test]
fn base64_is_masked_at_every_offset() {
    for (secret, after) in [("k3y???>>>~~~value", ""), ("k3y???>>>~~~value", ":and more"), ("pw12", "")] {
        let secrets = knowing(&[secret]);
        for before in ["", "a:", "ab:", "abc:"] {
            let text = format!("{before}{secret}{after}");
            let standard = BASE64_STANDARD.encode(&text);
            for encoded in [url_encoded(&standard), BASE64_URL_SAFE_NO_PAD.encode(&text), standard] {
                let masked = secrets.mask(&encoded);
                let (head, tail) = masked.split_once("[secret]").unwrap_or_else(|| panic!("{encoded} is not masked"));
                let tail = tail.replace("%3D", "").replace('=', "");
                assert!(head.len() <= before.len() * 4 / 3 && tail.len() <= (after.len() * 4).div_ceil(3), "{masked}");
            }
        }
    }
}

#[test]
fn parts_of_values_and_short_values_are_masked() {
    for (secret, text, expected) in [
        ("pw12", r"pw12 pw123 xpw12 a%3Apw12 \npw12.", r"[secret] pw123 xpw12 a%3A[secret] \n[secret]."),
        ("4821", "pin 4821, not 0.4821 or 48210", "pin [secret], not 0.4821 or 48210"),
        ("1", "1 of 1", "1 of 1"),
        ("404", "status 404", "status 404"),
        ("True", "True or true", "True or true"),
        ("secret", "a [secret] secret", "a [secret] [secret]"),
        ("0048211234", r#"{"pin":48211234,"n":1e400}"#, r#"{"pin":"[secret]","n":1e400}"#),
        ("first-line\r\n}\r\nsecond-line\n", "1 first-line\n2 }\n3 second-line", "1 [secret]\n2 }\n3 [secret]"),
        ("postgres://app:p%40ss-word@db/app", "app on db: p@ss-word", "app on db: [secret]"),
        ("https://x.test/?page=front&api_key=abc123", "front abc123", "front [secret]"),
        (r#"{"kind":"robot","private_key":"abc\ndefghijk"}"#, "robot defghijk", "robot [secret]"),
        (r#"["one",22]"#, r#"{"list":["one",22]}"#, r#"{"list":["[secret]","[secret]"]}"#),
        ("abcdefgh", "6162636465666768", "[secret]"),
    ] {
        assert_eq!(knowing(&[secret]).mask(text), expected);
    }
    assert_eq!(knowing(&["abcdefgh", "efghijkl"]).mask("abcdefghijkl"), "[secret]");
}

#[test]
fn a_stream_holds_back_only_what_may_be_a_secret() {
    let (secrets, mut stream) = (knowing(&["pw12"]), MaskedStream::default());
    let reads = [("a line\nx", "a line\nx"), ("pw12 pw", "pw12 "), ("12", ""), ("3 pw12", "pw123 ")];
    for (read, passed_on) in reads {
        assert_eq!(stream.push(&secrets, read, false), passed_on);
    }
    assert_eq!(stream.push(&secrets, "", true), "[secret]");
}

#[test]
fn credentials_are_known_by_their_names() {
    for name in ["API_KEY", "apiKey", "GITHUB_TOKEN", "PGPASSWORD", "DB_PWD", "SECRET_KEY_BASE", "KEY2", "BASIC_AUTH"] {
        assert!(is_credential_name(name), "{name}");
    }
    for name in ["DATA_DIR", "KEYBOARD", "MONKEY", "MAX_TOKENS", "KEY_FILE", "PWD", "AUTHOR", "AUTH_URL", "PATH"] {
        assert!(!is_credential_name(name), "{name}");
    }
}
