//! The owner's list of people: a page of those who match a search, sent again when it changes.

use super::attendance::{Attendance, Occupant};
use crate::connection::ConnectionId;
use crate::messages::lesson::Attendee;
use crate::outbox::Outboxes;
use protocol::session::lesson::{Listed, Named, News, Roll};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

const PAGE: usize = 50;

/// One for each owner who is on this relay.
#[derive(Default)]
pub struct Rolls(BTreeMap<ConnectionId, Reader>);

#[derive(Default)]
struct Reader {
    search: String,
    sent: Option<News>,
}

impl Rolls {
    pub fn set_search(&mut self, id: ConnectionId, search: String) {
        self.0.entry(id).or_default().search = search;
    }

    pub fn remove(&mut self, id: ConnectionId) {
        self.0.remove(&id);
    }

    pub fn send(&mut self, outboxes: &mut Outboxes, all: &Attendance, removed: &[Named]) {
        if self.0.is_empty() {
            return;
        }
        // A raised hand stays in the queue while its owner reconnects.
        let shown = all.everyone().filter(|e| !e.is_away() || e.attendee.hand.is_some());
        let mut people: Vec<&Attendee> = shown.map(|it| &it.attendee).collect();
        people.sort_by_cached_key(|a| {
            (a.hand.is_none(), a.hand, a.who.name.to_lowercase(), a.since, Reverse(a.role))
        });
        // Someone with two tabs is one person.
        let mut seen = BTreeSet::new();
        people.retain(|attendee| seen.insert(attendee.who.person));
        let hands = people.iter().filter(|attendee| attendee.hand.is_some()).count() as u32;

        for (&id, reader) in &mut self.0 {
            let search = reader.search.to_lowercase();
            let fits = |who: &Named| who.name.to_lowercase().contains(&search);
            let matching: Vec<_> = people.iter().filter(|attendee| fits(&attendee.who)).collect();
            let listed = matching.iter().take(PAGE).map(|attendee| Listed {
                seat: attendee.seat,
                who: attendee.who.clone(),
                role: attendee.role,
                hand_raised: attendee.hand.is_some(),
            });
            let roll = Roll {
                people: listed.collect(),
                matches: matching.len() as u32,
                hands,
                removed: removed.iter().filter(|who| fits(who)).take(PAGE).cloned().collect(),
            };
            let people = roll.people.iter().map(|listed| listed.who.person);
            let away = people.filter(|&person| all.of_person(person).all(Occupant::is_away));
            let news = News::Roll { away: Some(away.collect()), roll };
            if reader.sent.replace(news.clone()).as_ref() != Some(&news) {
                outboxes.tell(id, news);
            }
        }
    }
}
