//! Gives equal definitions one type, and names it.

use super::model::{Body, Definition, Id};
use super::names::{self, Scope};
use std::collections::HashMap;

/// The rest of Rust's prelude. With `use mcp::*`, a type of such a name would hide the one that code means.
const PRELUDE: &str = "AsMut AsRef AsyncFn AsyncFnMut AsyncFnOnce Clone Copy Default DoubleEndedIterator Drop Eq \
    ExactSizeIterator Extend FnMut FnOnce FromIterator Future Into IntoFuture IntoIterator Iterator Ord PartialEq \
    PartialOrd Sized ToOwned ToString TryFrom TryInto Unpin";

pub struct Shared {
    /// For each definition, the first one that equals it. Only those are written out.
    pub first_equal: Vec<Id>,
    /// For each definition, the name of the type that stands for it.
    pub names: Vec<String>,
    /// For each definition, its own name, if that differs.
    pub aliases: Vec<Option<String>>,
}

/// Names that definitions own come first, then titles, then the names that are wished for.
pub fn share(definitions: &[Definition], mut scope: Scope) -> Shared {
    let first_equal = first_equal(definitions);
    let owners = definitions.iter().enumerate().filter(|(_, definition)| definition.owns_name);
    let owners: HashMap<_, _> = owners.map(|(id, definition)| (&definition.name, first_equal[id])).collect();
    let mut titled = HashMap::new();
    for (id, definition) in definitions.iter().enumerate().filter(|&(id, _)| first_equal[id] == id) {
        if let Some(title) = definition.title.as_deref().and_then(type_name)
            && (owners.get(&title) == Some(&id) || scope.claim_exactly(&title))
        {
            titled.insert(id, title);
        }
    }
    let (mut names, mut aliases) = (Vec::<String>::new(), Vec::new());
    for (id, Definition { name: own, owns_name, .. }) in definitions.iter().enumerate() {
        let name = match titled.remove(&id) {
            Some(title) => title,
            None if first_equal[id] != id => names[first_equal[id]].clone(),
            None if *owns_name => own.clone(),
            None => scope.claim(own),
        };
        aliases.push((*own != name && (*owns_name || scope.claim_exactly(own))).then(|| own.clone()));
        names.push(name);
    }
    Shared { first_equal, names, aliases }
}

fn type_name(title: &str) -> Option<String> {
    let is_name = crate::util::regex!("^[A-Z][A-Za-z0-9]*$").is_match(title);
    let name = if is_name { title.into() } else { names::pascal_case(title) };
    // Names are ASCII, so other letters would be lost.
    let is_spelt =
        title.contains(char::is_alphanumeric) && !title.contains(|c: char| c.is_alphabetic() && !c.is_ascii());
    (is_spelt && !PRELUDE.split(' ').any(|taken| taken == name)).then_some(name)
}

/// Takes all definitions to be equal, and splits them until those that are left together mention equal ones.
/// That way, recursive types are compared too.
fn first_equal(definitions: &[Definition]) -> Vec<Id> {
    let mut first_equal = vec![0; definitions.len()];
    loop {
        let mut firsts = HashMap::new();
        let first_of = |(id, definition): (Id, &Definition)| {
            let mut body = definition.body.clone();
            for used in body.types_mut() {
                if let Some(mentioned) = used.mentioned() {
                    used.mention(first_equal[mentioned]);
                }
            }
            let is_alias = matches!(body, Body::Alias(_));
            if is_alias { id } else { *firsts.entry((definition.title.clone(), body)).or_insert(id) }
        };
        let split: Vec<_> = definitions.iter().enumerate().map(first_of).collect();
        if split == first_equal {
            return split;
        }
        first_equal = split;
    }
}
