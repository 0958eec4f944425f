//! Whether every value that one schema accepts is accepted by another.
//!
//! The answer is cautious: finding no mismatch proves it, but a mismatch that is found may be a false alarm.

use super::conjunction::{are_disjoint, listed_values, parts};
use super::sameness;
use crate::document::child_pointer;
use jsonschema::{Draft, Validator};
use mcp_tools_runtime::schema::{Node, Schema, Types};
use serde_json::{Value, json};
use std::cell::OnceCell;
use std::cmp::Ordering::{self, Greater, Less};
use std::collections::{HashMap, HashSet};

/// Unions can make the proof grow exponentially.
const MAX_STEPS: u32 = 200_000;
const MAX_DEPTH: usize = 200;
/// When an incompatible definition is referenced again, at most this many of its mismatches of each kind are repeated.
const MAX_REPEATED_MISMATCHES: usize = 10;
const EACH_TYPE: [Types; 7] =
    [Types::NULL, Types::BOOLEAN, Types::INTEGER, Types::FRACTION, Types::STRING, Types::ARRAY, Types::OBJECT];
const SIZE_LIMITS: [(Types, &str, &str); 3] = [
    (Types::STRING, "minLength", "maxLength"),
    (Types::ARRAY, "minItems", "maxItems"),
    (Types::OBJECT, "minProperties", "maxProperties"),
];
/// Keywords that count as satisfied only if both schemas have them unchanged, each with the keywords that modify it.
const OPAQUE: [(Types, &[&str]); 7] = [
    (Types::ANY, &["not"]),
    (Types::ANY, &["if", "then", "else"]),
    (Types::ARRAY, &["contains", "minContains", "maxContains"]),
    (Types::OBJECT, &["patternProperties"]),
    (Types::OBJECT, &["dependentRequired"]),
    (Types::OBJECT, &["dependentSchemas"]),
    (Types::OBJECT, &["dependencies"]),
];

/// A way in which the second schema may refuse a value of the first.
pub(super) struct Mismatch {
    /// The path in the value. `[]` stands for any item, and `*` for any other property.
    pub path: String,
    pub reason: Reason,
}

#[derive(Clone)]
pub(super) enum Reason {
    Required,
    /// The first describes this property, and the second does not allow it.
    Forbidden,
    /// The second describes this property, and the first took anything for it.
    Declared,
    /// The second is the schema `false`.
    Nothing,
    Value(Value),
    /// A keyword, with its value in the first and in the second; `null` where it is absent.
    Keyword(&'static str, Value, Value),
    Undecided(&'static str),
}

pub(super) fn mismatches(first: &Value, second: &Value) -> Vec<Mismatch> {
    let (first, second) = (Compared::new(first), Compared::new(second));
    let mut proof = Proof {
        first: &first,
        second: &second,
        assumed: HashSet::new(),
        order: Vec::new(),
        refuted: HashMap::new(),
        depth: 0,
        steps: 0,
    };
    proof.check(Known::of(vec![first.root.clone()]), &second.root, "")
}

/// One of the two schemas being compared.
struct Compared<'a> {
    root: Node<'a>,
    compiled: OnceCell<Option<Schema>>,
}

impl<'a> Compared<'a> {
    fn new(schema: &'a Value) -> Self {
        Self { root: Node::root(schema), compiled: OnceCell::new() }
    }

    fn validator(&self, node: &Node) -> Option<Validator> {
        self.compiled.get_or_init(|| Schema::new(self.root.value).ok()).as_ref()?.part(&node.pointer)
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
        self.parts.iter().filter_map(move |part| part.get(keyword))
    }

    fn member(&self, name: &str) -> Self {
        let fallback = |part: &Node<'a>| {
            part.child("additionalProperties").filter(|_| part.value.get("patternProperties").is_none())
        };
        Self::of(self.parts.iter().filter_map(|part| part.property(name).or_else(|| fallback(part))).collect())
    }
}

struct Proof<'a> {
    first: &'a Compared<'a>,
    second: &'a Compared<'a>,
    /// Questions being answered, and those proved on the way. One that comes up again adds nothing.
    assumed: HashSet<String>,
    /// `assumed` in the order of asking. When a question is refuted, so that it can no longer be assumed, everything
    /// proved since it was asked is forgotten.
    order: Vec<String>,
    /// The mismatches of each refuted question, with paths relative to the value that it was about.
    refuted: HashMap<String, Vec<Mismatch>>,
    depth: usize,
    steps: u32,
}

