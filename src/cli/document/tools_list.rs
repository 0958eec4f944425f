//! Reading a `tools/list` result as other servers write it.

use mcp_tools_runtime::schema::filter_entries;
use serde_json::Value;

/// Where the list of tools is, in a manifest, a bare result or a JSON-RPC reply.
pub fn tools_pointer(value: &Value) -> &'static str {
    if value["result"].is_object() { "/result/tools" } else { "/tools" }
}

/// Drops the `null`s that many servers write for absent keys. Those in data, such as a `const` or an `enum`, stay.
pub fn without_nulls(value: &Value) -> Value {
    filter_entries(value, |keyword, value| !value.is_null() || keyword == Some("const"))
}
