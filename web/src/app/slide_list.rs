//! Keeps the list of slides: from the relay when a panel wants it, and from each change that is seen.
//!
//! Nothing is asked unless it is wanted, so someone who only follows never costs a whole deck.

use crate::slides::{Deck, Entry};
use client::{Client, Event};
use drawing::{kinds, slides};
use protocol::board::{Millis, Object, ObjectId, Skipped};
use protocol::region::Bounds;
use protocol::session::{Answer, Query};
use rustc_hash::FxHashSet;

/// How soon the list is asked for again when it is known to be in doubt.
const RETRY_MS: Millis = 2000;

#[derive(Default)]
pub struct SlideList {
    pub deck: Deck,
    /// Whether the window is showing someone else's view.
    pub is_following: bool,
    /// Goes up whenever a frame has changed.
    pub version: u32,
    /// Every frame that has been listed or seen.
    frames: FxHashSet<ObjectId>,
    asked: Option<u32>,
    answered_at: Option<Millis>,
    is_in_doubt: bool,
    has_changed: bool,
}

impl SlideList {
    /// Asks for the list, unless it is younger than this.
    pub fn keep_fresh(&mut self, client: &mut Client, max_age: Millis) {
        let max_age = if self.is_in_doubt { RETRY_MS } else { max_age };
        let is_due = self.answered_at.is_none_or(|at| client.now().abs_diff(at) >= max_age);
        if is_due && self.asked.is_none() && client.seat().is_some() {
            self.asked = Some(client.ask(Query::Frames));
        }
    }

    /// The slides that this page has come across, in no order.
    pub fn seen<'a>(&'a self, client: &'a Client) -> impl Iterator<Item = &'a Object> {
        self.frames.iter().filter_map(|&id| client.object(id)).filter(|it| slides::is_slide(it))
    }

    pub(super) fn handle_event(&mut self, client: &Client, event: &Event) {
        match event {
            Event::Changed { id, remote, .. } => match client.object(*id) {
                Some(object) => self.notice(object),
                None if self.frames.contains(id) => {
                    // It may only have moved out of the regions that are watched.
                    (self.has_changed, self.is_in_doubt) = (true, self.is_in_doubt || *remote);
                }
                None => {}
            },
            // There were too many changes to name.
            Event::Repaint(Bounds::EVERYWHERE) => {
                client.objects_in(client.viewport()).into_iter().for_each(|it| self.notice(it));
                client.unsaved_work().for_each(|it| self.notice(it));
                self.has_changed = true;
            }
            Event::Answer { number, answer } if self.asked == Some(*number) => {
                (self.asked, self.answered_at) = (None, Some(client.now()));
                self.is_in_doubt = !matches!(answer, Answer::Objects { complete: true, .. });
                if !self.is_in_doubt {
                    self.frames.clear();
                    client.unsaved_work().for_each(|it| self.notice(it));
                }
                if let Answer::Objects { ids, .. } = answer {
                    self.frames.extend(ids);
                }
                self.has_changed = true;
            }
            _ => {}
        }
    }

    fn notice(&mut self, object: &Object) {
        if kinds::of(object).holds_others {
            self.frames.insert(object.id());
            self.has_changed = true;
        }
    }

    /// Puts the deck in order after a run of events.
    pub(super) fn settle(&mut self, client: &Client) {
        if !std::mem::take(&mut self.has_changed) {
            return;
        }
        self.version = self.version.wrapping_add(1);
        if self.answered_at.is_some() {
            let entry = |frame: &Object| {
                let is_skipped = frame.get::<Skipped>().is_some();
                Some(Entry { id: frame.id(), frame: frame.bounds()?, is_skipped })
            };
            let entries = slides::in_order(self.seen(client)).into_iter().filter_map(entry);
            let entries = entries.collect();
            self.deck.list(entries);
        }
    }
}
