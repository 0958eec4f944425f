//! Deserializes a JSON value as serde_json does, and notes which parts of it the type never reads.
//!
//! A plain struct says when it skips a field. One with `flatten`, and a tagged or untagged enum, first copy their input
//! to a buffer, where nothing can be observed. For those, the value is read again with one property replaced by a
//! decoy that no type accepts: if nothing objects to the decoy, that property is not read.

use serde::de::value::{BorrowedStrDeserializer, BytesDeserializer, MapAccessDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Expected, Unexpected, Visitor};
use serde_json::Value;
use std::any::type_name;
use std::cell::{Cell, RefCell};
use std::{fmt, ptr};

/// How many values the readings with decoys may visit for one parameter, so that huge arguments stay cheap.
const DECOY_BUDGET: usize = 200_000;

thread_local!(static DECOY_WAS_READ: Cell<bool> = const { Cell::new(false) });

/// Reads `root`, and adds to `ignored` the values that `T` does not read of the properties that `matter`.
pub(super) fn read<'de, T: Deserialize<'de>>(
    root: &'de Value,
    matters: &dyn Fn(&str) -> bool,
    ignored: &mut Vec<*const Value>,
) -> serde_json::Result<T> {
    let watch = Watch::default();
    let result = T::deserialize(Reader { value: root, watch: &watch }).map_err(|error| error.0);
    ignored.extend(watch.skipped.take());
    let mut buffered = watch.buffered.take();
    if result.is_ok() && !buffered.is_empty() {
        buffered.sort_unstable();
        let is_ignored = |watch: &Watch| {
            DECOY_WAS_READ.set(false);
            T::deserialize(Reader { value: root, watch }).is_ok() && !DECOY_WAS_READ.get()
        };
        let mut search = Search { buffered, matters, is_ignored: &is_ignored, watch: Watch::default(), ignored };
        search.visit(root, None, false);
    }
    result
}

/// What one reading has seen. Values are known by their addresses.
#[derive(Default)]
struct Watch {
    skipped: RefCell<Vec<*const Value>>,
    buffered: RefCell<Vec<*const Value>>,
    /// The values from the root down to the one that the decoy replaces. Empty in a real reading.
    way_to_decoy: Vec<*const Value>,
    visited: Cell<usize>,
}

/// Tries a decoy for each property in the buffered parts of a value.
struct Search<'a> {
    buffered: Vec<*const Value>,
    matters: &'a dyn Fn(&str) -> bool,
    is_ignored: &'a dyn Fn(&Watch) -> bool,
    watch: Watch,
    ignored: &'a mut Vec<*const Value>,
}

impl Search<'_> {
    fn visit(&mut self, value: &Value, name: Option<&str>, is_in_buffer: bool) {
        if self.watch.visited.get() > DECOY_BUDGET {
            return;
        }
        let is_in_buffer = is_in_buffer || self.buffered.binary_search(&ptr::from_ref(value)).is_ok();
        self.watch.way_to_decoy.push(value);
        match value {
            _ if is_in_buffer && name.is_some_and(self.matters) && (self.is_ignored)(&self.watch) => {
                self.ignored.push(value);
            }
            Value::Object(map) => {
                for (name, child) in map {
                    self.visit(child, Some(name), is_in_buffer);
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.visit(item, None, is_in_buffer);
                }
            }
            _ => {}
        }
        self.watch.way_to_decoy.pop();
    }
}

/// serde_json's error. Making one about the decoy is noted, since an untagged enum or an `Option` may swallow it.
#[derive(Debug)]
struct Error(serde_json::Error);

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::error::Error for Error {}

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(de::Error::custom(message))
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        note_decoy(found);
        Self(de::Error::invalid_type(found, expected))
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        note_decoy(found);
        Self(de::Error::invalid_value(found, expected))
    }
}

/// The decoy is a newtype around bytes that are not UTF-8. JSON has neither.
fn note_decoy(found: Unexpected) {
    if matches!(found, Unexpected::NewtypeStruct | Unexpected::Bytes(_)) {
        DECOY_WAS_READ.set(true);
    }
}

#[derive(Clone, Copy)]
struct Reader<'de, 'a> {
    value: &'de Value,
    watch: &'a Watch,
}

impl<'de> Reader<'de, '_> {
    fn is_decoy(self) -> bool {
        self.watch.way_to_decoy.last() == Some(&ptr::from_ref(self.value))
    }

    fn child(self, value: &'de Value) -> Self {
        self.watch.visited.set(self.watch.visited.get() + 1 + value.as_str().map_or(0, |text| text.len() / 256));
        Self { value, ..self }
    }

    /// Gives the value to serde_json, which reads all of it.
    fn hand_over<T>(self, read: impl FnOnce(&'de Value) -> serde_json::Result<T>) -> Result<T, Error> {
        if self.is_decoy() {
            return Err(de::Error::invalid_type(Unexpected::NewtypeStruct, &"JSON"));
        }
        read(self.value).map_err(Error)
    }

    fn entries(self, map: &'de serde_json::Map<String, Value>) -> impl de::MapAccess<'de, Error = Error> {
        Entries { parent: self, rest: map.iter(), pending: None }
    }

    fn visit_entries<V: Visitor<'de>>(
        self,
        map: &'de serde_json::Map<String, Value>,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_map(self.entries(map))
    }

    fn visit_items<V: Visitor<'de>>(self, items: &'de [Value], visitor: V) -> Result<V::Value, Error> {
        // Of a list on the way to the decoy, one item is enough. That keeps the search linear in the list's length.
        let mut way = self.watch.way_to_decoy.iter().skip_while(|step| !ptr::eq(**step, self.value));
        let wanted = way.nth(1).map(|item| (*item as usize - items.as_ptr() as usize) / size_of::<Value>());
        let mut rest = Items { parent: self, rest: wanted.map_or(items, |index| &items[index..=index]).iter() };
        let value = visitor.visit_seq(&mut rest)?;
        match rest.rest.len() {
            0 => Ok(value),
            _ => Err(de::Error::invalid_length(items.len(), &"fewer elements in array")),
        }
    }
}

