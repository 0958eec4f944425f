//! Whether every value that one schema accepts is accepted by another.
//!
//! The answer errs on one side only: no gaps means that it is proved.

use crate::document::child_pointer;
use mcp_tools_runtime::schema::{Schema, Types, resolve};
use serde_json::{Value, json};
use std::cell::OnceCell;
use std::collections::HashSet;

/// Unions can make the proof grow exponentially.
const MOST_STEPS: u32 = 200_000;
const DEEPEST: usize = 200;
const EACH_TYPE: [Types; 7] =
    [Types::NULL, Types::BOOLEAN, Types::INTEGER, Types::FRACTION, Types::STRING, Types::ARRAY, Types::OBJECT];
const COUNTS: [(Types, &str, &str); 3] = [
    (Types::STRING, "minLength", "maxLength"),
    (Types::ARRAY, "minItems", "maxItems"),
    (Types::OBJECT, "minProperties", "maxProperties"),
];
/// Keywords that we reason about only by their being the same on both sides, each with those that modify it.
const OPAQUE: [(Types, &[&str]); 8] = [
    (Types::ANY, &["not"]),
    (Types::ANY, &["if", "then", "else"]),
    (Types::ANY, &["$dynamicRef"]),
    (Types::ARRAY, &["contains", "minContains", "maxContains"]),
    (Types::OBJECT, &["patternProperties"]),
    (Types::OBJECT, &["dependentRequired"]),
    (Types::OBJECT, &["dependentSchemas"]),
    (Types::OBJECT, &["dependencies"]),
];

/// A way in which the second schema may refuse a value of the first.
pub(super) struct Gap {
    /// In the value. `[]` stands for any item, and `*` for any other property.
    pub path: String,
    pub reason: Reason,
}

pub(super) enum Reason {
    Required,
    /// The first describes this property, and the second does not allow it.
    Forbidden,
    /// The second describes this property, and the first took anything for it.
    Declared,
    Value(Value),
    /// A keyword, with its value in the first and in the second; `null` where it is absent.
    Keyword(&'static str, Value, Value),
    Undecided(&'static str),
}

pub(super) fn gaps(first: &Value, second: &Value) -> Vec<Gap> {
    let (first, second) = (Side::new(first), Side::new(second));
    let mut proof = Proof { first: &first, second: &second, open: HashSet::new(), steps: 0 };
    proof.gaps(Known::of(vec![first.top()]), &second.top(), "")
}

struct Side<'a> {
    root: &'a Value,
    /// Before 2019-09, a `$ref` hides its siblings, and tuples are spelt differently.
    is_old_draft: bool,
    compiled: OnceCell<Option<Schema>>,
}

#[derive(Clone)]
struct Node<'a> {
    pointer: String,
    value: &'a Value,
}

impl<'a> Node<'a> {
    fn get(&self, key: &str) -> Option<Self> {
        Some(Self { pointer: child_pointer(&self.pointer, key), value: self.value.get(key)? })
    }

    fn list(&self, key: &str) -> Vec<Self> {
        let items = self.value[key].as_array().into_iter().flatten().enumerate();
        items.map(|(index, value)| Self { pointer: format!("{}/{key}/{index}", self.pointer), value }).collect()
    }

    fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.value["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str())
    }

    fn property(&self, name: &str) -> Option<Self> {
        self.get("properties")?.get(name)
    }

    fn requires(&self, name: &str) -> bool {
        self.value["required"].as_array().is_some_and(|required| required.iter().any(|other| other == name))
    }

    fn values(&self) -> Option<&'a [Value]> {
        self.value.get("const").map(std::slice::from_ref).or(self.value["enum"].as_array().map(Vec::as_slice))
    }
}

impl<'a> Side<'a> {
    fn new(root: &'a Value) -> Self {
        Self {
            root,
            is_old_draft: root["$schema"].as_str().is_some_and(|dialect| dialect.contains("draft-0")),
            compiled: OnceCell::new(),
        }
    }

