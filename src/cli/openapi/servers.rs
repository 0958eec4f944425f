//! Where operations are served. Each base URL becomes one entry of `apis`.

use super::names::api_name;
use super::operation::{Operation, items};
use super::source::Source;
use crate::codegen::names::Scope;
use crate::util::{plain_text, regex};
use serde_json::Value;

#[derive(Clone)]
pub struct Server {
    /// Its key under `apis`.
    pub name: String,
    /// As much of the base URL as the document gives, which may be a path alone, or nothing.
    pub url: String,
}

impl Server {
    /// Whether requests can be sent to the URL as it is.
    pub fn is_complete(&self) -> bool {
        is_complete(&self.url)
    }

    /// `url` as a reference from the base URL, if it is on this server.
    pub fn relative<'a>(&self, url: &'a str) -> Option<&'a str> {
        let below = url.strip_prefix(&self.url).and_then(|rest| rest.strip_prefix('/'));
        let beside = || url.strip_prefix(origin(&self.url)).filter(|path| path.starts_with('/'));
        below.filter(|path| !path.is_empty() && !path.contains(':')).or_else(beside)
    }

    pub fn variable(&self) -> String {
        format!("{}_URL", self.name.to_uppercase())
    }
}

/// The servers, with the main one first, and the index of each operation's.
pub fn assign(source: &Source, operations: &[Operation], api: &str) -> (Vec<Server>, Vec<usize>) {
    let of_document = if source.is_swagger() { swagger_url(&source.root) } else { listed_url(&source.root) };
    let of_document = of_document.unwrap_or_default();
    let own_url = |operation: &Operation| {
        [operation.value, operation.path_reference, operation.path_item].into_iter().find_map(listed_url)
    };
    let nearest = |operation: &Operation| match own_url(operation) {
        Some(path) if path.is_empty() || path.starts_with('/') => format!("{}{path}", origin(&of_document)),
        Some(url) => url,
        None => of_document.clone(),
    };
    let urls: Vec<_> = operations.iter().map(nearest).collect();
    let main = if urls.contains(&of_document) { &of_document } else { urls.first().unwrap_or(&of_document) };
    let (mut servers, mut scope) = (vec![Server { name: api.into(), url: main.clone() }], Scope::default());
    let mut indices = std::collections::HashMap::from([(main, 0)]);
    let assigned = urls.iter().map(|url| {
        *indices.entry(url).or_insert_with(|| {
            servers.push(Server { name: scope.claim(&format!("{api}_{}", label(url, main))), url: url.clone() });
            servers.len() - 1
        })
    });
    let assigned = assigned.collect();
    (servers, assigned)
}

/// The first word of `url` that the main URL lacks, such as `uploads`.
fn label(url: &str, main: &str) -> String {
    let words = |url: &str| -> Vec<String> {
        let words = regex!("[A-Za-z][A-Za-z0-9_-]*").find_iter(url).map(|word| api_name(word.as_str()));
        words.filter(|word| !word.starts_with("http")).collect()
    };
    let of_main = words(main);
    words(url).into_iter().find(|word| !of_main.contains(word)).unwrap_or_else(|| "other".into())
}

fn is_complete(url: &str) -> bool {
    regex!(r"^https?://(?:[A-Za-z0-9_.-]+|\[[0-9A-Fa-f:]+\])(?::[0-9]{1,5})?(?:/[^\s{}?#]*)?$").is_match(url)
}

fn origin(url: &str) -> &str {
    regex!("^[a-z]+://[^/]*").find(url).map_or("", |found| found.as_str())
}

fn swagger_url(root: &Value) -> Option<String> {
    let path = root["basePath"].as_str().unwrap_or_default().trim_start_matches('/');
    let Some(host) = root["host"].as_str().filter(|host| !host.is_empty()) else {
        return Some(tidied(&format!("/{path}")));
    };
    let offers = |scheme: &str| items(&root["schemes"]).any(|offered| offered == scheme);
    let scheme = if offers("http") && !offers("https") { "http" } else { "https" };
    let host = host.trim_end_matches('/');
    Some(tidied(&if host.contains("://") { format!("{host}/{path}") } else { format!("{scheme}://{host}/{path}") }))
}

/// The first of `owner`'s servers, with the defaults of its variables. A later one may be a test server, and is never
/// chosen in its place.
fn listed_url(owner: &Value) -> Option<String> {
    let server = items(&owner["servers"]).next()?;
    let filled =
        regex!(r"\{([^{}]*)\}").replace_all(server["url"].as_str().or(server.as_str())?, |found: &regex::Captures| {
            let variable = &server["variables"][&found[1]];
            [&variable["default"], &variable["enum"][0]]
                .into_iter()
                .find(|value| !value.is_null())
                .map_or(found[0].into(), plain_text)
        });
    Some(tidied(&filled))
}

fn tidied(url: &str) -> String {
    let url = super::prose::printable(url.trim());
    let url = url.trim_end_matches('/');
    if regex!(r"^(?://|[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+(?:[:/]|$))").is_match(url) {
        format!("https://{}", url.trim_start_matches('/'))
    } else {
        url.into()
    }
}
