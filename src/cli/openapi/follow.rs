//! Edits a manifest's text so that its derived HTTP tools are those of an import.

use super::import::{Import, ImportedTool, shortest_form};
use super::names;
use super::operation::entries;
use super::security::PLAIN_SUFFIXES;
use crate::codegen::names::Scope;
use crate::derive::KeyEdits;
use crate::document::edit::Edit;
use crate::document::{Document, child_pointer};
use crate::package::project::MANIFEST;
use crate::util::error::{Error, Result};
use crate::util::{files, regex};
use mcp_tools_runtime::manifest::{Http, Manifest, Tool};
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};

/// What happened to one tool or API.
pub enum Change {
    Added(String),
    Removed(String),
    /// With the keys that were out of date.
    Updated(String, Vec<&'static str>),
}

impl std::fmt::Display for Change {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Added(name) => write!(formatter, "`{name}`: new in the document"),
            Self::Removed(name) => write!(formatter, "`{name}`: gone from the document, or from the filter"),
            Self::Updated(name, keys) => write!(formatter, "`{name}`: {}", keys.join(", ")),
        }
    }
}

impl Import {
    /// The entries of `apis`. The first has `record`, which says what was imported.
    pub fn api_entries(&self, record: Value) -> Vec<(String, Value)> {
        let mut apis: Vec<_> =
            self.servers.iter().map(|server| (server.name.clone(), self.api_entry(server))).collect();
        let main = &mut apis[0].1;
        let checksum = checksum(main);
        main["openapi"] = record;
        main["openapi"]["checksum"] = checksum.into();
        apis
    }
}

/// Tells whether anyone has edited an API's `url` or `auth` since they were imported.
fn checksum(api: &Value) -> String {
    let mut imported = json!([api["url"], api["auth"]]);
    imported.sort_all_objects();
    files::short_hash(imported.to_string())
}

/// The manifest in step with `import`. `record` names the document and the filters.
pub fn follow(
    document: &Document,
    manifest: &Manifest,
    import: &mut Import,
    record: Value,
) -> Result<(Document, Vec<Change>)> {
    import.keep_server_names(manifest);
    let wanted_apis = import.api_entries(record);
    let new_apis: Vec<_> = wanted_apis.iter().filter(|(name, _)| !manifest.apis.contains_key(name)).collect();
    let is_only_api = manifest.apis.len() + new_apis.len() == 1;
    let mut follower =
        Follower { document, manifest, import, is_only_api, keys: KeyEdits::default(), changes: Vec::new() };
    follower.update_apis(&wanted_apis);
    let (covered, removed) = follower.update_tools();
    let added = follower.new_tools(&covered);
    let Follower { keys, changes, .. } = follower;

    let mut additions = Vec::new();
    if document.value.get("apis").is_some() {
        let insert = |(key, value): (String, Value)| Edit::Insert { pointer: "/apis".into(), key, value };
        additions.extend(new_apis.into_iter().cloned().map(insert));
    } else {
        let value = new_apis.into_iter().cloned().collect();
        additions.push(Edit::Insert { pointer: String::new(), key: "apis".into(), value });
    }
    let new_tools = match document.value.get("tools") {
        _ if added.is_empty() => None,
        Some(Value::Array(tools)) if !tools.is_empty() => {
            Some(Edit::Extend { pointer: "/tools".into(), values: added })
        }
        Some(_) => Some(Edit::Replace { pointer: String::new(), key: "tools".into(), value: Some(added.into()) }),
        None => Some(Edit::Insert { pointer: String::new(), key: "tools".into(), value: added.into() }),
    };
    let removals = removed.into_iter().rev().map(|index| Edit::Remove { pointer: "/tools".into(), index });
    // One kind at a time, because edits of different kinds may meet at the end of a tool.
    let mut edited = keys.apply(document);
    for edits in [additions, Vec::from_iter(new_tools), removals.collect()].iter().filter(|edits| !edits.is_empty()) {
        edited = edited.and_then(|document| document.edited(edits));
    }
    let edited = edited.ok_or_else(|| {
        Error::package(format!("cannot write the imported tools into {MANIFEST} as it is laid out"))
            .help("take them out of any anchor or merge key, and write `tools` as a block with one `- ` for each")
    })?;
    Ok((edited, changes))
}

struct Follower<'a> {
    document: &'a Document,
    manifest: &'a Manifest,
    import: &'a Import,
    /// Whether the edited manifest has one API, which tools then need not name.
    is_only_api: bool,
    keys: KeyEdits,
    changes: Vec<Change>,
}

