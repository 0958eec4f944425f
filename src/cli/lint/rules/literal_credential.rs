use crate::document::child_pointer;
use crate::lint::{Level, Report, Rule, Subject, http};
use crate::util::credentials;
use mcp_tools_runtime::manifest::Variable;
use serde::Deserialize;
use std::collections::BTreeMap;

pub const RULE: Rule = Rule { name: "literal-credential", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
The manifest holds what looks like a real credential.

Every client and model sees the manifest's text. Revoke the credential, and list a variable under `environment`.
`publish` refuses to ship it at any level. A `default` for a variable that says `secret: true` or is named like a
credential is reported too, whatever it looks like, and so is a credential in an API's URL, a request or a fixed
header.";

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
    for named in http::apis(subject) {
        check_headers(&named.api.headers, &named.pointer, report);
        if let Some((url, pointer)) = http::stated_url(&named.api.url, &format!("{}/url", named.pointer)) {
            check_address(url, pointer, report);
        }
    }
    for tool in http::tools(subject) {
        check_headers(&tool.http.headers, &tool.pointer, report);
        check_address(tool.http.path(), tool.request_pointer(), report);
    }
}

/// Whether a header or a query parameter of this name carries a credential.
fn carries_credential(name: &str) -> bool {
    let pattern = crate::util::regex!(concat!(
        r"(?i)(?:^|[-_])(?:authorization|cookie|password|secret|(?:api|access|auth|subscription)[-_]?(?:key|token))$",
        r"|^(?:x-[\w-]*|private-)?token$",
    ));
    pattern.is_match(name)
}

fn check_headers(headers: &BTreeMap<String, String>, owner: &str, report: &mut Report) {
    for (name, value) in headers.iter().filter(|(name, value)| carries_credential(name) && !value.is_empty()) {
        if credentials::suspect(value).is_none() {
            let form = if value.starts_with("Bearer ") {
                "bearer: NAME".into()
            } else {
                format!("header: {{ {name}: NAME }}")
            };
            let pointer = child_pointer(&format!("{owner}/headers"), name);
            report
                .at(pointer, format!("the header `{name}` is sent as it is written here, where anyone can read it"))
                .help(format!("read it from a variable, with `auth: {{ {form} }}`"))
                .is_sensitive = true;
        }
    }
}

/// `address` is a URL, or a path with its query.
fn check_address(address: &str, pointer: String, report: &mut Report) {
    let query = address.split_once('?').map_or("", |(_, query)| query);
    let mut fixed = query.split('&').filter_map(|pair| pair.split_once('=')).filter(|(_, value)| !value.contains('{'));
    let (what, form) = match fixed.find(|(name, value)| carries_credential(name) && !value.is_empty()) {
        _ if credentials::suspect(address).is_some() => return,
        Some((name, _)) => (format!("the query parameter `{name}`"), format!("query: {{ {name}: NAME }}")),
        None if crate::util::regex!(r"^\w+://[^/?#]*@").is_match(address) => {
            ("a login".into(), "basic: { user: NAME, password: NAME }".into())
        }
        None => return,
    };
    report
        .at(pointer, format!("the URL holds {what}, which anyone can read"))
        .help(format!("read it from a variable, with `auth: {{ {form} }}`"))
        .is_sensitive = true;
}
