//! What a media type says about a body.

pub(super) const JSON: &str = "application/json";
pub(super) const FORM: &str = "application/x-www-form-urlencoded";
pub(super) const BYTES: &str = "application/octet-stream";

/// The type and subtype in lower case, without parameters.
pub(super) fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

pub(super) fn is_json(essence: &str) -> bool {
    essence.ends_with("/json") || essence.ends_with("+json") || essence.starts_with("application/x-amz-json")
}

/// Whether it names one type, and not a range such as `image/*` or a list.
pub(super) fn is_concrete(media_type: &str) -> bool {
    !essence(media_type).contains(['*', ','])
}

pub(super) fn charset(media_type: &str) -> Option<&str> {
    let mut parameters = media_type.split(';').filter_map(|parameter| parameter.split_once('='));
    let (_, value) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
    Some(value.trim().trim_matches('"'))
}
