//! What a request is answered with, and how that is written for the client's revision.

use crate::model::revision::Revision;
use rmcp::model::RequestId;
use serde::Serialize;
use serde_json::{Value, json};
use std::io::{self, Write};

/// The result of a request. Except for a tool's, it is a JSON object as text.
pub(crate) enum Reply {
    Tool(Output),
    Complete(String),
    /// A list or a resource, for which a modern client expects cache hints.
    Cacheable(String),
    InputRequired(String),
    Task(String),
    /// The end of the `subscriptions/listen` request with this id.
    ListeningEnded(RequestId),
}

/// What a tool gave.
pub(crate) enum Output {
    /// The function's JSON, passed on without being parsed again.
    Json {
        json: String,
        has_schema: bool,
        /// A second block of text, such as what was left out of an API's reply.
        note: Option<String>,
    },
    Content(Vec<Value>),
    /// `fault` goes into `_meta`, where `cargo mcp test` looks for it.
    Error {
        message: String,
        fault: Option<&'static str>,
    },
}

impl Reply {
    pub fn empty() -> Self {
        Self::Complete("{}".into())
    }

    pub fn cacheable(result: &impl Serialize) -> Self {
        Self::Cacheable(serde_json::to_string(result).expect("its keys are strings"))
    }

    /// Writes the result. A modern client is also told its type, and by `server_info` who sends it.
    pub fn write(&self, out: &mut Vec<u8>, revision: Revision, server_info: &Value) -> io::Result<()> {
        match self {
            Self::Tool(output) => {
                out.push(b'{');
                output.write_members(out, revision)?;
            }
            Self::ListeningEnded(_) => out.push(b'{'),
            Self::Complete(json) | Self::Cacheable(json) | Self::InputRequired(json) | Self::Task(json) => {
                out.write_all(json.strip_suffix('}').unwrap_or(json).as_bytes())?;
            }
        }
        let fault = match self {
            Self::Tool(Output::Error { fault: Some(fault), .. }) => Some(format!(r#""cargo-mcp/fault":"{fault}""#)),
            _ => None,
        };
        if revision.is_modern() {
            if !out.ends_with(b"{") {
                out.push(b',');
            }
            out.write_all(match self {
                Self::Tool(_) | Self::Complete(_) | Self::ListeningEnded(_) => br#""resultType":"complete""#,
                // What a caller sees depends on its permissions, and a reload can change it at any time.
                Self::Cacheable(_) => br#""resultType":"complete","ttlMs":0,"cacheScope":"private""#,
                Self::InputRequired(_) => br#""resultType":"input_required""#,
                Self::Task(_) => br#""resultType":"task""#,
            })?;
            out.write_all(br#","_meta":{"io.modelcontextprotocol/serverInfo":"#)?;
            serde_json::to_writer(&mut *out, server_info)?;
            if let Self::ListeningEnded(id) = self {
                write!(out, r#","io.modelcontextprotocol/subscriptionId":{}"#, json!(id))?;
            }
            if let Some(fault) = fault {
                write!(out, ",{fault}")?;
            }
            out.push(b'}');
        } else if let Some(fault) = fault {
            write!(out, r#","_meta":{{{fault}}}"#)?;
        }
        out.write_all(b"}")
    }
}

impl Output {
    /// Writes the members of the MCP result, without its braces.
    fn write_members(&self, out: &mut Vec<u8>, revision: Revision) -> io::Result<()> {
        out.write_all(br#""content":"#)?;
        match self {
            Self::Json { json, has_schema, note } => {
                let is_string = json.starts_with('"');
                out.write_all(br#"[{"type":"text","text":"#)?;
                if is_string {
                    out.write_all(json.as_bytes())?
                } else {
                    serde_json::to_writer(&mut *out, json)?
                }
                if let Some(note) = note {
                    out.write_all(br#"},{"type":"text","text":"#)?;
                    serde_json::to_writer(&mut *out, note)?;
                }
                out.write_all(b"}]")?;
                let is_structured = match revision {
                    Revision::V2026_07_28 => *has_schema || !(is_string || json == "null"),
                    _ => revision >= Revision::V2025_06_18 && json.starts_with('{'),
                };
                if is_structured {
                    out.write_all(br#","structuredContent":"#)?;
                    out.write_all(json.as_bytes())?;
                }
            }
            Self::Content(blocks) => serde_json::to_writer(&mut *out, blocks)?,
            Self::Error { message, .. } => {
                serde_json::to_writer(&mut *out, &json!([{ "type": "text", "text": message }]))?;
                out.write_all(br#","isError":true"#)?;
            }
        }
        Ok(())
    }
}
