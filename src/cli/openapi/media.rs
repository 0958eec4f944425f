//! The kinds of media type that a body or a part can have.

pub const JSON: &str = "application/json";
pub const FORM: &str = "application/x-www-form-urlencoded";
pub const MULTIPART: &str = "multipart/form-data";

/// In order of preference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Json,
    /// Such as `application/merge-patch+json`.
    OtherJson,
    /// A list of edits, which is harder to write than a merge patch.
    JsonPatch,
    /// `*/*` and the like.
    Any,
    Form,
    Multipart,
    Text,
    Bytes,
}

impl Kind {
    pub fn of(media_type: &str) -> Self {
        let essence = media_type.split(';').next().unwrap_or_default().trim().to_lowercase();
        match essence.as_str() {
            JSON => Self::Json,
            FORM => Self::Form,
            "application/json-patch+json" => Self::JsonPatch,
            "*/*" | "application/*" | "application/*+json" | "" => Self::Any,
            other if other.ends_with("+json") || other == "text/json" || other.contains("/x-amz-json") => {
                Self::OtherJson
            }
            other if other.starts_with("multipart/") => Self::Multipart,
            other if other.starts_with("text/") || other.ends_with("xml") || other.ends_with("yaml") => Self::Text,
            _ => Self::Bytes,
        }
    }
}

/// Whether it, or the first of a list, is a type such as `image/png`, whose content is a file.
pub fn is_binary(media_types: &str) -> bool {
    Kind::of(media_types.split(',').next().unwrap_or_default()) == Kind::Bytes
}
