//! Writes a multipart body.

use super::error::HttpError;
use super::file::File;
use super::path::Given;
use super::{media, style};
use crate::model::manifest::Style;
use crate::support::random_id;

pub(super) struct Multipart {
    /// Unguessable, so no content can end its own part.
    pub boundary: String,
    bytes: Vec<u8>,
}

impl Multipart {
    pub fn new() -> Self {
        Self { boundary: random_id(), bytes: Vec::new() }
    }

    pub fn add(&mut self, &Given { argument, wire_name: name, value, how }: &Given) -> Result<(), HttpError> {
        let declared = how.content_type.as_deref().filter(|declared| media::is_concrete(declared));
        if how.file {
            for item in style::items_of(value).iter().filter(|item| !item.is_null()) {
                let file = File::of(argument, item)?;
                let media_type = file.media_type.or(declared).unwrap_or(media::BYTES);
                self.part(name, Some(file.name.unwrap_or(name)), Some(media_type), &file.bytes);
            }
        } else if how.style == Some(Style::Json) || declared.is_some_and(|it| media::is_json(&media::essence(it))) {
            self.part(name, None, declared.or(Some(media::JSON)), value.to_string().as_bytes());
        } else if how.style.is_some() || how.explode.is_some() {
            for (name, text) in style::pairs(name, value, how.style.unwrap_or(Style::Form), how.explode, str::to_owned)
            {
                self.part(&name, None, declared, text.as_bytes());
            }
        } else {
            for item in style::items_of(value) {
                let implied = (item.is_object() || item.is_array()).then_some(media::JSON);
                self.part(name, None, declared.or(implied), style::plain(item).as_bytes());
            }
        }
        Ok(())
    }

    fn part(&mut self, name: &str, filename: Option<&str>, media_type: Option<&str>, content: &[u8]) {
        let mut head = format!("--{}\r\nContent-Disposition: form-data; name={}", self.boundary, quoted(name));
        if let Some(filename) = filename {
            head += &format!("; filename={}", quoted(filename));
        }
        if let Some(media_type) = media_type {
            head += &format!("\r\nContent-Type: {}", media_type.replace(char::is_control, ""));
        }
        for piece in [head.as_bytes(), b"\r\n\r\n", content, b"\r\n"] {
            self.bytes.extend_from_slice(piece);
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.extend_from_slice(format!("--{}--\r\n", self.boundary).as_bytes());
        self.bytes
    }
}

/// Percent-encodes what could end the quotes or the line, as browsers do.
fn quoted(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' | '\0'..='\x1f' => format!("%{:02X}", u32::from(character)),
        other => other.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
