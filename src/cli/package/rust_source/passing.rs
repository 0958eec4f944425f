//! How an owned value becomes what a parameter takes, such as a `&str` from a `String`.

use super::types::Written;

#[derive(Clone)]
pub struct Passing {
    /// The owned value's type, with `_` for what rustc infers from the parameter.
    pub owned: String,
    before: &'static str,
    after: String,
}

const AS_STRS: &str = ".iter().map(|text| text.as_str()).collect::<Vec<_>>()";

impl Passing {
    pub(super) fn new(before: &'static str, owned: &str, after: &str) -> Self {
        Self { owned: owned.into(), before, after: after.into() }
    }

    pub(super) fn by_value() -> Self {
        Self::new("", "_", "")
    }

    /// `None` for a generic parameter that has no obvious owned type.
    pub(super) fn of(parameter: &Written) -> Option<Self> {
        Some(match parameter {
            Written::Reference { to, .. } if has_strs(to) => Self::new("&mut ", "Vec<String>", AS_STRS),
            Written::Reference { is_mutable, to } => {
                Self::new(if *is_mutable { "&mut " } else { "&" }, &owned(to)?, "")
            }
            strs if has_strs(strs) => Self::new("", "Vec<String>", AS_STRS),
            other => match other.inside("Option") {
                Some(Written::Reference { to, .. }) if matches!(**to, Written::Slice(_)) && has_strs(to) => {
                    Self::new("", "Option<Vec<String>>", &format!(".as_ref().map(|list| list{AS_STRS}).as_deref()"))
                }
                Some(Written::Reference { is_mutable, to }) => {
                    let inner = owned(to)?;
                    let borrow = match (inner == "_", is_mutable) {
                        (true, false) => ".as_ref()",
                        (true, true) => ".as_mut()",
                        (false, false) => ".as_deref()",
                        (false, true) => ".as_deref_mut()",
                    };
                    Self::new("", &format!("Option<{inner}>"), borrow)
                }
                Some(generic @ Written::Opaque(_)) => Self::new("", &format!("Option<{}>", owned(generic)?), ""),
                _ if matches!(other, Written::Opaque(_)) => Self::new("", &owned(other)?, ""),
                _ => Self::by_value(),
            },
        })
    }

    /// The expression to pass, given one for the owned value.
    pub(super) fn apply(&self, value: &str) -> String {
        let Self { owned, before, after } = self;
        format!("{before}std::convert::identity::<{owned}>({value}){after}")
    }
}

/// Whether it is `[&str]` or `Vec<&str>`.
fn has_strs(list: &Written) -> bool {
    let item = if let Written::Slice(item) = list { Some(&**item) } else { list.inside("Vec") };
    matches!(item, Some(Written::Reference { to, .. }) if to.other().is_some_and(|(name, _)| name == "str"))
}

/// The type that owns a `written`, which may be unsized or generic.
fn owned(written: &Written) -> Option<String> {
    match written {
        Written::Slice(item) if matches!(**item, Written::Opaque(_)) => Some(format!("Vec<{}>", owned(item)?)),
        Written::Slice(_) => Some("Vec<_>".into()),
        Written::Other(name, _) if name == "str" => Some("String".into()),
        Written::Other(name, _) if name == "Path" => Some("std::path::PathBuf".into()),
        Written::Other(name, _) if name == "dyn" => None,
        Written::Opaque(traits) => match (traits.first()?.other()?, traits.len()) {
            (("ToString" | "Display", []), 1) => Some("String".into()),
            (("AsRef" | "Into" | "Borrow", [target]), 1) => spelt(target),
            (("IntoIterator", [item]), 1) => Some(format!("Vec<{}>", spelt(item).unwrap_or("_".into()))),
            _ => None,
        },
        _ => Some("_".into()),
    }
}

/// The whole owned type for a standard one, since a generic parameter lets rustc infer nothing.
fn spelt(written: &Written) -> Option<String> {
    match written {
        Written::Slice(item) => Some(format!("Vec<{}>", spelt(item)?)),
        Written::Opaque(_) => owned(written),
        _ => match written.other()? {
            ("str" | "String" | "OsStr" | "OsString", _) => Some("String".into()),
            ("Path" | "PathBuf", _) => Some("std::path::PathBuf".into()),
            (name @ ("Vec" | "Option"), [inner]) => Some(format!("{name}<{}>", spelt(inner)?)),
            ("Cow", [inner]) => spelt(inner),
            (name, []) if written.is_plain() => Some(name.into()),
            _ => None,
        },
    }
}
