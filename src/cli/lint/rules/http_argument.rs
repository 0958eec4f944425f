use crate::lint::http::{self, Arguments, HttpTool};
use crate::lint::{Level, Report, Rule, Subject};
use hyper::header::HeaderName;
use mcp_tools_runtime::manifest::Place;
use mcp_tools_runtime::suggest;

pub const RULE: Rule = Rule { name: "http-argument", level: Level::Error, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
`http` describes an argument that does not exist, or one that cannot be sent where it says.

Each key of `arguments`, and `body.argument`, is a property of the input schema. An argument `in: path` has its
`{variable}` there, a file goes in the body, and no other argument joins one that is the whole body.";

fn check(subject: &Subject, report: &mut Report) {
    for tool in http::tools(subject).filter(|tool| tool.http.check_request().is_ok()) {
        let Some(Arguments { names, .. }) = tool.arguments() else { continue };
        let mut unknown = |pointer: String, name: &str| {
            report
                .at(pointer, format!("`{name}` is not a property of the input schema"))
                .help(suggest::hint(name, names.iter().copied()));
        };
        if let Some(name) = tool.http.body.argument.as_deref().filter(|name| !names.contains(name)) {
            unknown(format!("{}/body/argument", tool.pointer), name);
        }
        for name in tool.http.arguments.keys().filter(|name| !names.contains(name.as_str())) {
            unknown(tool.argument_pointer(name), name);
        }
        for name in tool.http.arguments.keys().filter(|name| names.contains(name.as_str())) {
            if let Some(why) = misplacement(&tool, name) {
                report.at(tool.argument_pointer(name), why);
            }
        }
    }
}

fn misplacement(HttpTool { http, .. }: &HttpTool, name: &str) -> Option<String> {
    let (place, wire_name) = (http.place_of(name), http.wire_name(name));
    match (place, http.body.argument.as_deref()) {
        (Place::Path, _) if http.placeholders().all(|variable| variable != wire_name) => {
            Some(format!("`{name}` goes in the path, which has no `{{{wire_name}}}`"))
        }
        (Place::Header, _) if HeaderName::try_from(wire_name).is_err() => {
            Some(format!("`{wire_name}` cannot name a header"))
        }
        (Place::Body, Some(whole)) if whole != name => {
            Some(format!("`{name}` goes in the body, but `{whole}` is the whole body"))
        }
        (Place::Body, _) => None,
        (_, Some(whole)) if whole == name => Some(format!("`{name}` is the whole body, and so can go nowhere else")),
        _ => http.arguments[name].file.then(|| format!("`{name}` is a file, and so must be `in: body`")),
    }
}
