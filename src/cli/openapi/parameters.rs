//! An operation's parameters: those of its path, query, headers and cookies.

use super::operation::{Operation, entries, is_true, items};
use super::schema::{Draft, Reader};
use super::source::Source;
use crate::util::{plain_text, regex};
use mcp_tools_runtime::manifest::{Http, HttpArgument, Place, Style};
use serde_json::Value;
use std::collections::HashSet;

const MAX_PARAMETERS: usize = 1000;
const MAX_NAME_BYTES: usize = 1000;
/// OpenAPI says to ignore the first two, and the HTTP client writes the others.
const IGNORED_HEADERS: [&str; 7] =
    ["accept", "content-type", "accept-encoding", "connection", "content-length", "host", "transfer-encoding"];

/// A parameter, a property of the body, or the whole body.
pub struct Input<'a> {
    pub wire_name: String,
    pub place: Place,
    pub is_required: bool,
    pub schema: Draft<'a>,
    /// Its style and the like. The place and the name are added once it has an argument's name.
    pub encoding: HttpArgument,
}

impl<'a> Input<'a> {
    pub fn new(wire_name: &str, place: Place, is_required: bool, schema: Draft<'a>) -> Self {
        Self { wire_name: wire_name.into(), place, is_required, schema, encoding: HttpArgument::default() }
    }
}

/// The parameters of the operation and of its path. The operation's own win.
pub fn declared<'a>(source: &'a Source, operation: &Operation<'a>) -> Result<Vec<&'a Value>, String> {
    let list = |owner: &'a Value| -> Result<Vec<_>, String> {
        items(source.resolved(&owner["parameters"])?)
            .take(MAX_PARAMETERS + 1)
            .map(|parameter| source.resolved(parameter))
            .collect()
    };
    let own = list(operation.value)?;
    // There may be only one body, but some documents list each of its properties as one.
    let has_body_fields = own.iter().filter(|parameter| location(parameter) == "body").count() > 1;
    let mut all = [list(operation.path_item)?, list(operation.path_reference)?, own].concat();
    let is_named_sensibly = |parameter: &&Value| match &parameter["name"] {
        Value::String(name) => name.len() <= MAX_NAME_BYTES,
        other => !other.is_object() && !other.is_array(),
    };
    if all.len() > MAX_PARAMETERS || operation.path.matches(['{', ',']).count() > MAX_PARAMETERS {
        return Err(format!("it has over {MAX_PARAMETERS} parameters"));
    } else if !all.iter().all(is_named_sensibly) {
        return Err(format!("a parameter's name is no text, or has over {MAX_NAME_BYTES} bytes"));
    }
    let mut seen = HashSet::new();
    all.reverse();
    all.retain(|parameter| {
        let (place, name) = (location(parameter), plain_text(&parameter["name"]));
        let name = match place.as_str() {
            "header" => name.to_lowercase(),
            "body" if !has_body_fields => String::new(),
            _ => name,
        };
        seen.insert((place, name))
    });
    all.reverse();
    Ok(all)
}

/// Its `in`, in lower case.
pub fn location(parameter: &Value) -> String {
    parameter["in"].as_str().unwrap_or("query").trim().to_lowercase()
}

/// Says of each parameter whose `in` names no part of a request that it is left out.
pub fn misplaced(declared: &[&Value]) -> Vec<String> {
    let places = ["path", "query", "header", "cookie", "body", "formdata"];
    let misplaced = declared.iter().filter(|parameter| !places.contains(&location(parameter).as_str()));
    let complaint = |parameter: &&Value| {
        format!("lacks the parameter {}, which is `in: {:.50}`", parameter["name"], location(parameter))
    };
    misplaced.map(complaint).collect()
}

