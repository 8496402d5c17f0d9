//! How the page decodes: rmp-serde reads a value into a tree, and the wanted type is read from that.
//!
//! Reading a type straight from rmp-serde compiles the whole MessagePack parser again for every
//! type, which made a sixth of the page. The relay, where speed matters more, does just that.

use serde::de::value::{Error, MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserialize, Deserializer, IntoDeserializer, Visitor};

pub enum Tree {
    Nil,
    Bool(bool),
    Unsigned(u64),
    Negative(i64),
    Float(f64),
    Text(String),
    Bytes(Vec<u8>),
    Array(Vec<Tree>),
    Map(Vec<(Tree, Tree)>),
}

struct Builder;

macro_rules! leaves {
    ($($method:ident($value:ident: $type:ty) => $tree:expr;)*) => {$(
        fn $method<E>(self, $value: $type) -> Result<Tree, E> {
            Ok($tree)
        }
    )*};
}

impl<'de> Visitor<'de> for Builder {
    type Value = Tree;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a value")
    }

    leaves! {
        visit_bool(value: bool) => Tree::Bool(value);
        visit_u64(value: u64) => Tree::Unsigned(value);
        visit_i64(value: i64) => value.try_into().map_or(Tree::Negative(value), Tree::Unsigned);
        visit_f64(value: f64) => Tree::Float(value);
        visit_str(value: &str) => Tree::Text(value.into());
        visit_bytes(value: &[u8]) => Tree::Bytes(value.into());
    }

    fn visit_unit<E>(self) -> Result<Tree, E> {
        Ok(Tree::Nil)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut from: A) -> Result<Tree, A::Error> {
        let items = std::iter::from_fn(|| from.next_element().transpose());
        items.collect::<Result<_, _>>().map(Tree::Array)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut from: A) -> Result<Tree, A::Error> {
        let entries = std::iter::from_fn(|| from.next_entry().transpose());
        entries.collect::<Result<_, _>>().map(Tree::Map)
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Builder)
    }
}

impl IntoDeserializer<'_> for Tree {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Each method offers its visitor only what its type can be, so that the rest compiles away.
macro_rules! reads {
    ($($method:ident $(($($ignored:ty),*))?),+ => $visitor:ident $arms:tt) => {$(
        reads!(one $method ($($($ignored),*)?) $visitor $arms);
    )+};
    (one $method:ident ($($ignored:ty),*) $visitor:ident { $($arms:tt)* }) => {
        fn $method<V>(self, $(_: $ignored,)* $visitor: V) -> Result<V::Value, Error>
        where
            V: Visitor<'de>,
        {
            #[allow(unreachable_patterns)]
            match self {
                $($arms)*
                _ => Err(wrong_type()),
            }
        }
    };
}

#[inline(never)]
fn wrong_type() -> Error {
    de::Error::custom("a value of the wrong type")
}

type Name = &'static str;

impl<'de> Deserializer<'de> for Tree {
    type Error = Error;

