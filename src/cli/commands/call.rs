use super::flags::{Format, LaunchFlags, PackagePath, parse_assignment};
use super::shell::{self, Stderr};
use super::terminal::{self, Terminal};
use crate::client::{self, Client, connect};
use crate::ops::sync;
use crate::util::error::{Cannot, Error, Result};
use crate::util::files;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use mcp_tools_runtime::{Revision, Settings, ToolChoice, parse_exactly};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub(super) struct Protocol {
    /// The revision of MCP to speak [default: the newest that the server has]
    #[arg(long = "protocol", value_name = "REVISION", value_parser = revision_parser())]
    pub revision: Option<Revision>,
}

fn revision_parser() -> impl TypedValueParser<Value = Revision> {
    PossibleValuesParser::new(Revision::ALL.map(Revision::name))
        .try_map(|name| Revision::named(&name).ok_or("it is not a revision"))
}

/// Which server to talk to, and how to print what it says.
#[derive(Args)]
pub(super) struct Connection {
    #[command(flatten)]
    package: PackagePath,
    /// Use any server in place of the package: a command line, or a URL (with the token in MCP_TOKEN)
    #[arg(long, value_name = "CMD|URL", conflicts_with_all = ["path", "grant", "release", "node", "debug"])]
    #[arg(conflicts_with_all = ["member", "env_file", "features", "all_features", "no_default_features"])]
    server: Option<String>,
    #[command(flatten)]
    launch: LaunchFlags,
    #[command(flatten)]
    protocol: Protocol,
    /// Give up after this long without an answer or progress [default: 2m for a list, 10m for a call with --server]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,
    /// Grant a permission
    #[arg(long, value_name = "PERMISSION", value_delimiter = ',')]
    pub grant: Vec<String>,
    /// Log every message to stderr, and put stacks in errors
    #[arg(long)]
    debug: bool,
    /// `json` prints the MCP result
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

impl Connection {
    pub fn open(&self) -> Result<Client> {
        self.open_with(ToolChoice::default())
    }

    pub fn open_with(&self, choice: ToolChoice) -> Result<Client> {
        Ok(self.open_for(None, choice, false)?.0)
    }

    /// Also gives the input schema of `tool`. An unknown tool is refused before the server starts.
    fn open_for(&self, tool: Option<&str>, choice: ToolChoice, has_answers: bool) -> Result<(Client, Value)> {
        let can_elicit = has_answers || shell::is_interactive();
        let options =
            client::Options { can_elicit, can_sample: false, revision: self.protocol.revision, timeout: self.timeout };
        let find = |tools: Vec<(&str, &Value)>| {
            let Some(wanted) = tool else { return Ok(Value::Null) };
            let hint = || mcp_tools_runtime::suggest::hint(wanted, tools.iter().map(|(name, _)| *name));
            let found = tools.iter().find(|(name, _)| *name == wanted).map(|&(_, schema)| schema.clone());
            found.ok_or_else(|| Error::package(format!("unknown tool `{wanted}`")).help(hint()))
        };
        if let Some(server) = &self.server {
            if !choice.tags.is_empty() || choice.read_only || choice.search {
                return Err(Error::usage("--tag, --read-only and --search cannot be used with --server")
                    .help("give them to that server itself"));
            }
            let mut client = connect::remote(server, options)?;
            let tools = if tool.is_some() { client.list("tools/list", "tools")? } else { Vec::new() };
            return Ok((client, find(tools.iter().map(name_and_schema).collect())?));
        }
        let runnable = sync::runnable(self.package.find()?, &self.launch.options(), &Stderr)?;
        let manifest = &runnable.package.manifest;
        let choice = choice.completed(manifest, &runnable.package.environment()?).map_err(Error::usage)?;
        let own = || manifest.tools.iter().map(|tool| (tool.common.name.as_str(), &tool.input_schema));
        // Only the server knows the tools that `--search` adds.
        let schema = if choice.search { None } else { Some(find(own().collect())?) };
        let settings = Settings { grant: self.grant.clone(), debug: self.debug, choice, ..Settings::default() };
        let mut client = connect::local(runnable.prepare(&self.launch.options(), &Stderr)?, settings, options)?;
        let schema = match schema {
            Some(schema) => schema,
            None => {
                let listed = client.list("tools/list", "tools")?;
                let mut tools: Vec<_> = own().collect();
                tools.splice(..0, listed.iter().map(name_and_schema));
                find(tools)?
            }
        };
        Ok((client, schema))
    }
}

fn name_and_schema(listed: &Value) -> (&str, &Value) {
    (listed["name"].as_str().unwrap_or_default(), &listed["inputSchema"])
}

#[derive(Args)]
struct Arguments {
    /// Arguments, each read as its schema's type; repeat a name to make a list
    #[arg(value_name = "NAME=VALUE", value_parser = parse_argument)]
    assignments: Vec<(String, String)>,
    /// Arguments as a JSON object, or @FILE that holds one; @- is standard input
    #[arg(long, value_name = "ARGUMENTS")]
    json: Option<String>,
}

fn parse_argument(text: &str) -> std::result::Result<(String, String), &'static str> {
    parse_assignment(text).map_err(|_| "write it as NAME=VALUE, or give a JSON object with --json")
}

