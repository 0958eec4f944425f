//! An operation's body: its media type, and the inputs that fill it.

use super::media::{FORM, JSON, Kind, MULTIPART, is_binary};
use super::operation::{Operation, entries, is_true, items};
use super::parameters::{self, Input, location};
use super::schema::{Draft, OtherKeys, Reader, object_of_union};
use super::source::Source;
use mcp_tools_runtime::manifest::Place;
use serde_json::Value;
use std::collections::HashSet;

pub struct Body<'a> {
    pub media_type: String,
    pub is_required: bool,
    /// Its properties, or the one input that is all of it.
    pub inputs: Vec<Input<'a>>,
    pub is_whole: bool,
    /// What it accepts under keys that it does not list.
    pub other_keys: Option<Draft<'a>>,
}

impl Body<'_> {
    pub fn is_json(&self) -> bool {
        Kind::of(&self.media_type) <= Kind::Any
    }
}

pub fn of<'a>(
    reader: &mut Reader<'a>,
    source: &'a Source,
    operation: &Operation<'a>,
    declared: &[&'a Value],
) -> Result<Option<Body<'a>>, String> {
    let consumes = operation.value.get("consumes").unwrap_or(&source.root["consumes"]);
    let consumes = || items(consumes).filter_map(Value::as_str);
    let located = |place: &'static str| declared.iter().copied().filter(move |parameter| location(parameter) == place);
    if let Some(parameter) = located("body").next() {
        let media_type = consumes().min_by_key(|media_type| Kind::of(media_type)).unwrap_or(JSON);
        if located("body").count() > 1 {
            return Ok(from_schema(
                media_type,
                object_of_parameters(reader, located("body"))?,
                &Value::Null,
                &Value::Null,
            ));
        }
        let schema = reader.read(parameter.get("schema").unwrap_or(parameter))?;
        return Ok(from_schema(media_type, schema, parameter, &Value::Null));
    }
    if located("formdata").next().is_some() {
        let read = |parameter: &'a Value| {
            parameters::input(reader, source, parameter, &crate::util::plain_text(&parameter["name"]), Place::Body)
        };
        return Ok(Some(from_form_data(
            located("formdata").map(read).collect::<Result<_, _>>()?,
            consumes().collect(),
        )));
    }
    let request_body = source.resolved(&operation.value["requestBody"])?;
    let mut offered: Vec<_> = entries(source.resolved(&request_body["content"])?).collect();
    offered.sort_by_key(|(media_type, _)| Kind::of(media_type));
    // Only a multipart body can carry a file, so it comes first if it has one.
    if let Some(&(media_type, media)) = offered.iter().find(|(media_type, _)| Kind::of(media_type) == Kind::Multipart) {
        let schema = object_of_union(reader.read(&media["schema"])?);
        let is_needed = |(name, property): &(&str, Draft)| property.holds_file() && schema.required.contains(name);
        if schema.properties.iter().any(is_needed) {
            return Ok(from_schema(media_type, schema, request_body, &media["encoding"]));
        }
    }
    let Some(&(media_type, media)) = offered.first() else { return Ok(None) };
    Ok(from_schema(media_type, reader.read(&media["schema"])?, request_body, &media["encoding"]))
}

/// An object with a property for each of several `in: body` parameters.
fn object_of_parameters<'a>(
    reader: &mut Reader<'a>,
    parameters: impl Iterator<Item = &'a Value>,
) -> Result<Draft<'a>, String> {
    let mut object = Draft::of_type("object");
    for parameter in parameters {
        let name = parameter["name"].as_str().ok_or("it has several bodies, and one has no name")?;
        let mut property = reader.read(parameter.get("schema").unwrap_or(parameter))?;
        property.description = parameter["description"].as_str().or(property.description);
        object.properties.push((name, property));
        object.required.extend(is_true(&parameter["required"]).then_some(name));
    }
    Ok(object)
}

