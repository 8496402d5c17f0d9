//! Fixed-length names and secrets. Each is raw bytes on the wire and URL-safe base64 in text.

use crate::wire::Malformed;
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

macro_rules! byte_string {
    ($(#[$meta:meta])* $name:ident, $length:literal, $what:literal) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(#[serde(with = "serde_bytes")] pub [u8; $length]);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str(&URL_SAFE_NO_PAD.encode(self.0))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                // Enough to tell two apart, too little to give a secret away in a log.
                write!(f, "{}..", &self.to_string()[..8])
            }
        }

        impl FromStr for $name {
            type Err = Malformed;

            fn from_str(text: &str) -> Result<Self, Malformed> {
                let bytes = URL_SAFE_NO_PAD.decode(text).ok().and_then(|b| b.try_into().ok());
                bytes.map(Self).ok_or(concat!("not a ", $what).into())
            }
        }
    };
}

byte_string!(BoardId, 12, "board id");
byte_string!(
    /// Random, so that anyone can make one offline.
    ObjectId, 16, "object id"
);
byte_string!(
    /// A secret: the key in a link, or the one that makes a browser a person.
    Key, 16, "key"
);
byte_string!(
    /// The hash of a person's secret. It is safe to show to others.
    PersonId, 12, "person id"
);
byte_string!(
    /// One page load, or one start of a relay.
    SessionId, 8, "session id"
);
byte_string!(
    /// An image's name: a byte for the hash function, then the hash.
    BlobId, 25, "image id"
);

/// The first bytes of a hash that no other `purpose` shares.
pub fn derive<const N: usize>(purpose: &str, parts: &[&[u8]]) -> [u8; N] {
    let mut hasher = blake3::Hasher::new_derive_key(purpose);
    for part in parts {
        hasher.update(part);
    }
    const { assert!(N <= blake3::OUT_LEN) };
    let hash = hasher.finalize();
    std::array::from_fn(|index| hash.as_bytes()[index])
}

/// Ids made together start alike, so that saving them touches few pages of a large index.
const RUN_LENGTH: u64 = 256;
const RUN_PREFIX: usize = 3;

impl ObjectId {
    /// The `index`th id of the series that `seed` names. A random seed gives random ids.
    pub fn nth(seed: &[u8], index: u64) -> Self {
        Self::in_run(seed, &(index / RUN_LENGTH).to_be_bytes(), &index.to_be_bytes())
    }

    /// Its id in the copy that `seed` names.
    pub fn renamed(self, seed: &[u8]) -> Self {
        Self::in_run(seed, &self.0[..RUN_PREFIX], &self.0)
    }

    /// Four bytes that differ even between ids made together.
    pub fn tail(self) -> [u8; 4] {
        let [.., a, b, c, d] = self.0;
        [a, b, c, d]
    }

    fn in_run(seed: &[u8], run: &[u8], name: &[u8]) -> Self {
        let mut id: [u8; 16] = derive("quadboard object id", &[seed, name]);
        id[..RUN_PREFIX].copy_from_slice(&derive::<RUN_PREFIX>("quadboard id run", &[seed, run]));
        id[0] = id[0].max(1);
        Self(id)
    }

    /// Ids that start with zero name a board's own records, which only relays read and write.
    pub fn is_record(self) -> bool {
        self.0[0] == 0
    }
}

impl PersonId {
    pub fn of(secret: Key) -> Self {
        Self(derive("quadboard person", &[&secret.0]))
    }
}

impl SessionId {
    /// A session's id follows from its person, so any relay can tell that a stamp is theirs
    /// without having met the session.
    pub fn of(person: PersonId, seed: u64) -> Self {
        Self(derive("quadboard session", &[&person.0, &seed.to_be_bytes()]))
    }
}

impl BlobId {
    const BLAKE3: u8 = 1;

    pub fn of(content: &[u8]) -> Self {
        let mut id = [Self::BLAKE3; 25];
        id[1..].copy_from_slice(&blake3::hash(content).as_bytes()[..24]);
        Self(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn ids_made_together_and_their_copies_start_alike_and_end_differently() {
        let made: Vec<_> = (0..4 * RUN_LENGTH).map(|index| ObjectId::nth(b"a", index)).collect();
        let copies = made.iter().map(|id| id.renamed(b"b")).collect();
        for ids in [made, copies] {
            assert_eq!(BTreeSet::from_iter(ids.iter().map(|id| &id.0[..RUN_PREFIX])).len(), 4);
            assert_eq!(BTreeSet::from_iter(ids.iter().map(|id| id.tail())).len(), ids.len());
        }
    }
}
