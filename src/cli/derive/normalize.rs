//! Rewrites a schema from a generator, such as schemars or Zod, into the plain form that suits clients.

use mcp_tools_runtime::schema::Node;
use serde_json::{Map, Value, json};
use std::collections::{HashMap, HashSet};

/// Past this many subschemas, shared types stay references, because copying them could go on exponentially.
const MAX_INLINED: usize = 20_000;
const UNIONS: [&str; 2] = ["oneOf", "anyOf"];

type Object = Map<String, Value>;

/// `drops_null` holds where `null` for an optional property means the same as leaving it out, as with Rust's `Option`.
pub fn normalize(schema: &Value, drops_null: bool) -> Value {
    let mut rewriter = Rewriter { drops_null, count: 0, names: HashMap::new(), definitions: Map::new() };
    let mut root = rewriter.rewrite(&Node::root(schema));
    root.shift_remove("title");
    root.shift_remove("description");
    if branches(&root).next().is_some() && branches(&root).all(|branch| branch["type"] == "object") {
        root.entry("type").or_insert("object".into());
    }
    if !rewriter.definitions.is_empty() {
        root.insert("$defs".into(), rewriter.definitions.into());
    }
    close(&mut root);
    root.into()
}

/// Clients need the root of an input schema to be a closed object that lists its properties.
pub fn as_input(mut schema: Value) -> Value {
    if let Some(root) = schema.as_object_mut().filter(|root| root.get("type").is_some_and(|name| name == "object")) {
        root.entry("properties").or_insert(json!({}));
        close(root);
    }
    schema
}

struct Rewriter {
    drops_null: bool,
    count: usize,
    /// The name under `$defs` of each subschema that stays a reference, by its old pointer.
    names: HashMap<String, String>,
    definitions: Object,
}

impl Rewriter {
    fn rewrite(&mut self, node: &Node) -> Object {
        self.count += 1;
        let mut copy = node.value.clone();
        for child in node.children() {
            if child.node.value != false && !matches!(child.keyword, "$defs" | "definitions") {
                let mut rewritten = self.rewrite(&child.node);
                // A branch that adds to the properties around it would refuse them if it were closed.
                let adds_to_parent = match child.keyword {
                    "oneOf" | "anyOf" => node.get("properties").is_some(),
                    "allOf" => node.get("properties").is_some() || node.list("allOf").len() > 1,
                    keyword => matches!(keyword, "not" | "if" | "then" | "else" | "dependentSchemas" | "contains"),
                };
                if !adds_to_parent {
                    close(&mut rewritten);
                }
                let is_open_map = child.keyword == "additionalProperties" && rewritten.is_empty();
                if let Some(place) = copy.pointer_mut(&child.node.pointer[node.pointer.len()..]) {
                    *place = if is_open_map { true.into() } else { rewritten.into() };
                }
            }
        }
        let Value::Object(mut schema) = copy else { return Map::new() };
        schema.retain(|keyword, _| !matches!(keyword.as_str(), "$schema" | "$id" | "$defs" | "definitions"));
        if let Some(target) = node.target() {
            schema.shift_remove("$ref");
            schema = overlaid(self.referenced(&target), schema);
        }
        if let Some([Value::Object(only)]) = schema.get("allOf").and_then(Value::as_array).map(Vec::as_slice)
            && !schema.contains_key("properties")
        {
            let only = only.clone();
            schema.shift_remove("allOf");
            schema = overlaid(only, schema);
        }
        modernize(&mut schema);
        bound_numbers(&mut schema);
        merge_constants(&mut schema);
        if self.drops_null {
            make_optional_properties_plain(&mut schema);
        }
        schema
    }