fn from_form_data<'a>(mut inputs: Vec<Input<'a>>, consumes: Vec<&str>) -> Body<'a> {
    for input in inputs.iter_mut().filter(|input| input.schema.holds_file()) {
        input.encoding = Default::default();
        input.encoding.file = true;
    }
    let offers = |kind| consumes.iter().any(|media_type| Kind::of(media_type) == kind);
    let is_multipart =
        inputs.iter().any(|input| input.encoding.file) || (offers(Kind::Multipart) && !offers(Kind::Form));
    let media_type = if is_multipart { MULTIPART } else { FORM };
    Body { media_type: media_type.into(), is_required: true, inputs, is_whole: false, other_keys: None }
}

/// `owner` is the request body or the body parameter, and `encodings` has the styles of a form's fields.
fn from_schema<'a>(media_type: &str, mut schema: Draft<'a>, owner: &'a Value, encodings: &Value) -> Option<Body<'a>> {
    let kind = match Kind::of(media_type) {
        Kind::Any if schema.format == Some("binary") => Kind::Bytes,
        kind => kind,
    };
    let media_type = match kind {
        Kind::Any => JSON,
        Kind::Form => FORM,
        Kind::Multipart if !media_type.contains("related") && !media_type.contains("mixed") => MULTIPART,
        Kind::Text if media_type.contains('*') => "text/plain",
        Kind::Bytes if media_type.contains('*') => "application/octet-stream",
        _ => media_type,
    };
    let is_required = is_true(&owner["required"]);
    let mut body =
        Body { media_type: media_type.into(), is_required, inputs: Vec::new(), is_whole: false, other_keys: None };
    if matches!(kind, Kind::Form | Kind::Multipart) {
        schema = object_of_union(schema);
    }
    // In a merge patch, null is how any field is cleared.
    if media_type.contains("merge-patch") {
        schema.allow_null_properties();
    }
    let is_object = schema.types.iter().all(|name| *name == "object") && !schema.has_differing_branches();
    if kind <= Kind::Multipart && is_object && schema.properties.iter().any(|(_, property)| !property.is_read_only) {
        if let OtherKeys::Allowed(others) = &schema.other_keys {
            body.other_keys = Some(Draft::clone(others));
        }
        body.inputs = fields(schema, kind, encodings);
        return Some(body);
    }
    if kind <= Kind::Multipart && is_object && matches!(schema.other_keys, OtherKeys::Refused) {
        return is_required.then_some(body);
    }
    let description = owner["description"].as_str().filter(|text| !text.is_empty()).or(schema.description);
    let is_file = kind == Kind::Bytes || (kind == Kind::Text && schema.holds_file());
    if is_file || (kind == Kind::Text && !schema.has_type("string")) {
        schema = Draft::of_type("string");
    } else if matches!(kind, Kind::Form | Kind::Multipart) && !schema.has_type("string") {
        schema.types = vec!["object"];
    }
    let mut whole = Input::new("body", Place::Body, is_required, Draft { description, ..schema });
    whole.encoding.file = is_file;
    Some(Body { inputs: vec![whole], is_whole: true, ..body })
}

fn fields<'a>(mut object: Draft<'a>, kind: Kind, encodings: &Value) -> Vec<Input<'a>> {
    let listed = object.properties.iter().map(|(name, _)| *name);
    let required: HashSet<_> = object.required.iter().copied().collect();
    let required: HashSet<_> = listed.filter(|name| required.contains(name)).collect();
    object.list_required_names();
    let writable = object.properties.into_iter().filter(|(_, property)| !property.is_read_only);
    let field = |(name, schema): (&str, Draft<'a>)| {
        let mut input = Input::new(name, Place::Body, required.contains(name), schema);
        if kind == Kind::Form {
            input.encoding = parameters::style(&encodings[name], Place::Body, &input.schema);
        } else if kind == Kind::Multipart {
            let content_type = encodings[name]["contentType"].as_str();
            let is_base64 = matches!(input.schema.format, Some("byte" | "base64"));
            input.encoding.file = input.schema.holds_file() || (content_type.is_some_and(is_binary) && !is_base64);
            input.encoding.content_type = content_type.filter(|text| !text.contains([',', '*'])).map(Into::into);
        }
        input
    };
    writable.map(field).collect()
}
