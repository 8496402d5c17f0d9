//! Extended virtual synchrony, checked on histories alone. It knows nothing about the protocol.

use crate::history::{ALL, History, MessageId, Record};
use protocol::group::GroupName;
use protocol::ring::{MemberId, Position, ViewId};
use std::collections::{BTreeMap, BTreeSet};

/// The guarantee that was broken, then the evidence.
pub type Verdict = Result<(), (&'static str, String)>;

macro_rules! require {
    ($guarantee:literal, $condition:expr, $($evidence:tt)*) => {
        if !$condition {
            return Err(($guarantee, format!($($evidence)*)));
        }
    };
}

/// One member's time in one view.
struct Stay<'a> {
    member: MemberId,
    view: ViewId,
    members: &'a [MemberId],
    previous: Option<ViewId>,
    next: Option<ViewId>,
    companions: Option<&'a [MemberId]>,
    deliveries: Vec<Delivery<'a>>,
}

struct Delivery<'a> {
    message: MessageId,
    safe: bool,
    transitional: bool,
    /// The group's members at the time.
    audience: &'a [MemberId],
}

struct Run<'a> {
    histories: &'a [History],
    stays: BTreeMap<(ViewId, MemberId), Stay<'a>>,
    positions: BTreeMap<MessageId, Position>,
    /// For each member, what it delivered and whether in a transition.
    delivered: BTreeMap<MemberId, BTreeMap<MessageId, bool>>,
    survivors: BTreeSet<MemberId>,
}

/// The histories must end with the survivors on one idle ring.
pub fn check(histories: &[History]) -> Verdict {
    let mut run = Run {
        histories,
        stays: BTreeMap::new(),
        positions: BTreeMap::new(),
        delivered: BTreeMap::new(),
        survivors: histories.iter().filter(|it| it.survived).map(|it| it.member).collect(),
    };
    histories.iter().try_for_each(|history| run.read(history))?;
    run.one_order()?;
    run.causality()?;
    run.views_agree()?;
    run.safe_delivery()?;
    run.virtual_synchrony()?;
    run.group_views_agree()?;
    run.convergence()
}

impl<'a> Run<'a> {
    /// Checks what one history shows by itself, and cuts it into stays.
    fn read(&mut self, history: &'a History) -> Verdict {
        let member = history.member;
        let delivered = self.delivered.entry(member).or_default();
        let mut groups = BTreeMap::<&GroupName, &[MemberId]>::new();
        let (mut stays, mut latest) = (Vec::<Stay>::new(), None);
        let mut departed: &[MemberId] = &[];
        for record in &history.records {
            let opens_view = matches!(record, Record::Group { position, .. }
                if *position == Position::start_of(position.view()));
            if !opens_view && !matches!(record, Record::Sent(_)) {
                let lingers = |member| groups.values().any(|members| members.contains(member));
                let clean = !std::mem::take(&mut departed).iter().any(lingers);
                require!("groups", clean, "{member:?} keeps a member that has left the ring");
            }
            match (record, stays.last_mut()) {
                (Record::View { id, members, joined, left }, last) => {
                    require!(
                        "views",
                        members.contains(&member),
                        "{member:?} isn't in its view {id}"
                    );
                    departed = left;
                    let previous = last.as_ref().map(|stay| stay.view);
                    require!("views", previous < Some(*id), "{member:?} went back to {id}");
                    if let Some(stay) = last {
                        stay.next = Some(*id);
                        let companions = stay.companions.unwrap_or_default();
                        let others = |all: &[MemberId]| -> Vec<_> {
                            all.iter().copied().filter(|it| !companions.contains(it)).collect()
                        };
                        let right = *joined == others(members) && *left == others(stay.members);
                        require!("views", right, "{member:?} was told the wrong changes in {id}");
                    }
                    let (view, next, companions, deliveries) = (*id, None, None, Vec::new());
                    stays.push(Stay {
                        member,
                        view,
                        members,
                        previous,
                        next,
                        companions,
                        deliveries,
                    });
                }
                (Record::Transition(members), Some(stay)) => stay.companions = Some(members),
                (Record::Group { group, members, .. }, Some(stay)) => {
                    let present = members.iter().all(|member| stay.members.contains(member));
                    require!("groups", present, "{member:?} sees a ghost in {group:?}");
                    groups.insert(group, members);
                }
                (&Record::Delivered { message, ref group, safe, position }, Some(stay)) => {
                    let (audience, transitional) = (groups.get(group), stay.companions.is_some());
                    let audience = audience.copied().unwrap_or_default();
                    let new = delivered.insert(message, transitional).is_none();
                    require!("once", new, "{member:?} delivered {message:?} twice");
                    let in_place = *self.positions.entry(message).or_insert(position) == position
                        && position.view() == stay.view
                        && latest.replace(position) < Some(position);
                    require!("order", in_place, "{member:?} delivered {message:?} out of place");
                    let between_members =
                        audience.contains(&member) && audience.contains(&message.0);
                    require!(
                        "groups",
                        between_members,
                        "{member:?} got {message:?} outside {group:?}"
                    );
                    stay.deliveries.push(Delivery { message, safe, transitional, audience });
                }
                (Record::Sent(_), _) => {}
                (_, None) => require!("views", false, "{member:?} began without a view"),
            }
        }
        self.stays.extend(stays.into_iter().map(|stay| ((stay.view, member), stay)));
        Ok(())
    }

