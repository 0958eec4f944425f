use super::*;

fn find(path: &str, text: impl AsRef<[u8]>) -> Option<Finding> {
    SecretRule::new(["ACME_KEY".into()], Vec::new()).find(path, text.as_ref())
}

const FORMS: [(&str, &str); 25] = [
    (".env.example", "ACME_KEY=@"),
    ("settings", "\u{feff}ACME_KEY = @ # mine\r\n"),
    ("notes.txt", "ACME_KEY=@"),
    ("README.md", "Run `ACME_KEY=@ cargo mcp run`."),
    ("run.sh", "export ACME_KEY='@'"),
    ("run.sh", "key=\"${ACME_KEY:-@}\""),
    ("run.fish", "set -gx ACME_KEY @"),
    ("run.ps1", "$env:ACME_KEY = \"@\""),
    ("run.bat", "set \"ACME_KEY=@\""),
    ("Dockerfile", "ENV ACME_KEY @"),
    ("Makefile", "ACME_KEY ?= @"),
    ("compose.yaml", "environment: [ACME_KEY=@]"),
    ("ci.yml", "env: { ACME_KEY: @ }"),
    ("ci.yml", "ACME_KEY: >-\n  @\n"),
    ("pod.yaml", "- name: ACME_KEY\n  value: @\n"),
    ("task.json", r#"[{"name":"ACME_KEY","value":"@"}]"#),
    (".mcp.json", r#"{"env":{"ACME_KEY":"@"}}"#),
    ("record.json", r#"{"text": "A=1\nACME_KEY=\"@\"\n"}"#),
    ("config.toml", "ACME_KEY = \"@\""),
    ("config.toml", "ACME_KEY = { value = \"@\", force = true }"),
    ("app.xml", "<ACME_KEY>@</ACME_KEY>"),
    ("a.js", "process.env['ACME_KEY'] = '@';"),
    ("a.ts", "const env = { ACME_KEY: \"@\" };"),
    ("a.rs", "const ACME_KEY: &str = \"@\";"),
    ("a.rs", "std::env::set_var(\"ACME_KEY\", \"@\");"),
];

#[test]
fn an_assignment_is_found_in_every_form() {
    for (path, form) in FORMS {
        for value in ["q7Zp2mXw9Lk4", "hunter2", "correcthorse", "sk_test_4eC39HqLyjWD", "db://u:q7Zp2m@example.com"] {
            let text = format!("\n{}", form.replace('@', value));
            assert_eq!(find(path, &text), Some(Finding::Assignment { variable: "ACME_KEY".into(), line: 2 }), "{text}");
        }
    }
    let utf16: Vec<_> = "\u{feff}ACME_KEY=q7Zp2mXw9Lk4".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(find("saved", utf16).is_some());
}

#[test]
fn a_placeholder_passes_in_every_form() {
    let values = ["", "...", "sk-...", "<your key>", "your-key-here", "changeme", "xxxxxxxx", "$OTHER", "ACME_KEY"];
    for (path, form) in FORMS {
        for value in values.into_iter().chain(["${{ secrets.ACME_KEY }}", "test-key", "db://user:password@host/db"]) {
            let text = form.replace('@', value);
            assert_eq!(find(path, &text), None, "{text}");
        }
    }
}

#[test]
fn reading_or_describing_a_variable_passes() {
    for (path, text) in [
        (".env.example", "ACME_KEY=\nREGION=eu-west-1\nOTHER_ACME_KEY=q7Zp2mXw9Lk4\nACME_KEY_ID=q7Zp2mXw9Lk4"),
        (".env.example", "# ACME_KEY: found under Settings\nACME_KEY= # required"),
        ("a.js", "const ACME_KEY = process.env.ACME_KEY; run({ ACME_KEY: base64Key }); ACME_KEY === 'q7Zp2m'"),
        ("a.js", "throw new Error('no ACME_KEY: ' + reason + '.')"),
        ("a.ts", "interface Env { ACME_KEY: string }"),
        ("a.rs", "let key = std::env::var(\"ACME_KEY\").expect(\"ACME_KEY: missing\");"),
        ("run", "ACME_KEY = os.environ['ACME_KEY']\nACME_KEY=$(pass show acme)\n[ \"$ACME_KEY\" = \"none2\" ]"),
        ("README.md", "- ACME_KEY: Issued by Acme.\n\nSet `ACME_KEY=` in `.env`."),
        ("mcp-tools.yaml", "environment:\n  - ACME_KEY\n  - { name: ACME_KEY, description: Issued by Acme }"),
    ] {
        assert_eq!(find(path, text), None, "{text}");
    }
}

#[test]
fn a_placeholder_that_was_copied_into_dotenv_is_no_known_value() {
    let rule = |value: &str| SecretRule::new(["ACME_KEY".into()], vec![("ACME_KEY".into(), value.into())]);
    assert_eq!(rule("your-key-here").find(".env.example", b"ACME_KEY=your-key-here"), None);
    assert_eq!(rule("q7Zp2mXw9Lk4").find("a.md", b"q7Zp2mXw9Lk4"), Some(Finding::KnownValue("ACME_KEY".into())));
}

#[test]
fn a_file_for_secrets_is_harmless_only_without_one() {
    let is_harmless = |path: &str, text: &str| {
        SecretRule::new(["ACME_ID".into()], Vec::new()).is_harmless(path, text.as_bytes(), &["SORT_KEY".into()])
    };
    for (path, text) in [
        (".npmrc", "engine-strict=true\nalways-auth=true\n//npm.example/:_authToken=${NPM_TOKEN}\n"),
        (".env", "\u{feff}# API_KEY: found under Settings\r\nAPI_KEY= # required\r\nREGION=eu-west-1\r\n"),
        ("config/test.env", "DB_PASSWORD=\"your password\"\nDB_URL=postgres://app:password@localhost/app"),
        (".envrc", "use flake\ndotenv_if_exists\nexport API_KEY=$(pass show acme)"),
        ("tokens.json", r##"{"color": {"primary": "#0055ff"}}"##),
        (".env.test", "SORT_KEY=created\nCLIENT_ID=0oa1b2c3d4e5f6g7h8i9"),
        ("server.key", ""),
        ("token", "<paste it here>\n"),
    ] {
        assert!(is_harmless(path, text), "{text}");
    }
    for (path, text) in [
        (".npmrc", "//npm.example/:_authToken=hunter2"),
        (".npmrc", "_auth = dXNlcjpwYXNz"),
        (".env.local", "ACME_ID=hunter2"),
        (".env.local", "A=1\n# export OLD_SECRET='correct horse'"),
        (".env.local", "DB=postgres://app:hunter@db/app"),
        (".env.local", "HOOK=https://chat.example/q7Zp2mXw9Lk4q7Zp2mXw"),
        (".pypirc", "[pypi]\npassword: hunter2"),
        ("tokens.json", r#"{"tokens":[{"name":"ci","token":"hunter2"}]}"#),
        (".netrc", "machine git.example login me password q7Zp2mXw9Lk4"),
        (".netrc", "machine git.example login me password hunter"),
        (".git-credentials", "https://me:hunter2@git.example"),
        ("token", "hunter2"),
        ("store.p12", "{\0"),
    ] {
        assert!(!is_harmless(path, text), "{text}");
    }
}