impl<'a> Follower<'a> {
    fn main_api(&self) -> &'a str {
        &self.import.servers[0].name
    }

    /// The main API's `url` and `auth` follow the document until someone edits them.
    fn update_apis(&mut self, wanted: &[(String, Value)]) {
        let apis = &self.document.value["apis"];
        let new = wanted.iter().filter(|(name, _)| apis.get(name).is_none());
        self.changes.extend(new.map(|(name, _)| Change::Added(format!("apis.{name}"))));
        let (name, main) = &wanted[0];
        let (pointer, written) = (child_pointer("/apis", name), &apis[name]);
        if written.get("openapi").is_some() {
            for key in ["tags", "operations", "readOnly"] {
                let is_stated = |record: &Value| record[key] == true || record[key].get(0).is_some();
                if is_stated(&written["openapi"]) || is_stated(&main["openapi"]) {
                    self.keys.set(&format!("{pointer}/openapi"), &written["openapi"], key, main["openapi"].get(key));
                }
            }
        }
        if written["openapi"]["checksum"] != checksum(written) {
            return;
        }
        let mut stale = vec!["url", "auth"];
        stale.retain(|key| self.keys.set(&pointer, written, key, main.get(key)));
        self.keys.set(&format!("{pointer}/openapi"), &written["openapi"], "checksum", main["openapi"].get("checksum"));
        if !stale.is_empty() {
            self.changes.push(Change::Updated(format!("apis.{name}"), stale));
        }
        // The other servers were given the same credentials.
        for (name, _) in entries(apis).filter(|(other, api)| *other != name && api["auth"] == written["auth"]) {
            if wanted.iter().any(|(wanted, _)| wanted == name) {
                self.keys.set(&child_pointer("/apis", name), &apis[name], "auth", main.get("auth"));
            }
        }
    }

    /// The API of a tool, if it is the import's own or was made for another of the document's servers.
    fn imported_api(&self, http: &Http) -> Option<&'a str> {
        let (name, _) = self.manifest.api_of(http)?;
        let is_made_for =
            |main: &str| name.strip_prefix(main).is_some_and(|rest| rest.is_empty() || rest.starts_with('_'));
        let recorded =
            self.manifest.apis.iter().filter(|(_, api)| api.openapi.is_some()).map(|(name, _)| name.as_str());
        let owner = recorded.filter(|main| is_made_for(main)).max_by_key(|main| main.len())?;
        (owner == self.main_api()).then_some(name)
    }

    /// Returns the indices of the imported tools that the manifest has, and of its own tools that must go.
    fn update_tools(&mut self) -> (HashSet<usize>, Vec<usize>) {
        let is_imported = |tool: &Tool| tool.http.as_ref().is_some_and(|http| self.imported_api(http).is_some());
        let own: Vec<_> = self.manifest.tools.iter().enumerate().filter(|(_, tool)| is_imported(tool)).collect();
        let matches = pair_up(&own, &self.import.tools);
        let mut removed = Vec::new();
        for (index, tool) in self.manifest.tools.iter().enumerate() {
            let is_own = own.binary_search_by_key(&index, |(index, _)| *index).is_ok();
            match matches.get(&index) {
                Some(&imported) if tool.derived.any() => self.update_tool(index, tool, &self.import.tools[imported]),
                None if is_own && tool.derived.any() && !self.could_not_be_read(tool) => {
                    removed.push(index);
                    self.changes.push(Change::Removed(tool.common.name.clone()));
                }
                _ => self.name_api(index, tool),
            }
        }
        (matches.into_values().collect(), removed)
    }

    /// An operation that is broken for now has not gone, and its tool may hold someone's examples.
    fn could_not_be_read(&self, tool: &Tool) -> bool {
        let Some(http) = &tool.http else { return false };
        let own = [shape(&http.request), shape(http.path())];
        self.import.skipped.iter().any(|skipped| own.contains(&shape(&skipped.request)))
    }

    /// A tool that relied on there being one API must name it once there are more.
    fn name_api(&mut self, index: usize, tool: &Tool) {
        if let Some(http) = tool.http.as_ref().filter(|http| http.api.is_none() && !self.is_only_api)
            && let Some((api, _)) = self.manifest.api_of(http)
        {
            let written = &self.document.value["tools"][index];
            let mut long =
                if written["http"].is_object() { written["http"].clone() } else { json!({ "request": http.request }) };
            long["api"] = api.into();
            self.keys.set(&format!("/tools/{index}"), written, "http", Some(&long));
        }
    }

    fn update_tool(&mut self, index: usize, tool: &Tool, imported: &ImportedTool) {
        let Some(old) = &tool.http else { return };
        let mut values = Vec::new();
        if tool.derived.has("description") {
            values.push(("description", json!(imported.description)));
        }
        let new = self.followed_request(old, &imported.http);
        let old = Http { api: self.imported_api(old).map(Into::into), ..old.clone() };
        if tool.derived.has("inputSchema") {
            values.push(("inputSchema", imported.input_schema.clone()));
        }
        if tool.derived.has("inputSchema") && new != old {
            values.push(("http", shortest_form(&new, self.is_only_api)));
            // A read that has become a write must not keep its hints.
            values.extend((new.method() != old.method()).then(|| ("annotations", imported.annotations.clone())));
        } else {
            self.name_api(index, tool);
        }
        let (pointer, written) = (format!("/tools/{index}"), &self.document.value["tools"][index]);
        values.retain(|(key, value)| self.keys.set(&pointer, written, key, Some(value)));
        if !values.is_empty() {
            self.changes.push(Change::Updated(tool.common.name.clone(), values.iter().map(|(key, _)| *key).collect()));
        }
    }

    /// `headers` and `reply` are the author's, and so are credentials in variables that the import does not name.
    fn followed_request(&self, old: &Http, imported: &Http) -> Http {
        let prefix = format!("{}_", self.main_api().to_uppercase());
        let variables = old.auth.iter().flat_map(|auth| auth.variables(self.main_api()));
        let is_imported = |name: &str| {
            let mut imported = self.import.tools.iter().flat_map(|tool| &tool.http.auth).chain([&self.import.auth]);
            name.strip_prefix(&prefix).is_some_and(|suffix| PLAIN_SUFFIXES.contains(&suffix))
                || imported.any(|auth| auth.variables("").iter().any(|variable| variable.name == name))
        };
        let is_authors = variables.into_iter().any(|variable| !is_imported(&variable.name));
        let auth = if is_authors { &old.auth } else { &imported.auth };
        Http { auth: auth.clone(), headers: old.headers.clone(), reply: old.reply.clone(), ..imported.clone() }
    }

    fn new_tools(&mut self, covered: &HashSet<usize>) -> Vec<Value> {
        let taken: Vec<_> = self.manifest.tools.iter().map(|tool| tool.common.name.as_str()).collect();
        let mut scope = Scope::without(&taken);
        let new: Vec<_> = self.import.tools.iter().enumerate().filter(|(index, _)| !covered.contains(index)).collect();
        let is_free: Vec<_> = new.iter().map(|(_, tool)| scope.claim_exactly(&tool.name)).collect();
        let mut entries = Vec::new();
        for ((_, tool), is_free) in new.into_iter().zip(is_free) {
            let prefixed = format!("{}_{}", self.main_api(), tool.name);
            let name = if is_free { tool.name.clone() } else { names::claim(&mut scope, &prefixed) };
            let mut entry = tool.entry(self.is_only_api);
            entry["name"] = name.clone().into();
            entries.push(entry);
            self.changes.push(Change::Added(name));
        }
        entries
    }
}