    /// A copy of `target`, or a reference to it if it contains itself.
    fn referenced(&mut self, target: &Node) -> Object {
        if self.count < MAX_INLINED && !is_recursive(target) {
            return self.rewrite(target);
        }
        if !self.names.contains_key(&target.pointer) {
            let written = target.pointer.rsplit_once('/').map(|(_, name)| name).or(target["title"].as_str());
            let mut name: String = written.unwrap_or("Root").chars().filter(char::is_ascii_alphanumeric).collect();
            while name.is_empty() || self.names.values().any(|taken| *taken == name) {
                name.push('_');
            }
            self.names.insert(target.pointer.clone(), name.clone());
            let mut definition = self.rewrite(target);
            close(&mut definition);
            self.definitions.insert(name, definition.into());
        }
        Map::from_iter([("$ref".into(), format!("#/$defs/{}", self.names[&target.pointer]).into())])
    }
}

fn is_recursive(start: &Node) -> bool {
    let (mut unvisited, mut seen) = (vec![start.clone()], HashSet::new());
    while let Some(node) = unvisited.pop() {
        let children = node.children().into_iter().filter(|child| !matches!(child.keyword, "$defs" | "definitions"));
        for next in children.map(|child| child.node).chain(node.target()) {
            if next.pointer == start.pointer {
                return true;
            }
            if seen.insert(next.pointer.clone()) {
                unvisited.push(next);
            }
        }
    }
    false
}

/// `base` with the keywords of `top`, such as a field's own description. Properties add up.
fn overlaid(mut base: Object, top: Object) -> Object {
    for (keyword, value) in top {
        match (keyword.as_str(), base.get_mut(&keyword), value) {
            ("properties", Some(Value::Object(known)), Value::Object(more)) => known.extend(more),
            ("required", Some(Value::Array(known)), Value::Array(more)) => {
                known.retain(|name| !more.contains(name));
                known.extend(more);
            }
            (_, _, value) => _ = base.insert(keyword, value),
        }
    }
    base
}

fn branches(schema: &Object) -> impl Iterator<Item = &Value> {
    UNIONS.into_iter().chain(["allOf"]).filter_map(|keyword| schema.get(keyword)?.as_array()).flatten()
}

/// Refuses unknown keys, unless the object is a map. What its branches add is listed too, or it would be refused.
fn close(schema: &mut Object) {
    let is_map = schema.get("additionalProperties").is_some_and(|others| others != false);
    if !schema.contains_key("properties") || is_map || schema.contains_key("patternProperties") {
        return;
    }
    fn add_from_branches(schema: &Object, forms_by_name: &mut Vec<(String, Vec<Value>)>) -> Option<()> {
        for branch in branches(schema) {
            let branch = branch.as_object().filter(|branch| !branch.contains_key("$ref"))?;
            branch.get("additionalProperties").is_none_or(|others| others == false).then_some(())?;
            for (name, form) in branch.get("properties").and_then(Value::as_object).into_iter().flatten() {
                match forms_by_name.iter_mut().find(|(known, _)| known == name) {
                    Some((_, forms)) if forms.contains(form) => {}
                    Some((_, forms)) => forms.push(form.clone()),
                    None => forms_by_name.push((name.clone(), vec![form.clone()])),
                }
            }
            add_from_branches(branch, forms_by_name)?;
        }
        Some(())
    }
    let mut forms_by_name = Vec::new();
    let Some(()) = add_from_branches(schema, &mut forms_by_name) else { return };
    for (name, mut forms) in forms_by_name {
        // Only the branch that applies may fill in a default.
        forms.iter_mut().filter_map(Value::as_object_mut).for_each(|form| _ = form.shift_remove("default"));
        let mut union = Map::from_iter([("anyOf".to_owned(), Value::from(forms.clone()))]);
        merge_constants(&mut union);
        if schema["properties"].get(&name).is_none() {
            schema["properties"][name] = if forms.len() == 1 { forms.remove(0) } else { union.into() };
        }
    }
    schema.shift_remove("unevaluatedProperties");
    schema.insert("additionalProperties".into(), false.into());
}

