//! Fills a function's parameters from a call's arguments, and refuses the call if one would be dropped.

use super::failure::Failure;
use super::reader;
use serde::de::{self, Deserialize, Deserializer, Visitor};
use serde_json::Value;
use std::cell::RefCell;
use std::fmt;

/// A call's arguments, while the parameters are read from them.
pub struct Parameters {
    // Boxed, because its parts are known by their addresses.
    arguments: Box<Value>,
    /// The names of the properties that the manifest offers at any depth, sorted. Only those may not be dropped.
    /// Without the list, none may be.
    offered: Option<&'static [&'static str]>,
    ignored: RefCell<Vec<*const Value>>,
    is_rehearsal: bool,
}

impl Parameters {
    pub(super) fn new(arguments: Value, offered: Option<&'static [&'static str]>, is_rehearsal: bool) -> Self {
        Self { arguments: Box::new(arguments), offered, ignored: RefCell::default(), is_rehearsal }
    }

    fn is_offered(&self, name: &str) -> bool {
        self.offered.is_none_or(|offered| offered.binary_search(&name).is_ok())
    }

    fn read<'de, T: Deserialize<'de>>(&self, value: &'de Value) -> serde_json::Result<T> {
        reader::read(value, &|name| self.is_offered(name), &mut self.ignored.borrow_mut())
    }

    /// Says that the function takes only the arguments of these names.
    pub fn only(&self, names: &[&str]) {
        let others =
            self.arguments.as_object().into_iter().flatten().filter(|(name, _)| !names.contains(&name.as_str()));
        self.ignored.borrow_mut().extend(others.map(|(_, value)| std::ptr::from_ref(value)));
    }

    /// The argument `name`. One that is left out is `null`.
    pub fn named<'de, T: Deserialize<'de>>(&'de self, name: &str) -> Result<T, Failure> {
        let Some(value) = self.arguments.get(name) else {
            return T::deserialize(&Value::Null).map_err(|_| unfit(format_args!("missing argument `{name}`")));
        };
        self.read(value).or_else(|error| {
            // A URI's variables and a prompt's arguments are always text, even where they stand for numbers.
            let scalar = value.as_str().filter(|text| !text.trim_start().starts_with(['{', '[', '"']));
            let parsed = scalar.and_then(|text| serde_json::from_str(text).ok());
            parsed.ok_or_else(|| unfit(format_args!("`{name}`: {error}")))
        })
    }

    /// The function's only parameter. It is all the arguments if its type reads an object, or else the one `name`.
    pub fn lone<'de, T: Deserialize<'de>>(&'de self, name: &str) -> Result<T, Failure> {
        let keys = || self.arguments.as_object().into_iter().flat_map(|arguments| arguments.keys());
        let by_name = || {
            self.only(&[name]);
            self.named(name)
        };
        match T::deserialize(ShapeProbe).err().unwrap_or(Shape::Any) {
            Shape::Other => by_name(),
            Shape::Enum(variants) if !keys().any(|key| variants.contains(&key.as_str())) => by_name(),
            Shape::Object | Shape::Enum(_) => self.read(&self.arguments).map_err(unfit),
            Shape::Any => self.read(&self.arguments).or_else(|error| {
                if keys().any(|key| key != name) {
                    return Err(unfit(error));
                }
                self.ignored.borrow_mut().clear();
                by_name().map_err(|named| if keys().next().is_some() { named } else { unfit(error) })
            }),
        }
    }

    /// Fails if the parameters have dropped an argument. A rehearsal always ends here, with their paths as JSON.
    pub fn finish(&self) -> Result<(), Failure> {
        let (mut ignored, mut paths) = (self.ignored.take(), Vec::new());
        if !ignored.is_empty() {
            ignored.sort_unstable();
            self.find(&self.arguments, &mut String::new(), &ignored, &mut paths);
        }
        if self.is_rehearsal {
            return Err(Failure::new(Value::from(paths).to_string()));
        }
        if paths.is_empty() {
            return Ok(());
        }
        Err(Failure::unfit(format!(
            "the function would ignore {}, so the call is refused: the manifest offers what its Rust type does not read",
            paths.join(", ")
        )))
    }

    /// Adds the paths of the offered properties under `value` that are among the `ignored`.
    fn find(&self, value: &Value, path: &mut String, ignored: &[*const Value], found: &mut Vec<String>) {
        const MOST_REPORTED: usize = 50;
        let properties = value.as_object().into_iter().flatten().map(|(name, child)| (name.clone(), child));
        let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
        let length = path.len();
        for (name, child) in properties.chain(items) {
            path.extend(["/", &name]);
            if ignored.binary_search(&std::ptr::from_ref(child)).is_err() {
                self.find(child, path, ignored, found);
            } else if self.is_offered(&name) && found.len() < MOST_REPORTED {
                found.push(path.clone());
            }
            path.truncate(length);
        }
    }
}

pub(super) fn unfit(why: impl fmt::Display) -> Failure {
    Failure::unfit(format!("the arguments do not fit the function's parameter type: {why}"))
}

/// What a type asks of a deserializer first. [`ShapeProbe`] gives it as its error.
#[derive(Debug)]
enum Shape {
    Object,
    Enum(&'static [&'static str]),
    Any,
    Other,
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

impl std::error::Error for Shape {}

impl de::Error for Shape {
    fn custom<T>(_: T) -> Self {
        Self::Any
    }
}

struct ShapeProbe;

macro_rules! answer {
    ($shape:expr => $($method:ident($($kind:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $kind,)* _: V) -> Result<V::Value, Shape> {
            Err($shape)
        }
    )*};
}

impl<'de> Deserializer<'de> for ShapeProbe {
    type Error = Shape;

    answer! { Shape::Object =>
        deserialize_map() deserialize_struct(&'static str, &'static [&'static str]) deserialize_ignored_any()
    }

    answer! { Shape::Any => deserialize_any() }

    answer! { Shape::Other =>
        deserialize_bool() deserialize_char() deserialize_str() deserialize_string() deserialize_identifier()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128() deserialize_f32()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128() deserialize_f64()
        deserialize_bytes() deserialize_byte_buf() deserialize_unit() deserialize_unit_struct(&'static str)
        deserialize_seq() deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Shape> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Shape> {
        if reader::is_raw_value(name) { Err(Shape::Object) } else { visitor.visit_newtype_struct(self) }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        _: V,
    ) -> Result<V::Value, Shape> {
        Err(Shape::Enum(variants))
    }
}