macro_rules! handed_over {
    ($($method:ident($($name:ident: $kind:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($name: $kind,)* visitor: V) -> Result<V::Value, Error> {
            self.hand_over(|value| value.$method($($name,)* visitor))
        }
    )*};
}

macro_rules! watched {
    ($variant:ident, $visit:ident: $($method:ident($($name:ident: $kind:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($name: $kind,)* visitor: V) -> Result<V::Value, Error> {
            match self.value {
                Value::$variant(inner) if !self.is_decoy() => self.$visit(inner, visitor),
                _ => self.hand_over(|value| value.$method($($name,)* visitor)),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'de, '_> {
    type Error = Error;

    handed_over! {
        deserialize_bool() deserialize_char() deserialize_str() deserialize_string() deserialize_identifier()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128() deserialize_f32()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128() deserialize_f64()
        deserialize_bytes() deserialize_byte_buf() deserialize_unit() deserialize_unit_struct(name: &'static str)
    }

    watched! { Array, visit_items:
        deserialize_seq() deserialize_tuple(length: usize) deserialize_tuple_struct(name: &'static str, length: usize)
    }

    watched! { Object, visit_entries:
        deserialize_map() deserialize_struct(name: &'static str, fields: &'static [&'static str])
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if type_name::<V::Value>() == type_name::<Value>() {
            return self.hand_over(|value| value.deserialize_any(visitor));
        }
        if self.is_decoy() {
            return visitor.visit_newtype_struct(BytesDeserializer::new(&[0xff]));
        }
        if self.watch.way_to_decoy.is_empty() {
            self.watch.buffered.borrow_mut().push(self.value);
        }
        match self.value {
            Value::Object(map) => self.visit_entries(map, visitor),
            Value::Array(items) => self.visit_items(items, visitor),
            _ => self.hand_over(|value| value.deserialize_any(visitor)),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.watch.way_to_decoy.is_empty() {
            self.watch.skipped.borrow_mut().push(self.value);
        }
        visitor.visit_unit()
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.value.is_null() && !self.is_decoy() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Error> {
        if is_raw_value(name) {
            return self.hand_over(|value| value.deserialize_newtype_struct(name, visitor));
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.value {
            Value::Object(map) if map.len() == 1 && !self.is_decoy() => {
                visitor.visit_enum(MapAccessDeserializer::new(self.entries(map)))
            }
            _ => self.hand_over(|value| value.deserialize_enum(name, variants, visitor)),
        }
    }
}

/// Whether a newtype's name is the one by which serde_json recognises its `RawValue`.
pub(super) fn is_raw_value(name: &str) -> bool {
    name.starts_with("$serde_json")
}

struct Items<'de, 'a> {
    parent: Reader<'de, 'a>,
    rest: std::slice::Iter<'de, Value>,
}

impl<'de> de::SeqAccess<'de> for Items<'de, '_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        self.rest.next().map(|item| seed.deserialize(self.parent.child(item))).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.rest.len())
    }
}

struct Entries<'de, 'a> {
    parent: Reader<'de, 'a>,
    rest: serde_json::map::Iter<'de>,
    pending: Option<&'de Value>,
}

impl<'de> de::MapAccess<'de> for Entries<'de, '_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let Some((key, value)) = self.rest.next() else { return Ok(None) };
        self.pending = Some(value);
        seed.deserialize(Key(key)).map(Some).map_err(Error)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let value = self.pending.take().ok_or_else(|| <Error as de::Error>::custom("value is missing"))?;
        seed.deserialize(self.parent.child(value))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.rest.len())
    }
}

/// An object's key, which a map may want as a number, a boolean, an enum or a newtype.
struct Key<'de>(&'de str);

macro_rules! parsed {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> serde_json::Result<V::Value> {
            let mut parser = serde_json::Deserializer::from_str(self.0);
            let value = parser.$method(visitor)?;
            parser.end().map(|()| value)
        }
    )*};
}

impl<'de> Deserializer<'de> for Key<'de> {
    type Error = serde_json::Error;

    parsed! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128 deserialize_f32 deserialize_bool
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128 deserialize_f64
    }

    serde::forward_to_deserialize_any! {
        char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> serde_json::Result<V::Value> {
        visitor.visit_borrowed_str(self.0)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> serde_json::Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> serde_json::Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> serde_json::Result<V::Value> {
        visitor.visit_enum(BorrowedStrDeserializer::new(self.0))
    }
}
