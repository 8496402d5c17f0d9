//! What members tell each other. The version is in the groups' names and in each parcel.

use super::store::Version;
use super::{Region, Snapshot};
use crate::ring::Position;
use bytes::Bytes;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// Sent to the group that all members of a world are in. `census` names the census that the
/// sender went by; a notice from before a later one is void.
#[derive(Debug, Serialize, Deserialize)]
pub enum Notice {
    Manifest {
        census: Position,
        keeper: bool,
        copies: Vec<Listed>,
        last: bool,
    },
    Ask {
        census: Position,
        region: Region,
        serial: u64,
        attempt: u32,
        may_begin: bool,
    },
    /// The sender has loaded the region. This is the receipt to whoever kept it.
    Loaded {
        census: Position,
        region: Region,
    },
    /// The sender keeps the region, as it was put away at `since`.
    Adopted {
        region: Region,
        since: Position,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Listed {
    pub region: Region,
    pub version: Version,
    pub loaded: bool,
}

/// Sent to one member, off the ring, after the name of the world's group.
#[derive(Debug, Serialize, Deserialize)]
pub enum Parcel {
    Answer { region: Region, serial: u64, snapshot: Snapshot },
    Orphan { region: Region, since: Position, snapshot: Snapshot },
}

pub fn encode(prefix: &[u8], message: &impl Serialize) -> Bytes {
    let mut bytes = prefix.to_vec();
    rmp_serde::encode::write(&mut bytes, message).expect("a vector takes any bytes");
    bytes.into()
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let mut decoder = rmp_serde::Deserializer::from_read_ref(bytes);
    decoder.set_max_depth(16);
    T::deserialize(&mut decoder).ok()
}