    fn top(&self) -> Node<'a> {
        Node { pointer: String::new(), value: self.root }
    }

    /// The schemas that all hold where `nodes` do: they, their `$ref`s' targets, and their `allOf`s.
    fn parts(&self, mut nodes: Vec<Node<'a>>) -> Vec<Node<'a>> {
        let (mut parts, mut seen) = (Vec::new(), HashSet::new());
        while let Some(node) = nodes.pop() {
            let target = resolve(self.root, node.value).map(|(pointer, value)| Node { pointer, value });
            if !seen.insert(node.pointer.clone()) {
                continue;
            }
            if target.is_none() || !self.is_old_draft {
                nodes.extend(node.list("allOf"));
                parts.push(node);
            }
            nodes.extend(target);
        }
        parts
    }

    fn validator(&self, node: &Node) -> Option<jsonschema::Validator> {
        self.compiled.get_or_init(|| Schema::new(self.root).ok()).as_ref()?.part(&node.pointer)
    }

    /// The schemas of the leading items, and of the rest.
    fn items(&self, node: &Node<'a>) -> (Vec<Node<'a>>, Option<Node<'a>>) {
        match node.value["items"].is_array() {
            true => (node.list("items"), node.get("additionalItems")),
            false if self.is_old_draft => (Vec::new(), node.get("items")),
            false => (node.list("prefixItems"), node.get("items")),
        }
    }

    /// Whether no value can fit both, as their types, their enums or a discriminating property show.
    fn are_disjoint(&self, one: &Node<'a>, other: &Node<'a>, may_descend: bool) -> bool {
        let [one, other] = [one, other].map(|node| self.parts(vec![node.clone()]));
        let shared = one.iter().chain(&other).fold(Types::ANY, |types, part| types & Types::declared(part.value));
        let pairs = || one.iter().flat_map(|a| other.iter().map(move |b| (a, b)));
        let differ = |a: &Value, b: &Value| a != b && (a.is_string() || a.is_boolean() || a.as_f64() != b.as_f64());
        let by_values = |(a, b): (&Node, &Node)| {
            a.values().zip(b.values()).is_some_and(|(a, b)| a.iter().all(|a| b.iter().all(|b| differ(a, b))))
        };
        let by_property = |(a, b): (&Node<'a>, &Node<'a>)| {
            let mut candidates = a.names().filter(|name| a.requires(name) || b.requires(name));
            candidates.any(|name| {
                a.property(name).zip(b.property(name)).is_some_and(|(a, b)| self.are_disjoint(&a, &b, false))
            })
        };
        shared == Types::NONE
            || pairs().any(by_values)
            || (may_descend && shared == Types::OBJECT && pairs().any(by_property))
    }
}

/// What is known of a value: it is of one of `types`, and every one of `parts` accepts it.
#[derive(Clone)]
struct Known<'a> {
    parts: Vec<Node<'a>>,
    types: Types,
    /// The unions whose branch has been chosen, and is among `parts`.
    decided: Vec<String>,
}

impl<'a> Known<'a> {
    fn of(parts: Vec<Node<'a>>) -> Self {
        Self { parts, types: Types::ANY, decided: Vec::new() }
    }

    fn each(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().filter_map(move |part| part.value.get(keyword))
    }

    fn member(&self, name: &str) -> Self {
        let fallback = |part: &Node<'a>| {
            part.get("additionalProperties").filter(|_| part.value.get("patternProperties").is_none())
        };
        Self::of(self.parts.iter().filter_map(|part| part.property(name).or_else(|| fallback(part))).collect())
    }
}

struct Proof<'a> {
    first: &'a Side<'a>,
    second: &'a Side<'a>,
    /// Questions being answered. One that comes up again, in a recursive schema, adds nothing.
    open: HashSet<String>,
    steps: u32,
}

fn gap(path: &str, reason: Reason) -> Gap {
    Gap { path: path.into(), reason }
}

