//! Reading a resource.

use super::checks::{admitted, check_environment, check_permissions};
use super::error::CallError;
use super::frame::CallFrame;
use super::input::{self, Retry};
use super::masking::mask_parts;
use super::reply::Reply;
use super::request::Request;
use super::results::too_large;
use crate::model::manifest::{Resource, Returns, Source};
use crate::model::uri_template::UriKey;
use crate::state::catalog::Entry;
use crate::state::server::ServerState;
use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::ErrorData;
use rmcp::model::ResourceContents;
use serde_json::{Map, Value, json};
use std::sync::Arc;

type Found = (Arc<Entry<Resource>>, Map<String, Value>);

/// The resource at `uri` with its variables. A fixed URI comes before any template.
pub(crate) fn find(server: &ServerState, uri: &str) -> Result<Found, ErrorData> {
    let catalog = server.catalog();
    let key = UriKey::new(uri);
    let fixed = catalog.resources.enabled().find(|resource| resource.spec.uri.as_deref() == Some(uri)).or_else(|| {
        catalog.resources.enabled().find(|resource| resource.spec.uri.as_deref().is_some_and(|own| key.matches(own)))
    });
    let templated =
        |resource: &Arc<Entry<Resource>>| Some((resource.clone(), resource.compiled().ok()?.as_ref()?.matches(uri)?));
    let found = fixed
        .map(|resource| (resource.clone(), Map::new()))
        .or_else(|| catalog.resources.enabled().find_map(templated));
    found.ok_or_else(|| not_found(uri))
}

fn not_found(uri: &str) -> ErrorData {
    ErrorData::resource_not_found(format!("unknown resource `{uri:.200}`"), Some(json!({ "uri": uri })))
}

pub(crate) async fn read(
    server: &Arc<ServerState>,
    request: Arc<Request>,
    uri: &str,
    retry: Retry,
) -> Result<Reply, ErrorData> {
    server.until_not_held().await;
    let (resource, variables) = find(server, uri)?;
    input::resume(server, &request, ("resources/read", uri, &Value::Null), retry)?;
    let frame = CallFrame::new(server, &request, &resource.spec.common);
    let read = contents(&frame, &resource, uri, variables);
    match admitted(server, &request, ("resource", resource.name()), read).await {
        Ok(Some(contents)) => Ok(Reply::cacheable(&json!({ "contents": contents }))),
        Ok(None) => Err(not_found(uri)),
        Err(error) => error.into_reply(server, &request),
    }
}

/// `None` if the function says that there is no such resource.
async fn contents(
    frame: &CallFrame,
    resource: &Entry<Resource>,
    uri: &str,
    variables: Map<String, Value>,
) -> Result<Option<Vec<ResourceContents>>, CallError> {
    let Resource { common, mime_type, .. } = &resource.spec;
    check_permissions(&frame.request, common)?;
    check_environment(&frame.server, common)?;
    let mut parts = match resource.spec.source() {
        Some(Source::File(file)) => vec![read_file(&frame.server, &resource.spec, file).await?],
        _ => {
            let mut finished =
                frame.run(common, resource.target.as_ref(), common.time_limit(), variables.into()).await?;
            let mut parts = std::mem::take(&mut finished.chunks);
            if parts.is_empty() && finished.json == "null" {
                return Ok(None);
            }
            if common.returns == Returns::Content {
                parts.extend(finished.into_list()?);
            } else if parts.is_empty() || !matches!(finished.json.as_str(), "null" | "\"\"") {
                parts.push(json!({ "text": finished.into_text() }));
            }
            parts
        }
    };
    mask_parts(frame.mask(), &mut parts);
    let complete = |mut part: Value| {
        if let Some(part) = part.as_object_mut() {
            part.entry("uri").or_insert_with(|| uri.into());
            if let Some(mime_type) = mime_type {
                part.entry("mimeType").or_insert_with(|| mime_type.clone().into());
            }
            if let Some(meta) = &common.meta {
                part.entry("_meta").or_insert_with(|| meta.clone());
            }
        }
        serde_json::from_value(part)
            .map_err(|_| CallError::failed("each part of a resource must be an object with `text` or `blob`"))
    };
    parts.into_iter().map(complete).collect::<Result<_, _>>().map(Some)
}

async fn read_file(server: &ServerState, resource: &Resource, file: &str) -> Result<Value, CallError> {
    let (files, limit, name) =
        (server.catalog().files.clone(), server.settings.limits.max_message_bytes, file.to_owned());
    let read = tokio::task::spawn_blocking(move || files.ok_or(std::io::ErrorKind::NotFound)?.read(&name, limit));
    let bytes = read.await.unwrap_or_else(|error| Err(error.into()));
    let bytes = bytes.map_err(|error| CallError::failed(format!("cannot read {file}: {error}")))?;
    if bytes.len() > limit {
        return Err(too_large(&resource.common, limit));
    }
    let mime_type = resource.mime_type.as_deref().unwrap_or("text/plain");
    let is_binary =
        ["image/", "audio/", "video/", "font/", "application/octet-stream", "application/pdf", "application/zip"];
    let is_binary = is_binary.iter().any(|prefix| mime_type.starts_with(prefix)) && !mime_type.ends_with("+xml");
    Ok(match std::str::from_utf8(&bytes) {
        Ok(text) if !is_binary => json!({ "text": text }),
        _ => json!({ "blob": BASE64_STANDARD.encode(bytes) }),
    })
}