/// Words the tuples of older drafts as 2020-12 does, and gives every list the `items` that some clients demand.
fn modernize(schema: &mut Object) {
    if schema.get("items").is_some_and(Value::is_array) {
        let tuple = schema.shift_remove("items").unwrap_or_default();
        schema.insert("prefixItems".into(), tuple);
        if let Some(rest) = schema.shift_remove("additionalItems") {
            schema.insert("items".into(), rest);
        }
    }
    if schema.get("type").is_some_and(|name| name == "array") {
        schema.entry("items").or_insert(json!({}));
    }
}

/// schemars names a Rust type in `format`, which no client knows. The type's range says the same in JSON Schema.
fn bound_numbers(schema: &mut Object) {
    let (minimum, maximum): (Option<i64>, Option<i64>) = match schema.get("format").and_then(Value::as_str) {
        Some("int8") => (Some(i8::MIN.into()), Some(i8::MAX.into())),
        Some("int16") => (Some(i16::MIN.into()), Some(i16::MAX.into())),
        Some("int32") => (Some(i32::MIN.into()), Some(i32::MAX.into())),
        Some("uint8") => (Some(0), Some(u8::MAX.into())),
        Some("uint16") => (Some(0), Some(u16::MAX.into())),
        Some("uint32") => (Some(0), Some(u32::MAX.into())),
        // JavaScript clients cannot hold the limits of 64 bits exactly.
        Some("uint64" | "uint128" | "uint") => (Some(0), None),
        Some("int64" | "int128" | "int" | "float" | "double") => (None, None),
        _ => return,
    };
    schema.shift_remove("format");
    for (keyword, bound) in [("minimum", minimum), ("maximum", maximum)] {
        if let Some(bound) = bound
            && schema.get(keyword).is_none_or(|stated| stated.as_f64() == Some(bound as f64))
        {
            schema.insert(keyword.into(), bound.into());
        }
    }
}

/// A union of strings, as for an enum whose variants have doc comments, becomes one `enum` that a model can read.
fn merge_constants(schema: &mut Object) {
    let Some((keyword, Value::Array(variants))) = UNIONS.into_iter().find_map(|it| Some((it, schema.get(it)?))) else {
        return;
    };
    let (mut values, mut lines) =
        (Vec::new(), Vec::from_iter(schema.get("description").and_then(Value::as_str).map(String::from)));
    for variant in variants {
        let own = variant["enum"].as_array().map(Vec::as_slice).or(variant.get("const").map(std::slice::from_ref));
        let Some(own) = own.filter(|own| own.iter().all(Value::is_string)) else { return };
        lines.extend(
            own.first()
                .and_then(Value::as_str)
                .zip(variant["description"].as_str())
                .map(|(value, text)| format!("- {value}: {text}")),
        );
        values.extend_from_slice(own);
    }
    schema.shift_remove(keyword);
    schema.insert("type".into(), "string".into());
    schema.insert("enum".into(), values.into());
    if !lines.is_empty() {
        schema.insert("description".into(), lines.join("\n").into());
    }
}

fn make_optional_properties_plain(schema: &mut Object) {
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    for (name, property) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        // With another default, `null` is the only way to say "none".
        let is_plain = !required.iter().any(|other| other == name) && property["default"].is_null();
        let Some(property) = property.as_object_mut().filter(|_| is_plain) else { continue };
        property.shift_remove("default");
        if let Some(Value::Array(values)) = property.get_mut("enum") {
            values.retain(|value| !value.is_null());
        }
        if let Some(Value::Array(names)) = property.get_mut("type") {
            names.retain(|name| name != "null");
            if let [only] = names.as_slice() {
                property["type"] = only.clone();
            }
        }
        if let Some(Value::Array(forms)) = property.get_mut("anyOf") {
            forms.retain(|form| form["type"] != "null");
            if let [Value::Object(only)] = forms.as_slice() {
                let only = only.clone();
                property.shift_remove("anyOf");
                *property = overlaid(only, std::mem::take(property));
            }
        }
    }
}
