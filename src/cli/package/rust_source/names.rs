//! Rust's identifiers and paths as text.

use syn::ext::IdentExt;

/// `name` as it must be written in source.
pub fn identifier(name: &str) -> String {
    if is_keyword(name) { format!("r#{name}") } else { name.into() }
}

pub fn is_keyword(name: &str) -> bool {
    name == "gen"
        || (syn::parse_str::<syn::Ident>(name).is_err()
            && syn::parse::Parser::parse_str(syn::Ident::parse_any, name).is_ok())
}

pub fn name_of(identifier: &syn::Ident) -> String {
    identifier.unraw().to_string()
}

/// The segments of a path in source. A leading `::` is an empty segment.
pub fn segments(path: &syn::Path) -> Vec<String> {
    let root = path.leading_colon.map(|_| String::new());
    root.into_iter().chain(path.segments.iter().map(|segment| name_of(&segment.ident))).collect()
}

/// The segments of a path that a user gave.
pub fn split(path: &str) -> Vec<String> {
    path.split("::").map(|segment| segment.trim().trim_start_matches("r#").into()).collect()
}

/// A path as it must be written in source.
pub fn join(segments: &[String]) -> String {
    segments.iter().map(|segment| identifier(segment)).collect::<Vec<_>>().join("::")
}
