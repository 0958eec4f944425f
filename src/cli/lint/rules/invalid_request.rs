use crate::document::child_pointer;
use crate::lint::{Level, Report, Rule, Subject, http};
use hyper::header::{HeaderName, HeaderValue};
use mcp_tools_runtime::manifest::Http;
use mcp_tools_runtime::suggest;
use std::collections::BTreeMap;

pub const RULE: Rule = Rule { name: "invalid-request", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A request line or a fixed header cannot be sent.

A request is a method in capitals and a path from `/`, such as `GET /issues/{id}`. A header's name has no spaces or
colon, and its value is one line.";

fn check(subject: &Subject, report: &mut Report) {
    for named in http::apis(subject) {
        check_headers(&named.api.headers, &named.pointer, report);
    }
    for tool in http::tools(subject) {
        if let Err(why) = tool.http.check_request() {
            let close = suggest::closest(tool.http.method(), Http::METHODS).filter(|&it| it != tool.http.method());
            report.at(tool.request_pointer(), why).help = close.map(|method| format!("did you mean `{method}`?"));
        }
        check_headers(&tool.http.headers, &tool.pointer, report);
    }
}

fn check_headers(headers: &BTreeMap<String, String>, owner: &str, report: &mut Report) {
    for (name, value) in headers {
        let pointer = child_pointer(&format!("{owner}/headers"), name);
        if HeaderName::try_from(name).is_err() {
            report.at(pointer, format!("`{name}` cannot name a header")).at_key();
        } else if HeaderValue::try_from(value).is_err() {
            report.at(pointer, format!("the header `{name}` has a line break or a control character"));
        }
    }
}
