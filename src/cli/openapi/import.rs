//! Converts a whole document.

use super::operation::{self, Operation, Skipped};
use super::schema::{Finisher, Reader};
use super::security::{Key, Security};
use super::servers::{self, Server};
use super::source::Source;
use super::{arguments, body, filter, names, parameters, prose};
use crate::codegen::names::Scope;
use crate::util::error::{Error, Result};
use crate::util::{files, regex};
use mcp_tools_runtime::manifest::{Auth, Credentials, Http, Manifest, OpenApiImport};
use serde_json::{Value, json};
use std::collections::HashMap;

const MAX_WARNINGS_PER_TOOL: usize = 5;
/// Of input schemas as JSON. A manifest with more could not be read back.
const MAX_SCHEMA_BYTES: usize = crate::document::LARGEST_FILE as usize * 3 / 4;

pub struct Import {
    /// How many the document has, before any filter.
    pub operations: usize,
    /// The main server, and the others that the tools use.
    pub servers: Vec<Server>,
    /// What tools send unless they say otherwise.
    pub auth: Auth,
    pub tools: Vec<ImportedTool>,
    pub skipped: Vec<Skipped>,
    /// What else could not be imported as the document has it.
    pub warnings: Vec<String>,
    /// A complaint about each filter that matches nothing.
    pub unmatched: Vec<Error>,
}

pub struct ImportedTool {
    pub name: String,
    pub description: String,
    pub tags: Vec<String>,
    pub annotations: Value,
    /// It always names its API.
    pub http: Http,
    pub input_schema: Value,
}

/// `api` is the key under `apis`.
pub fn import(source: &Source, api: &str, filter: &OpenApiImport) -> Result<Import> {
    let document = files::shown(&source.folder.join(&source.root_name));
    let (operations, mut skipped) = operation::find_all(source)
        .map_err(|why| Error::package(format!("{document} is too large to import: {why}")))?;
    let count = operations.len() + skipped.len();
    let names = names::tool_names(&operations);
    let selection = filter::select(filter, &operations, &names)?;
    let (mut servers, server_indices) = servers::assign(source, &operations, api);
    let security = Security::new(source, &operations, &servers);
    let auth = security.of_document().unwrap_or_else(|| most_common_auth(&security, &operations));
    let mut converter = Converter {
        source,
        security,
        reader: Reader::new(source),
        finisher: Finisher::default(),
        warnings: Vec::new(),
    };
    let (mut tools, mut schema_bytes) = (Vec::new(), 0);
    for (index, operation) in operations.iter().enumerate().filter(|(index, _)| selection.is_chosen[*index]) {
        match converter.tool(operation, &names[index]) {
            Ok(mut tool) => {
                tool.http.api = Some(servers[server_indices[index]].name.clone());
                tool.http.auth = tool.http.auth.filter(|own| *own != auth);
                schema_bytes += tool.input_schema.to_string().len();
                tools.push(tool);
            }
            Err(reason) => skipped.push(Skipped { request: operation.request(), reason }),
        }
        if converter.reader.is_exhausted() || schema_bytes > MAX_SCHEMA_BYTES {
            let why = "its schemas are huge once their references are written out";
            return Err(Error::package(format!("{document} is too large to import: {why}"))
                .help("import a part of it, with --tag or --operation"));
        }
    }
    let mut warnings = converter.warnings;
    warnings.extend(
        converter
            .security
            .unsupported()
            .map(|name| format!("the security scheme `{}` is of a kind that cannot be sent", prose::printable(name))),
    );
    warnings.extend(converter.security.unreadable.iter().map(|complaint| prose::printable(complaint)));
    // Documents also refer to Markdown and to samples of code, which are not meant to parse.
    let unneeded = source
        .broken
        .iter()
        .filter(|(name, file)| !file.is_needed.get() && regex!(r"(?i)\.(?:ya?ml|json)$").is_match(name));
    warnings.extend(
        unneeded.map(|(name, file)| {
            prose::printable(&format!("{name} is left out, and no tool needs it: {}", file.reason))
        }),
    );
    for skipped in &mut skipped {
        skipped.request = prose::printable(&skipped.request);
    }
    let used: std::collections::HashSet<_> = tools.iter().filter_map(|tool| tool.http.api.as_deref()).collect();
    servers.retain(|server| server.name == api || used.contains(server.name.as_str()));
    Ok(Import { operations: count, servers, auth, tools, skipped, warnings, unmatched: selection.unmatched })
}

