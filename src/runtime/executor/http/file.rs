//! An argument that is a file. It holds the content, so a caller can never have a file of the server's read.

use super::error::HttpError;
use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use serde_json::Value;

const FORMS: &str = "a file is its text, or an object with either `text` or `base64`; a path is not read";

pub(super) struct File<'a> {
    pub bytes: Vec<u8>,
    /// Without any folders.
    pub name: Option<&'a str>,
    pub media_type: Option<&'a str>,
}

impl<'a> File<'a> {
    pub fn of(argument: &str, value: &'a Value) -> Result<Self, HttpError> {
        let refuse = |why: &str| HttpError::argument(argument, why);
        let bytes = match (value.as_str().or(value["text"].as_str()), value["base64"].as_str()) {
            (Some(text), None) => text.into(),
            (None, Some(base64)) => decode(base64).ok_or_else(|| refuse("its `base64` is not valid base64"))?,
            _ => return Err(refuse(FORMS)),
        };
        let name = value["filename"].as_str().and_then(|path| path.rsplit(['/', '\\']).next());
        let media_type = value["contentType"].as_str().filter(|media_type| !media_type.is_empty());
        if media_type.is_some_and(|media_type| media_type.parse::<mime::Mime>().is_err()) {
            return Err(refuse("its `contentType` is not a media type, such as image/png"));
        }
        Ok(Self { bytes, name: name.filter(|name| !matches!(*name, "" | "." | "..")), media_type })
    }
}

/// Takes either alphabet, with or without padding and line breaks.
fn decode(base64: &str) -> Option<Vec<u8>> {
    let joined: String = base64.split_ascii_whitespace().collect();
    let unpadded = joined.trim_end_matches('=');
    BASE64_STANDARD_NO_PAD.decode(unpadded).or_else(|_| BASE64_URL_SAFE_NO_PAD.decode(unpadded)).ok()
}
