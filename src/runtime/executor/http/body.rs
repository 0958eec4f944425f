//! Writes a request's body in the media type that the manifest declares.

use super::error::HttpError;
use super::file::File;
use super::multipart::Multipart;
use super::path::Given;
use super::{media, style};
use crate::model::manifest::{HttpBody, Style};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};

pub(super) struct Written {
    pub media_type: String,
    pub bytes: Vec<u8>,
}

/// `given` are the arguments that go to the body.
pub(super) fn write(body: &HttpBody, given: &[Given]) -> Result<Written, HttpError> {
    let declared = body.media_type.as_deref().unwrap_or(media::JSON);
    let essence = media::essence(declared);
    let has_fields = essence == media::FORM || essence.starts_with("multipart/");
    let whole = match given {
        [only] if body.argument.as_deref() == Some(only.argument) => only,
        _ if body.argument.is_some() => {
            return Err(HttpError::Setup("one argument is the whole body, so no other can be `in: body`".into()));
        }
        _ if has_fields => return fields(declared, given),
        _ if media::is_json(&essence) || essence == "*/*" => return Ok(json(declared, &object(given)?)),
        [only] => only,
        _ => return Err(HttpError::Setup(format!("a body of type {declared} needs `body.argument`"))),
    };
    match whole.value {
        Value::Object(members) if has_fields && !whole.how.file => {
            let members = members.iter().map(|(wire_name, value)| Given { wire_name, value, ..*whole });
            fields(declared, &members.collect::<Vec<_>>())
        }
        _ if essence.starts_with("multipart/") => fields(declared, given),
        value if whole.how.file => {
            let file = File::of(whole.argument, value)?;
            let media_type = file.media_type.unwrap_or(concrete_or(declared, media::BYTES)).into();
            Ok(Written { media_type, bytes: file.bytes })
        }
        Value::String(text) if !media::is_json(&essence) => {
            Ok(Written { media_type: concrete_or(declared, "text/plain").into(), bytes: text.as_str().into() })
        }
        value => Ok(json(declared, value)),
    }
}

fn concrete_or<'a>(declared: &'a str, other: &'a str) -> &'a str {
    if media::is_concrete(declared) { declared } else { other }
}

fn json(declared: &str, value: &Value) -> Written {
    Written { media_type: concrete_or(declared, media::JSON).into(), bytes: value.to_string().into() }
}

/// JSON cannot hold bytes, so a file in it is base64.
fn object(given: &[Given]) -> Result<Value, HttpError> {
    let mut members = Map::new();
    for &Given { argument, wire_name, value, how } in given {
        let base64 = |file| File::of(argument, file).map(|file| Value::from(BASE64_STANDARD.encode(file.bytes)));
        let member = match value {
            _ if !how.file || value.is_null() => value.clone(),
            Value::Array(files) => files.iter().map(base64).collect::<Result<_, _>>()?,
            file => base64(file)?,
        };
        members.insert(wire_name.into(), member);
    }
    Ok(members.into())
}

fn fields(declared: &str, given: &[Given]) -> Result<Written, HttpError> {
    let essence = media::essence(declared);
    if essence == media::FORM {
        return Ok(Written { media_type: declared.into(), bytes: form(given)?.into() });
    }
    let mut multipart = Multipart::new();
    for field in given {
        multipart.add(field)?;
    }
    Ok(Written { media_type: format!("{essence}; boundary={}", multipart.boundary), bytes: multipart.finish() })
}

fn form(given: &[Given]) -> Result<String, HttpError> {
    let mut pairs = Vec::new();
    for &Given { argument, wire_name, value, how } in given {
        if how.file && !value.is_null() {
            for file in style::items_of(value) {
                pairs.push((style::encode(wire_name), style::encode_bytes(&File::of(argument, file)?.bytes)));
            }
            continue;
        }
        // `form` would lose an object's name, and APIs that take objects in a form read brackets.
        let is_nested = how.explode.is_none() && style::items_of(value).iter().any(Value::is_object);
        let style = how.style.unwrap_or(if is_nested { Style::DeepObject } else { Style::Form });
        pairs.extend(style::pairs(wire_name, value, style, how.explode, style::encode));
    }
    Ok(style::join(&pairs, "&"))
}
