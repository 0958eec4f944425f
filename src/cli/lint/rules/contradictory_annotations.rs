use crate::lint::{Level, Report, Rule, Subject, http};

pub const RULE: Rule = Rule { name: "contradictory-annotations", level: Level::Warn, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
A tool is marked both read-only and destructive, or its hints contradict its HTTP method.

Clients may run a read-only tool without asking the user, so a wrong hint misleads. `PUT`, `PATCH` and `DELETE` are
not read-only, and `DELETE` is destructive. A `POST` may be read-only, as a search is.";

fn check(subject: &Subject, report: &mut Report) {
    for tool in &subject.tools {
        let (hints, pointer) = (&tool.value["annotations"], tool.at("annotations"));
        if hints["readOnlyHint"] == true && hints["destructiveHint"] == true {
            report
                .at(
                    format!("{pointer}/destructiveHint"),
                    format!("`{}` cannot be both destructive and read-only", tool.name()),
                )
                .related = Some((format!("{pointer}/readOnlyHint"), "marked read-only here"));
        }
    }
    for http::HttpTool { tool, http, pointer } in http::tools(subject) {
        let (hints, method) = (&tool.value["annotations"], http.method());
        let (hint, claim) = match method {
            "PUT" | "PATCH" | "DELETE" if hints["readOnlyHint"] == true => ("readOnlyHint", "read-only"),
            "DELETE" if hints["destructiveHint"] == false => ("destructiveHint", "not destructive"),
            "GET" | "HEAD" if hints["destructiveHint"] == true && hints["readOnlyHint"].is_null() => {
                ("destructiveHint", "destructive")
            }
            _ => continue,
        };
        let message = format!("`{}` is marked {claim}, but sends a {method} request", tool.name());
        report.at(format!("{}/{hint}", tool.at("annotations")), message).related = Some((pointer, "the request"));
    }
}
