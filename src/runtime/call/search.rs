//! The fixed tools of `--search`, which find, describe and call a package's own.

use super::checks::{admitted, check_permissions};
use super::error::CallError;
use super::input::Retry;
use super::reply::{Output, Reply};
use super::request::Request;
use super::{offer, tools};
use crate::model::caller::Identity;
use crate::model::choice::unknown_tag;
use crate::model::manifest::Tool;
use crate::model::ranking::{self, Keywords, MAX_QUERY_LENGTH};
use crate::model::schema::Schema;
use crate::state::catalog::{Catalog, Entry};
use crate::state::server::ServerState;
use rmcp::ErrorData;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

/// In characters. A search result is a hint, and `describe_tool` has the rest.
const MAX_SUMMARY_LENGTH: usize = 160;
/// How much of the search tool's description may go to tags, in bytes.
const TAG_LIST_SIZE: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FixedTool {
    Search,
    Describe,
    CallRead,
    CallWrite,
}

impl FixedTool {
    const ALL: [Self; 4] = [Self::Search, Self::Describe, Self::CallRead, Self::CallWrite];

    fn served(server: &ServerState) -> impl Iterator<Item = Self> {
        let choice = &server.settings.choice;
        Self::ALL.into_iter().filter(|&tool| choice.search && !(choice.read_only && tool == Self::CallWrite))
    }

    pub fn named(server: &ServerState, name: &str) -> Option<Self> {
        Self::served(server).find(|tool| tool.name() == name)
    }

    fn caller_of(tool: &Tool) -> Self {
        if tool.is_read_only() { Self::CallRead } else { Self::CallWrite }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Search => "search_tools",
            Self::Describe => "describe_tool",
            Self::CallRead => "call_read_tool",
            Self::CallWrite => "call_write_tool",
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Search => {
                "Find this server's tools by keywords, best first. Start here, and try other words if none fits. \
                 Then get a tool's arguments from describe_tool."
            }
            Self::Describe => "Get the whole description and the input schema of a tool that search_tools found.",
            Self::CallRead => "Call a tool that only reads: one that search_tools marks readOnly.",
            Self::CallWrite => "Call a tool that may change or delete something: one that is not marked readOnly.",
        }
    }

    fn annotations(self) -> Value {
        match self {
            Self::Search | Self::Describe => json!({ "readOnlyHint": true, "openWorldHint": false }),
            Self::CallRead => json!({ "readOnlyHint": true }),
            Self::CallWrite => json!({ "readOnlyHint": false, "destructiveHint": true }),
        }
    }

    fn input_schema(self) -> Value {
        let name = json!({ "type": "string", "description": "The tool's name" });
        let properties = match self {
            Self::Search => json!({
                "query": {
                    "type": "string",
                    "maxLength": MAX_QUERY_LENGTH,
                    "description": "An action and its object, such as `list issues`. Without it, all tools match",
                },
                "tag": { "type": "string", "description": "Only tools with this tag" },
                "limit": { "type": "integer", "minimum": 1, "maximum": 50, "default": 10, "description": "How many" },
                "offset": { "type": "integer", "minimum": 0, "default": 0, "description": "How many to skip" },
            }),
            Self::Describe => json!({ "name": name }),
            Self::CallRead | Self::CallWrite => json!({
                "name": name,
                "arguments": {
                    "type": "object",
                    "additionalProperties": true,
                    "description": "Its arguments, as describe_tool gives their schema",
                },
            }),
        };
        let mut schema = json!({ "type": "object", "properties": properties, "additionalProperties": false });
        if self != Self::Search {
            schema["required"] = json!(["name"]);
        }
        schema
    }

    fn check(self, server: &ServerState, arguments: &mut Value) -> Result<(), CallError> {
        static SCHEMAS: LazyLock<[Schema; 4]> =
            LazyLock::new(|| FixedTool::ALL.map(|tool| Schema::new(&tool.input_schema()).expect("it is valid")));
        let prepared = SCHEMAS[self as usize].prepare_masking(arguments, &|text| server.secrets.mask(text));
        prepared.map_err(|problems| CallError::invalid_arguments(self.name(), &problems))
    }
}

/// What `tools/list` gives under `--search`.
pub(crate) fn listed(server: &ServerState, catalog: &Catalog, caller: &Identity) -> Vec<Tool> {
    let entry = |fixed: FixedTool| {
        let tags = if fixed == FixedTool::Search { tag_list(offer::all(server, catalog, caller)) } else { None };
        let description = format!("{}{}", fixed.description(), tags.unwrap_or_default());
        let mut tool = Tool::new(fixed.name(), &description, fixed.input_schema());
        tool.common.annotations = Some(fixed.annotations());
        tool
    };
    FixedTool::served(server).map(entry).collect()
}

/// Tells the model what there is to find: the tags, the most used first.
fn tag_list<'a>(tools: impl Iterator<Item = &'a Arc<Entry<Tool>>>) -> Option<String> {
    let mut uses = BTreeMap::<&str, usize>::new();
    for tag in tools.flat_map(|tool| &tool.spec.tags) {
        *uses.entry(tag).or_default() += 1;
    }
    let mut tags = Vec::from_iter(uses);
    tags.sort_by_key(|&(_, uses)| std::cmp::Reverse(uses));
    let mut size = 0;
    let fits = |tag: &&str| {
        size += tag.len() + ", ".len();
        size <= TAG_LIST_SIZE
    };
    let shown: Vec<_> = tags.iter().map(|&(tag, _)| tag).take_while(fits).collect();
    let ending = if shown.len() < tags.len() { ", and more" } else { "" };
    (!shown.is_empty()).then(|| format!(" The tags are: {}{ending}.", shown.join(", ")))
}

