use crate::lint::{Level, Report, Rule, Subject};
use crate::util::credentials;
use mcp_tools_runtime::manifest::Variable;
use serde::Deserialize;

pub const RULE: Rule = Rule { name: "literal-credential", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
The manifest holds what looks like a real credential.

Every client and model sees the manifest's text. Revoke the credential, and list a variable under `environment`.
`publish` refuses to ship it at any level. A `default` for a variable that says `secret: true` or is named like a
credential is reported too, whatever it looks like.";

fn check(subject: &Subject, report: &mut Report) {
    subject.each_text(|pointer, text| {
        if let Some(kind) = credentials::suspect(text) {
            report
                .at(pointer(), format!("this text holds {kind}"))
                .help("revoke it, and list a variable under `environment`")
                .is_sensitive = true;
        }
    });
    for item in subject.variables().filter(|item| item.value.get("default").is_some()) {
        let Ok(Variable { name, masked_in_results: true, default: Some(default), .. }) =
            Variable::deserialize(item.value)
        else {
            continue;
        };
        if !default.is_empty() && credentials::suspect(&default).is_none() {
            report
                .at(item.at("default"), format!("the secret {name} has a default, which anyone can read"))
                .help("remove the default, or say `secret: false` if the value is no secret")
                .is_sensitive = true;
        }
    }
}
