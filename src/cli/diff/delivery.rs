//! Whether a call that both schemas accept reaches the function with the same values.
//!
//! The server coerces values, drops nulls and adds defaults, so a wider schema can still change a call.

use super::change::{Change, Kind};
use super::conjunction::{are_disjoint, listed_values, parts, reachable};
use super::sameness::{is_same, is_same_value};
use super::variants::{
    Variant, allowed_types, exclude_each_other, have_different_tags, member, members, requires, variants,
};
use crate::document::child_pointer;
use mcp_tools_runtime::schema::{Node, Schema, Types};
use serde_json::Value;
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet, VecDeque};

const MAX_STEPS: usize = 20_000;
/// The keywords by which one default can rule out another.
const RULES_ACROSS_MEMBERS: &str = "maxProperties propertyNames dependencies dependentRequired dependentSchemas not if \
    then else enum const uniqueItems contains unevaluatedProperties unevaluatedItems";

/// The breaking changes, with paths that start with `base`. It takes for granted that `new` accepts what `old` does.
pub(super) fn changes(base: &str, old: &Value, new: &Value) -> Vec<Change> {
    let (old, new) = (Side::new(old), Side::new(new));
    let mut walk = Walk { old: &old, new: &new, queue: VecDeque::new(), seen: HashSet::new(), found: Vec::new() };
    walk.enqueue(base.into(), vec![old.root.clone()], vec![new.root.clone()]);
    while let Some((path, before, after)) = walk.queue.pop_front() {
        if walk.seen.len() > MAX_STEPS {
            walk.undecided(base, "anyOf");
            break;
        }
        walk.value(&path, &before, &after);
    }
    walk.found
}

struct Side<'a> {
    root: Node<'a>,
    compiled: OnceCell<Option<Schema>>,
}

impl<'a> Side<'a> {
    fn new(schema: &'a Value) -> Self {
        Self { root: Node::root(schema), compiled: OnceCell::new() }
    }

    fn accepts(&self, node: &Node, value: &Value) -> bool {
        let schema = self.compiled.get_or_init(|| Schema::new(self.root.value).ok());
        schema.as_ref().and_then(|schema| schema.part(&node.pointer)).is_none_or(|part| part.is_valid(value))
    }

    /// The default that the server adds: the first that fits its own schema.
    fn default(&self, variant: &[Node<'a>], name: &str) -> Option<&'a Value> {
        let mut properties = variant.iter().filter_map(|part| part.property(name));
        properties.find_map(|property| property.default_value().filter(|default| self.accepts(&property, default)))
    }
}

struct Walk<'a> {
    old: &'a Side<'a>,
    new: &'a Side<'a>,
    /// A path, with the schemas that applied there and those that do now.
    queue: VecDeque<(String, Vec<Node<'a>>, Vec<Node<'a>>)>,
    seen: HashSet<[Vec<String>; 2]>,
    found: Vec<Change>,
}

impl<'a> Walk<'a> {
    fn report(&mut self, path: &str, reason: impl Into<String>) {
        self.found.push(Change { kind: Kind::Breaking, path: path.into(), reason: reason.into() });
    }

    fn undecided(&mut self, path: &str, keyword: &str) {
        self.found.push(Change::undecided(path, keyword));
    }

    fn is_unchanged(&self, old: &[Node], new: &[Node]) -> bool {
        let roots = [&self.old.root, &self.new.root];
        old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_same(roots, old.value, new.value))
    }

    fn enqueue(&mut self, path: String, old: Vec<Node<'a>>, new: Vec<Node<'a>>) {
        let pointers = [&old, &new].map(|scope| scope.iter().map(|node| node.pointer.clone()).collect());
        if !old.is_empty() && !self.is_unchanged(&old, &new) && self.seen.insert(pointers) {
            self.queue.push_back((path, old, new));
        }
    }

