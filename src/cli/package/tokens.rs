//! Estimates how much of a model's context a list of tools takes.

use serde_json::Value;

/// A rough average for JSON and English.
const BYTES_PER_TOKEN: usize = 4;

/// The cost of the parts that clients give to the model. `tool` is an entry of a manifest or of a `tools/list` result.
pub fn of_tool(tool: &Value) -> usize {
    let bytes: usize = ["name", "description", "inputSchema"].iter().map(|key| tool[key].to_string().len()).sum();
    bytes.div_ceil(BYTES_PER_TOKEN)
}

/// The cost of a whole list. A tool that starts switched off is not listed, and so costs nothing.
pub fn of_list<'a>(tools: impl IntoIterator<Item = &'a Value>) -> usize {
    tools.into_iter().filter(|tool| tool["enabled"] != false).map(of_tool).sum()
}
