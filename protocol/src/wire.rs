//! The two encodings under everything else: MessagePack for messages, and variable-length
//! integers for the few values that are sent by the million.

use serde::{Serialize, de::DeserializeOwned};

/// Deeper than any of our messages, and far too shallow to exhaust a stack.
const MAX_DEPTH: usize = 16;

/// Bytes that are not what they claim to be.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("malformed data: {0}")]
pub struct Malformed(pub String);

impl From<&str> for Malformed {
    fn from(cause: &str) -> Self {
        Self(cause.to_owned())
    }
}

pub fn encode<T: Serialize + ?Sized>(value: &T) -> Vec<u8> {
    let mut out = Vec::new();
    append(&mut out, value);
    out
}

pub fn append<T: Serialize + ?Sized>(out: &mut Vec<u8>, value: &T) {
    rmp_serde::encode::write(out, value).expect("our types always encode into memory");
}

pub fn decode<T: DeserializeOwned>(mut bytes: &[u8]) -> Result<T, Malformed> {
    decode_next(&mut bytes)
}

/// Decodes the value at the front of `bytes` and steps past it.
pub fn decode_next<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T, Malformed> {
    let mut decoder = rmp_serde::Deserializer::new(bytes);
    decoder.set_max_depth(MAX_DEPTH);
    T::deserialize(&mut decoder).map_err(|error| Malformed(error.to_string()))
}

/// Cuts items into runs that are each no larger than `most`, unless one item is.
pub fn pack<T>(items: Vec<T>, most: usize, size: impl Fn(&T) -> usize) -> Vec<Vec<T>> {
    let (mut runs, mut filled) = (Vec::<Vec<T>>::new(), 0);
    for item in items {
        let size = size(&item);
        filled += size;
        match runs.last_mut() {
            Some(run) if filled <= most => run.push(item),
            _ => {
                runs.push(vec![item]);
                filled = size;
            }
        }
    }
    runs
}

pub fn put_unsigned(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

pub fn put_signed(out: &mut Vec<u8>, value: i64) {
    put_unsigned(out, ((value << 1) ^ (value >> 63)) as u64);
}

/// Reads from the front of a slice. Every method gives `None` where the bytes run out.
#[derive(Clone)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn unsigned(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    pub fn signed(&mut self) -> Option<i64> {
        let zigzag = self.unsigned()?;
        Some((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }
}

/// Declares an enum that is encoded as `[tag, field, ...]`.
///
/// A tag is never reused. A reader skips fields that it doesn't know, and gives `Unknown` for a
/// tag that it doesn't know, so newer and older versions can talk. A field added to a released
/// variant must be an `Option`, which is `None` when the sender is older.
#[doc(hidden)]
#[macro_export]
macro_rules! tagged_enum {
    ($(#[$meta:meta])* pub enum $name:ident {
        $($(#[$variant_meta:meta])* $tag:literal => $variant:ident
            $({ $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? })?),* $(,)?
    }) => {
        $(#[$meta])*
        pub enum $name {
            $($(#[$variant_meta])* $variant $({ $($(#[$field_meta])* $field: $type),* })?,)*
            /// Sent by a newer version.
            Unknown,
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                match self {
                    $(Self::$variant $({ $($field),* })? => {
                        ($tag as u8, $($($field),*)?).serialize(to)
                    })*
                    Self::Unknown => (0u8,).serialize(to),
                }
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                struct Fields;
                impl<'de> serde::de::Visitor<'de> for Fields {
                    type Value = $name;

                    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                        f.write_str(stringify!($name))
                    }

                    fn visit_seq<A>(self, mut fields: A) -> Result<$name, A::Error>
                    where
                        A: serde::de::SeqAccess<'de>,
                    {
                        let value = match $crate::wire::next_field::<u8, _>(&mut fields)? {
                            $($tag => $name::$variant $({
                                $($field: $crate::wire::next_field(&mut fields)?),*
                            })?,)*
                            _ => $name::Unknown,
                        };
                        while fields.next_element::<serde::de::IgnoredAny>()?.is_some() {}
                        Ok(value)
                    }
                }
                from.deserialize_seq(Fields)
            }
        }
    };
}
pub use tagged_enum;

/// The next field of a tagged record. A missing one reads as nil, which only an `Option` accepts.
pub fn next_field<'de, T, A>(fields: &mut A) -> Result<T, A::Error>
where
    T: serde::Deserialize<'de>,
    A: serde::de::SeqAccess<'de>,
{
    match fields.next_element()? {
        Some(value) => Ok(value),
        None => T::deserialize(serde::de::value::UnitDeserializer::new()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    tagged_enum! {
        #[derive(Debug, PartialEq)]
        pub enum Older { 1 => Greeting { name: String } }
    }
    tagged_enum! {
        #[derive(Debug, PartialEq)]
        pub enum Newer { 1 => Greeting { name: String, age: Option<u8> }, 2 => Wave { times: u8 } }
    }

    #[test]
    fn older_and_newer_versions_read_each_other() {
        let mut stream = encode(&Newer::Wave { times: 2 });
        append(&mut stream, &Newer::Greeting { name: "a".into(), age: Some(3) });
        let mut rest = &stream[..];
        assert_eq!(decode_next(&mut rest), Ok(Older::Unknown));
        assert_eq!(decode_next(&mut rest), Ok(Older::Greeting { name: "a".into() }));

        let old = encode(&Older::Greeting { name: "b".into() });
        assert_eq!(decode(&old), Ok(Newer::Greeting { name: "b".into(), age: None }));
    }

    #[test]
    fn deep_nesting_is_refused() {
        let mut nested = vec![0x92, 0x63];
        nested.extend([0x91; 100_000]);
        assert!(decode::<Older>(&nested).unwrap_err().0.contains("depth"));
    }

    #[test]
    fn integers_survive_at_their_extremes() {
        for value in [0, 1, -1, 63, -64, 64, i64::MAX, i64::MIN] {
            let mut bytes = Vec::new();
            put_signed(&mut bytes, value);
            assert_eq!(Reader(&bytes).signed(), Some(value));
            assert_eq!(Reader(&bytes[..bytes.len() - 1]).signed(), None);
        }
    }
}