/// The path as a request has it, and the inputs of everything but the body.
pub fn outside_body<'a>(
    reader: &mut Reader<'a>,
    source: &Source,
    operation: &Operation,
    declared: &[&'a Value],
) -> Result<(String, Vec<Input<'a>>), String> {
    let Template { path, in_query, multi_segment } = Template::of(&with_braces(operation.path, declared));
    let request = Http::new(format!("{} {path}", operation.method));
    request.check_request()?;
    let in_path: Vec<_> = request.placeholders().collect();
    let mut inputs = Vec::new();
    for &parameter in declared.iter().filter(|parameter| !parameter["name"].is_null()) {
        let name = plain_text(&parameter["name"]);
        let (name, place) = match location(parameter).as_str() {
            "path" if in_path.contains(&without_operators(&name)) => (without_operators(&name), Place::Path),
            "path" => match in_query.iter().find(|(_, placeholder)| *placeholder == name) {
                Some((key, _)) => (key.as_str(), Place::Query),
                None => continue,
            },
            "query" => (name.as_str(), Place::Query),
            "header" if is_header_name(&name) => (name.as_str(), Place::Header),
            "cookie" => (name.as_str(), Place::Cookie),
            _ => continue,
        };
        inputs.push(input(reader, source, parameter, name, place)?);
    }
    let undeclared = in_path.iter().map(|name| (*name, Place::Path));
    for (name, place) in undeclared.chain(in_query.iter().map(|(key, _)| (key.as_str(), Place::Query))) {
        if !inputs.iter().any(|input| input.place == place && input.wire_name == name) {
            inputs.push(Input::new(name, place, place == Place::Path, Draft::of_type("string")));
        }
    }
    // The path has already given these their values.
    let fixed_query = path.split_once('?').map_or("", |(_, query)| query);
    let is_fixed = |name: &str| fixed_query.split('&').any(|pair| pair.split('=').next() == Some(name));
    inputs.retain(|input| input.place != Place::Query || !is_fixed(&input.wire_name));
    for input in inputs.iter_mut().filter(|input| input.place == Place::Path) {
        input.encoding.allow_slashes |= multi_segment.contains(&input.wire_name);
    }
    inputs.sort_by_key(|input| input.place as u8);
    Ok((path, inputs))
}

/// Some documents keep their router's `/:id` or `/<int:id>` where `/{id}` belongs.
fn with_braces(path: &str, declared: &[&Value]) -> String {
    let is_declared = |name: &str| declared.iter().any(|it| location(it) == "path" && it["name"] == name);
    let rewritten = regex!(r"/(?::(\w+)|<(?:\w+:)?(\w+)>)").replace_all(path, |found: &regex::Captures| {
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        let is_placeholder = is_declared(name) && !path.contains(&format!("{{{name}}}"));
        if is_placeholder { format!("/{{{name}}}") } else { found[0].to_owned() }
    });
    rewritten.into()
}

fn is_header_name(name: &str) -> bool {
    regex!(r"^[A-Za-z0-9!#$%&'*+.^_`|~-]+$").is_match(name) && !IGNORED_HEADERS.contains(&name.to_lowercase().as_str())
}

pub fn input<'a>(
    reader: &mut Reader<'a>,
    source: &Source,
    parameter: &'a Value,
    name: &str,
    place: Place,
) -> Result<Input<'a>, String> {
    let content = entries(&parameter["content"]).next();
    // In Swagger 2.0 the parameter is its own schema.
    let written = content.map(|(_, media)| &media["schema"]).or(parameter.get("schema")).unwrap_or(parameter);
    let mut schema = reader.read(written)?;
    schema.description = parameter["description"].as_str().filter(|text| !text.is_empty()).or(schema.description);
    schema.is_deprecated |= is_true(&parameter["deprecated"]);
    let mut encoding = if content.is_some_and(|(media_type, _)| media_type.contains("json")) {
        HttpArgument { style: Some(Style::Json), ..HttpArgument::default() }
    } else if source.is_swagger() || parameter.get("collectionFormat").is_some() {
        collection_format(parameter, place, &schema)
    } else {
        style(parameter, place, &schema)
    };
    encoding.allow_slashes = place == Place::Path
        && ["x-multi-segment", "allowReserved", "x-ms-skip-url-encoding"].iter().any(|key| is_true(&parameter[key]));
    let is_required = place == Place::Path || is_true(&parameter["required"]);
    Ok(Input { encoding, ..Input::new(name, place, is_required, schema) })
}