impl<'a> Proof<'a> {
    fn gaps(&mut self, mut known: Known<'a>, wanted: &Node<'a>, path: &str) -> Vec<Gap> {
        known.parts = self.first.parts(known.parts);
        known.parts.sort_by(|one, other| one.pointer.cmp(&other.pointer));
        known.types = known.parts.iter().fold(known.types, |types, part| types & Types::declared(part.value));
        if known.types == Types::NONE || known.parts.iter().any(|part| self.is_same(part.value, wanted.value)) {
            return Vec::new();
        }
        self.steps += 1;
        if self.steps > MOST_STEPS || self.open.len() > DEEPEST {
            return vec![gap(path, Reason::Undecided("anyOf"))];
        }
        let question = format!(
            "{:?}",
            (
                known.parts.iter().map(|part| &part.pointer).collect::<Vec<_>>(),
                known.types,
                &known.decided,
                &wanted.pointer
            )
        );
        if !self.open.insert(question.clone()) {
            return Vec::new();
        }
        let found = self.by_listing(&known, wanted, path).unwrap_or_else(|| {
            let parts = self.second.parts(vec![wanted.clone()]);
            let found: Vec<_> = parts.iter().flat_map(|part| self.by_keywords(&known, part, path)).collect();
            if found.is_empty() { found } else { self.by_cases(&known, wanted, path).unwrap_or(found) }
        });
        self.open.remove(&question);
        found
    }

    /// Where the values can be listed, each is simply tried.
    fn by_listing(&self, known: &Known<'a>, wanted: &Node<'a>, path: &str) -> Option<Vec<Gap>> {
        let values = known.parts.iter().find_map(Node::values)?;
        let (firsts, second) = (
            known.parts.iter().filter_map(|part| self.first.validator(part)).collect::<Vec<_>>(),
            self.second.validator(wanted)?,
        );
        let possible = values
            .iter()
            .filter(|value| known.types.has(Types::of(value)) && firsts.iter().all(|first| first.is_valid(value)));
        Some(
            possible
                .filter(|value| !second.is_valid(value))
                .map(|value| gap(path, Reason::Value(value.clone())))
                .collect(),
        )
    }

    /// Takes each branch of one of the first schema's unions in turn.
    fn by_cases(&mut self, known: &Known<'a>, wanted: &Node<'a>, path: &str) -> Option<Vec<Gap>> {
        let mut unions = known.parts.iter().flat_map(|part| {
            ["anyOf", "oneOf"].map(|keyword| (child_pointer(&part.pointer, keyword), part.list(keyword)))
        });
        let (pointer, branches) =
            unions.find(|(pointer, branches)| !branches.is_empty() && !known.decided.contains(pointer))?;
        let case = |branch| Known {
            parts: [known.parts.clone(), vec![branch]].concat(),
            types: known.types,
            decided: [known.decided.clone(), vec![pointer.clone()]].concat(),
        };
        Some(branches.into_iter().flat_map(|branch| self.gaps(case(branch), wanted, path)).collect())
    }

