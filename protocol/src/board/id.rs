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
pub(crate) fn derive<const N: usize>(purpose: &str, parts: &[&[u8]]) -> [u8; N] {
    let mut hasher = blake3::Hasher::new_derive_key(purpose);
    for part in parts {
        hasher.update(part);
    }
    const { assert!(N <= blake3::OUT_LEN) };
    let hash = hasher.finalize();
    std::array::from_fn(|index| hash.as_bytes()[index])
}

impl ObjectId {
    /// The `index`th id of the series that `seed` names. A random seed gives random ids.
    pub fn nth(seed: &[u8], index: u64) -> Self {
        let mut id: [u8; 16] = derive("quadboard object id", &[seed, &index.to_be_bytes()]);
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
