//! Pictures of PDF pages. Painting says which are wanted, and makes do meanwhile with any of another
//! scale. Fetching them is the page's job.

use drawing::pages::{PageId, PagePiece};
use kurbo::Rect;
use protocol::board::Millis;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use web_sys::HtmlImageElement;

/// Counts files as they were fetched. The browser bounds their decoded pixels by itself.
const BUDGET_BYTES: usize = 48 << 20;
const MAX_PIECES: usize = 2048;
/// A browser makes six requests to a host at once, and tiles and images need some.
const MOST_AT_ONCE: usize = 3;
/// A piece that has waited so long is dropped, as the view may have left it. If not, painting asks again.
const STALE_AFTER: Millis = 2000;
const FIRST_RETRY: Millis = 500;
const LONGEST_RETRY: Millis = 30_000;
/// Of the picture under the pieces of a deep zoom, which hides their seams and their absence.
const BACKING_LEVEL: u8 = 9;
/// Beyond this, a whole page is too many pieces to fetch ahead.
const LAST_LEVEL_AHEAD: u8 = 12;

const WHOLE: Rect = Rect::new(0.0, 0.0, 1.0, 1.0);

enum State {
    /// `since` is set when it is first passed over.
    Wanted {
        since: Option<Millis>,
    },
    Fetching,
    Failed {
        retry_at: Millis,
    },
    Held {
        element: HtmlImageElement,
        bytes: usize,
    },
}

struct Entry {
    state: State,
    tries: u32,
    /// It has been wanted for painting, and not only ahead of that.
    is_needed: bool,
    last_used: u64,
}

#[derive(Default)]
pub struct Pages {
    entries: BTreeMap<PagePiece, Entry>,
    /// Changes with what a page would be painted from.
    versions: BTreeMap<PageId, u64>,
    uses: u64,
    /// While a zoom is passing, squares are painted at a round scale. No picture is fetched that
    /// is sharper than the window needs at this one.
    pub(super) window_scale: Option<f64>,
    /// The pages that have been painted less sharp for that.
    spared: BTreeSet<PageId>,
}

fn pieces_of(page: PageId) -> RangeInclusive<PagePiece> {
    let first = PagePiece::whole(page, 0);
    first..=PagePiece { level: u8::MAX, ..first }
}

impl Pages {
    /// What to paint, bottom first, for some shares of a page whose longer side is so many units.
    /// What would be better becomes wanted.
    pub(super) fn get(
        &mut self,
        page: PageId,
        side: f64,
        scale: f64,
        shares: Rect,
    ) -> Vec<(Rect, &HtmlImageElement)> {
        let level = PagePiece::level_for(side * scale.min(self.window_scale.unwrap_or(scale)));
        if level < PagePiece::level_for(side * scale) {
            self.spared.insert(page);
        }
        let is_deep = level > PagePiece::LAST_WHOLE_LEVEL;
        // Small pictures are cheap, and a thumbnail may want one. Large ones that a zoom has passed are not.
        self.entries
            .extract_if(pieces_of(page), |piece, entry| {
                let is_passed = piece.level != level && piece.level.min(level) > BACKING_LEVEL;
                is_passed && entry.is_needed && matches!(entry.state, State::Wanted { .. })
            })
            .for_each(drop);
        let needed = PagePiece::covering(page, level, shares);
        needed.iter().for_each(|&piece| self.want(piece, true));
        if is_deep && !self.held(page).any(|(piece, _)| piece.is_whole()) {
            self.want(PagePiece::whole(page, BACKING_LEVEL), true);
        }

        let wholes = self.held(page).filter(|(piece, _)| piece.is_whole());
        let backing =
            wholes.min_by_key(|(piece, _)| (piece.level < level, piece.level.abs_diff(level)));
        let is_complete = needed.iter().all(|it| self.held(page).any(|(piece, _)| piece == *it));
        let levels = if is_complete { level..=level } else { 0..=level };
        let pieces = self.held(page).filter(|(piece, _)| {
            !piece.is_whole() && levels.contains(&piece.level) && piece.shares().overlaps(shares)
        });
        backing
            .into_iter()
            .chain(pieces)
            .map(|(piece, element)| (piece.shares(), element))
            .collect()
    }

    /// Wants all of a page, after whatever is in view.
    pub(super) fn want_ahead(&mut self, page: PageId, pixels: f64) {
        let level = PagePiece::level_for(pixels).min(LAST_LEVEL_AHEAD);
        PagePiece::covering(page, level, WHOLE)
            .into_iter()
            .for_each(|piece| self.want(piece, false));
    }