/// The `style` and `explode` of a parameter or of a form's field, where they differ from the defaults and matter.
pub fn style(owner: &Value, place: Place, schema: &Draft) -> HttpArgument {
    let usual = if matches!(place, Place::Path | Place::Header) { Style::Simple } else { Style::Form };
    let fits_place = |style: &Style| match style {
        Style::Label | Style::Matrix => place == Place::Path,
        Style::SpaceDelimited | Style::PipeDelimited | Style::DeepObject => matches!(place, Place::Query | Place::Body),
        _ => false,
    };
    let style = serde_json::from_value(owner["style"].clone()).ok().filter(fits_place);
    let is_scalar = !schema.types.is_empty() && !schema.has_type("array") && !schema.has_type("object");
    if is_scalar {
        return HttpArgument { style: style.filter(|_| place == Place::Path), ..HttpArgument::default() };
    }
    let explodes = style.unwrap_or(usual) == Style::Form;
    let stated = plain_text(&owner["explode"]).parse::<bool>().ok();
    let explode = stated.filter(|explode| *explode != explodes && style != Some(Style::DeepObject));
    HttpArgument { style, explode, ..HttpArgument::default() }
}

/// Swagger 2.0 joins a list with commas unless it says otherwise.
fn collection_format(parameter: &Value, place: Place, schema: &Draft) -> HttpArgument {
    let (style, explode) = match parameter["collectionFormat"].as_str() {
        _ if !schema.has_type("array") => (None, None),
        Some("multi") => (None, None),
        Some("ssv") => (Some(Style::SpaceDelimited), None),
        Some("tsv") => (Some(Style::TabDelimited), None),
        Some("pipes") => (Some(Style::PipeDelimited), None),
        _ if matches!(place, Place::Path | Place::Header) => (None, None),
        _ => (None, Some(false)),
    };
    HttpArgument { style, explode, ..HttpArgument::default() }
}

/// A key of `paths`, without what documents add to it against the rules.
struct Template {
    /// With any fixed query.
    path: String,
    /// The key and the placeholder of each query parameter that was written into the path.
    in_query: Vec<(String, String)>,
    /// The placeholders that were marked as holding slashes, such as `{+path}`.
    multi_segment: Vec<String>,
}

impl Template {
    fn of(written: &str) -> Self {
        let (mut in_query, mut multi_segment, mut fixed) = (Vec::new(), Vec::new(), Vec::new());
        // A fragment only tells two operations on one path apart.
        let written = written.trim().split('#').next().unwrap_or_default();
        let written = regex!(r"\{([^{}]*)\}").replace_all(written, |found: &regex::Captures| {
            if let Some(names) = found[1].strip_prefix(['?', '&']) {
                in_query.extend(names.split(',').map(without_operators).map(|name| (name.into(), name.into())));
                return String::new();
            }
            let name = without_operators(&found[1]);
            if found[1].contains(['*', '+']) {
                multi_segment.push(name.to_owned());
            }
            format!("{{{name}}}")
        });
        let (path, query) = written.split_once('?').unwrap_or((&written, ""));
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match regex!(r"^([^=]+)=\{(.+)\}$").captures(pair) {
                Some(found) => in_query.push((found[1].into(), found[2].into())),
                None => fixed.push(pair),
            }
        }
        let slash = if path.starts_with('/') { "" } else { "/" };
        let mark = if fixed.is_empty() { "" } else { "?" };
        let path = format!("{slash}{path}{mark}{}", fixed.join("&"));
        let path = regex!(r"\{[^{}]*\}| ").replace_all(&path, |found: &regex::Captures| match &found[0] {
            " " => "%20".to_owned(),
            placeholder => placeholder.into(),
        });
        Self { path: path.into(), in_query, multi_segment }
    }
}

/// The name in a placeholder such as `+path`, `proxy+` or `name=projects/*`.
fn without_operators(placeholder: &str) -> &str {
    placeholder.split('=').next().unwrap_or_default().trim_matches(['+', '*', ' '])
}
