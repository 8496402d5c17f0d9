//! The ring's packets, as bytes.
//!
//! Fields have fixed widths, so that the largest token of the largest ring is known to fit a
//! datagram. Counters are 48 bits wide, which also keeps sums of them from overflowing.

use super::id::Places;
use super::{BadPacket, MAX_MEMBERS, MAX_PACKET, MemberId, ViewId};
use bytes::{Buf, BufMut, Bytes, TryGetError};

const COUNTER: usize = 6;
const DATA_HEADER: usize = 1 + COUNTER + 8 + ENTRY_HEADER;
const ENTRY_HEADER: usize = COUNTER + 2;

/// Leaves room to wrap an entry in another during recovery.
pub const MAX_PAYLOAD: usize = MAX_PACKET - DATA_HEADER - ENTRY_HEADER;
pub const MAX_REQUESTS: usize = 80;
pub const MAX_CANDIDATES: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Packet {
    Data {
        view: ViewId,
        entry: Entry,
    },
    Token {
        token: Token,
        resent: bool,
    },
    Commit {
        token: CommitToken,
        resent: bool,
    },
    /// A token of either kind has arrived.
    Receipt {
        view: ViewId,
        hop: u64,
        resent: bool,
    },
    /// Asks for the token that rests, or will rest, at this hop.
    Wake {
        view: ViewId,
        hop: u64,
    },
    Join(Join),
    /// Offers to merge a ring of this many members with the recipient's.
    Invite {
        members: u8,
    },
    Accept {
        members: u8,
    },
}

/// One numbered packet of a ring's order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub sequence: u64,
    pub sender: u8,
    pub content: Content,
    pub payload: Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Agreed = 0,
    /// At least one safe message ends here.
    Safe = 1,
    /// An entry of the sender's previous ring.
    Recovered = 2,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub view: ViewId,
    /// Rises with every pass. A member accepts each hop once, which makes resending safe.
    pub hop: u64,
    /// The hop at which the token stops, unless someone has work before then.
    pub rests_at: u64,
    /// The last number given to an entry.
    pub sequence: u64,
    pub received_through: Vec<u64>,
    /// Missing entries, and who misses them.
    pub requests: Vec<(u64, Places)>,
    /// Members with too many unread events. Nobody sends while there is one.
    pub congested: Places,
    /// Members that have sent all their old entries again.
    pub resent: Places,
    /// Members that have received all of those.
    pub recovered: Places,
}

/// Goes round a proposed ring twice: to collect each member's past, then to share it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommitToken {
    pub view: ViewId,
    pub hop: u64,
    pub members: Vec<MemberId>,
    pub pasts: Vec<Past>,
}

/// Where a member stands in the last view that it installed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Past {
    pub view: ViewId,
    pub received_through: u64,
    pub safe_through: u64,
    /// Senders whose entries it has all got, from a recovery that others may have finished.
    pub owed: Places,
}

/// The sender's opinion of who should be in the next ring. One that lists its sender as failed
/// says goodbye.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Join {
    /// The highest view that the sender has committed to.
    pub view_sequence: u64,
    pub alive: Vec<MemberId>,
    pub failed: Vec<MemberId>,
}

impl Packet {
    pub fn encode(&self) -> Bytes {
        let capacity = match self {
            Self::Data { entry, .. } => DATA_HEADER + entry.payload.len(),
            _ => 128,
        };
        let mut out = Vec::with_capacity(capacity);
        match self {
            Self::Data { view, entry } => {
                out.put_u8(0);
                put_view(&mut out, *view);
                entry.put(&mut out);
            }
            Self::Token { token, resent } => {
                out.extend([1, u8::from(*resent)]);
                token.put(&mut out);
            }
            Self::Commit { token, resent } => {
                out.extend([2, u8::from(*resent)]);
                token.put(&mut out);
            }
            Self::Receipt { view, hop, resent } => {
                out.extend([3, u8::from(*resent)]);
                put_view(&mut out, *view);
                out.put_uint(*hop, COUNTER);
            }
            Self::Wake { view, hop } => {
                out.put_u8(4);
                put_view(&mut out, *view);
                out.put_uint(*hop, COUNTER);
            }
            Self::Join(join) => {
                out.put_u8(5);
                out.put_uint(join.view_sequence, COUNTER);
                put_members(&mut out, &join.alive);
                put_members(&mut out, &join.failed);
            }
            Self::Invite { members } => out.extend([6, *members]),
            Self::Accept { members } => out.extend([7, *members]),
        }
        debug_assert!(out.len() <= MAX_PACKET);
        out.into()
    }

