//! Whether every value that one schema accepts is accepted by another.
//!
//! The answer errs on one side only: no gaps means that it is proved.

use super::side::{Node, Side};
use crate::document::child_pointer;
use mcp_tools_runtime::schema::{Types, resolve};
use serde_json::{Value, json};
use std::cmp::Ordering::{self, Greater, Less};
use std::collections::{HashMap, HashSet};

/// Unions can make the proof grow exponentially.
const MAX_STEPS: u32 = 200_000;
const DEEPEST: usize = 200;
/// Of each sort, where a definition that has gaps is used again.
const MAX_REPEATED_GAPS: usize = 10;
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

/// Keywords that draft 7 and 2020-12 read differently.
const NOT_IN_EVERY_DRAFT: [&str; 9] = [
    "$ref",
    "prefixItems",
    "minContains",
    "maxContains",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "unevaluatedItems",
    "unevaluatedProperties",
];

/// A way in which the second schema may refuse a value of the first.
pub(super) struct Gap {
    /// In the value. `[]` stands for any item, and `*` for any other property.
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

pub(super) fn gaps(first: &Value, second: &Value) -> Vec<Gap> {
    let (first, second) = (Side::new(first), Side::new(second));
    let mut proof = Proof {
        first: &first,
        second: &second,
        assumed: HashSet::new(),
        order: Vec::new(),
        refuted: HashMap::new(),
        depth: 0,
        steps: 0,
    };
    proof.gaps(Known::of(vec![first.top()]), &second.top(), "")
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
    /// Questions being answered, and those proved on the way. One that comes up again adds nothing.
    assumed: HashSet<String>,
    /// The same as they came, because what was proved under an assumption falls with it.
    order: Vec<String>,
    /// With paths from the value in question.
    refuted: HashMap<String, Vec<Gap>>,
    depth: usize,
    steps: u32,
}

fn gap(path: &str, reason: Reason) -> Gap {
    Gap { path: path.into(), reason }
}

/// The pointers of those `parts` that are more than a reference to another.
fn substantial<'n>(parts: &'n [Node]) -> Vec<&'n str> {
    let is_link = |part: &Node| {
        part.value.as_object().is_some_and(|keywords| keywords.len() == 1)
            && part.value["$ref"]
                .as_str()
                .is_some_and(|target| parts.iter().any(|other| Some(&*other.pointer) == target.strip_prefix('#')))
    };
    parts.iter().filter(|part| !is_link(part)).map(|part| part.pointer.as_str()).collect()
}

/// Exact for integers, which floats are not past 2^53.
fn order(one: &Value, other: &Value) -> Option<Ordering> {
    let (one, other) = (one.as_number()?, other.as_number()?);
    match one.as_i128().zip(other.as_i128()) {
        Some((one, other)) => Some(one.cmp(&other)),
        None => one.as_f64()?.partial_cmp(&other.as_f64()?),
    }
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
        if self.steps > MAX_STEPS || self.depth > DEEPEST {
            return vec![gap(path, Reason::Undecided("anyOf"))];
        }
        let wanted_parts = self.second.parts(vec![wanted.clone()]);
        let question =
            format!("{:?}", (substantial(&known.parts), known.types, &known.decided, substantial(&wanted_parts)));
        if let Some(gaps) = self.refuted.get(&question) {
            return gaps.iter().map(|known| gap(&format!("{path}{}", known.path), known.reason.clone())).collect();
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
            for fallen in self.order.drain(start..) {
                self.assumed.remove(&fallen);
            }
            // Outputs judge a forbidden property unlike any other gap, so neither sort may crowd out the other.
            let sorts = [false, true].into_iter().flat_map(|is_forbidden| {
                found
                    .iter()
                    .filter(move |gap| matches!(gap.reason, Reason::Forbidden) == is_forbidden)
                    .take(MAX_REPEATED_GAPS)
            });
            self.refuted.insert(question, sorts.map(|it| gap(&it.path[path.len()..], it.reason.clone())).collect());
        }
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
            if keyword == "pattern" && known.each(keyword).next().is_some() {
                return gap(path, Reason::Undecided(keyword));
            }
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
            return vec![gap(path, Reason::Nothing)];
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
            let changes_meaning = self.first.is_old_draft != self.second.is_old_draft
                && group.iter().any(|keyword| schema.get(keyword).is_some() && NOT_IN_EVERY_DRAFT.contains(keyword));
            types.has(*applies_to) && schema.get(group[0]).is_some() && (changes_meaning || !is_shared(group))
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

    fn is_same_in_any_order(&self, first: &Value, second: &Value) -> bool {
        let (Some(first), Some(mut unmatched)) = (first.as_array(), second.as_array().map(Vec::from_iter)) else {
            return false;
        };
        let mut take_twin =
            |one| unmatched.iter().position(|other| self.is_same(one, other)).map(|at| unmatched.remove(at));
        first.iter().all(|one| take_twin(one).is_some()) && unmatched.is_empty()
    }

    /// Equal to the letter, and so is everything that they refer to.
    fn is_same(&self, first: &Value, second: &Value) -> bool {
        let (mut unchecked, mut seen) = (vec![first], HashSet::new());
        if first != second
            || (self.first.is_old_draft != self.second.is_old_draft
                && NOT_IN_EVERY_DRAFT.iter().any(|word| first.to_string().contains(word)))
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