    /// Positions rise on every member and agree between them, so they are the one order. Here:
    /// no two messages share one, and each sender's come in the order that it sent them.
    fn one_order(&self) -> Verdict {
        let distinct: BTreeSet<_> = self.positions.values().collect();
        require!("order", distinct.len() == self.positions.len(), "two messages share a position");
        for (a, b) in self.positions.iter().zip(self.positions.iter().skip(1)) {
            require!("sender order", a.0.0 != b.0.0 || a.1 < b.1, "{:?} overtook {:?}", b.0, a.0);
        }
        Ok(())
    }

    /// A message follows all that its sender had delivered or sent. Whoever delivers it has also
    /// delivered those of them that are in the same view, and in the group that all are in.
    fn causality(&self) -> Verdict {
        for history in self.histories {
            let for_all: BTreeSet<_> = (history.records.iter())
                .filter_map(|record| match record {
                    Record::Delivered { message, group, .. } if *group == ALL => Some(*message),
                    _ => None,
                })
                .collect();
            let mut latest = None;
            let mut causes = BTreeMap::<ViewId, Vec<MessageId>>::new();
            let mut checked = BTreeMap::<(ViewId, MemberId), usize>::new();
            for record in &history.records {
                let (Record::Sent(message) | Record::Delivered { message, .. }) = record else {
                    continue;
                };
                let Some(&position) = self.positions.get(message) else { continue };
                let causes = causes.entry(position.view()).or_default();
                if let Record::Delivered { .. } = record {
                    latest = Some(position);
                } else {
                    require!(
                        "causality",
                        latest < Some(position),
                        "{message:?} precedes its cause"
                    );
                    for (&member, has) in
                        self.delivered.iter().filter(|it| it.1.contains_key(message))
                    {
                        let from = checked.insert((position.view(), member), causes.len());
                        let missed =
                            causes[from.unwrap_or(0)..].iter().find(|it| !has.contains_key(it));
                        require!(
                            "causality",
                            missed.is_none(),
                            "{member:?} has {message:?} without {missed:?}"
                        );
                    }
                }
                if for_all.contains(message) {
                    causes.push(*message);
                }
            }
        }
        Ok(())
    }

