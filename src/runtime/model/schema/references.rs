//! Finds where each `$ref` of a schema leads, with the resolver that the validator uses. Nothing is fetched.

use jsonschema::{Draft, Registry, Retrieve, Uri};
use serde_json::Value;
use std::collections::HashMap;
use std::sync::OnceLock;

/// The base of a schema without an `$id`. It has a path, so that a relative `$id` can be resolved against it.
pub(super) const BASE_URI: &str = "json-schema:///";

/// Answers for every remote schema with an empty one, so that a remote `$ref` does not stop the others resolving.
struct NoFetching;

impl Retrieve for NoFetching {
    fn retrieve(&self, _: &Uri<String>) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        Ok(Value::Object(Default::default()))
    }
}

pub(super) fn registry(root: &Value) -> Option<Registry<'_>> {
    let builder = Registry::new().draft(Draft::default().detect(root)).retriever(NoFetching);
    builder.add(BASE_URI, root).ok()?.prepare().ok()
}

/// A key as a step of a JSON pointer.
pub fn escape_pointer(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

/// The pointer and the dialect of a `$ref`'s target.
type Location = (String, Draft);

/// The references of one schema. Nothing is worked out until the first of them is followed.
#[derive(Default)]
pub(super) struct References {
    has_inner_resources: OnceLock<bool>,
    /// By the address of the object that has the `$ref`.
    targets: OnceLock<HashMap<usize, Location>>,
}

impl References {
    /// Where the `$ref` of `schema`, a value within `root`, leads. A pointer that is returned may name nothing.
    pub fn locate(&self, root: &Value, schema: &Value) -> Option<Location> {
        // Nearly every reference is a pointer from the root, and building a resolver costs as much as compiling.
        if let Some(pointer) = as_pointer(schema.get("$ref")?.as_str()?)
            && !*self.has_inner_resources.get_or_init(|| has_inner_resources(root))
        {
            return Some((pointer, Draft::default().detect(root)));
        }
        self.targets.get_or_init(|| find_targets(root)).get(&address(schema)).cloned()
    }
}

/// Whether anything below `value` may change the base of references, or the dialect.
fn has_inner_resources(value: &Value) -> bool {
    let starts_resource = |child: &Value| ["$id", "id", "$schema"].iter().any(|keyword| child[keyword].is_string());
    let is_or_has_resource = |child: &Value| starts_resource(child) || has_inner_resources(child);
    match value {
        Value::Object(entries) => entries.values().any(is_or_has_resource),
        Value::Array(items) => items.iter().any(is_or_has_resource),
        _ => false,
    }
}

fn address(value: &Value) -> usize {
    std::ptr::from_ref(value).addr()
}

/// Visits every value, because a `$ref` may lead below a key that is no keyword, and find more references there.
fn find_targets(root: &Value) -> HashMap<usize, Location> {
    let registry = registry(root);
    let base = jsonschema::uri::from_str(BASE_URI).expect("the base is a URI");
    let resolver = registry.as_ref().map(|registry| registry.resolver(base));
    let mut locations = HashMap::new();
    let mut links = Vec::new();
    let mut unvisited = vec![(root, String::new(), Draft::default(), resolver)];
    while let Some((value, pointer, dialect, resolver)) = unvisited.pop() {
        let dialect = dialect.detect(value);
        let resolver = resolver.and_then(|outer| outer.in_subresource(dialect.create_resource_ref(value)).ok());
        if let Some(reference) = value["$ref"].as_str() {
            let target = match &resolver {
                Some(resolver) => resolver.lookup(reference).ok().map(|resolved| resolved.contents()),
                // One malformed URI leaves the schema without a resolver. Its other references are not at fault.
                None => as_pointer(reference).and_then(|pointer| root.pointer(&pointer)),
            };
            links.extend(target.map(|target| (address(value), address(target))));
        }
        let mut visit = |step: String, child| {
            unvisited.push((child, format!("{pointer}/{step}"), dialect, resolver.clone()));
        };
        for (key, child) in value.as_object().into_iter().flatten() {
            visit(escape_pointer(key), child);
        }
        for (index, child) in value.as_array().into_iter().flatten().enumerate() {
            visit(index.to_string(), child);
        }
        locations.insert(address(value), (pointer, dialect));
    }
    // A target outside the schema has no location, and is left out.
    links.into_iter().filter_map(|(from, to)| Some((from, locations.get(&to)?.clone()))).collect()
}

/// The JSON pointer in a reference such as `#/$defs/name`.
fn as_pointer(reference: &str) -> Option<String> {
    let fragment = percent_encoding::percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?;
    (fragment.is_empty() || fragment.starts_with('/')).then(|| fragment.into())
}
