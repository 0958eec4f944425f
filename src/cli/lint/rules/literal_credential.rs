use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "literal-credential", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
The manifest holds what looks like a real credential.

Every client and model sees the manifest's text. Revoke the credential, and list a variable under `environment`.
`publish` refuses to ship it at any level.";

fn check(subject: &Subject, report: &mut Report) {
    let with_password = crate::regex!(r"(?-u)://[\w.-]+:([\w.~%+=!-]{8,})@");
    let is_real =
        |password: &str| password.contains(|c: char| c.is_ascii_digit()) && !password.to_lowercase().contains("pass");
    subject.each_text(|pointer, text| {
        let in_url = || with_password.captures(text).filter(|found| is_real(&found[1])).map(|_| "a password in a URL");
        if let Some(kind) = crate::credentials::find(text.as_bytes()).or_else(in_url) {
            report
                .at(pointer(), format!("this text holds {kind}"))
                .help("revoke it, and list a variable under `environment`")
                .is_sensitive = true;
        }
    });
}