    pub fn decode(mut bytes: Bytes) -> Result<Self, BadPacket> {
        require(bytes.len() <= MAX_PACKET)?;
        let from = &mut bytes;
        Ok(match from.try_get_u8()? {
            0 => Self::Data { view: get_view(from)?, entry: Entry::decode(bytes)? },
            1 => Self::Token { resent: from.try_get_u8()? != 0, token: Token::get(from)? },
            2 => Self::Commit { resent: from.try_get_u8()? != 0, token: CommitToken::get(from)? },
            3 => Self::Receipt {
                resent: from.try_get_u8()? != 0,
                view: get_view(from)?,
                hop: from.try_get_uint(COUNTER)?,
            },
            4 => Self::Wake { view: get_view(from)?, hop: from.try_get_uint(COUNTER)? },
            5 => {
                let view_sequence = from.try_get_uint(COUNTER)?;
                let alive = get_members(from, MAX_MEMBERS)?;
                let failed = get_members(from, MAX_CANDIDATES - alive.len())?;
                Self::Join(Join { view_sequence, alive, failed })
            }
            6 => Self::Invite { members: from.try_get_u8()? },
            7 => Self::Accept { members: from.try_get_u8()? },
            _ => return Err(BadPacket),
        })
    }
}

impl Entry {
    pub fn put(&self, out: &mut Vec<u8>) {
        out.put_uint(self.sequence, COUNTER);
        out.extend([self.sender, self.content as u8]);
        out.extend_from_slice(&self.payload);
    }

    pub fn decode(mut bytes: Bytes) -> Result<Self, BadPacket> {
        let (sequence, sender) = (bytes.try_get_uint(COUNTER)?, bytes.try_get_u8()?);
        let content = match bytes.try_get_u8()? {
            0 => Content::Agreed,
            1 => Content::Safe,
            2 => Content::Recovered,
            _ => return Err(BadPacket),
        };
        require(content == Content::Recovered || bytes.len() <= MAX_PAYLOAD)?;
        Ok(Self { sequence, sender, content, payload: bytes })
    }
}

impl Token {
    pub fn first(view: ViewId, hop: u64, members: usize) -> Self {
        Self {
            view,
            hop,
            rests_at: hop,
            sequence: 0,
            received_through: vec![0; members],
            requests: Vec::new(),
            congested: Places::default(),
            resent: Places::default(),
            recovered: Places::default(),
        }
    }

    /// Every member has every entry up to here.
    pub fn safe_through(&self) -> u64 {
        self.received_through.iter().copied().min().unwrap_or(0)
    }

    fn put(&self, out: &mut Vec<u8>) {
        put_view(out, self.view);
        for counter in [self.hop, self.rests_at, self.sequence] {
            out.put_uint(counter, COUNTER);
        }
        for places in [self.congested, self.resent, self.recovered] {
            out.put_u32(places.0);
        }
        out.put_u8(self.received_through.len() as u8);
        for &received in &self.received_through {
            out.put_uint(received, COUNTER);
        }
        out.put_u8(self.requests.len() as u8);
        for &(sequence, places) in &self.requests {
            out.put_uint(sequence, COUNTER);
            out.put_u32(places.0);
        }
    }

    fn get(from: &mut Bytes) -> Result<Self, BadPacket> {
        let token = Self {
            view: get_view(from)?,
            hop: from.try_get_uint(COUNTER)?,
            rests_at: from.try_get_uint(COUNTER)?,
            sequence: from.try_get_uint(COUNTER)?,
            congested: Places(from.try_get_u32()?),
            resent: Places(from.try_get_u32()?),
            recovered: Places(from.try_get_u32()?),
            received_through: get_list(from, MAX_MEMBERS, |from| Ok(from.try_get_uint(COUNTER)?))?,
            requests: get_list(from, MAX_REQUESTS, |from| {
                Ok((from.try_get_uint(COUNTER)?, Places(from.try_get_u32()?)))
            })?,
        };
        require(token.received_through.iter().all(|&received| received <= token.sequence))?;
        Ok(token)
    }
}

impl CommitToken {
    fn put(&self, out: &mut Vec<u8>) {
        put_view(out, self.view);
        out.put_u8(self.hop as u8);
        put_members(out, &self.members);
        out.put_u8(self.pasts.len() as u8);
        for past in &self.pasts {
            put_view(out, past.view);
            out.put_uint(past.received_through, COUNTER);
            out.put_u16((past.received_through - past.safe_through) as u16);
            out.put_u32(past.owed.0);
        }
    }

    fn get(from: &mut Bytes) -> Result<Self, BadPacket> {
        let (view, hop) = (get_view(from)?, from.try_get_u8()?.into());
        let members = get_members(from, MAX_MEMBERS)?;
        let pasts = get_list(from, members.len(), |from| {
            let (view, received_through) = (get_view(from)?, from.try_get_uint(COUNTER)?);
            let unsafe_entries = from.try_get_u16()?.into();
            let safe_through = received_through.checked_sub(unsafe_entries).ok_or(BadPacket)?;
            Ok(Past { view, received_through, safe_through, owed: Places(from.try_get_u32()?) })
        })?;
        let size = members.len() as u64;
        require(size > 1 && (1..=2 * size).contains(&hop) && pasts.len() as u64 == hop.min(size))?;
        Ok(Self { view, hop, members, pasts })
    }
}

