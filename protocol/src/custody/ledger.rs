//! Who watches each region and who has its state. It follows from the ordered events alone, so
//! every member holds the same ledger, and none has to ask who should do what.
//!
//! Whenever the world's members change, a census starts it afresh from what each says that it has.

use super::Region;
use super::message::Listed;
use crate::ring::{MemberId, Position};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Ledger {
    /// Longest-standing first, as are the watchers.
    pub members: Vec<MemberId>,
    pub keepers: Vec<MemberId>,
    pub watchers: BTreeMap<Region, Vec<MemberId>>,
    pub custody: BTreeMap<Region, Custodians>,
    /// Where the latest census began.
    pub census_began: Option<Position>,
    census: Option<Census>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Custodians {
    /// These watchers have it loaded, and apply its actions.
    Active(Vec<MemberId>),
    /// No watcher has it, and nothing has happened in it since.
    PutAway { member: MemberId, since: Position },
}

#[derive(Default)]
struct Census {
    awaited: Vec<MemberId>,
    copies: BTreeMap<Region, Vec<(MemberId, Listed)>>,
    /// Who has left which region since it began.
    leaves: Vec<(Region, MemberId)>,
}

impl Ledger {
    pub fn in_census(&self) -> bool {
        self.census.is_some()
    }

    /// Whether the ledger can be relied on, by a notice that went by this census.
    pub fn goes_by(&self, census: Position) -> bool {
        !self.in_census() && self.census_began == Some(census)
    }

    pub fn watches(&self, region: Region, member: MemberId) -> bool {
        self.watchers.get(&region).is_some_and(|watchers| watchers.contains(&member))
    }

    pub fn is_active(&self, region: Region) -> bool {
        matches!(self.custody.get(&region), Some(Custodians::Active(_)))
    }

    pub fn holders(&self, region: Region) -> &[MemberId] {
        match self.custody.get(&region) {
            Some(Custodians::Active(members)) => members,
            Some(Custodians::PutAway { member, .. }) => std::slice::from_ref(member),
            None => &[],
        }
    }

    /// The holders, in the order in which they are asked: keepers last, since they serve everyone.
    pub fn sources(&self, region: Region) -> Vec<MemberId> {
        let mut sources = self.holders(region).to_vec();
        let watchers = self.watchers.get(&region).map_or(&[][..], Vec::as_slice);
        sources
            .sort_by_key(|it| (self.keepers.contains(it), watchers.iter().position(|w| w == it)));
        sources
    }

    /// Who leads the smallest occupied cell of the quadtree round a region. The leaders of a
    /// cell's quarters form its group, and the longest-standing of them leads it.
    pub fn nearest_leader(&self, region: Region) -> Option<MemberId> {
        let leaders = self.watchers.iter().filter_map(|(&other, watchers)| {
            let leader = *watchers.first()?;
            Some((
                region.levels_to(other),
                self.members.iter().position(|&it| it == leader)?,
                leader,
            ))
        });
        leaders.min().map(|(_, _, leader)| leader)
    }

    pub fn set_watchers(
        &mut self,
        region: Region,
        watchers: &[MemberId],
        left: &[MemberId],
        at: Position,
    ) {
        if watchers.is_empty() {
            self.watchers.remove(&region);
        } else {
            self.watchers.insert(region, watchers.to_vec());
        }
        if let Some(census) = &mut self.census {
            census.leaves.extend(left.iter().map(|&member| (region, member)));
        } else {
            left.iter().for_each(|&member| self.release(region, member, at));
            self.reactivate(region);
        }
    }

    fn release(&mut self, region: Region, member: MemberId, since: Position) {
        match self.custody.get_mut(&region) {
            Some(Custodians::Active(members)) if *members == [member] => {
                self.custody.insert(region, Custodians::PutAway { member, since });
            }
            Some(Custodians::Active(members)) => members.retain(|&other| other != member),
            Some(Custodians::PutAway { .. }) | None => {}
        }
    }

    /// A member that watches a region which it keeps needs to ask nobody.
    pub fn reactivate(&mut self, region: Region) {
        if let Some(&Custodians::PutAway { member, .. }) = self.custody.get(&region) {
            self.add_holder(region, member);
        }
    }

    pub fn add_holder(&mut self, region: Region, member: MemberId) {
        match self.custody.get_mut(&region) {
            Some(Custodians::Active(members)) if members.contains(&member) => {}
            _ if !self.watchers.get(&region).is_some_and(|it| it.contains(&member)) => {}
            Some(Custodians::Active(members)) => members.push(member),
            Some(Custodians::PutAway { .. }) | None => {
                self.custody.insert(region, Custodians::Active(vec![member]));
            }
        }
    }

    /// Returns whether the region was still as it had been put away, and so changed hands.
    pub fn adopt(
        &mut self,
        region: Region,
        member: MemberId,
        put_away: Position,
        at: Position,
    ) -> bool {
        let unchanged = matches!(self.custody.get(&region),
            Some(Custodians::PutAway { since, .. }) if *since == put_away);
        if unchanged {
            self.custody.insert(region, Custodians::PutAway { member, since: at });
            self.reactivate(region);
        }
        unchanged
    }

    pub fn begin_census(&mut self, members: &[MemberId], at: Position) {
        (self.members, self.census_began) = (members.to_vec(), Some(at));
        self.keepers.clear();
        self.custody.clear();
        self.census = Some(Census { awaited: members.to_vec(), ..Census::default() });
    }

    /// Takes part of a member's manifest. Returns whether that ended the census.
    pub fn count(
        &mut self,
        member: MemberId,
        keeper: bool,
        copies: Vec<Listed>,
        last: bool,
        at: Position,
    ) -> bool {
        let Some(census) = self.census.as_mut().filter(|it| it.awaited.contains(&member)) else {
            return false;
        };
        for copy in copies {
            census.copies.entry(copy.region).or_default().push((member, copy));
        }
        if last {
            census.awaited.retain(|&other| other != member);
            self.keepers.extend(keeper.then_some(member));
        }
        let Some(census) = self.census.take_if(|census| census.awaited.is_empty()) else {
            return false;
        };
        for (region, copies) in census.copies {
            let rank =
                |(_, copy): &&(_, Listed)| (copy.version.actions, copy.loaded, copy.version.digest);
            let Some(&(member, best)) = copies.iter().max_by_key(rank) else { continue };
            let alike =
                copies.iter().filter(|(_, copy)| copy.loaded && copy.version == best.version);
            let custodians = if best.loaded {
                Custodians::Active(alike.map(|&(member, _)| member).collect())
            } else {
                Custodians::PutAway { member, since: at }
            };
            self.custody.insert(region, custodians);
        }
        census.leaves.into_iter().for_each(|(region, member)| self.release(region, member, at));
        let watched: Vec<_> = self.watchers.keys().copied().collect();
        watched.into_iter().for_each(|region| self.reactivate(region));
        true
    }
}
