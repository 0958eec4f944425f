use crate::lint::{Level, Report, Rule, Subject, http};
use hyper::Uri;

pub const RULE: Rule = Rule { name: "invalid-api", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
An API's `url` is not the URL of an HTTP server.

It starts with `https://` or `http://`, and has no `{placeholder}` and no `#fragment`. Where it differs between users,
write `url: { env: NAME }`.";

fn check(subject: &Subject, report: &mut Report) {
    for named in http::apis(subject) {
        let Some((url, pointer)) = http::stated_url(&named.api.url, &format!("{}/url", named.pointer)) else {
            continue;
        };
        let is_absolute = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.host().is_some();
        let help = if url.contains(['{', '}', '$']) {
            "nothing is filled in here; to read the URL from a variable, write `url: { env: NAME }`"
        } else if url.contains('#') {
            "remove the `#` and what follows it"
        } else if url.parse().is_ok_and(is_absolute) || subject.value.pointer(&pointer).is_none() {
            continue;
        } else {
            "write it in full, such as `https://api.example.com/v1`"
        };
        report.at(pointer, format!("the `url` of the API `{}` is not valid", named.name)).help(help);
    }
}