fn put_view(out: &mut Vec<u8>, view: ViewId) {
    out.put_uint(view.sequence, COUNTER);
    out.put_u64(view.representative.0);
}

fn get_view(from: &mut Bytes) -> Result<ViewId, BadPacket> {
    let sequence = from.try_get_uint(COUNTER)?;
    Ok(ViewId { sequence, representative: MemberId(from.try_get_u64()?) })
}

fn put_members(out: &mut Vec<u8>, members: &[MemberId]) {
    out.put_u8(members.len() as u8);
    members.iter().for_each(|member| out.put_u64(member.0));
}

fn get_members(from: &mut Bytes, limit: usize) -> Result<Vec<MemberId>, BadPacket> {
    let members = get_list(from, limit, |from| Ok(MemberId(from.try_get_u64()?)))?;
    require(members.is_sorted_by(|a, b| a < b))?;
    Ok(members)
}

fn get_list<T>(
    from: &mut Bytes,
    limit: usize,
    get: impl Fn(&mut Bytes) -> Result<T, BadPacket>,
) -> Result<Vec<T>, BadPacket> {
    let length = usize::from(from.try_get_u8()?);
    require(length <= limit)?;
    (0..length).map(|_| get(from)).collect()
}

pub fn require(condition: bool) -> Result<(), BadPacket> {
    if condition { Ok(()) } else { Err(BadPacket) }
}

impl From<TryGetError> for BadPacket {
    fn from(_: TryGetError) -> Self {
        Self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VIEW: ViewId = ViewId { sequence: 7, representative: MemberId(9) };

    fn members(count: usize) -> Vec<MemberId> {
        (0..count as u64).map(MemberId).collect()
    }

    #[test]
    fn the_largest_packet_of_each_kind_fits_and_comes_back_whole() {
        let mut token = Token::first(VIEW, 1, MAX_MEMBERS);
        token.requests = vec![(3, Places(5)); MAX_REQUESTS];
        let past = Past { view: VIEW, received_through: 9, safe_through: 4, owed: Places(6) };
        let pasts = vec![past; MAX_MEMBERS];
        let commit = CommitToken { view: VIEW, hop: 40, members: members(MAX_MEMBERS), pasts };
        let failed = members(MAX_CANDIDATES - MAX_MEMBERS);
        let payload = vec![1; MAX_PAYLOAD + ENTRY_HEADER].into();
        let entry = Entry { sequence: 1, sender: 2, content: Content::Recovered, payload };
        for packet in [
            Packet::Token { token, resent: true },
            Packet::Commit { token: commit, resent: false },
            Packet::Join(Join { view_sequence: 1, alive: members(MAX_MEMBERS), failed }),
            Packet::Data { view: VIEW, entry },
        ] {
            assert_eq!(Packet::decode(packet.encode()), Ok(packet));
        }
    }

    #[test]
    fn the_bytes_of_the_first_version_stay_as_they_are() {
        let view = "0000000000070000000000000009";
        let entry = Entry { sequence: 1, sender: 2, content: Content::Safe, payload: "a".into() };
        let past = Past { view: VIEW, received_through: 9, safe_through: 4, owed: Places(6) };
        let commit = CommitToken { view: VIEW, hop: 1, members: members(2), pasts: vec![past] };
        let (zero, one) = ("0000000000000000", "0000000000000001");
        for (packet, golden) in [
            (Packet::Data { view: VIEW, entry }, format!("00 {view} 000000000001 02 01 61")),
            (
                Packet::Token { token: Token::first(VIEW, 3, 1), resent: true },
                format!(
                    "01 01 {view} 000000000003 000000000003 000000000000 \
                     00000000 00000000 00000000 01 000000000000 00"
                ),
            ),
            (
                Packet::Commit { token: commit, resent: false },
                format!("02 00 {view} 01 02 {zero} {one} 01 {view} 000000000009 0005 00000006"),
            ),
            (
                Packet::Receipt { view: VIEW, hop: 3, resent: false },
                format!("03 00 {view} 000000000003"),
            ),
            (Packet::Wake { view: VIEW, hop: 3 }, format!("04 {view} 000000000003")),
            (
                Packet::Join(Join { view_sequence: 2, alive: members(1), failed: vec![] }),
                format!("05 000000000002 01 {zero} 00"),
            ),
            (Packet::Invite { members: 3 }, "06 03".into()),
            (Packet::Accept { members: 3 }, "07 03".into()),
        ] {
            assert_eq!(format!("{:x}", packet.encode()), golden.replace(' ', ""));
        }
    }
}
