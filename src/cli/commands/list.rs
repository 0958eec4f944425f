use super::call::Connection;
use super::shell;
use crate::package::tokens;
use crate::util::count;
use crate::util::error::Result;
use clap::Args;
use mcp_tools_runtime::ToolChoice;
use serde_json::{Value, json};

const MAX_DESCRIPTION_WIDTH: usize = 70;

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    connection: Connection,
    #[command(flatten)]
    choice: ToolChoice,
}

impl List {
    pub fn execute(mut self) -> Result {
        if self.connection.grant.is_empty() {
            self.connection.grant.push("*".into());
        }
        let mut client = self.connection.open_with(self.choice)?;
        let tools = client.list("tools/list", "tools")?;
        let mut list = |capability, method, key| {
            if client.may_have(capability) { client.list(method, key) } else { Ok(Vec::new()) }
        };
        let resources = list("resources", "resources/list", "resources")?;
        let templates = list("resources", "resources/templates/list", "resourceTemplates")?;
        let prompts = list("prompts", "prompts/list", "prompts")?;
        if self.connection.format == super::flags::Format::Json {
            return shell::json(
                &json!({ "tools": tools, "resources": resources, "resourceTemplates": templates, "prompts": prompts }),
            );
        }
        let text = |value: &Value| value.as_str().unwrap_or_default().replace(char::is_control, " ");
        let tool_rows = tools.iter().map(|tool| {
            [
                format!("{}({})", text(&tool["name"]), tool_arguments(tool)),
                format!("~{}", tokens::of_tool(tool)),
                summary(tool),
            ]
        });
        let resource_rows = resources.iter().chain(&templates);
        let resource_rows = resource_rows
            .map(|it| [text(it.get("uri").unwrap_or(&it["uriTemplate"])), text(&it["mimeType"]), summary(it)]);
        let prompt_rows = prompts.iter().map(|prompt| {
            let arguments = prompt["arguments"].as_array().into_iter().flatten();
            [
                text(&prompt["name"]),
                signature(arguments.map(|it| (it["name"].as_str().unwrap_or_default(), it["required"] == true))),
                summary(prompt),
            ]
        });
        let tables = [
            table(["TOOL", "TOKENS", "DESCRIPTION"], tool_rows.collect()),
            table(["RESOURCE", "TYPE", "DESCRIPTION"], resource_rows.collect()),
            table(["PROMPT", "ARGUMENTS", "DESCRIPTION"], prompt_rows.collect()),
        ];
        shell::data(tables.into_iter().flatten().collect::<Vec<_>>().join("\n\n"))?;
        shell::status(
            "Listed",
            format_args!("{}, about {} tokens of context", count(tools.len(), "tool"), tokens::of_list(&tools)),
        );
        Ok(())
    }
}

fn tool_arguments(tool: &Value) -> String {
    let schema = &tool["inputSchema"];
    let is_required =
        |name: &str| schema["required"].as_array().is_some_and(|required| required.iter().any(|other| other == name));
    signature(
        schema["properties"].as_object().into_iter().flatten().map(|(name, _)| (name.as_str(), is_required(name))),
    )
}

fn signature<'a>(arguments: impl Iterator<Item = (&'a str, bool)>) -> String {
    let arguments: Vec<_> =
        arguments.map(|(name, is_required)| format!("{name}{}", if is_required { "" } else { "?" })).collect();
    shortened(&arguments.join(", "), 36)
}

fn summary(entry: &Value) -> String {
    shortened(
        entry["description"].as_str().unwrap_or_default().trim().lines().next().unwrap_or_default(),
        MAX_DESCRIPTION_WIDTH,
    )
}

fn shortened(text: &str, width: usize) -> String {
    let text = text.replace(char::is_control, " ");
    if text.chars().count() <= width { text } else { format!("{text:.0$}...", width - 3) }
}

fn table(heading: [&str; 3], rows: Vec<[String; 3]>) -> Option<String> {
    if rows.is_empty() {
        return None;
    }
    let rows = [vec![heading.map(String::from)], rows].concat();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let (first, second) = (width(0)?, width(1)?);
    let lines = rows.iter().map(|[a, b, c]| format!("{a:first$}  {b:second$}  {c}").trim_end().to_owned());
    Some(lines.collect::<Vec<_>>().join("\n"))
}
