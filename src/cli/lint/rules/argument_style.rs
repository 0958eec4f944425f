use crate::lint::{Level, Report, Rule, Subject, http};
use crate::util::plain_text;
use mcp_tools_runtime::manifest::{Place, Style};
use serde_json::json;

pub const RULE: Rule = Rule { name: "argument-style", level: Level::Deny, clients: &[], docs: DOCS, check };

const DOCS: &str = "\
An argument's `style` does not fit its place in the request.

`label` and `matrix` are for the path, `simple` for the path, a header or a cookie, `form` for the query, a cookie or a
form, and `deepObject` for the query or a form. The other styles fit anywhere.";

fn check(subject: &Subject, report: &mut Report) {
    for tool in http::tools(subject) {
        for (name, argument) in &tool.http.arguments {
            let Some(style) = argument.style else { continue };
            let fitting: &[Place] = match style {
                Style::Label | Style::Matrix => &[Place::Path],
                Style::Simple => &[Place::Path, Place::Header, Place::Cookie],
                Style::Form => &[Place::Query, Place::Cookie, Place::Body],
                Style::DeepObject => &[Place::Query, Place::Body],
                Style::SpaceDelimited | Style::PipeDelimited | Style::TabDelimited | Style::Json => continue,
            };
            let place = tool.http.place_of(name);
            if !fitting.contains(&place) {
                let [style, place] = [json!(style), json!(place)].map(|word| plain_text(&word));
                let fitting: Vec<_> = fitting.iter().map(|place| plain_text(&json!(place))).collect();
                let message = format!("`{name}` goes in the {place}, where the style `{style}` does not fit");
                report
                    .at(format!("{}/style", tool.argument_pointer(name)), message)
                    .help(format!("`{style}` is for: {}", fitting.join(", ")));
            }
        }
    }
}
