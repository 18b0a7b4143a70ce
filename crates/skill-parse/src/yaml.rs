//! Every call to the YAML library, with bounds on nesting and on aliases.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, DeserializeOwned, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::Limits;

#[derive(Debug)]
pub(crate) enum YamlError {
    Invalid,
    /// The text names the limit that was passed.
    TooLarge(String),
}

/// Reads YAML that must be a map, or nothing at all.
pub(crate) fn read_map(text: &str, limits: &Limits) -> Result<Map<String, Value>, YamlError> {
    // The library's scanner is quadratic in the depth, so this comes before it sees the text.
    let limit = limits.yaml_brackets;
    if text.len() > limit && memchr::memchr2_iter(b'[', b'{', text.as_bytes()).count() > limit {
        return Err(YamlError::TooLarge(format!("the limit `yaml_brackets` of {limit}")));
    }
    let remaining = Cell::new(Some((text.len() + 64).saturating_mul(limits.yaml_expansion)));
    match Bounded(&remaining).deserialize(serde_yaml::Deserializer::from_str(text)) {
        Ok(Value::Object(map)) => Ok(map),
        Ok(Value::Null) => Ok(Map::new()),
        Err(_) if remaining.get().is_none() => {
            let limit = limits.yaml_expansion;
            Err(YamlError::TooLarge(format!(
                "the limit `yaml_expansion` of {limit} times its size"
            )))
        }
        _ => Err(YamlError::Invalid),
    }
}

/// The value of an entry that [`read_map`] accepted, with numbers and flags as they were written.
pub(crate) fn as_written<T: DeserializeOwned + Into<Value>>(entry: &str) -> Option<Value> {
    let map: BTreeMap<String, T> = serde_yaml::from_str(entry).ok()?;
    map.into_values().next().map(Into::into)
}

/// Builds a value while there is room for it. Tags and repeated keys are refused.
#[derive(Clone, Copy)]
struct Bounded<'a>(&'a Cell<Option<usize>>);

impl Bounded<'_> {
    fn spend<E: de::Error>(self, bytes: usize) -> Result<(), E> {
        self.0.set(self.0.get().and_then(|remaining| remaining.checked_sub(bytes)));
        self.0.get().map(drop).ok_or_else(|| E::custom("too large"))
    }
}

impl<'de> DeserializeSeed<'de> for Bounded<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.spend(4)?;
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty) $convert:expr;)*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Value, E> {
            Ok($convert(value))
        }
    )*};
}

impl<'de> Visitor<'de> for Bounded<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value without a tag")
    }

    scalars! {
        visit_bool(bool) Value::from;
        visit_i64(i64) Value::from;
        visit_u64(u64) Value::from;
        visit_i128(i128) |wide: i128| Value::from(wide.to_string());
        visit_u128(u128) |wide: u128| Value::from(wide.to_string());
        visit_f64(f64) |real: f64| if real.is_finite() { real.into() } else { Value::from(real.to_string()) };
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        self.spend(text.len()).map(|()| text.into())
    }

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(self).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some((key, value)) = entries.next_entry_seed(self, self)? {
            let key = match key {
                Value::String(key) => key,
                // Quoting a key that is itself a map doubles its size at each level.
                Value::Array(_) | Value::Object(_) => format!("?{}", map.len()),
                scalar => scalar.to_string(),
            };
            if map.insert(key, value).is_some() {
                return Err(de::Error::custom("a key is repeated"));
            }
        }
        Ok(Value::Object(map))
    }
}
