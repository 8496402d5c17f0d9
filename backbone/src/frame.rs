//! What is inside a datagram. The first byte says which kind it is.

use crate::MemberId;
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use std::net::SocketAddr;

/// A packet of the ring.
pub const RING: u8 = 0;
/// A piece of a live message.
pub const LIVE: u8 = 1;
/// A ring or live frame, for the recipient and for it to multicast on its LAN.
pub const FORWARD: u8 = 2;
/// The id of the member that a forwarded frame came from, then the frame.
pub const FORWARDED: u8 = 3;
/// A [`Control`], in MessagePack with named fields, so that later versions can add to it.
pub const CONTROL: u8 = 4;
/// Part of a frame that is too long for the path. Only a member that answers probes is sent one.
pub const PIECE: u8 = 5;

/// The longest ring or live frame: it must still fit once it has been forwarded.
pub const MAX_INNER: usize = crate::seal::MAX_FRAME - 9;
const _: () = assert!(protocol::ring::MAX_PACKET < MAX_INNER);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Control {
    /// Multicast twice a second, to be found and to show whom multicast reaches.
    Beacon,
    Hello(Hello),
    Profile(Profile),
    /// Members that the sender is in touch with.
    Introductions(Vec<(MemberId, SocketAddr)>),
    /// Asks for a [`Profile`], on behalf of someone who won't join.
    Query,
    /// Some member has had to cut frames for the sender, so the others should test their paths too.
    ProbeRequest,
    /// Tests a path. A long one is padded to fill a datagram.
    Probe {
        long: bool,
    },
    ProbeAnswer {
        long: bool,
    },
}

/// Sent to every peer once a second, and to strangers to get in touch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    /// The sender's own clock. Its echo proves that the one who echoes is alive now.
    pub challenge: u64,
    pub echo: Option<u64>,
    /// Whether the sender has had that proof from the recipient.
    pub knows_you: bool,
    pub unix_seconds: u64,
    pub multicasts: bool,
    /// The members whose multicast the sender hears.
    pub hears: Vec<MemberId>,
    /// The version of the recipient's profile that the sender has.
    pub has_profile: Option<u64>,
    /// The exclusive or of the ids of the sender and all that it is in touch with.
    pub acquaintances: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub version: u64,
    pub name: String,
    pub about: Bytes,
}

impl Control {
    pub fn encode(&self) -> Vec<u8> {
        let mut frame = vec![CONTROL];
        rmp_serde::encode::write_named(&mut frame, self).expect("a vector takes any bytes");
        if let Self::Probe { long: true } = self {
            frame.resize(crate::seal::MAX_FRAME, 0);
        }
        frame
    }

    pub fn decode(frame: &[u8]) -> Option<Self> {
        let mut decoder = rmp_serde::Deserializer::from_read_ref(frame.strip_prefix(&[CONTROL])?);
        decoder.set_max_depth(16);
        Self::deserialize(&mut decoder).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::peers::{INTRODUCTIONS_PER_FRAME, MAX_PEERS};
    use crate::{MAX_ABOUT, MAX_NAME};

    #[test]
    fn the_largest_frame_of_each_kind_fits_and_comes_back_whole() {
        let (big, id) = (u64::MAX, MemberId(u64::MAX));
        let hello = Hello {
            challenge: big,
            echo: Some(big),
            unix_seconds: big,
            hears: vec![id; MAX_PEERS],
            has_profile: Some(big),
            acquaintances: big,
            ..Hello::default()
        };
        let (name, about) = ("n".repeat(MAX_NAME), vec![255; MAX_ABOUT].into());
        for control in [
            Control::Hello(hello),
            Control::Probe { long: true },
            Control::Profile(Profile { version: big, name, about }),
            Control::Introductions(vec![(id, ([255; 16], 65535).into()); INTRODUCTIONS_PER_FRAME]),
        ] {
            assert!(control.encode().len() <= crate::seal::MAX_FRAME);
            assert_eq!(Control::decode(&control.encode()), Some(control));
        }
    }

    #[test]
    fn the_bytes_of_the_first_version_stay_as_they_are() {
        let profile = Profile { version: 1, name: "a".into(), about: "b".into() };
        let introductions = vec![(MemberId(1), ([10, 0, 0, 2], 3).into())];
        for (control, golden) in [
            (Control::Beacon, &b"\x04\xa6Beacon"[..]),
            (Control::Query, b"\x04\xa5Query"),
            (
                Control::Profile(profile),
                b"\x04\x81\xa7Profile\x83\xa7version\x01\xa4name\xa1a\xa5about\xc4\x01b",
            ),
            (
                Control::Introductions(introductions),
                b"\x04\x81\xadIntroductions\x91\x92\x01\x81\xa2V4\x92\x94\x0a\0\0\x02\x03",
            ),
            (
                Control::Hello(Hello::default()),
                b"\x04\x81\xa5Hello\x88\xa9challenge\0\xa4echo\xc0\xa9knows_you\xc2\
                  \xacunix_seconds\0\xaamulticasts\xc2\xa5hears\x90\xabhas_profile\xc0\
                  \xadacquaintances\0",
            ),
        ] {
            assert_eq!(
                control.encode().escape_ascii().to_string(),
                golden.escape_ascii().to_string()
            );
        }
    }
}