impl Arguments {
    /// Read before connecting, so that a mistake in it costs no build.
    fn json(&self) -> Result<Map<String, Value>> {
        let Some(json) = &self.json else { return Ok(Map::new()) };
        let (source, text) = match json.strip_prefix('@') {
            Some("-") => ("standard input", std::io::read_to_string(std::io::stdin()).cannot("read standard input")?),
            Some(file) => (file, files::read_text(file.as_ref())?),
            None => ("--json", json.clone()),
        };
        parse_exactly(files::without_bom(&text))
            .and_then(|value| serde_json::from_value(value).map_err(|error| error.to_string()))
            .map_err(|error| Error::usage(format!("{source} must be a JSON object: {error}")))
    }
}

#[derive(Args)]
struct Saving {
    /// The folder for images and other binary content
    #[arg(long, value_name = "DIR", default_value = ".")]
    output_dir: PathBuf,
}

#[derive(Args)]
pub struct Call {
    tool: String,
    #[command(flatten)]
    arguments: Arguments,
    /// Fill in this field of a form that the tool shows, and send the form without asking
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_assignment)]
    answer: Vec<(String, String)>,
    #[command(flatten)]
    saving: Saving,
    #[command(flatten)]
    connection: Connection,
    #[command(flatten)]
    choice: ToolChoice,
}

impl Call {
    pub fn execute(self) -> Result {
        let mut arguments = self.arguments.json()?;
        let (mut client, schema) = self.connection.open_for(Some(&self.tool), self.choice, !self.answer.is_empty())?;
        arguments.extend(terminal::typed_arguments(&schema, &self.arguments.assignments)?);
        if shell::is_interactive() {
            terminal::ask_for_properties(&schema, &mut arguments, false)?;
        }
        let result = client.request(
            "tools/call",
            json!({ "name": self.tool, "arguments": arguments }),
            &mut Terminal::answering(self.answer),
        )?;
        drop(client);
        let blocks = result["content"].as_array().into_iter().flatten();
        match (self.connection.format, result["isError"] == true) {
            (Format::Json, false) => print_result(&result),
            (Format::Json, true) => shell::json(&result).and(Err(Error::package(format!("`{}` failed", self.tool)))),
            (Format::Human, false) if blocks.clone().next().is_none() => {
                result.get("structuredContent").map_or(Ok(()), shell::data)
            }
            (Format::Human, false) => {
                blocks.into_iter().try_for_each(|block| terminal::show(block, &self.tool, &self.saving.output_dir))
            }
            (Format::Human, true) => {
                let text = blocks.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n");
                Err(Error::package(if text.is_empty() {
                    format!("`{}` failed with no message", self.tool)
                } else {
                    text
                }))
            }
        }
    }
}

/// Parsing has rounded any integer past 64 bits in `structuredContent`. The text that repeats it has all the digits.
fn print_result(result: &Value) -> Result {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Exact<'a> {
        #[serde(flatten)]
        others: Map<String, Value>,
        structured_content: &'a RawValue,
    }
    let is_rounded_in_result = |text: &&str| {
        parse_exactly(text).is_err()
            && serde_json::from_str::<Value>(text).is_ok_and(|rounded| rounded == result["structuredContent"])
    };
    let mut texts = result["content"].as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
    let Some(structured_content) = texts.find(is_rounded_in_result).and_then(|text| serde_json::from_str(text).ok())
    else {
        return shell::json(result);
    };
    let mut others = result.as_object().cloned().unwrap_or_default();
    others.shift_remove("structuredContent");
    shell::json(&Exact { others, structured_content })
}

#[derive(Args)]
pub struct Read {
    uri: String,
    #[command(flatten)]
    saving: Saving,
    #[command(flatten)]
    connection: Connection,
}

impl Read {
    pub fn execute(self) -> Result {
        let result =
            self.connection.open()?.request("resources/read", json!({ "uri": self.uri }), &mut Terminal::default())?;
        if self.connection.format == Format::Json {
            return shell::json(&result);
        }
        let name = self.uri.rsplit('/').find(|step| !step.is_empty()).unwrap_or_default();
        terminal::show_contents(result["contents"].as_array().map_or(&[], Vec::as_slice), name, &self.saving.output_dir)
    }
}

#[derive(Args)]
pub struct Prompt {
    name: String,
    #[command(flatten)]
    arguments: Arguments,
    #[command(flatten)]
    saving: Saving,
    #[command(flatten)]
    connection: Connection,
}

impl Prompt {
    pub fn execute(self) -> Result {
        let mut arguments = self.arguments.json()?;
        arguments.extend(terminal::typed_arguments(&Value::Null, &self.arguments.assignments)?);
        let params = json!({ "name": self.name, "arguments": arguments });
        let result = self.connection.open()?.request("prompts/get", params, &mut Terminal::default())?;
        if self.connection.format == Format::Json {
            return shell::json(&result);
        }
        let messages = result["messages"].as_array().map_or(&[][..], Vec::as_slice);
        for message in messages {
            if messages.len() > 1 {
                shell::data(format_args!("[{}]", message["role"].as_str().unwrap_or_default()))?;
            }
            terminal::show(&message["content"], &self.name, &self.saving.output_dir)?;
        }
        Ok(())
    }
}
