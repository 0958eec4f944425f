//! Makes a tool's arguments of an operation's inputs: their names, their schema, and how each is sent.

use super::body::Body;
use super::media::JSON;
use super::parameters::Input;
use super::schema::{Finisher, Nulls, fit_budget};
use super::{names, prose};
use crate::codegen::names::Scope;
use crate::util::{plain_text, regex};
use mcp_tools_runtime::manifest::{FIELDS_ARGUMENT, Http, HttpArgument, HttpBody, Place};
use serde_json::{Map, Value, json};

/// The request, which lists only the arguments that the short form would send otherwise, and the input schema.
pub fn build<'a>(
    finisher: &mut Finisher<'a>,
    request: &str,
    parameters: &[Input<'a>],
    body: Option<&Body<'a>>,
) -> (Http, Value) {
    let inputs: Vec<_> = parameters.iter().chain(body.iter().flat_map(|body| &body.inputs)).collect();
    let named: Vec<_> = argument_names(&inputs).into_iter().zip(inputs).collect();
    let mut http = Http::new(regex!(r"\{([^{}]*)\}").replace_all(request, |found: &regex::Captures| {
        let filling = named.iter().find(|(_, input)| input.place == Place::Path && input.wire_name == found[1]);
        // A matrix parameter is sent with its name.
        let renamed = filling.filter(|(_, input)| input.encoding.style.is_none());
        format!("{{{}}}", renamed.map_or(&found[1], |(name, _)| name))
    }));
    if let Some(body) = body {
        http.body = HttpBody {
            media_type: Some(body.media_type.clone()).filter(|media_type| media_type != JSON),
            argument: named.last().filter(|_| body.is_whole).map(|(name, _)| name.clone()),
            optional: may_be_left_out(body, http.method()),
        };
    }
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (name, input) in &named {
        let is_in_body = input.place == Place::Body;
        let mut schema = match body.filter(|_| is_in_body) {
            _ if input.encoding.file => finisher.file_argument(&input.schema),
            Some(body) if body.is_json() => finisher.argument(&input.schema, Nulls::Sent),
            _ => finisher.argument(&input.schema, Nulls::Omitted),
        };
        if let Some(body) = body.filter(|body| is_in_body && body.is_whole && schema.get("description").is_none()) {
            add_sentence(&mut schema, &format!("The request's body, as {}", body.media_type));
        }
        if input.is_required && is_in_body && http.body.optional {
            add_sentence(&mut schema, "Required unless the request has no body.");
        } else if input.is_required {
            required.push(name.clone());
        }
        properties.insert(name.clone(), schema);
        describe_sending(&mut http, name, input);
    }
    fit_budget(properties.values_mut().collect());
    let mut schema = json!({ "type": "object", "properties": properties });
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    // An argument that is not listed can go only where the short form sends it.
    let other_keys = body.filter(|_| http.place_of("") == Place::Body).and_then(|body| body.other_keys.as_ref());
    schema["additionalProperties"] = other_keys.map_or(false.into(), |others| {
        let mut others = finisher.argument(others, Nulls::Sent);
        fit_budget(vec![&mut others]);
        others
    });
    (http, schema)
}

/// An optional body is still sent, empty, where that is valid and usual, since many servers cannot do without one.
fn may_be_left_out(body: &Body, method: &str) -> bool {
    let may_be_empty = body.inputs.iter().all(|input| !input.is_required) && matches!(method, "POST" | "PUT" | "PATCH");
    !body.is_required && (body.is_whole || !may_be_empty)
}

/// Inputs keep their wire names where they can. Of two with one name, the earlier keeps it.
fn argument_names(inputs: &[&Input]) -> Vec<String> {
    let mut scope = Scope::without(&[FIELDS_ARGUMENT]);
    let wanted: Vec<_> = inputs.iter().map(|input| names::argument_name(&input.wire_name)).collect();
    let is_kept: Vec<_> =
        inputs.iter().zip(&wanted).map(|(input, name)| input.wire_name == *name && scope.claim_exactly(name)).collect();
    let choose = |((input, name), is_kept): ((&&Input, String), bool)| {
        if is_kept || scope.claim_exactly(&name) {
            return name;
        }
        names::claim(&mut scope, &format!("{}_{name}", plain_text(&json!(input.place))))
    };
    inputs.iter().zip(wanted).zip(is_kept).map(choose).collect()
}

fn describe_sending(http: &mut Http, name: &str, input: &Input) {
    let is_whole_body = http.body.argument.as_deref() == Some(name);
    let is_placeholder = input.place == Place::Path && input.encoding.style.is_none();
    let is_renamed = input.wire_name != name && !is_whole_body && !is_placeholder;
    let listed = HttpArgument {
        place: (is_renamed || input.place != http.place_of(name)).then_some(input.place),
        name: is_renamed.then(|| input.wire_name.clone()),
        ..input.encoding.clone()
    };
    if listed != HttpArgument::default() {
        http.arguments.insert(name.into(), listed);
    }
}

fn add_sentence(schema: &mut Value, sentence: &str) {
    schema["description"] = prose::joined(schema["description"].as_str().unwrap_or_default(), sentence).into();
}
