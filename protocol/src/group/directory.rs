//! Who is in which group. It follows from the ring's events alone, so all members hold the same.

use super::record::Claim;
use super::{GroupName, GroupView};
use crate::ring::{MemberId, Position};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Each group's members, longest-standing first. No group is empty.
#[derive(Default)]
pub struct Directory(BTreeMap<GroupName, Vec<MemberId>>);

impl Directory {
    pub fn members(&self, group: &[u8]) -> &[MemberId] {
        self.0.get(group).map_or(&[], Vec::as_slice)
    }

    /// Returns the view, if it is a new one.
    pub fn set(
        &mut self,
        group: GroupName,
        members: Vec<MemberId>,
        position: Position,
    ) -> Option<GroupView> {
        let before = if members.is_empty() {
            self.0.remove(&group)
        } else {
            self.0.insert(group.clone(), members.clone())
        };
        let before = before.unwrap_or_default();
        let (joined, left) = (without(&members, &before), without(&before, &members));
        (before != members).then_some(GroupView { group, members, joined, left, position })
    }

    pub fn remove_everywhere(&mut self, gone: &[MemberId], position: Position) -> Vec<GroupView> {
        let changes: Vec<_> = (self.0.iter())
            .filter(|(_, members)| members.iter().any(|member| gone.contains(member)))
            .map(|(group, members)| (group.clone(), without(members, gone)))
            .collect();
        changes.into_iter().filter_map(|(group, rest)| self.set(group, rest, position)).collect()
    }

    /// Takes all members' claims as the truth. Each side of a merge keeps its own order, and the
    /// side with the longest-standing member comes first.
    pub fn rebuild(
        &mut self,
        claims: Vec<(MemberId, Claim)>,
        position: Position,
    ) -> Vec<GroupView> {
        let mut groups: BTreeMap<GroupName, Vec<(MemberId, Claim)>> =
            self.0.keys().map(|group| (group.clone(), Vec::new())).collect();
        for (member, claim) in claims {
            groups.entry(claim.group.clone()).or_default().push((member, claim));
        }
        let views = groups.into_iter().filter_map(|(group, mut claims)| {
            let mut ages = BTreeMap::<MemberId, u64>::new();
            for (_, claim) in &claims {
                let age = ages.entry(claim.leader).or_default();
                *age = claim.milliseconds_in_group.max(*age);
            }
            claims.sort_by_key(|(member, claim)| {
                (Reverse(ages[&claim.leader]), claim.leader, claim.rank, *member)
            });
            self.set(group, claims.into_iter().map(|(member, _)| member).collect(), position)
        });
        views.collect()
    }
}

pub fn without(members: &[MemberId], others: &[MemberId]) -> Vec<MemberId> {
    members.iter().copied().filter(|member| !others.contains(member)).collect()
}