fn most_common_auth(security: &Security, operations: &[Operation]) -> Auth {
    let mut counts = HashMap::new();
    for (index, operation) in operations.iter().enumerate() {
        counts.entry(operation.value.get("security").map(Value::to_string)).or_insert((0, index)).0 += 1;
    }
    let most_common = counts.into_values().max_by_key(|&(count, first)| (count, std::cmp::Reverse(first)));
    most_common.map(|(_, first)| security.of_operation(&operations[first], &[])).unwrap_or_default()
}

struct Converter<'a> {
    source: &'a Source,
    security: Security<'a>,
    reader: Reader<'a>,
    finisher: Finisher<'a>,
    warnings: Vec<String>,
}

impl<'a> Converter<'a> {
    fn tool(&mut self, operation: &Operation<'a>, name: &str) -> std::result::Result<ImportedTool, String> {
        if !operation.value.is_object() {
            return Err("it is not a mapping".into());
        }
        self.reader.start_operation();
        let declared = parameters::declared(self.source, operation)?;
        let (path, mut inputs) = parameters::outside_body(&mut self.reader, self.source, operation, &declared)?;
        let body = body::of(&mut self.reader, self.source, operation, &declared)?;
        let mut credentials = Vec::new();
        inputs.retain(|input| {
            let key = Key { place: input.place, name: input.wire_name.clone() };
            let Some(ways) = self.security.ways_to_send(&key) else { return true };
            // OpenAPI 3 says to ignore such a parameter.
            if self.source.is_swagger() || !key.is_authorization() {
                credentials.push(ways);
            }
            false
        });
        let request = format!("{} {path}", operation.method);
        let (mut http, input_schema) = arguments::build(&mut self.finisher, &request, &inputs, body.as_ref());
        http.auth = Some(self.security.of_operation(operation, &credentials));
        http.operation = operation.path.contains('#').then(|| operation.id().unwrap_or_else(|| operation.request()));
        let broken = std::mem::take(&mut self.reader.broken_references);
        let loosened = broken.iter().map(|why| format!("accepts any value where it {why}"));
        for complaint in loosened.chain(parameters::misplaced(&declared)).take(MAX_WARNINGS_PER_TOOL) {
            self.warnings.push(format!("`{name}` {}", prose::printable(&complaint)));
        }
        Ok(ImportedTool {
            name: name.into(),
            description: operation.description(),
            tags: operation.tags(),
            annotations: operation.annotations(),
            http,
            input_schema,
        })
    }
}

impl Import {
    /// Further servers are named in the order of their operations, which may change. Those that `manifest` has keep
    /// their names.
    pub(super) fn keep_server_names(&mut self, manifest: &Manifest) {
        let prefix = format!("{}_", self.servers[0].name);
        let written = |server: &Server| {
            let mut further =
                manifest.apis.iter().filter(|(name, api)| name.starts_with(&prefix) && api.openapi.is_none());
            further.find(|(_, api)| api.url.stated() == Some(&server.url)).map(|(name, _)| name.as_str())
        };
        let kept: Vec<_> = self.servers[1..].iter().filter_map(written).collect();
        let (mut scope, mut new_names) = (Scope::without(&kept), HashMap::new());
        for server in &mut self.servers[1..] {
            let name = written(server).map_or_else(|| scope.claim(&server.name), Into::into);
            new_names.insert(std::mem::replace(&mut server.name, name.clone()), name);
        }
        for api in self.tools.iter_mut().filter_map(|tool| tool.http.api.as_mut()) {
            if let Some(name) = new_names.get(api) {
                api.clone_from(name);
            }
        }
    }

    /// The entry of `apis` for one of the servers, without the record of the import.
    pub fn api_entry(&self, server: &Server) -> Value {
        let mut entry = json!({ "url": { "env": server.variable() } });
        if server.is_complete() {
            entry["url"]["default"] = server.url.clone().into();
        }
        if self.auth.0.iter().any(|credentials| *credentials != Credentials::default()) {
            entry["auth"] = json!(self.auth);
        }
        entry
    }
}

impl ImportedTool {
    pub fn entry(&self, is_only_api: bool) -> Value {
        let mut entry = json!({ "name": self.name, "description": self.description });
        if !self.tags.is_empty() {
            entry["tags"] = json!(self.tags);
        }
        entry["http"] = shortest_form(&self.http, is_only_api);
        entry["derived"] = true.into();
        entry["inputSchema"] = self.input_schema.clone();
        entry["annotations"] = self.annotations.clone();
        entry
    }
}

pub(super) fn shortest_form(http: &Http, is_only_api: bool) -> Value {
    let http = Http { api: http.api.clone().filter(|_| !is_only_api), ..http.clone() };
    if http == Http::new(&http.request) { http.request.into() } else { json!(http) }
}