    fn held(&self, page: PageId) -> impl Iterator<Item = (PagePiece, &HtmlImageElement)> {
        self.entries.range(pieces_of(page)).filter_map(|(&piece, entry)| match &entry.state {
            State::Held { element, .. } => Some((piece, element)),
            _ => None,
        })
    }

    fn want(&mut self, piece: PagePiece, is_needed: bool) {
        self.uses += 1;
        let state = State::Wanted { since: None };
        let entry =
            self.entries.entry(piece).or_insert(Entry { state, tries: 0, is_needed, last_used: 0 });
        (entry.last_used, entry.is_needed) = (self.uses, entry.is_needed || is_needed);
    }

    pub(super) fn has_spared(&self) -> bool {
        !self.spared.is_empty()
    }

    /// The zoom may have come to rest on the round scale, whose squares must then be sharp.
    pub(super) fn outdate_spared(&mut self) {
        std::mem::take(&mut self.spared).into_iter().for_each(|page| self.note_change(page));
    }

    pub(super) fn version(&self, page: PageId) -> u64 {
        self.versions.get(&page).copied().unwrap_or(0)
    }

    fn note_change(&mut self, page: PageId) {
        self.uses += 1;
        self.versions.insert(page, self.uses);
        if self.versions.len() > 2 * MAX_PIECES {
            self.versions.retain(|&page, _| self.entries.range(pieces_of(page)).next().is_some());
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Whether anything that painting has asked for is still on its first try.
    pub(super) fn are_loading(&self) -> bool {
        self.entries.values().any(|entry| {
            let is_underway = matches!(entry.state, State::Wanted { .. } | State::Fetching);
            entry.is_needed && entry.tries == 0 && is_underway
        })
    }

    /// The pieces to fetch now, latest first. Each must end in [`Self::finish`], and then a repaint.
    pub fn take_wanted(&mut self, now: Millis) -> Vec<PagePiece> {
        let (mut due, mut fetching) = (Vec::new(), 0);
        for (&piece, entry) in &mut self.entries {
            let waited = match &mut entry.state {
                State::Wanted { since } => now.abs_diff(*since.get_or_insert(now)),
                State::Failed { retry_at } if *retry_at <= now => 0,
                other => {
                    fetching += usize::from(matches!(other, State::Fetching));
                    continue;
                }
            };
            let is_stale = entry.is_needed && waited > STALE_AFTER;
            due.push((entry.tries == 0, entry.is_needed, entry.last_used, is_stale, piece));
        }
        due.sort_unstable();
        let taken = due.split_off(due.len().saturating_sub(MOST_AT_ONCE.saturating_sub(fetching)));
        for &(.., piece) in due.iter().filter(|(.., is_stale, _)| *is_stale) {
            self.entries.remove(&piece);
            self.note_change(piece.page);
        }
        let taken: Vec<_> = taken.into_iter().rev().map(|(.., piece)| piece).collect();
        for piece in &taken {
            self.entries.entry(*piece).and_modify(|entry| entry.state = State::Fetching);
        }
        taken
    }

    /// Takes a picture and the length of its file, or `None` after a failure.
    pub fn finish(
        &mut self,
        piece: PagePiece,
        fetched: Option<(HtmlImageElement, usize)>,
        now: Millis,
    ) {
        let Some(entry) = self.entries.get_mut(&piece) else { return };
        match fetched {
            Some((element, bytes)) => {
                entry.state = State::Held { element, bytes };
                self.note_change(piece.page);
            }
            None => {
                let pause = (FIRST_RETRY << entry.tries.min(8)).min(LONGEST_RETRY);
                (entry.state, entry.tries) =
                    (State::Failed { retry_at: now + pause }, entry.tries + 1);
            }
        }
        self.trim();
    }

    fn trim(&mut self) {
        let size =
            |entry: &Entry| if let State::Held { bytes, .. } = entry.state { bytes } else { 0 };
        while self.entries.len() > MAX_PIECES
            || self.entries.values().map(size).sum::<usize>() > BUDGET_BYTES
        {
            let oldest = self.entries.iter().min_by_key(|(_, entry)| entry.last_used);
            let Some((&oldest, _)) = oldest else { break };
            self.entries.remove(&oldest);
        }
    }
}
