//! Changes to an HTTP tool's request and to its API.
//!
//! What an API answers to another request is unknown, so any change to what is sent counts as breaking. A change to an
//! API has the API's path, so that it is listed once for all its tools.

use super::Change;
use super::Kind::{self, Breaking, Compatible};
use crate::document::child_pointer;
use mcp_tools_runtime::manifest::{
    Api, Auth, Credentials, DEFAULT_MAX_REPLY_BYTES, Http, HttpArgument, Manifest, Place, Tool, Url,
};
use mcp_tools_runtime::schema::Node;
use std::collections::{BTreeMap, BTreeSet};

const UNDECIDED: &str = "and the effect on callers cannot be decided";

/// One version of an HTTP tool.
struct Side<'a> {
    tool: &'a Tool,
    http: &'a Http,
    api: &'a Api,
}

struct Comparison<'a> {
    old: Side<'a>,
    new: Side<'a>,
    /// The path of the tool's `http`.
    own_path: String,
    api_name: &'a str,
    changes: Vec<Change>,
}

/// `path` is the tool's. The old manifest and tool come first.
pub(super) fn compare(path: &str, manifests: &[Manifest; 2], [old, new]: [&Tool; 2]) -> Vec<Change> {
    let own_path = format!("{path}/http");
    let breaking =
        |what: &str| vec![Change { kind: Breaking, path: own_path.clone(), reason: format!("{what}, {UNDECIDED}") }];
    let (was, is) = match (&old.http, &new.http) {
        (None, None) => return Vec::new(),
        (None, Some(_)) => return breaking("a request replaces the function"),
        (Some(_), None) => return breaking("a function replaces the request"),
        (Some(was), Some(is)) => (was, is),
    };
    let ((_, old_api), (api_name, new_api)) = match (manifests[0].api_of(was), manifests[1].api_of(is)) {
        (Some(old_api), Some(new_api)) => (old_api, new_api),
        (None, None) if was == is => return Vec::new(),
        _ => return breaking("one version does not name its API"),
    };
    let (old, new) = (Side { tool: old, http: was, api: old_api }, Side { tool: new, http: is, api: new_api });
    let mut comparison = Comparison { old, new, own_path, api_name, changes: Vec::new() };
    comparison.url();
    comparison.auth();
    comparison.headers();
    comparison.request();
    comparison.reply();
    comparison.changes
}

impl Side<'_> {
    /// No `auth` is the same as one alternative with no credentials.
    fn alternatives(&self) -> Vec<Credentials> {
        let Auth(listed) = self.http.auth.as_ref().unwrap_or(&self.api.auth);
        if listed.is_empty() { vec![Credentials::default()] } else { listed.clone() }
    }

    /// Whether the tool sets each header itself, and its value, by its name in small letters.
    fn headers(&self) -> BTreeMap<String, (bool, &str)> {
        let of_api = self.api.headers.iter().map(|(name, value)| (name.to_lowercase(), (false, value.as_str())));
        let own = self.http.headers.iter().map(|(name, value)| (name.to_lowercase(), (true, value.as_str())));
        of_api.chain(own).collect()
    }

    fn argument_names(&self) -> BTreeSet<&str> {
        let listed = self.http.arguments.keys().map(String::as_str).chain(self.http.placeholders());
        Node::root(&self.tool.input_schema).property_names().chain(listed).collect()
    }

    /// How an argument is sent, with its place and name spelt out.
    fn argument(&self, name: &str) -> HttpArgument {
        let listed = self.http.arguments.get(name).cloned().unwrap_or_default();
        HttpArgument { place: Some(self.http.place_of(name)), name: Some(self.http.wire_name(name).into()), ..listed }
    }

    fn sends_body(&self) -> bool {
        self.argument_names().into_iter().any(|name| self.http.place_of(name) == Place::Body)
    }

    fn max_reply_bytes(&self) -> usize {
        self.http.reply.max_bytes.or(self.api.max_reply_bytes).unwrap_or(DEFAULT_MAX_REPLY_BYTES)
    }

    fn offers_fields(&self) -> bool {
        self.http.reply.fields.unwrap_or(self.api.reply_fields)
    }
}

