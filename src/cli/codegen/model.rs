//! Rust types as data, between the schemas that they are read from and the source that is written for them.

/// An index into the list of definitions.
pub type Id = usize;

/// A type where it is used.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Type {
    /// `serde_json::Value`.
    Any,
    /// A string, a number or a boolean, as it is written.
    Scalar(&'static str),
    Defined(Id),
    Boxed(Id),
    Optional(Box<Type>),
    List(Box<Type>),
    Map(Box<Type>),
}

impl Type {
    /// The type that also holds `null`.
    pub fn nullable(self) -> Self {
        if matches!(self, Self::Any | Self::Optional(_)) { self } else { Self::Optional(self.into()) }
    }

    /// Inside a list or a map, a recursive type needs no box.
    pub fn unboxed(self) -> Self {
        if let Self::Boxed(id) = self { Self::Defined(id) } else { self }
    }

    /// The definition that it mentions, if any.
    pub fn mentioned(&self) -> Option<Id> {
        match self {
            Self::Any | Self::Scalar(_) => None,
            Self::Defined(id) | Self::Boxed(id) => Some(*id),
            Self::Optional(inner) | Self::List(inner) | Self::Map(inner) => inner.mentioned(),
        }
    }

    /// The same type, mentioning `new` in place of its definition.
    pub fn mention(&mut self, new: Id) {
        match self {
            Self::Any | Self::Scalar(_) => {}
            Self::Defined(id) | Self::Boxed(id) => *id = new,
            Self::Optional(inner) | Self::List(inner) | Self::Map(inner) => inner.mention(new),
        }
    }

    /// The definition that it holds with no pointer in between, if any.
    pub fn held_inline(&self) -> Option<Id> {
        match self {
            Self::Defined(id) => Some(*id),
            Self::Optional(inner) => inner.held_inline(),
            _ => None,
        }
    }

    pub fn box_inline(&mut self) {
        match self {
            Self::Defined(id) => *self = Self::Boxed(*id),
            Self::Optional(inner) => inner.box_inline(),
            _ => {}
        }
    }
}

pub struct Definition {
    /// The name that follows from where its schema is.
    pub name: String,
    /// Whether `name` is claimed. Otherwise it is only wished for.
    pub owns_name: bool,
    pub title: Option<String>,
    pub summary: String,
    pub body: Body,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Body {
    Struct(Vec<Field>),
    /// An enum of strings. Its variants have no fields.
    Strings(Vec<Variant>),
    /// An enum of objects, which the property `tag` tells apart.
    Union {
        tag: String,
        variants: Vec<Variant>,
    },
    Alias(Type),
}

impl Body {
    pub fn types_mut(&mut self) -> Vec<&mut Type> {
        match self {
            Self::Struct(fields) => fields.iter_mut().map(|field| &mut field.rust_type).collect(),
            Self::Strings(variants) | Self::Union { variants, .. } => {
                variants.iter_mut().flat_map(|variant| &mut variant.fields).map(|field| &mut field.rust_type).collect()
            }
            Self::Alias(aliased) => vec![aliased],
        }
    }

    pub fn types(&self) -> Vec<&Type> {
        match self {
            Self::Struct(fields) => fields.iter().map(|field| &field.rust_type).collect(),
            Self::Strings(variants) | Self::Union { variants, .. } => {
                variants.iter().flat_map(|variant| &variant.fields).map(|field| &field.rust_type).collect()
            }
            Self::Alias(aliased) => vec![aliased],
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Variant {
    pub name: String,
    /// The string in JSON.
    pub value: String,
    pub summary: String,
    pub fields: Vec<Field>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: String,
    /// The key in JSON.
    pub key: String,
    pub summary: String,
    pub rust_type: Type,
    pub presence: Presence,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Presence {
    Required,
    Optional,
    Defaulted(Fallback),
    /// The field holds every key that the others do not.
    OtherKeys,
}

/// The value of a field whose key is absent.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Fallback {
    EmptyList,
    /// A number or a boolean, as it is written.
    Literal(String),
    Text(String),
    Texts(Vec<String>),
    /// The name of a variant of the field's enum.
    Variant(String),
}
