//! A schema between reading and finishing, and how two of them become one.

use serde_json::{Map, Value};
use std::collections::BTreeSet;

/// A schema with its references written out and its `allOf` merged. The default accepts anything.
#[derive(Clone, Default)]
pub struct Draft<'a> {
    /// Without `null`. If it is empty, any type will do.
    pub types: Vec<&'static str>,
    pub is_nullable: bool,
    pub is_read_only: bool,
    pub is_deprecated: bool,
    pub description: Option<&'a str>,
    pub default: Option<&'a Value>,
    pub format: Option<&'a str>,
    pub pattern: Option<&'a str>,
    /// Its `enum` or `const`.
    pub values: Option<&'a [Value]>,
    /// Such as `minimum` and `maxLength`, in their 2020-12 form.
    pub limits: Map<String, Value>,
    pub items: Option<Box<Draft<'a>>>,
    pub properties: Vec<(&'a str, Draft<'a>)>,
    pub required: Vec<&'a str>,
    pub other_keys: OtherKeys<'a>,
    /// Its `anyOf` or `oneOf`.
    pub branches: Vec<Draft<'a>>,
}

/// What `additionalProperties` says.
#[derive(Clone, Default)]
pub enum OtherKeys<'a> {
    #[default]
    Unstated,
    Refused,
    Allowed(Box<Draft<'a>>),
}

impl<'a> Draft<'a> {
    pub fn of_type(name: &'static str) -> Self {
        Self { types: vec![name], ..Self::default() }
    }

    pub fn has_type(&self, name: &str) -> bool {
        self.types.contains(&name)
    }

    /// Whether it, or its items, or one of its branches, is the content of a file.
    pub fn holds_file(&self) -> bool {
        self.format == Some("binary") || self.items.as_deref().into_iter().chain(&self.branches).any(Self::holds_file)
    }

    /// Adds what `other` demands. Where both speak, `self` is kept, which accepts all that both do.
    pub fn merge(&mut self, other: Self) {
        if self.types.is_empty() {
            self.types = other.types;
        }
        // Documents put `nullable` on one part, and mean the whole.
        self.is_nullable |= other.is_nullable;
        self.is_read_only |= other.is_read_only;
        self.is_deprecated |= other.is_deprecated;
        self.description = self.description.or(other.description);
        self.default = self.default.or(other.default);
        self.format = self.format.or(other.format);
        self.pattern = self.pattern.or(other.pattern);
        self.values = match (self.values, other.values) {
            (Some(own), Some(fewer)) if fewer.len() < own.len() => Some(fewer),
            (own, others) => own.or(others),
        };
        for (keyword, limit) in other.limits {
            self.limits.entry(keyword).or_insert(limit);
        }
        match (&mut self.items, other.items) {
            (Some(own), Some(items)) => own.merge(*items),
            (own @ None, items) => *own = items,
            (Some(_), None) => {}
        }
        if !matches!(self.other_keys, OtherKeys::Allowed(_)) && !matches!(other.other_keys, OtherKeys::Unstated) {
            self.other_keys = other.other_keys;
        }
        self.add_properties(other.properties, Self::merge);
        self.required.extend(other.required);
        if self.branches.is_empty() {
            self.branches = other.branches;
        } else if other.branches.iter().any(|branch| !branch.properties.is_empty()) {
            // Only one union is kept, and the properties of the other must still be accepted.
            self.other_keys = OtherKeys::Allowed(Box::default());
        }
    }

    fn add_properties(&mut self, properties: Vec<(&'a str, Self)>, join: fn(&mut Self, Self)) {
        let known: std::collections::HashMap<_, _> =
            self.properties.iter().enumerate().map(|(index, (name, _))| (*name, index)).collect();
        for (name, property) in properties {
            match known.get(name) {
                Some(&index) => join(&mut self.properties[index].1, property),
                None => self.properties.push((name, property)),
            }
        }
    }

    /// Lists the names that only `required` has. They stay optional, since such a name may be a slip.
    pub fn list_required_names(&mut self) {
        if matches!(self.other_keys, OtherKeys::Unstated) {
            let names = self.required.iter().chain(self.branches.iter().flat_map(|branch| &branch.required));
            let names: BTreeSet<_> = names.copied().collect();
            self.add_properties(names.into_iter().map(|name| (name, Self::default())).collect(), |_, _| {});
        }
    }

    /// Lets every property be null, at any depth.
    pub fn allow_null_properties(&mut self) {
        for (_, property) in &mut self.properties {
            property.is_nullable = true;
            property.allow_null_properties();
        }
        if let OtherKeys::Allowed(others) = &mut self.other_keys {
            others.is_nullable = true;
        }
    }

    /// Whether a branch has a property that the schema itself does not list, or is no object.
    pub fn has_differing_branches(&self) -> bool {
        let is_listed = |name: &str| self.properties.iter().any(|(own, _)| *own == name);
        self.branches.iter().any(|branch| {
            branch.types.iter().any(|name| *name != "object")
                || branch.properties.iter().any(|(name, _)| !is_listed(name))
                || !branch.branches.is_empty()
        })
    }
}

/// One object with the properties of every branch, for a form, whose fields must each be an argument.
pub fn object_of_union(mut union: Draft) -> Draft {
    let branches: Vec<_> = std::mem::take(&mut union.branches).into_iter().map(object_of_union).collect();
    let is_in_all = |name: &&&str| branches.iter().all(|branch| branch.required.contains(name));
    union.required.extend(branches.iter().take(1).flat_map(|first| &first.required).filter(is_in_all));
    for branch in branches {
        union.add_properties(branch.properties, |known, other| {
            let description = known.description.or(other.description);
            *known = Draft { description, branches: vec![std::mem::take(known), other], ..Draft::default() };
        });
    }
    union
}