    fn by_keywords(&mut self, known: &Known<'a>, wanted: &Node<'a>, path: &str) -> Vec<Gap> {
        let (schema, types) = (wanted.value, known.types);
        let unmet = |keyword: &'static str| {
            gap(
                path,
                Reason::Keyword(
                    keyword,
                    known.each(keyword).next().cloned().unwrap_or_default(),
                    schema[keyword].clone(),
                ),
            )
        };
        if *schema == false {
            return vec![gap(path, Reason::Keyword("additionalProperties", Value::Null, false.into()))];
        }
        let mut found = Vec::new();
        let mut demand = |keyword, applies_to: Types, is_met: &dyn Fn(&Value) -> bool| {
            found.extend(
                schema.get(keyword).filter(|&value| types.has(applies_to) && !is_met(value)).map(|_| unmet(keyword)),
            );
        };
        demand("type", Types::ANY, &|names| types.without(Types::declared(&json!({ "type": names }))) == Types::NONE);
        demand("enum", Types::ANY, &|_| false);
        demand("const", Types::ANY, &|_| false);
        demand("uniqueItems", Types::ARRAY, &|unique| {
            *unique == false || known.each("uniqueItems").any(|other| *other == true)
        });
        // `format` is only an annotation to our bridge, but other servers enforce it.
        for keyword in ["pattern", "format"] {
            demand(keyword, Types::STRING, &|value| known.each(keyword).any(|other| other == value));
        }
        demand("multipleOf", Types::NUMBER, &|step| {
            let divides = |other: &Value| {
                other == step
                    || other.as_u64().zip(step.as_u64()).is_some_and(|(other, step)| other.is_multiple_of(step))
            };
            known.each("multipleOf").any(divides) || (!types.has(Types::FRACTION) && divides(&1.into()))
        });
        for (applies_to, least, most) in COUNTS {
            demand(least, applies_to, &|limit| {
                *limit == 0 || known.each(least).any(|other| other.as_f64() >= limit.as_f64())
            });
            demand(most, applies_to, &|limit| {
                known.each(most).any(|other| other.is_number() && other.as_f64() <= limit.as_f64())
            });
        }
        for (closed, open, sign) in [("minimum", "exclusiveMinimum", 1.0), ("maximum", "exclusiveMaximum", -1.0)] {
            let bounds = |keyword| known.each(keyword).filter_map(Value::as_f64).map(move |bound| bound * sign);
            let at_least = |bound: f64| if types.has(Types::FRACTION) { bound } else { bound.floor() + 1.0 };
            let limit_of = |limit: &Value| limit.as_f64().map_or(f64::INFINITY, |limit| limit * sign);
            demand(closed, Types::NUMBER, &|limit| {
                bounds(closed).chain(bounds(open).map(at_least)).any(|bound| bound >= limit_of(limit))
            });
            demand(open, Types::NUMBER, &|limit| {
                bounds(closed).any(|bound| bound > limit_of(limit))
                    || bounds(open).any(|bound| bound >= limit_of(limit))
            });
        }
        let is_shared = |group: &[&str]| {
            known
                .parts
                .iter()
                .any(|part| group.iter().all(|keyword| self.is_same(&part.value[keyword], &schema[keyword])))
        };
        let opaque = OPAQUE.iter().filter(|(applies_to, group)| {
            types.has(*applies_to) && schema.get(group[0]).is_some() && !is_shared(group)
        });
        let unevaluated = ["unevaluatedProperties", "unevaluatedItems"]
            .into_iter()
            .filter(|keyword| schema.get(keyword).is_some_and(|rest| *rest != true));
        let dangling = schema.get("$ref").filter(|_| resolve(self.second.root, schema).is_none()).map(|_| "$ref");
        found.extend(
            opaque
                .map(|(_, group)| group[0])
                .chain(unevaluated)
                .chain(dangling)
                .map(|keyword| gap(path, Reason::Undecided(keyword))),
        );