    fn in_view(&self, view: ViewId) -> impl Iterator<Item = &Stay<'a>> {
        self.stays.range((view, MemberId(0))..=(view, MemberId(u64::MAX))).map(|(_, stay)| stay)
    }

    fn views_agree(&self) -> Verdict {
        for stay in self.stays.values() {
            let before = stay.previous.map(|previous| &self.stays[&(previous, stay.member)]);
            for other in self.in_view(stay.view) {
                require!(
                    "views",
                    other.members == stay.members,
                    "view {} has two lists",
                    stay.view
                );
                if let Some(companions) = before.and_then(|before| before.companions) {
                    let right =
                        companions.contains(&other.member) == (other.previous == stay.previous);
                    require!("views", right, "{:?} is wrong about {:?}", stay.member, other.member);
                }
            }
        }
        Ok(())
    }

    /// Whoever is said to have a safe message delivers it, unless it crashes.
    fn safe_delivery(&self) -> Verdict {
        for stay in self.stays.values() {
            for delivery in stay.deliveries.iter().filter(|delivery| delivery.safe) {
                let said =
                    stay.companions.filter(|_| delivery.transitional).unwrap_or(stay.members);
                let bound =
                    |it: &&MemberId| delivery.audience.contains(it) && self.survivors.contains(it);
                for member in said.iter().filter(bound) {
                    let (message, has) = (delivery.message, &self.delivered[member]);
                    require!(
                        "safe",
                        has.contains_key(&message),
                        "{member:?} never got {message:?}"
                    );
                }
            }
        }
        Ok(())
    }

    fn virtual_synchrony(&self) -> Verdict {
        for stay in self
            .stays
            .values()
            .filter(|stay| stay.next.is_some() || self.survivors.contains(&stay.member))
        {
            let alike = |it: &&Stay| {
                it.next == stay.next && (it.next.is_some() || self.survivors.contains(&it.member))
            };
            for other in self.in_view(stay.view).filter(alike) {
                let has = &self.delivered[&other.member];
                for delivery in
                    stay.deliveries.iter().filter(|it| it.audience.contains(&other.member))
                {
                    let (message, member) = (delivery.message, other.member);
                    let same = has.get(&message) == Some(&delivery.transitional);
                    require!(
                        "synchrony",
                        same,
                        "{member:?} and {:?} differ on {message:?}",
                        stay.member
                    );
                }
            }
        }
        Ok(())
    }

    /// Outside a transition, a group has the same members in the same order for everyone. Views at
    /// the very start of a ring are left out: until the greetings, each side knows only its own.
    fn group_views_agree(&self) -> Verdict {
        let mut views = BTreeMap::new();
        for history in self.histories {
            let mut transitional = false;
            for record in &history.records {
                match record {
                    Record::View { .. } => transitional = false,
                    Record::Transition(_) => transitional = true,
                    Record::Group { group, members, position }
                        if !transitional && *position != Position::start_of(position.view()) =>
                    {
                        let first = *views.entry((position, group)).or_insert(members);
                        require!(
                            "groups",
                            first == members,
                            "{group:?} is both {first:?} and {members:?}"
                        );
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn convergence(&self) -> Verdict {
        let survivors = || self.histories.iter().filter(|history| history.survived);
        let mut expected = BTreeMap::<&GroupName, BTreeSet<MemberId>>::new();
        for history in survivors() {
            let has = &self.delivered[&history.member];
            let lost =
                (0..history.sent).find(|&serial| !has.contains_key(&(history.member, serial)));
            require!(
                "self-delivery",
                lost.is_none(),
                "{:?} lost its message {lost:?}",
                history.member
            );
            history
                .groups
                .iter()
                .for_each(|it| _ = expected.entry(it).or_default().insert(history.member));
        }
        for history in survivors() {
            let mut seen = BTreeMap::<&GroupName, BTreeSet<MemberId>>::new();
            for record in &history.records {
                if let Record::Group { group, members, .. } = record {
                    seen.insert(group, members.iter().copied().collect());
                }
            }
            seen.retain(|_, members| !members.is_empty());
            require!("groups", seen == expected, "{:?} ends with the wrong groups", history.member);
        }
        Ok(())
    }
}