    fn value(&mut self, path: &str, old: &[Node<'a>], new: &[Node<'a>]) {
        if let Some(reason) = lost_coercion(old, new) {
            self.report(path, reason);
        }
        for kind in [Types::OBJECT, Types::ARRAY].into_iter().filter(|&kind| allowed_types(old).has(kind)) {
            let (Some(before), Some(after)) = (variants(old, kind), variants(new, kind)) else {
                return self.undecided(path, "anyOf");
            };
            if defaults_may_be_left_out(old, new, &before, &after) {
                self.undecided(path, "default");
            }
            for (was, is) in self.pairs(&before, &after, kind) {
                if kind == Types::OBJECT { self.object(path, was, is) } else { self.array(path, was, is) }
            }
        }
    }

    /// Each old variant, with each new one that may now get some of its values.
    fn pairs<'v>(
        &self,
        before: &'v [Variant<'a>],
        after: &'v [Variant<'a>],
        kind: Types,
    ) -> Vec<(&'v Variant<'a>, &'v Variant<'a>)> {
        // The first branch that fits is taken, so no value moves between two that are unchanged and in their places.
        let is_kept = |index: usize| {
            let (Some(was), Some(is)) = (before.get(index), after.get(index)) else { return false };
            self.is_unchanged(&without_unions(was), &without_unions(is))
        };
        let kept: Vec<_> = (0..before.len().max(after.len())).map(is_kept).collect();
        let all = (0..before.len()).flat_map(|from| (0..after.len()).map(move |to| (from, to)));
        all.filter(|&(from, to)| from == to || !(kept[from] && kept[to]))
            .map(|(from, to)| (&before[from], &after[to]))
            .filter(|(was, is)| kind != Types::OBJECT || !exclude_each_other(was, is))
            .collect()
    }

    fn object(&mut self, path: &str, old: &[Node<'a>], new: &[Node<'a>]) {
        let names: BTreeSet<_> = old.iter().chain(new).flat_map(Node::property_names).collect();
        for name in names {
            let path = child_pointer(path, name);
            if let Some(reason) = self.changed_omission(name, old, new) {
                self.report(&path, reason);
            }
            self.enqueue(path, member(old, name), member(new, name));
        }
        let patterns = old.iter().chain(new).flat_map(|part| part.named("patternProperties"));
        for matched in patterns.map(|(pattern, _)| Some(pattern)).chain([None]) {
            let [was, is] = [old, new].map(|variant| members(variant, None, &|pattern| Some(pattern) == matched));
            self.enqueue(format!("{path}/*"), was, is);
        }
    }

    /// What has changed for a call that leaves a property out, or sends null to the same effect.
    fn changed_omission(&self, name: &str, old: &[Node<'a>], new: &[Node<'a>]) -> Option<String> {
        let default = self.old.default(old, name);
        if let Some(was) = default {
            match self.new.default(new, name) {
                None => return Some(format!("the default {was} no longer applies")),
                Some(is) if !is_same_value(was, is) => return Some(format!("the default changed from {was} to {is}")),
                Some(_) => {}
            }
        }
        if !drops_null(old, name) || drops_null(new, name) || (requires(old, name) && default.is_none()) {
            return None;
        }
        if let Some(default) = default {
            return Some(format!("null gave the default {default}, and no longer does"));
        }
        let is_allowed = member(new, name).iter().all(|schema| self.new.accepts(schema, &Value::Null));
        let may_be_refused = !is_allowed || !rules_across_members(new).is_empty();
        may_be_refused.then(|| "null was read as not given, and may now be refused".into())
    }

    fn array(&mut self, path: &str, old: &[Node<'a>], new: &[Node<'a>]) {
        let longest = old.iter().chain(new).map(|part| part.items().0.len()).max().unwrap_or(0);
        for index in 0..=longest {
            let item = |part: &Node<'a>| {
                let (leading, rest) = part.items();
                leading.into_iter().nth(index).or(rest)
            };
            let [was, is] = [old, new].map(|variant| variant.iter().filter_map(item).collect());
            self.enqueue(if index == longest { format!("{path}/[]") } else { format!("{path}/{index}") }, was, is);
        }
    }
}

