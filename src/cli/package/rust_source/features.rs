//! The cargo features that a package is built with, and what `#[cfg]` makes of them.

use serde_json::Value;
use std::collections::BTreeSet;
use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token};

#[derive(Default)]
pub struct Features(BTreeSet<String>);

/// Whether an item is compiled. One that depends on the platform counts as compiled, and rustc judges it.
#[derive(Clone, Default, PartialEq)]
pub enum Gate {
    #[default]
    Open,
    /// It is compiled once these features are on.
    Needs(Vec<String>),
    /// No further feature would have it compiled.
    Closed,
}

impl Gate {
    pub fn is_open(&self) -> bool {
        *self == Self::Open
    }

    pub fn and(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Closed, _) | (_, Self::Closed) => Self::Closed,
            (Self::Open, only) | (only, Self::Open) => only.clone(),
            (Self::Needs(first), Self::Needs(second)) => {
                Self::Needs(first.iter().chain(second.iter().filter(|name| !first.contains(name))).cloned().collect())
            }
        }
    }

    /// How far it is from being open.
    pub fn distance(&self) -> usize {
        match self {
            Self::Open => 0,
            Self::Needs(features) => features.len(),
            Self::Closed => usize::MAX,
        }
    }
}

impl Features {
    /// The default features, those `asked` for, and all that they enable by the `[features]` table.
    pub fn new(table: &Value, asked: &Value) -> Self {
        let names = |list: &Value| -> Vec<String> {
            list.as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from).collect()
        };
        let (mut enabled, mut pending) = (BTreeSet::new(), names(asked));
        pending.push("default".into());
        while let Some(name) = pending.pop() {
            // `dependency/feature` also enables the feature that has the dependency's name.
            let name = name.split('/').next().unwrap_or_default();
            if enabled.insert(name.to_owned()) {
                pending.extend(names(&table[name]));
            }
        }
        Self(enabled)
    }

    pub(super) fn gate(&self, attributes: &[Attribute]) -> Gate {
        let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        let gates = conditions.filter_map(|attribute| self.judge(&attribute.parse_args().ok()?));
        gates.fold(Gate::Open, |all, gate| all.and(&gate))
    }

    /// Whether these attributes derive the trait `name`, directly or by `cfg_attr`.
    pub(super) fn derives(&self, attributes: &[Attribute], name: &str) -> Gate {
        let names_it = |meta: &Meta| {
            let is_it = |derived: &Meta| derived.path().segments.last().is_some_and(|last| last.ident == name);
            meta.path().is_ident("derive") && inner(meta).iter().any(is_it)
        };
        let gates = attributes.iter().filter_map(|Attribute { meta, .. }| {
            if !meta.path().is_ident("cfg_attr") {
                return names_it(meta).then_some(Gate::Open);
            }
            let parts = inner(meta);
            let (condition, applied) = parts.split_first()?;
            applied.iter().any(names_it).then(|| self.judge(condition).unwrap_or_default())
        });
        gates.min_by_key(Gate::distance).unwrap_or(Gate::Closed)
    }

    /// `None` if only the compiler can tell.
    fn judge(&self, condition: &Meta) -> Option<Gate> {
        let parts: Vec<_> = inner(condition).iter().map(|part| self.judge(part)).collect();
        let is_certain = parts.iter().all(Option::is_some);
        let mut known = parts.into_iter().flatten();
        match condition.path().get_ident()?.to_string().as_str() {
            "test" | "doc" | "doctest" => Some(Gate::Closed),
            "feature" => {
                let name = text_value(condition)?;
                Some(if self.0.contains(&name) { Gate::Open } else { Gate::Needs(vec![name]) })
            }
            "not" => Some(if known.next()?.is_open() { Gate::Closed } else { Gate::Open }),
            "all" => {
                Some(known.fold(Gate::Open, |all, gate| all.and(&gate))).filter(|all| is_certain || !all.is_open())
            }
            "any" => {
                let nearest = known.min_by_key(Gate::distance).unwrap_or(Gate::Closed);
                (is_certain || nearest.is_open()).then_some(nearest)
            }
            _ => None,
        }
    }
}

/// The `a, b` of `name(a, b)`.
fn inner(meta: &Meta) -> Vec<Meta> {
    let parsed =
        meta.require_list().and_then(|list| list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated));
    parsed.into_iter().flatten().collect()
}

/// The text of `name = "text"`.
pub fn text_value(meta: &Meta) -> Option<String> {
    match &meta.require_name_value().ok()?.value {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}