/// A request without the names of its placeholders.
fn shape(request: &str) -> String {
    regex!(r"\{[^{}]*\}").replace_all(request, "{}").into()
}

/// For each of the manifest's tools, by its index, the imported tool that is the same operation.
///
/// The author may have renamed the tool, and the document may have moved or renamed the operation. So the surest
/// signs are tried first, and an operation that one of them has found is not offered to those that follow.
fn pair_up(written: &[(usize, &Tool)], imported: &[ImportedTool]) -> HashMap<usize, usize> {
    type Sign = fn(name: &str, description: &str, http: &Http) -> String;
    let signs: [Sign; 5] = [
        |name, _, http| format!("{name} {} {:?}", http.request, http.operation),
        |_, _, http| format!("{} {:?}", http.request, http.operation),
        |name, _, _| name.into(),
        |_, _, http| format!("{} {:?}", shape(&http.request), http.operation),
        |_, description, http| format!("{} {description}", http.method()),
    ];
    let (mut pairs, mut found) = (HashMap::new(), HashSet::new());
    for (rank, sign) in signs.into_iter().enumerate() {
        // `None` where the sign fits several.
        let mut candidates = HashMap::new();
        // Two tools may send one operation's request, such as a copy with another `reply`.
        for (index, tool) in imported.iter().enumerate().filter(|(index, _)| rank == 1 || !found.contains(index)) {
            let candidate = candidates.entry(sign(&tool.name, &tool.description, &tool.http));
            candidate.and_modify(|only| *only = None).or_insert(Some(index));
        }
        for (index, tool) in written {
            let description = tool.common.description.as_deref().unwrap_or_default();
            if let Some(http) = tool.http.as_ref().filter(|_| !pairs.contains_key(index))
                && let Some(&Some(candidate)) = candidates.get(&sign(&tool.common.name, description, http))
            {
                pairs.insert(*index, candidate);
                found.insert(candidate);
            }
        }
    }
    pairs
}
