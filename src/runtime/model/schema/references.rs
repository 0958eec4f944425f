//! Finds where each `$ref` of a schema leads, with the resolver that the validator uses. Nothing is fetched.

use jsonschema::{Draft, Registry, Retrieve, Uri};
use serde_json::Value;
use std::collections::HashMap;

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

/// The pointer and the dialect of each `$ref`'s target, by the address of the object that has the `$ref`.
pub(super) struct Targets(HashMap<usize, (String, Draft)>);

fn address(value: &Value) -> usize {
    std::ptr::from_ref(value).addr()
}

impl Targets {
    /// Visits every value, because a `$ref` may lead below a key that is no keyword, and find more references there.
    pub fn find(root: &Value) -> Self {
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
                    None => follow_pointer(root, reference),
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
        Self(links.into_iter().filter_map(|(from, to)| Some((from, locations.get(&to)?.clone()))).collect())
    }

    pub fn of(&self, schema: &Value) -> Option<&(String, Draft)> {
        self.0.get(&address(schema))
    }
}

fn follow_pointer<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(&percent_encoding::percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?)
}
