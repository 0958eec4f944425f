//! The short way for an ordinary `tools/call`.
//!
//! rmcp tries a message against every request type, and copies the arguments and the result several times. This
//! reads the call in one pass and writes the function's JSON straight into the reply. The pipeline between is the
//! same. Anything unusual (another method or revision, a repeated call, a malformed field) is left to rmcp.

use crate::call::request::Request;
use crate::call::tools::{self, Reply};
use crate::model::caller::Identity;
use crate::model::revision::Revision;
use crate::protocol::handler::SERVER_INFO_KEY;
use crate::state::server::ServerState;
use rmcp::ErrorData;
use rmcp::model::RequestId;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::io::{self, Write};
use std::sync::Arc;

pub(crate) const MODERN_VERSION: &str = "2026-07-28";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PlainCall {
    #[serde(rename = "jsonrpc")]
    _jsonrpc: JsonRpc,
    pub id: RequestId,
    #[serde(rename = "method")]
    _method: Method,
    pub params: Params,
}

#[derive(Deserialize)]
enum JsonRpc {
    #[serde(rename = "2.0")]
    V2,
}

#[derive(Deserialize)]
enum Method {
    #[serde(rename = "tools/call")]
    ToolsCall,
}

#[derive(Deserialize)]
enum Version {
    #[serde(rename = "2026-07-28")]
    Modern,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Params {
    pub name: String,
    arguments: Option<Map<String, Value>>,
    #[serde(rename = "_meta", default)]
    pub meta: Meta,
}

#[derive(Deserialize, Default)]
pub(crate) struct Meta {
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    version: Option<Version>,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    capabilities: Option<Map<String, Value>>,
    #[serde(rename = "io.modelcontextprotocol/logLevel")]
    pub log_level: Option<String>,
    #[serde(rename = "progressToken")]
    pub progress_token: Option<RequestId>,
    traceparent: Option<String>,
}

pub(crate) struct Answered {
    id: RequestId,
    revision: Revision,
    pub reply: Result<Reply, ErrorData>,
}

impl PlainCall {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let call: Self =
            serde_json::from_str(std::str::from_utf8(bytes).ok().filter(|text| text.starts_with('{'))?).ok()?;
        (call.params.meta.version.is_some() == call.params.meta.capabilities.is_some()).then_some(call)
    }

    pub fn is_modern(&self) -> bool {
        self.params.meta.version.is_some()
    }

    /// `agreed` gives the revision and capabilities for a call that carries none.
    pub fn request(&mut self, caller: Arc<Identity>, agreed: impl FnOnce() -> (Revision, Arc<Value>)) -> Request {
        let meta = &mut self.params.meta;
        let own = meta.capabilities.take().map(|capabilities| (Revision::V2026_07_28, Arc::new(capabilities.into())));
        let (revision, capabilities) = own.unwrap_or_else(agreed);
        let mut request = Request::new(caller, revision, capabilities);
        request.progress_token = meta.progress_token.take().map(RequestId::into_json_value);
        request.traceparent = meta.traceparent.take();
        request
    }

    pub async fn run(self, server: &Arc<ServerState>, request: Request) -> Answered {
        let (Params { name, arguments, .. }, revision) = (self.params, request.revision);
        let reply =
            tools::call(server, Arc::new(request), &name, arguments.unwrap_or_default().into(), Default::default())
                .await;
        Answered { id: self.id, revision, reply }
    }
}

impl Answered {
    pub fn write(&self, server: &ServerState, out: &mut Vec<u8>) -> io::Result<()> {
        out.write_all(br#"{"jsonrpc":"2.0","id":"#)?;
        serde_json::to_writer(&mut *out, &self.id)?;
        out.write_all(if self.reply.is_ok() { br#","result":"# } else { br#","error":"# })?;
        match &self.reply {
            Err(error) => serde_json::to_writer(&mut *out, error)?,
            Ok(Reply::InputRequired(result)) => serde_json::to_writer(&mut *out, result)?,
            Ok(Reply::Task(result)) => serde_json::to_writer(&mut *out, result)?,
            Ok(Reply::Complete(output)) => {
                out.push(b'{');
                output.write_members(out, self.revision)?;
                if self.revision.is_modern() {
                    write!(out, r#","_meta":{{"{SERVER_INFO_KEY}":"#)?;
                    serde_json::to_writer(&mut *out, &server.catalog().info)?;
                    out.push(b'}');
                }
                out.push(b'}');
            }
        }
        out.write_all(b"}")
    }
}
