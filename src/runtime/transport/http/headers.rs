//! What the headers of a request to `/mcp` must say.

use super::response::{Refusal, single_header};
use crate::call::offer;
use crate::call::search::FixedTool;
use crate::model::headers::{decode, name_key};
use crate::model::revision::Revision;
use crate::protocol::message::Call;
use crate::state::server::ServerState;
use axum::http::{HeaderMap, StatusCode, header};
use rmcp::ErrorData;

const VERSION: &str = "mcp-protocol-version";

/// The forms of response that a client takes.
#[derive(Clone, Copy)]
pub(super) struct Accept {
    pub json: bool,
    pub events: bool,
}

fn media_type(value: &str) -> &str {
    value.split(';').next().unwrap_or_default().trim()
}

impl Accept {
    pub fn of(headers: &HeaderMap) -> Self {
        let takes = |names: [&str; 3]| {
            let values = headers.get_all(header::ACCEPT).iter().filter_map(|value| value.to_str().ok());
            let mut ranges = values.flat_map(|value| value.split(',')).map(media_type).peekable();
            ranges.peek().is_none() || ranges.any(|range| names.iter().any(|name| range.eq_ignore_ascii_case(name)))
        };
        Self {
            json: takes(["application/json", "application/*", "*/*"]),
            events: takes(["text/event-stream", "text/*", "*/*"]),
        }
    }
}

pub(super) fn is_json(headers: &HeaderMap) -> bool {
    single_header(headers, "content-type")
        .is_some_and(|value| media_type(value).eq_ignore_ascii_case("application/json"))
}

/// The revision that the header names. Clients that send none speak 2025-03-26.
pub(super) fn revision(headers: &HeaderMap) -> Result<Revision, Box<Refusal>> {
    if !headers.contains_key(VERSION) {
        return Ok(Revision::V2025_03_26);
    }
    single_header(headers, VERSION).and_then(Revision::named).ok_or_else(|| {
        let known = Revision::ALL.map(Revision::name).join(", ");
        Refusal::new(StatusCode::BAD_REQUEST, &format!("MCP-Protocol-Version must be one of {known}"))
    })
}

/// Refuses a request that names its own revision, unless its headers repeat what its body says.
pub(super) fn check_against_body(server: &ServerState, headers: &HeaderMap, call: &Call) -> Result<(), Box<Refusal>> {
    let Some(version) = &call.params.meta.version else { return Ok(()) };
    expect(headers, "MCP-Protocol-Version", Some(version))?;
    if !Revision::named(version).is_some_and(Revision::is_modern) {
        return Ok(());
    }
    expect(headers, "Mcp-Method", Some(&call.method))?;
    let Some(name) = name_key(&call.method).and_then(|key| call.params.text(key)) else { return Ok(()) };
    expect(headers, "Mcp-Name", Some(name))?;
    let is_own_tool = call.method == "tools/call" && FixedTool::named(server, name).is_none();
    let tool = offer::named(server, name).filter(|_| is_own_tool);
    let schemas = tool.as_ref().and_then(|tool| tool.compiled().ok());
    for argument in schemas.iter().flat_map(|schemas| &schemas.header_arguments) {
        expect(headers, &argument.header, argument.text_in(&call.params.arguments).as_deref())?;
    }
    Ok(())
}

fn expect(headers: &HeaderMap, name: &str, in_body: Option<&str>) -> Result<(), Box<Refusal>> {
    let mut values = headers.get_all(name).iter();
    let why = match (values.next(), in_body) {
        (None, None) => return Ok(()),
        (None, Some(_)) => format!("missing {name} header"),
        (Some(value), _) => {
            let sent = value.to_str().ok().and_then(decode).filter(|_| values.next().is_none());
            if sent.is_some() && sent.as_deref() == in_body {
                return Ok(());
            }
            format!("the {name} header does not match the body")
        }
    };
    Err(Refusal::bad_request(ErrorData::header_mismatch(why, None)))
}