fn mismatch(path: &str, reason: Reason) -> Mismatch {
    Mismatch { path: path.into(), reason }
}

/// Whether `path` is `outer`, or leads to a part of it.
pub(super) fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The mismatches of the branch that has the fewest.
///
/// A property that this branch forbids is not new if another describes it, so that one's objections to it are added.
fn nearest(mut by_branch: Vec<Vec<Mismatch>>) -> Option<Vec<Mismatch>> {
    let is_forbidden = |mismatch: &Mismatch| matches!(mismatch.reason, Reason::Forbidden);
    let mut found = by_branch.remove((0..by_branch.len()).min_by_key(|&index| by_branch[index].len())?);
    let forbidden: Vec<_> = found.iter().filter(|it| is_forbidden(it)).map(|it| it.path.clone()).collect();
    for mismatches in by_branch {
        let (objections, others): (Vec<_>, Vec<_>) =
            mismatches.into_iter().partition(|it| forbidden.iter().any(|path| is_within(&it.path, path)));
        let has_other_tag = others.iter().any(|it| matches!(it.reason, Reason::Value(_)));
        found.extend(objections.into_iter().filter(|it| !has_other_tag && !is_forbidden(it)));
    }
    Some(found)
}

/// The pointers of `parts`, leaving out those that only refer to another of them.
fn pointers_without_aliases<'n>(parts: &'n [Node]) -> Vec<&'n str> {
    let is_alias = |part: &Node| {
        part.value.as_object().is_some_and(|keywords| keywords.len() == 1)
            && part.target().is_some_and(|target| parts.iter().any(|other| other.pointer == target.pointer))
    };
    parts.iter().filter(|part| !is_alias(part)).map(|part| part.pointer.as_str()).collect()
}

/// Compares integers as integers, because floats lose digits past 2^53.
fn order(one: &Value, other: &Value) -> Option<Ordering> {
    let (one, other) = (one.as_number()?, other.as_number()?);
    match one.as_i128().zip(other.as_i128()) {
        Some((one, other)) => Some(one.cmp(&other)),
        None => one.as_f64()?.partial_cmp(&other.as_f64()?),
    }
}

impl<'a> Proof<'a> {
    fn check(&mut self, mut known: Known<'a>, wanted: &Node<'a>, path: &str) -> Vec<Mismatch> {
        known.parts = parts(known.parts);
        known.parts.sort_by(|one, other| one.pointer.cmp(&other.pointer));
        known.types = known.parts.iter().fold(known.types, |types, part| types & part.declared_types());
        if known.types == Types::NONE || known.parts.iter().any(|part| self.is_same(part.value, wanted.value)) {
            return Vec::new();
        }
        self.steps += 1;
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH {
            return vec![mismatch(path, Reason::Undecided("anyOf"))];
        }
        let wanted_parts = parts(vec![wanted.clone()]);
        let question = format!(
            "{:?}",
            (
                pointers_without_aliases(&known.parts),
                known.types,
                &known.decided,
                pointers_without_aliases(&wanted_parts)
            )
        );
        if let Some(mismatches) = self.refuted.get(&question) {
            return mismatches
                .iter()
                .map(|known| mismatch(&format!("{path}{}", known.path), known.reason.clone()))
                .collect();
        }
        if !self.assumed.insert(question.clone()) {
            return Vec::new();
        }
        let start = self.order.len();
        self.order.push(question.clone());
        self.depth += 1;
        let found = self.by_listing(&known, wanted, path).unwrap_or_else(|| {
            let found: Vec<_> = wanted_parts.iter().flat_map(|part| self.by_keywords(&known, part, path)).collect();
            if found.is_empty() { found } else { self.by_cases(&known, wanted, path).unwrap_or(found) }
        });
        self.depth -= 1;
        if !found.is_empty() {
            for unproved in self.order.drain(start..) {
                self.assumed.remove(&unproved);
            }
            // In an output, a forbidden property has the opposite effect of the others, so keep some of each kind.
            let some_of_each_kind = [false, true].into_iter().flat_map(|is_forbidden| {
                found
                    .iter()
                    .filter(move |mismatch| matches!(mismatch.reason, Reason::Forbidden) == is_forbidden)
                    .take(MAX_REPEATED_MISMATCHES)
            });
            self.refuted.insert(
                question,
                some_of_each_kind.map(|kept| mismatch(&kept.path[path.len()..], kept.reason.clone())).collect(),
            );
        }
        found
    }

