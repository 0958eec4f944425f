use crate::lint::{Level, Report, Rule, Subject};

pub const RULE: Rule = Rule { name: "literal-credential", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
The manifest holds what looks like a real credential.

Every client and model sees the manifest's text. Revoke the credential, and list a variable under `environment`.
`publish` refuses to ship it at any level.";

fn check(subject: &Subject, report: &mut Report) {
    subject.each_text(|pointer, text| {
        if let Some(kind) = crate::util::credentials::suspect(text) {
            report
                .at(pointer(), format!("this text holds {kind}"))
                .help("revoke it, and list a variable under `environment`")
                .is_sensitive = true;
        }
    });
}
