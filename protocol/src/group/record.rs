//! What the group layer puts in a ring message.

use super::GroupName;
use crate::ring::MemberId;
use bytes::{Buf, BufMut, Bytes};

const MESSAGE: u8 = 0;
const JOIN: u8 = 1;
const LEAVE: u8 = 2;
const GREETING: u8 = 3;

/// Keeps a greeting well under the ring's longest message.
const CLAIMS_PER_GREETING: usize = 1024;

#[derive(Debug, PartialEq)]
pub enum Record {
    Message { group: Bytes, payload: Bytes },
    Join(GroupName),
    Leave(GroupName),
    Greeting { claims: Vec<Claim>, last: bool },
}

/// A member's word, at the start of a view, that it is in a group.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub group: GroupName,
    /// Who leads the group on this member's side, which tells the sides of a merge apart.
    pub leader: MemberId,
    /// This member's place in the group, on its side.
    pub rank: u8,
    pub milliseconds_in_group: u64,
}

pub fn message(group: &[u8], payload: &[u8]) -> Bytes {
    [&[MESSAGE, group.len() as u8], group, payload].concat().into()
}

pub fn join(group: &[u8]) -> Bytes {
    [&[JOIN, group.len() as u8], group].concat().into()
}

pub fn leave(group: &[u8]) -> Bytes {
    [&[LEAVE, group.len() as u8], group].concat().into()
}

/// At least one message, even with nothing to claim.
pub fn greetings(claims: &[Claim]) -> impl Iterator<Item = Bytes> {
    let count = claims.len().div_ceil(CLAIMS_PER_GREETING).max(1);
    (0..count).map(move |index| {
        let mut out = vec![GREETING, u8::from(index + 1 == count)];
        for claim in claims.iter().skip(index * CLAIMS_PER_GREETING).take(CLAIMS_PER_GREETING) {
            out.put_u8(claim.group.as_bytes().len() as u8);
            out.put_slice(claim.group.as_bytes());
            out.put_u64(claim.leader.0);
            out.put_u8(claim.rank);
            out.put_u64(claim.milliseconds_in_group);
        }
        out.into()
    })
}

impl Record {
    pub fn decode(mut bytes: Bytes) -> Option<Self> {
        let from = &mut bytes;
        Some(match from.try_get_u8().ok()? {
            MESSAGE => Self::Message { group: get_name(from)?, payload: bytes },
            JOIN => Self::Join(GroupName::new(get_name(from)?)),
            LEAVE => Self::Leave(GroupName::new(get_name(from)?)),
            GREETING => {
                let last = from.try_get_u8().ok()? != 0;
                let mut claims = Vec::new();
                while !from.is_empty() {
                    claims.push(Claim {
                        group: GroupName::new(get_name(from)?),
                        leader: MemberId(from.try_get_u64().ok()?),
                        rank: from.try_get_u8().ok()?,
                        milliseconds_in_group: from.try_get_u64().ok()?,
                    });
                }
                Self::Greeting { claims, last }
            }
            _ => return None,
        })
    }
}

fn get_name(from: &mut Bytes) -> Option<Bytes> {
    let length = usize::from(from.try_get_u8().ok()?);
    (length <= from.len()).then(|| from.split_to(length))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_of_the_first_version_stay_as_they_are() {
        let group = GroupName::new("g");
        let claims = vec![Claim { group, leader: MemberId(2), rank: 3, milliseconds_in_group: 4 }];
        let greeting = greetings(&claims).next().unwrap();
        assert_eq!(message(b"g", b"hi"), b"\0\x01ghi"[..]);
        assert_eq!(join(b"g"), b"\x01\x01g"[..]);
        assert_eq!(leave(b"g"), b"\x02\x01g"[..]);
        assert_eq!(greeting, b"\x03\x01\x01g\0\0\0\0\0\0\0\x02\x03\0\0\0\0\0\0\0\x04"[..]);
        assert_eq!(Record::decode(greeting), Some(Record::Greeting { claims, last: true }));
    }
}