/// The parts of a variant, less those that say nothing but which branches there are.
fn without_unions<'a>(variant: &[Node<'a>]) -> Vec<Node<'a>> {
    let is_only_union = |part: &Node| {
        let is_union_keyword = |keyword: &String| matches!(keyword.as_str(), "anyOf" | "oneOf" | "$ref");
        part.value.as_object().is_some_and(|keywords| keywords.keys().all(is_union_keyword))
    };
    variant.iter().filter(|part| !is_only_union(part)).cloned().collect()
}

/// A value is coerced only if its own type is not allowed.
fn lost_coercion(old: &[Node], new: &[Node]) -> Option<&'static str> {
    let (was, gained) = (allowed_types(old), allowed_types(new).without(allowed_types(old)));
    if gained.has(Types::STRING) && was.without(Types::NULL) != Types::NONE {
        return Some("a string that holds JSON was converted, and now arrives as a string");
    }
    let is_integer_text = |value: &Value| value.as_str().is_some_and(|text| text.parse::<i128>().is_ok());
    let took_integers = || {
        let listed = parts(old.to_vec()).iter().find_map(listed_values);
        listed.is_none_or(|values| values.iter().any(is_integer_text))
    };
    (gained.has(Types::INTEGER) && was.has(Types::STRING) && took_integers())
        .then_some("an integer was converted to a string, and now arrives as a number")
}

fn drops_null(variant: &[Node], name: &str) -> bool {
    let refuses_null = |property: Node| !property.allowed_types().has(Types::NULL);
    variant.iter().any(|part| !part.requires(name) && part.property(name).is_some_and(refuses_null))
}

/// Each property at any depth that has a default, with that default.
fn defaults_below<'a>(scope: &[Node<'a>]) -> Vec<(&'a str, &'a Value)> {
    let mut defaults = Vec::new();
    for node in reachable(scope) {
        for (name, property) in node.named("properties") {
            defaults.extend(property.default_value().map(|default| (name, default)));
        }
    }
    defaults
}

fn rules_across_members<'a>(variant: &[Node<'a>]) -> Vec<&'a Value> {
    let mut rules = Vec::new();
    for part in variant {
        rules.extend(RULES_ACROSS_MEMBERS.split(' ').filter_map(|keyword| part.get(keyword)));
        let branches = part.list("oneOf");
        let overlaps = |(index, one)| branches[..index].iter().any(|other| !are_disjoint(one, other, true));
        rules.extend(part.get("oneOf").filter(|_| branches.iter().enumerate().any(overlaps)));
    }
    rules
}

/// The server leaves out a default that conflicts with another, and those of a branch that a call does not yet fit.
fn defaults_may_be_left_out<'a>(
    old: &[Node<'a>],
    new: &[Node<'a>],
    before: &[Variant<'a>],
    after: &[Variant<'a>],
) -> bool {
    let [old_rules, new_rules] =
        [before, after].map(|variants| variants.iter().flat_map(|it| rules_across_members(it)).collect::<Vec<_>>());
    let has_rules = !old_rules.is_empty() || !new_rules.is_empty();
    let is_chosen_by_fit =
        (0..after.len()).any(|index| after[..index].iter().any(|other| !have_different_tags(&after[index], other)));
    if !has_rules && !is_chosen_by_fit {
        return false;
    }
    let (was, is) = (defaults_below(old), defaults_below(new));
    let may_conflict = has_rules && !was.is_empty() && is.len() > 1 && (was != is || old_rules != new_rules);
    let completes_a_call = || {
        let required: HashSet<_> = reachable(old).iter().flat_map(Node::required).collect();
        was.iter().any(|(name, _)| required.contains(name))
    };
    may_conflict || (is_chosen_by_fit && completes_a_call())
}