    /// Where the values can be listed, each is simply tried.
    fn by_listing(&self, known: &Known<'a>, wanted: &Node<'a>, path: &str) -> Option<Vec<Mismatch>> {
        let values = known.parts.iter().find_map(listed_values)?;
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
                .map(|value| mismatch(path, Reason::Value(value.clone())))
                .collect(),
        )
    }

    /// Takes each branch of one of the first schema's unions in turn.
    fn by_cases(&mut self, known: &Known<'a>, wanted: &Node<'a>, path: &str) -> Option<Vec<Mismatch>> {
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
        Some(branches.into_iter().flat_map(|branch| self.check(case(branch), wanted, path)).collect())
    }

    fn by_keywords(&mut self, known: &Known<'a>, wanted: &Node<'a>, path: &str) -> Vec<Mismatch> {
        let (schema, types) = (wanted.value, known.types);
        let unmet = |keyword: &'static str| {
            if keyword == "pattern" && known.each(keyword).next().is_some() {
                return mismatch(path, Reason::Undecided(keyword));
            }
            mismatch(
                path,
                Reason::Keyword(
                    keyword,
                    known.each(keyword).next().cloned().unwrap_or_default(),
                    schema[keyword].clone(),
                ),
            )
        };
        if *schema == false {
            return vec![mismatch(path, Reason::Nothing)];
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
        // Later drafts do not enforce these.
        for keyword in ["contentEncoding", "contentMediaType"].into_iter().filter(|_| wanted.dialect() <= Draft::Draft7)
        {
            // The encoding decides what the media type is checked against.
            let is_shared =
                |part: &Node| part[keyword] == schema[keyword] && part["contentEncoding"] == schema["contentEncoding"];
            demand(keyword, Types::STRING, &|_| known.parts.iter().any(is_shared));
        }
        demand("multipleOf", Types::NUMBER, &|step| {
            let divides = |other: &Value| {
                other == step
                    || other.as_u64().zip(step.as_u64()).is_some_and(|(other, step)| other.is_multiple_of(step))
            };
            known.each("multipleOf").any(divides) || (!types.has(Types::FRACTION) && divides(&1.into()))
        });
        for (applies_to, least, most) in SIZE_LIMITS {
            demand(least, applies_to, &|limit| {
                *limit == 0 || known.each(least).any(|other| other.as_f64() >= limit.as_f64())
            });
            demand(most, applies_to, &|limit| {
                known.each(most).any(|other| other.is_number() && other.as_f64() <= limit.as_f64())
            });
        }
        for (closed, open, inward) in [("minimum", "exclusiveMinimum", Greater), ("maximum", "exclusiveMaximum", Less)]
        {
            let is_inside = |bound: &Value, limit: &Value| order(bound, limit) == Some(inward);
            let is_within =
                |bound: &Value, limit: &Value| order(bound, limit).is_some_and(|side| side != inward.reverse());
            // Between integers, above 0 is the same as from 1.
            let next_integer = |bound: &Value| {
                let next = bound.as_i64().filter(|_| !types.has(Types::FRACTION))?.checked_add(inward as i64)?;
                Some(Value::from(next))
            };
            demand(closed, Types::NUMBER, &|limit| {
                known.each(closed).chain(known.each(open)).any(|bound| is_within(bound, limit))
                    || known.each(open).filter_map(next_integer).any(|bound| is_within(&bound, limit))
            });
            demand(open, Types::NUMBER, &|limit| {
                // In draft 4 it is a flag on the other bound, which is checked above.
                if let Some(is_open) = limit.as_bool() {
                    let may_be_on_limit = |part: &Node| {
                        part[open] != true && order(&part[closed], &schema[closed]) == Some(Ordering::Equal)
                    };
                    return !is_open || !known.parts.iter().any(may_be_on_limit);
                }
                known.each(closed).any(|bound| is_inside(bound, limit))
                    || known.each(open).any(|bound| is_within(bound, limit))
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
        let dangling = schema.get("$ref").filter(|_| wanted.target().is_none()).map(|_| "$ref");
        found.extend(
            opaque
                .map(|(_, group)| group[0])
                .chain(unevaluated)
                .chain(dangling)
                .map(|keyword| mismatch(path, Reason::Undecided(keyword))),
        );

        for keyword in ["anyOf", "oneOf"].into_iter().filter(|keyword| schema.get(keyword).is_some()) {
            if !known.each(keyword).any(|branches| self.is_same_in_any_order(branches, &schema[keyword])) {
                found.extend(self.union(known, wanted, keyword, path));
            }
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
    fn union(&mut self, known: &Known<'a>, wanted: &Node<'a>, keyword: &'static str, path: &str) -> Vec<Mismatch> {
        let branches = wanted.list(keyword);
        let overlaps = |(index, one)| branches[..index].iter().any(|other| !are_disjoint(one, other, true));
        if keyword == "oneOf" && branches.iter().enumerate().any(overlaps) {
            return vec![mismatch(path, Reason::Undecided(keyword))];
        }
        let mut found = Vec::new();
        for types in EACH_TYPE.into_iter().filter(|&types| known.types.has(types)) {
            let mut by_branch: Vec<Vec<Mismatch>> = Vec::new();
            for branch in branches.iter().filter(|branch| branch.allowed_types().has(types)) {
                if by_branch.last().is_none_or(|mismatches| !mismatches.is_empty()) {
                    by_branch.push(self.check(Known { types, ..known.clone() }, branch, path));
                }
            }
            let before = known.each(keyword).chain(known.each("type")).next().cloned().unwrap_or_default();
            found.extend(nearest(by_branch).unwrap_or_else(|| {
                vec![mismatch(path, Reason::Keyword(keyword, before, wanted.value[keyword].clone()))]
            }));
        }
        found
    }

    fn object(&mut self, known: &Known<'a>, wanted: &Node<'a>, path: &str) -> Vec<Mismatch> {
        let newly_required = wanted.required().filter(|name| !known.parts.iter().any(|part| part.requires(name)));
        let mut found: Vec<_> =
            newly_required.map(|name| mismatch(&child_pointer(path, name), Reason::Required)).collect();
        for (name, property) in wanted.named("properties") {
            let (path, is_described) =
                (child_pointer(path, name), known.parts.iter().any(|part| part.property(name).is_some()));
            let mismatches = self.check(known.member(name), &property, &path);
            found.extend(if is_described || mismatches.is_empty() {
                mismatches
            } else {
                vec![mismatch(&path, Reason::Declared)]
            });
        }
        if let Some(others) = wanted.child("additionalProperties") {
            for name in known.parts.iter().flat_map(Node::property_names).filter(|name| wanted.property(name).is_none())
            {
                let path = child_pointer(path, name);
                let mismatches = self.check(known.member(name), &others, &path);
                found.extend(if *others.value == false && !mismatches.is_empty() {
                    vec![mismatch(&path, Reason::Forbidden)]
                } else {
                    mismatches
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
                .filter_map(|part| part.child("additionalProperties"))
                .collect();
            found.extend(self.check(Known::of(rest), &others, &format!("{path}/*")));
        }
        if let Some(names) = wanted.child("propertyNames") {
            let known = Known {
                types: Types::STRING,
                ..Known::of(known.parts.iter().filter_map(|part| part.child("propertyNames")).collect())
            };
            found.extend(self.check(known, &names, &format!("{path}/*")));
        }
        found
    }

    fn array(&mut self, known: &Known<'a>, wanted: &Node<'a>, path: &str) -> Vec<Mismatch> {
        let firsts: Vec<_> = known.parts.iter().map(Node::items).collect();
        let second = wanted.items();
        let longest = firsts.iter().chain([&second]).map(|(leading, _)| leading.len()).max().unwrap_or(0);
        let at = |(leading, rest): &(Vec<Node<'a>>, Option<Node<'a>>), index: usize| {
            leading.get(index).or(rest.as_ref()).cloned()
        };
        let item = |index| {
            let path = if index == longest { format!("{path}/[]") } else { format!("{path}/{index}") };
            Some(self.check(
                Known::of(firsts.iter().filter_map(|items| at(items, index)).collect()),
                &at(&second, index)?,
                &path,
            ))
        };
        (0..=longest).filter_map(item).flatten().collect()
    }

    fn is_same_in_any_order(&self, first: &Value, second: &Value) -> bool {
        let (Some(first), Some(mut unmatched)) = (first.as_array(), second.as_array().map(Vec::from_iter)) else {
            return false;
        };
        let mut take_equal =
            |one| unmatched.iter().position(|other| self.is_same(one, other)).map(|at| unmatched.remove(at));
        first.iter().all(|one| take_equal(one).is_some()) && unmatched.is_empty()
    }

    fn is_same(&self, first: &Value, second: &Value) -> bool {
        sameness::is_same([&self.first.root, &self.second.root], first, second)
    }
}