        for keyword in ["anyOf", "oneOf"]
            .into_iter()
            .filter(|keyword| schema.get(keyword).is_some() && !is_shared(&[keyword]))
            .collect::<Vec<_>>()
        {
            found.extend(self.union(known, wanted, keyword, path));
        }
        if types.has(Types::OBJECT) {
            found.extend(self.object(known, wanted, path));
        }
        if types.has(Types::ARRAY) {
            found.extend(self.array(known, wanted, path));
        }
        found
    }

    /// The values of each type must all fit one branch.
    fn union(&mut self, known: &Known<'a>, wanted: &Node<'a>, keyword: &'static str, path: &str) -> Vec<Gap> {
        let branches = wanted.list(keyword);
        let overlaps = |(index, one)| branches[..index].iter().any(|other| !self.second.are_disjoint(one, other, true));
        if keyword == "oneOf" && branches.iter().enumerate().any(overlaps) {
            return vec![gap(path, Reason::Undecided(keyword))];
        }
        let mut found = Vec::new();
        for types in EACH_TYPE.into_iter().filter(|&types| known.types.has(types)) {
            let mut nearest: Option<Vec<Gap>> = None;
            for branch in branches.iter().filter(|branch| Types::allowed(self.second.root, branch.value).has(types)) {
                if nearest.as_ref().is_none_or(|nearest| !nearest.is_empty()) {
                    let gaps = self.gaps(Known { types, ..known.clone() }, branch, path);
                    nearest = nearest.filter(|nearest| nearest.len() <= gaps.len()).or(Some(gaps));
                }
            }
            let before = known.each(keyword).chain(known.each("type")).next().cloned().unwrap_or_default();
            found.extend(
                nearest.unwrap_or_else(|| {
                    vec![gap(path, Reason::Keyword(keyword, before, wanted.value[keyword].clone()))]
                }),
            );
        }
        found
    }

    fn object(&mut self, known: &Known<'a>, wanted: &Node<'a>, path: &str) -> Vec<Gap> {
        let required = wanted.value["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let newly_required = required.filter(|name| !known.parts.iter().any(|part| part.requires(name)));
        let mut found: Vec<_> = newly_required.map(|name| gap(&child_pointer(path, name), Reason::Required)).collect();
        for (name, property) in wanted.names().filter_map(|name| Some((name, wanted.property(name)?))) {
            let (path, is_described) =
                (child_pointer(path, name), known.parts.iter().any(|part| part.property(name).is_some()));
            let gaps = self.gaps(known.member(name), &property, &path);
            found.extend(if is_described || gaps.is_empty() { gaps } else { vec![gap(&path, Reason::Declared)] });
        }
        if let Some(others) = wanted.get("additionalProperties") {
            for name in known.parts.iter().flat_map(Node::names).filter(|name| wanted.property(name).is_none()) {
                let path = child_pointer(path, name);
                let gaps = self.gaps(known.member(name), &others, &path);
                found.extend(if *others.value == false && !gaps.is_empty() {
                    vec![gap(&path, Reason::Forbidden)]
                } else {
                    gaps
                });
            }
            let covers_the_rest = |part: &&Node| {
                part.value
                    .get("patternProperties")
                    .is_none_or(|patterns| self.is_same(patterns, &wanted.value["patternProperties"]))
            };
            let rest = known
                .parts
                .iter()
                .filter(covers_the_rest)
                .filter_map(|part| part.get("additionalProperties"))
                .collect();
            found.extend(self.gaps(Known::of(rest), &others, &format!("{path}/*")));
        }
        if let Some(names) = wanted.get("propertyNames") {
            let known = Known {
                types: Types::STRING,
                ..Known::of(known.parts.iter().filter_map(|part| part.get("propertyNames")).collect())
            };
            found.extend(self.gaps(known, &names, &format!("{path}/*")));
        }
        found
    }

    fn array(&mut self, known: &Known<'a>, wanted: &Node<'a>, path: &str) -> Vec<Gap> {
        let (firsts, second): (Vec<_>, _) =
            (known.parts.iter().map(|part| self.first.items(part)).collect(), self.second.items(wanted));
        let longest = firsts.iter().chain([&second]).map(|(leading, _)| leading.len()).max().unwrap_or(0);
        let at = |(leading, rest): &(Vec<Node<'a>>, Option<Node<'a>>), index: usize| {
            leading.get(index).or(rest.as_ref()).cloned()
        };
        let item = |index| {
            let path = if index == longest { format!("{path}/[]") } else { format!("{path}/{index}") };
            Some(self.gaps(
                Known::of(firsts.iter().filter_map(|items| at(items, index)).collect()),
                &at(&second, index)?,
                &path,
            ))
        };
        (0..=longest).filter_map(item).flatten().collect()
    }

    /// Equal to the letter, and so is everything that they refer to.
    fn is_same(&self, first: &Value, second: &Value) -> bool {
        let (mut unchecked, mut seen) = (vec![first], HashSet::new());
        if first != second
            || (self.first.is_old_draft != self.second.is_old_draft
                && ["$ref", "prefixItems", "depend"].iter().any(|word| first.to_string().contains(word)))
        {
            return false;
        }
        while let Some(value) = unchecked.pop() {
            if value["$ref"].is_string() {
                match (resolve(self.first.root, value), resolve(self.second.root, value)) {
                    (Some((pointer, one)), Some((_, other))) if one == other => {
                        unchecked.extend(seen.insert(pointer).then_some(one))
                    }
                    _ => return self.first.root == self.second.root,
                }
            }
            unchecked.extend(
                value
                    .as_array()
                    .into_iter()
                    .flatten()
                    .chain(value.as_object().into_iter().flat_map(|map| map.values())),
            );
        }
        true
    }
}
