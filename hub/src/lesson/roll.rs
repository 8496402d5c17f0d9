//! The owner's list of people: a page of those who match a search, sent again when it changes.

use super::attendance::{Attendee, Entry};
use crate::{Hub, Store};
use protocol::board::BoardId;
use protocol::session::ToClient;
use protocol::session::lesson::{Listed, Named, News, Roll};
use std::cmp::Reverse;
use std::collections::BTreeSet;

const PAGE: usize = 50;

#[derive(Default)]
pub struct Reader {
    pub search: String,
    sent: Option<News>,
}

impl<S: Store> Hub<S> {
    pub(super) fn send_rolls(&mut self, board: BoardId) {
        let lesson = self.lessons.by_board.get_mut(&board);
        let Some(lesson) = lesson.filter(|lesson| !lesson.rolls.is_empty()) else { return };
        let all = &lesson.attendance;
        // A raised hand stays in the queue while its owner reconnects.
        let shown = all.everyone().filter(|e| !e.is_away() || e.attendee.hand.is_some());
        let mut people: Vec<&Attendee> = shown.map(|entry| &entry.attendee).collect();
        people.sort_by_cached_key(|a| {
            (a.hand.is_none(), a.hand, a.who.name.to_lowercase(), a.since, Reverse(a.role))
        });
        // Someone with two tabs is one person.
        let mut seen = BTreeSet::new();
        people.retain(|attendee| seen.insert(attendee.who.person));
        let hands = people.iter().filter(|attendee| attendee.hand.is_some()).count() as u32;
        let removed = self.rooms[&board].records.removed();

        for (&id, reader) in &mut lesson.rolls {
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
            let away = people.filter(|&person| all.of_person(person).all(Entry::is_away));
            let news = News::Roll { away: Some(away.collect()), roll };
            if reader.sent.replace(news.clone()).as_ref() != Some(&news) {
                self.outboxes.send(id, &ToClient::Lesson { news });
            }
        }
    }
}
