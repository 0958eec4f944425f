//! `anyOf` and `oneOf`, and the property that tells their branches apart.

use super::coerce::coerce;
use super::node::Node;
use super::types::Types;
use serde_json::Value;

/// How many subschemas of a branch are searched for its tag. References can form cycles.
const MAX_SEARCHED: usize = 64;

pub(super) struct Union {
    pub keyword: &'static str,
    /// The types that each branch allows, and its position among the plans.
    pub branches: Vec<(Types, usize)>,
    pub tag: Option<Tag>,
}

/// A property to which the branches of a union give different constants.
pub(super) struct Tag {
    pub name: String,
    /// Whether every branch that takes objects requires it.
    pub required: bool,
    /// The values that each branch allows, if it lists them.
    values: Vec<Option<Vec<Value>>>,
}

impl Union {
    /// The branches that neither the type of `value` nor its tag rules out. The tag may still need coercion.
    pub fn candidates(&self, value: &Value) -> impl Iterator<Item = usize> {
        let own_type = Types::of(value);
        let tagged = self.tag.as_ref().and_then(|tag| Some((tag, value.get(&tag.name)?)));
        let is_candidate = move |index: usize, types: Types| {
            types.has(own_type) && tagged.is_none_or(|(tag, sent)| tag.allows(index, sent))
        };
        self.branches
            .iter()
            .enumerate()
            .filter(move |(index, branch)| is_candidate(*index, branch.0))
            .map(|(_, it)| it.1)
    }

    /// The branch that `value` must take, if all the others are ruled out.
    pub fn only_candidate(&self, value: &Value) -> Option<usize> {
        let mut candidates = self.candidates(value);
        candidates.next().filter(|_| candidates.next().is_none())
    }
}

impl Tag {
    /// The property that tells the most branches apart.
    pub fn find(branches: &[Node]) -> Option<Self> {
        let parts: Vec<_> = branches.iter().map(with_parts).collect();
        let mut names: Vec<_> = parts.iter().flatten().flat_map(Node::property_names).collect();
        names.sort_unstable();
        names.dedup();
        let values_of = |name| parts.iter().map(|parts| listed_values(parts, name)).collect::<Vec<_>>();
        let distinct = |values: &[Option<Vec<Value>>]| {
            (0..values.len())
                .filter(|&index| values[index].is_some() && !values[..index].contains(&values[index]))
                .count()
        };
        let tags = names.into_iter().map(|name| (name, values_of(name)));
        // Of two that are as good, the one with fewer values is more likely meant as the tag.
        let (name, values) = tags.filter(|(_, values)| distinct(values) > 1).max_by_key(|(_, values)| {
            (distinct(values), std::cmp::Reverse(values.iter().flatten().flatten().count()))
        })?;
        let mut for_objects = parts.iter().filter(|parts| parts[0].allowed_types().has(Types::OBJECT));
        let required = for_objects.all(|parts| parts.iter().any(|part| part.requires(name)));
        Some(Self { name: name.to_owned(), required, values })
    }

    fn allows(&self, branch: usize, sent: &Value) -> bool {
        // Lists and objects are left to validation, which knows that `[1]` equals `[1.0]`.
        let is_same = |listed: &Value, sent: &Value| match (listed, sent) {
            (Value::Number(listed), Value::Number(sent)) => listed.as_f64() == sent.as_f64(),
            (Value::Array(_), Value::Array(_)) | (Value::Object(_), Value::Object(_)) => true,
            _ => listed == sent,
        };
        let matches = |listed: &Value| is_same(listed, coerce(sent, Types::of(listed)).as_ref().unwrap_or(sent));
        self.values[branch].as_ref().is_none_or(|values| values.iter().any(matches))
    }

    /// Every value that some branch lists.
    pub fn options(&self) -> Value {
        let mut options = Vec::new();
        for value in self.values.iter().flatten().flatten() {
            if !options.contains(value) {
                options.push(value.clone());
            }
        }
        options.into()
    }
}

/// `node`, and what its `$ref` and `allOf` add to it.
fn with_parts<'a>(node: &Node<'a>) -> Vec<Node<'a>> {
    let mut parts = vec![node.clone()];
    let mut next = 0;
    while next < parts.len().min(MAX_SEARCHED) {
        let added: Vec<_> = parts[next].target().into_iter().chain(parts[next].list("allOf")).collect();
        parts.extend(added);
        next += 1;
    }
    parts
}

/// The shortest `const` or `enum` that `parts` give to the property called `name`.
fn listed_values(parts: &[Node], name: &str) -> Option<Vec<Value>> {
    let schemas = parts.iter().filter_map(|part| part.property(name)).flat_map(|property| with_parts(&property));
    let listed = |schema: Node| match schema.get("const").filter(|_| schema.dialect().is_known_keyword("const")) {
        Some(constant) => Some(vec![constant.clone()]),
        None => schema["enum"].as_array().cloned(),
    };
    schemas.filter_map(listed).min_by_key(Vec::len)
}