impl Comparison<'_> {
    fn of_tool(&mut self, kind: Kind, key: &str, reason: impl Into<String>) {
        self.changes.push(Change { kind, path: format!("{}/{key}", self.own_path), reason: reason.into() });
    }

    fn of_api(&mut self, kind: Kind, key: &str, reason: impl Into<String>) {
        let path = format!("{}/{key}", child_pointer("/apis", self.api_name));
        self.changes.push(Change { kind, path, reason: reason.into() });
    }

    /// For a setting that a tool takes from its API unless it has its own. `keys` are the tool's and the API's.
    fn of_either(&mut self, is_own: bool, keys: [&str; 2], kind: Kind, reason: impl Into<String>) {
        if is_own { self.of_tool(kind, keys[0], reason) } else { self.of_api(kind, keys[1], reason) }
    }

    fn url(&mut self) {
        fn variable(url: &Url) -> Option<&str> {
            if let Url::Variable(variable) = url { Some(&variable.env) } else { None }
        }
        let (old, new) = (&self.old.api.url, &self.new.api.url);
        let [was, is] = [old, new].map(|url| url.stated().map(|text| text.trim_end_matches('/')));
        match (variable(old), variable(new)) {
            (Some(name), other) if other != Some(name) => {
                self.of_api(Breaking, "url", format!("{name} is no longer read"))
            }
            (_, Some(name)) if was.is_some() && is.is_none() => {
                self.of_api(Breaking, "url", format!("the variable {name} is now required"));
            }
            _ if was.is_some() && was != is => self.of_api(Breaking, "url", "requests go to another URL"),
            _ if was != is => self.of_api(Compatible, "url", "a default was added"),
            (None, Some(name)) => self.of_api(Compatible, "url", format!("the variable {name} can now set it")),
            _ => {}
        }
    }

    fn auth(&mut self) {
        let (old, new) = (self.old.alternatives(), self.new.alternatives());
        if old == new {
            return;
        }
        let [known, needed] = [&old, &new].map(|alternatives| Auth(alternatives.clone()).variables(self.api_name));
        // An alternative that needs a new variable is passed over for everyone who has not set that.
        let is_usable = |credentials: &&Credentials| {
            let variables = credentials.variables(self.api_name);
            variables.iter().all(|it| !it.required || known.iter().any(|known| known.name == it.name))
        };
        let usable: Vec<_> = new.iter().filter(is_usable).cloned().collect();
        let was_required = |name: &str| known.iter().any(|known| known.name == name && known.required);
        let (kind, reason) = match needed.iter().find(|variable| variable.required && !was_required(&variable.name)) {
            Some(variable) => (Breaking, format!("the variable {} is now required", variable.name)),
            None if usable.starts_with(&old) => (Compatible, "there is another way to sign in".into()),
            None => (Breaking, "credentials that were sent are now left out, or sent in another way".into()),
        };
        let is_own = self.old.http.auth.is_some() || self.new.http.auth.is_some();
        self.of_either(is_own, ["auth", "auth"], kind, reason);
    }

    fn headers(&mut self) {
        let (old, new) = (self.old.headers(), self.new.headers());
        let mut changed = Vec::new();
        for name in old.keys().chain(new.keys()) {
            let both = [old.get(name), new.get(name)];
            let [was, is] = both.map(|header| header.map(|(_, value)| value));
            if was != is {
                changed.push((child_pointer("headers", name), both.into_iter().flatten().any(|(is_own, _)| *is_own)));
            }
        }
        for (key, is_own) in changed {
            self.of_either(is_own, [&key, &key], Breaking, format!("the header changed, {UNDECIDED}"));
        }
    }

    fn request(&mut self) {
        let (old, new) = (self.old.http, self.new.http);
        if (old.method(), old.path()) != (new.method(), new.path()) {
            let reason = format!("it changed from `{}` to `{}`, {UNDECIDED}", old.request, new.request);
            self.of_tool(Breaking, "request", reason);
        }
        // An argument that comes or goes is judged with the input schema.
        let mut resent: Vec<String> = Vec::new();
        let (was_named, is_named) = (self.old.argument_names(), self.new.argument_names());
        let is_gone = |name: &str| {
            let has = |side: &Side| Node::root(&side.tool.input_schema).property(name).is_some();
            has(&self.old) != has(&self.new)
        };
        for name in was_named.union(&is_named).filter(|name| !is_gone(name)) {
            if self.old.argument(name) != self.new.argument(name) {
                resent.push(child_pointer("arguments", name));
            }
        }
        for key in resent {
            self.of_tool(Breaking, &key, format!("the argument is sent in another way, {UNDECIDED}"));
        }
        let [was, is] = [old, new].map(|http| {
            let mut body = http.body.clone();
            body.media_type.get_or_insert_with(|| "application/json".into());
            body
        });
        if was != is && (self.old.sends_body() || !is.optional) {
            self.of_tool(Breaking, "body", format!("the body is written in another way, {UNDECIDED}"));
        }
    }

    fn reply(&mut self) {
        let (old, new) = (&self.old.http.reply, &self.new.http.reply);
        if old.select.as_deref().unwrap_or_default() != new.select.as_deref().unwrap_or_default() {
            self.of_tool(Breaking, "reply/select", "the result is another part of the reply");
        }
        let [was, is] = [old, new].map(|reply| {
            reply.headers.as_ref().map(|names| names.iter().map(|name| name.to_lowercase()).collect::<BTreeSet<_>>())
        });
        match (&was, &is) {
            _ if was == is => {}
            (Some(was), Some(is)) if was.is_subset(is) => {
                self.of_tool(Compatible, "reply/headers", "more headers are passed on");
            }
            _ => self.of_tool(Breaking, "reply/headers", "a header may no longer be passed on"),
        }
        let (was, is) = (self.old.max_reply_bytes(), self.new.max_reply_bytes());
        if was != is {
            let (kind, is_own) = (if is < was { Breaking } else { Compatible }, old.max_bytes != new.max_bytes);
            let reason = format!("results are shortened over {is} bytes, and were over {was}");
            self.of_either(is_own, ["reply/maxBytes", "maxReplyBytes"], kind, reason);
        }
        if self.old.offers_fields() != self.new.offers_fields() {
            let (kind, verb) = if self.new.offers_fields() { (Compatible, "added") } else { (Breaking, "removed") };
            let reason = format!("the argument `_fields` was {verb}");
            self.of_either(old.fields != new.fields, ["reply/fields", "replyFields"], kind, reason);
        }
    }
}
