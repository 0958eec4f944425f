//! Types as they are written, reduced to what decides how a value is passed.

use super::items::{Crate, Definition};
use super::names::{name_of, segments};
use syn::{GenericArgument, PathArguments, Type, TypeParamBound};

#[derive(Clone, PartialEq)]
pub enum Written {
    /// A type of this crate, by its index.
    Own(usize),
    /// Any other named type, by its last segment, with its type arguments.
    Other(String, Vec<Written>),
    Reference {
        is_mutable: bool,
        to: Box<Written>,
    },
    Slice(Box<Written>),
    /// `impl Trait`, by the traits that it names.
    Opaque(Vec<Written>),
    /// A tuple or an array.
    Sequence,
    Unknown,
}

/// Where a type is written.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub source: &'a Crate,
    pub module: usize,
    pub self_type: Option<&'a Type>,
    pub generics: Option<&'a syn::Generics>,
}

/// Aliases that are nested deeper than this form a cycle.
const DEEPEST: usize = 16;

impl Written {
    /// The name and type arguments of a type from another crate.
    pub fn other(&self) -> Option<(&str, &[Written])> {
        if let Self::Other(name, arguments) = self { Some((name, arguments)) } else { None }
    }

    /// The `T` of `name<T>`.
    pub fn inside(&self, name: &str) -> Option<&Written> {
        self.other().filter(|(own, _)| *own == name)?.1.first()
    }

    pub fn without_reference(&self) -> &Written {
        if let Self::Reference { to, .. } = self { to } else { self }
    }

    /// Whether it is a standard type that JSON never writes as an object.
    pub fn is_plain(&self) -> bool {
        const PLAIN: &str = "bool char str String Path PathBuf f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 \
                             usize Vec VecDeque HashSet BTreeSet";
        match self {
            Self::Other(name, arguments) if matches!(name.as_str(), "Option" | "Box" | "Cow" | "Arc") => {
                arguments.first().is_some_and(Self::is_plain)
            }
            Self::Other(name, _) => PLAIN.split(' ').any(|plain| plain == name),
            Self::Reference { to, .. } => to.is_plain(),
            Self::Slice(_) | Self::Sequence | Self::Opaque(_) => true,
            Self::Own(_) | Self::Unknown => false,
        }
    }
}

impl Scope<'_> {
    pub fn read(self, written: &Type) -> Written {
        self.read_at(written, 0)
    }

    fn read_at(self, written: &Type, depth: usize) -> Written {
        let read = |inner| self.read_at(inner, depth + 1);
        match written {
            _ if depth > DEEPEST => Written::Unknown,
            Type::Reference(it) => {
                Written::Reference { is_mutable: it.mutability.is_some(), to: read(&it.elem).into() }
            }
            Type::Slice(it) => Written::Slice(read(&it.elem).into()),
            Type::Paren(it) => read(&it.elem),
            Type::Tuple(unit) if unit.elems.is_empty() => Written::Unknown,
            Type::Tuple(_) | Type::Array(_) => Written::Sequence,
            Type::ImplTrait(it) => Written::Opaque(self.traits(&it.bounds, depth)),
            Type::TraitObject(it) => Written::Other("dyn".into(), self.traits(&it.bounds, depth)),
            Type::Path(it) if it.qself.is_none() => self.named(&it.path, depth),
            _ => Written::Unknown,
        }
    }

    /// The traits among `bounds`, without the markers that any owned value of ours has.
    fn traits<'b>(self, bounds: impl IntoIterator<Item = &'b TypeParamBound>, depth: usize) -> Vec<Written> {
        let named = bounds.into_iter().filter_map(|bound| match bound {
            TypeParamBound::Trait(bound) => Some(self.named(&bound.path, depth + 1)),
            _ => None,
        });
        let is_marker = |name: &str| matches!(name, "Send" | "Sync" | "Sized" | "Clone" | "Debug" | "Unpin");
        named.filter(|bound| !bound.other().is_some_and(|(name, _)| is_marker(name))).collect()
    }

    fn named(self, path: &syn::Path, depth: usize) -> Written {
        let Some(last) = path.segments.last().filter(|_| depth <= DEEPEST) else { return Written::Unknown };
        if let Some(self_type) = self.self_type.filter(|_| path.is_ident("Self")) {
            return self.read_at(self_type, depth + 1);
        }
        if let Some(bounds) = self.bounds_of(path) {
            return Written::Opaque(self.traits(bounds, depth));
        }
        let arguments: Vec<_> = match &last.arguments {
            PathArguments::AngleBracketed(list) => list.args.iter().collect(),
            _ => Vec::new(),
        };
        let arguments = arguments.into_iter().filter_map(|argument| match argument {
            GenericArgument::Type(inner) => Some(self.read_at(inner, depth + 1)),
            GenericArgument::AssocType(inner) => Some(self.read_at(&inner.ty, depth + 1)),
            _ => None,
        });
        let mut name = name_of(&last.ident);
        for found in self.source.resolve(self.module, &segments(path)) {
            match found.definition {
                Definition::Type(index) => {
                    let item = &self.source.types[index];
                    let there = Scope { module: item.module, self_type: None, generics: None, ..self };
                    return match &item.alias {
                        Some(alias) => there.read_at(alias, depth + 1),
                        // An alias such as `Result<T>` is known by its name and its argument.
                        None if item.is_alias => Written::Other(name, arguments.collect()),
                        None => Written::Own(index),
                    };
                }
                // A type that was renamed to `Context` keeps the name that says what it is.
                Definition::Unseen(_) if name.ends_with("Context") || name == "Ctx" => {}
                Definition::Unseen(mut imported) => name = imported.pop().unwrap_or(name),
                _ => {}
            }
        }
        Written::Other(name, arguments.collect())
    }

    /// The bounds of the function's type parameter, if `path` is one.
    fn bounds_of(&self, path: &syn::Path) -> Option<Vec<&TypeParamBound>> {
        let generics = self.generics?;
        let parameter = generics.type_params().find(|parameter| path.is_ident(&parameter.ident))?;
        let clauses = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        let later = clauses.filter_map(|predicate| match predicate {
            syn::WherePredicate::Type(clause) => match &clause.bounded_ty {
                Type::Path(bounded) if bounded.path.is_ident(&parameter.ident) => Some(&clause.bounds),
                _ => None,
            },
            _ => None,
        });
        Some(parameter.bounds.iter().chain(later.flatten()).collect())
    }
}

impl Crate {
    /// The type that `definition` is, or is an alias of.
    pub fn written(&self, definition: &Definition) -> Option<Written> {
        let Definition::Type(index) = *definition else { return None };
        let item = &self.types[index];
        let scope = Scope { source: self, module: item.module, self_type: None, generics: None };
        Some(item.alias.as_ref().map_or(Written::Own(index), |alias| scope.read(alias)))
    }
}
