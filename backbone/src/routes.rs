//! Picks the fewest datagrams that reach some members, from who reports hearing whose multicast.

use crate::{MemberId, Route};

/// One datagram, and the members that it serves.
#[derive(Debug, PartialEq)]
pub enum Leg {
    Multicast(Vec<MemberId>),
    /// Goes to the first, which multicasts it to the rest.
    Forwarded(Vec<MemberId>),
    Unicast(MemberId),
}

impl Leg {
    pub fn members(&self) -> &[MemberId] {
        match self {
            Self::Multicast(members) | Self::Forwarded(members) => members,
            Self::Unicast(member) => std::slice::from_ref(member),
        }
    }

    pub fn route(&self) -> Route {
        match self {
            Self::Multicast(_) => Route::Multicast,
            Self::Forwarded(_) => Route::Forwarded,
            Self::Unicast(_) => Route::Unicast,
        }
    }
}

/// `hears(listener, speaker)` says whether multicast gets from one to the other. This member's
/// own multicast, which disturbs its whole LAN, is used only for `crowd` listeners or more.
pub fn plan(
    me: MemberId,
    targets: &[MemberId],
    crowd: usize,
    hears: impl Fn(MemberId, MemberId) -> bool,
) -> Vec<Leg> {
    let (near, mut far): (Vec<_>, Vec<_>) = targets.iter().partition(|&&target| hears(target, me));
    let mut legs = if near.len() >= crowd.max(1) {
        vec![Leg::Multicast(near)]
    } else {
        near.into_iter().map(Leg::Unicast).collect()
    };
    loop {
        let audience = |&speaker: &MemberId| {
            let listeners = far.iter().copied().filter(|&it| it != speaker && hears(it, speaker));
            std::iter::once(speaker).chain(listeners).collect::<Vec<_>>()
        };
        let best = far.iter().map(audience).max_by_key(Vec::len);
        let Some(served) = best.filter(|served| served.len() > 1) else { break };
        far.retain(|member| !served.contains(member));
        legs.push(Leg::Forwarded(served));
    }
    legs.extend(far.into_iter().map(Leg::Unicast));
    legs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids<const N: usize>(ids: [u64; N]) -> Vec<MemberId> {
        ids.map(MemberId).into()
    }

    #[test]
    fn each_lan_gets_one_copy_and_a_few_near_listeners_get_their_own() {
        let same_lan = |a: MemberId, b: MemberId| a.0 / 10 == b.0 / 10;
        let targets = ids([11, 12, 20, 21, 22, 30]);
        let far = || [Leg::Forwarded(ids([22, 20, 21])), Leg::Unicast(MemberId(30))];
        let for_ring = plan(MemberId(10), &targets, 1, same_lan);
        assert_eq!(for_ring[0], Leg::Multicast(ids([11, 12])));
        assert_eq!(for_ring[1..], far());
        let for_live = plan(MemberId(10), &targets, 3, same_lan);
        assert_eq!(for_live[..2], [11, 12].map(|id| Leg::Unicast(MemberId(id))));
        assert_eq!(for_live[2..], far());
    }
}