    reads!(deserialize_bool => to { Self::Bool(value) => to.visit_bool(value), });
    reads!(deserialize_u8, deserialize_u16, deserialize_u32, deserialize_u64 => to {
        Self::Unsigned(value) => to.visit_u64(value),
    });
    reads!(deserialize_i8, deserialize_i16, deserialize_i32, deserialize_i64 => to {
        Self::Unsigned(value) => to.visit_u64(value),
        Self::Negative(value) => to.visit_i64(value),
    });
    reads!(deserialize_f32, deserialize_f64 => to {
        Self::Float(value) => to.visit_f64(value),
        Self::Unsigned(value) => to.visit_u64(value),
        Self::Negative(value) => to.visit_i64(value),
    });
    reads!(deserialize_char, deserialize_str, deserialize_string, deserialize_identifier => to {
        Self::Text(text) => to.visit_string(text),
    });
    reads!(deserialize_bytes, deserialize_byte_buf => to {
        Self::Bytes(bytes) => to.visit_byte_buf(bytes),
    });
    reads!(deserialize_option => to {
        Self::Nil => to.visit_none(),
        value => to.visit_some(value),
    });
    reads!(deserialize_unit, deserialize_unit_struct(Name) => to {
        Self::Nil => to.visit_unit(),
        Self::Array(items) if items.is_empty() => to.visit_unit(),
    });
    reads!(deserialize_newtype_struct(Name) => to { value => to.visit_newtype_struct(value), });
    reads!(
        deserialize_seq,
        deserialize_tuple(usize),
        deserialize_tuple_struct(Name, usize),
        deserialize_struct(Name, &'static [Name]) => to {
            Self::Array(items) => SeqDeserializer::new(items.into_iter()).deserialize_any(to),
        }
    );
    reads!(deserialize_map => to {
        Self::Map(entries) => MapDeserializer::new(entries.into_iter()).deserialize_any(to),
        // Serde asks for an enum's struct variant as a map, and rmp-serde writes it as an array.
        Self::Array(items) => SeqDeserializer::new(items.into_iter()).deserialize_any(to),
    });
    reads!(deserialize_enum(Name, &'static [Name]) => to {
        Self::Text(variant) => to.visit_enum(variant.into_deserializer()),
        Self::Map(entry) => {
            to.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(entry.into_iter())))
        },
    });
    reads!(deserialize_ignored_any => to { _ => to.visit_unit(), });

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(de::Error::custom("the page reads only types that say what they expect"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::{Binding, Change, Groups, ObjectId};
    use crate::region::{Bounds, Region};
    use crate::session::{Answer, Facts, Refusal, ToClient};
    use crate::wire::{decode, encode};
    use serde::{Deserialize, Serialize, de::DeserializeOwned};

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Derived {
        Unit,
        Newtype(i64),
        Tuple(u8, bool),
        Struct { name: String },
    }

    fn by_tree<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
        T::deserialize(decode::<Tree>(bytes).ok()?).ok()
    }

    /// Whole, it must read back. Damaged, it must not panic, nor read as two different things.
    fn check<T: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug>(value: T) {
        let bytes = encode(&value);
        assert_eq!(by_tree(&bytes), Some(value));
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..500 {
            let mut damaged = bytes.clone();
            damaged[rng.usize(..bytes.len())] = rng.u8(..);
            if let (Some(ours), Ok(direct)) = (by_tree::<T>(&damaged), decode::<T>(&damaged)) {
                assert_eq!(format!("{ours:?}"), format!("{direct:?}"));
            }
        }
    }

    #[test]
    fn every_shape_of_value_reads_as_it_does_on_the_relay() {
        let id = ObjectId([3; 16]);
        let facts =
            Facts { title: "Optik ✓".into(), relays: vec!["a".into()], ..Facts::default() };
        let patches = vec![(Bounds::new(-5, -70_000, 3, 1 << 33), 9)];
        check(vec![
            ToClient::Beat,
            ToClient::Facts { facts },
            ToClient::Goodbye { refusal: Refusal::later("busy") },
            ToClient::Objects { objects: vec![Change::delete(id).preview()] },
            ToClient::Joined { region: Region::EVERYTHING, digest: u64::MAX, drop: vec![0] },
            ToClient::Answer { number: 1, answer: Answer::Extent { bounds: None, patches } },
        ]);
        check((Binding { target: id, anchor: [0.1, -2.0], gap: Some(4.5) }, Groups(vec![id])));
        let name = "n".into();
        check([
            Derived::Unit,
            Derived::Newtype(-1),
            Derived::Tuple(2, true),
            Derived::Struct { name },
        ]);
    }

    #[test]
    fn fields_and_messages_from_a_newer_version_are_skipped() {
        assert_eq!(by_tree(&encode(&(4, "more", [1.5]))), Some(ToClient::Beat));
        assert_eq!(by_tree(&encode(&(250, "new"))), Some(ToClient::Unknown));
    }
}