/// The package's tool that a `tools/call` would run, directly or through a caller.
pub(crate) fn target(server: &ServerState, name: &str, arguments: &Value) -> Option<Arc<Entry<Tool>>> {
    match FixedTool::named(server, name) {
        None => offer::named(server, name),
        Some(FixedTool::CallRead | FixedTool::CallWrite) => offer::named(server, arguments["name"].as_str()?),
        Some(FixedTool::Search | FixedTool::Describe) => None,
    }
}

/// A client's `tools/call` of a fixed tool.
pub(crate) async fn call(
    server: &Arc<ServerState>,
    request: Arc<Request>,
    fixed: FixedTool,
    mut arguments: Value,
    retry: Retry,
) -> Result<Reply, ErrorData> {
    server.until_not_held().await;
    let caller = &request.caller;
    let checked = fixed.check(server, &mut arguments);
    let name = arguments["name"].as_str().unwrap_or_default();
    let (recorded_as, outcome) = match (checked, fixed) {
        (Err(error), _) => (fixed.name(), Err(error)),
        (Ok(()), FixedTool::Search) => (fixed.name(), search(server, caller, &arguments)),
        (Ok(()), FixedTool::Describe) => (fixed.name(), describe(server, caller, name)),
        (Ok(()), FixedTool::CallRead | FixedTool::CallWrite) => match offer::named(server, name) {
            None => (fixed.name(), Err(CallError::Refused(offer::refusal(server, caller, name)))),
            Some(tool) if fixed == FixedTool::CallRead && !tool.spec.is_read_only() => {
                let why = format!("`{name}` is not read-only; call it with `{}`", FixedTool::CallWrite.name());
                (name, check_permissions(&request, &tool.spec.common).and(Err(CallError::Refused(why))))
            }
            Some(tool) => {
                let own = arguments.get_mut("arguments").map_or_else(|| json!({}), Value::take);
                return tools::call_found(server, request, tool, own, retry).await;
            }
        },
    };
    Ok(Reply::Tool(match admitted(server, &request, ("tool", recorded_as), async { outcome }).await {
        Ok(result) => Output::Json { json: result.to_string(), has_schema: false, note: None },
        Err(error) => Output::Error { message: error.message(server), fault: None },
    }))
}

fn search(server: &ServerState, caller: &Identity, arguments: &Value) -> Result<Value, CallError> {
    let mut tools: Vec<_> = offer::all(server, &server.catalog(), caller).cloned().collect();
    if let Some(tag) = arguments["tag"].as_str().filter(|tag| !tag.is_empty()) {
        let known: BTreeSet<_> = tools.iter().flat_map(|tool| &tool.spec.tags).map(String::as_str).collect();
        if !known.contains(tag) {
            return Err(CallError::Refused(unknown_tag(tag, known)));
        }
        tools.retain(|tool| tool.spec.tags.iter().any(|own| own == tag));
    }
    let query = arguments["query"].as_str().unwrap_or_default().trim();
    if !query.is_empty() {
        tools = best_first(tools, query);
    }
    let number = |key: &str| arguments[key].as_f64().unwrap_or_default() as usize;
    let page: Vec<_> =
        tools.iter().skip(number("offset")).take(number("limit")).map(|tool| brief(&tool.spec)).collect();
    Ok(json!({ "tools": page, "total": tools.len() }))
}

fn best_first(tools: Vec<Arc<Entry<Tool>>>, query: &str) -> Vec<Arc<Entry<Tool>>> {
    let keywords: Vec<_> = tools.iter().map(|tool| tool.keywords.get_or_init(|| Keywords::of(&tool.spec))).collect();
    let scored = ranking::scores(query, &keywords).into_iter().zip(tools);
    let scored = scored.map(|(score, tool)| (if tool.name() == query { f32::INFINITY } else { score }, tool));
    let mut matching: Vec<_> = scored.filter(|(score, _)| *score > 0.0).collect();
    matching.sort_by(|(one, _), (other, _)| other.total_cmp(one));
    matching.into_iter().map(|(_, tool)| tool).collect()
}

fn brief(tool: &Tool) -> Value {
    let (summary, _) = ranking::split_summary(tool.common.description.as_deref().unwrap_or_default());
    let ending = if summary.chars().count() > MAX_SUMMARY_LENGTH { "..." } else { "" };
    let description = format!("{summary:.MAX_SUMMARY_LENGTH$}{ending}");
    json!({ "name": tool.common.name, "description": description, "readOnly": tool.is_read_only() })
}

fn describe(server: &ServerState, caller: &Identity, name: &str) -> Result<Value, CallError> {
    let found = offer::named(server, name).filter(|tool| caller.may_use(&tool.spec.common));
    let tool = &found.ok_or_else(|| CallError::Refused(offer::refusal(server, caller, name)))?.spec;
    let members = [
        ("name", json!(name)),
        ("title", json!(tool.common.title)),
        ("description", json!(tool.common.description)),
        ("inputSchema", tool.input_schema.clone()),
        ("outputSchema", json!(tool.output_schema)),
        ("annotations", json!(offer::without_own_keys(&tool.common.annotations))),
        ("callWith", json!(FixedTool::caller_of(tool).name())),
    ];
    Ok(members.into_iter().filter(|(_, value)| !value.is_null()).collect())
}
