//! Puts a PDF's pages on a board as slides, or in the place of a deck that is there.
//!
//! Slides go in one column, so that there is room for notes on both sides of each. Replacing a deck
//! moves nothing and touches no ink.

use crate::geometry::{rect_of, upright_box};
use crate::pages::PageId;
use crate::slides::with_owners_lock;
use kurbo::{Point, Rect, Size};
use protocol::board::{
    Change, Clips, Kind, Object, ObjectId, ParentFrame, PdfPage, Placement, Rank, Text,
};
use protocol::region::Bounds;
use std::collections::BTreeMap;
use xxhash_rust::xxh3::xxh3_64;

/// Of a slide, whatever the size of its page, so that the usual pens and fonts suit it.
const LONGER_SIDE: f64 = 1280.0;
const GAP: f64 = 160.0;
/// What pairing two pages is worth though they share no word, where equal words are worth one.
const PAIRING: f32 = 0.05;
/// Below this, two pages share little but words such as "the".
const LEAST_LIKENESS: f32 = 0.3;

/// The changes for a deck, and what they come to.
#[derive(Default)]
pub struct Placed {
    pub changes: Vec<Change>,
    /// The deck's first slide.
    pub first: Option<Rect>,
    pub added: usize,
    pub replaced: usize,
    /// Slides whose page has gone. They stay, blank but for their ink.
    pub blanked: usize,
    /// The pages that were replaced had few words in common with the new ones.
    pub is_unlike: bool,
}

/// What is on a board already.
pub struct Surroundings<'a> {
    /// The box round everything.
    pub extent: Option<Bounds>,
    /// Every page of a PDF.
    pub pages: &'a [Object],
    pub frames: &'a [Object],
}

impl Surroundings<'_> {
    /// Under everything, so that new slides come last, and in line with the lowest page.
    fn foot(&self) -> Point {
        let Some(all) = self.extent.map(rect_of) else { return Point::ZERO };
        let lowest = self.pages.iter().map(area_of).max_by(|a, b| a.y1.total_cmp(&b.y1));
        Point::new(lowest.unwrap_or(all).x0, all.y1 + GAP).round()
    }

    /// Of a page's slide, if the deck has been reordered.
    fn rank_of(&self, page: &Object) -> Option<Rank> {
        let ParentFrame(frame) = page.get()?;
        self.frames.iter().find(|it| it.id() == frame)?.get()
    }
}

/// `pages` are as a relay gives them: objects with no id or place. New ids follow from `seed`.
pub fn add(pages: &[Change], around: &Surroundings, seed: ObjectId) -> Placed {
    let (mut placed, mut at) = (Placed::default(), around.foot());
    for page in pages {
        at.y = placed.add_slide(page, (at, None), u32::from_be_bytes(seed.tail()), seed).y1 + GAP;
    }
    placed
}

/// Replaces the deck that is most like `pages`, if the board has any. Pages are paired by their
/// words, in order, so ink stays on its slide when others have been put in or taken out.
pub fn replace(pages: &[Change], around: &Surroundings, seed: ObjectId) -> Option<Placed> {
    // A page that has been duplicated is one entry.
    let mut decks = BTreeMap::<u32, BTreeMap<u32, Vec<&Object>>>::new();
    for page in around.pages.iter().filter(|it| PageId::shown_by(it).is_some()) {
        let PdfPage { deck, number, .. } = page.get_or_default();
        decks.entry(deck).or_default().entry(number).or_default().push(page);
    }
    let new: Vec<_> = pages.iter().map(|page| Words::of(page.get())).collect();
    let paired = decks.into_iter().map(|(deck, old)| {
        let old: Vec<_> = old.into_values().collect();
        let words: Vec<_> = old.iter().map(|copies| Words::of(copies[0].get())).collect();
        let (worth, partners) = pair(&words, &new);
        // Scans have no words, and then the deck of the nearest length is the likeliest.
        let pairs = partners.iter().flatten().count() as f32;
        let alike = words.len().min(new.len()) as f32 / words.len().max(new.len()) as f32;
        ((worth + PAIRING * (alike - pairs), partners), deck, old)
    });
    let ((_, partners), deck, old) = paired.max_by(|a, b| a.0.0.total_cmp(&b.0.0))?;

    let (mut placed, all) = (Placed::default(), rect_of(around.extent?));
    let has_words = |page: &&Change| page.get::<Text>().is_some_and(|it| !it.content.is_empty());
    let alike = partners.iter().zip(&new).filter(|(partner, words)| {
        partner.is_some_and(|it| Words::of(old[it][0].get()).likeness(words) > LEAST_LIKENESS)
    });
    placed.is_unlike = 4 * alike.count() < pages.iter().filter(has_words).count().min(old.len());
    let last_paired = partners.iter().rposition(Option::is_some)?;
    // Slides are read row by row, so one that is put in goes at the end of its forerunner's row.
    // Those before the first go at the start of its row. Slides of one rank are read so too.
    let leading = partners.iter().position(Option::is_some)?;
    let mut rank = around.rank_of(old[partners[leading]?][0]);
    let first_row = area_of(old[partners[leading]?][0]).y0;
    let mut at = Point::new(all.x0 - leading as f64 * (LONGER_SIDE + GAP), first_row).round();
    for (index, (page, partner)) in pages.iter().zip(&partners).enumerate() {
        match *partner {
            Some(partner) => {
                old[partner].iter().for_each(|it| placed.replace_page(it, page, deck));
                placed.replaced += 1;
                rank = around.rank_of(old[partner][0]);
                at = match index == last_paired {
                    true => around.foot(),
                    false => Point::new(all.x1 + GAP, area_of(old[partner][0]).y0).round(),
                };
            }
            None if index > last_paired => {
                at.y = placed.add_slide(page, (at, rank), deck, seed).y1 + GAP
            }
            None => at.x = placed.add_slide(page, (at, rank), deck, seed).x1 + GAP,
        }
    }
    let gone = old.iter().enumerate().filter(|(index, _)| !partners.contains(&Some(*index)));
    for page in gone.flat_map(|(_, copies)| copies) {
        placed.changes.push(Change::delete(page.id()));
        placed.blanked += 1;
    }
    Some(placed)
}

impl Placed {
    fn add_slide(
        &mut self,
        page: &Change,
        (at, rank): (Point, Option<Rank>),
        deck: u32,
        seed: ObjectId,
    ) -> Rect {
        let own = page.get::<PdfPage>().unwrap_or_default();
        let Size { width, height } = fitted(own, Size::new(LONGER_SIDE, LONGER_SIDE));
        let placement = Placement::upright(at.x, at.y, width, height, 0.0);
        let [frame, id] = [0, 1].map(|nth| ObjectId::nth(&seed.0, 2 * self.added as u64 + nth));
        let rimmed = Placement::upright(at.x, at.y, width, height, 2.0);
        let slide = with_owners_lock(Change::create(frame, Kind::Frame, &rimmed).set(&Clips));
        self.changes.push(rank.iter().fold(slide, Change::set));
        let new = Change::create(id, Kind::Page, &placement).then(page.clone());
        let new = new.set(&PdfPage { deck, ..own }).set(&ParentFrame(frame));
        self.changes.push(with_owners_lock(new));
        self.added += 1;
        let area = upright_box(&placement);
        self.first.get_or_insert(area);
        area
    }

    /// A page of another shape is fitted into the old one's box.
    fn replace_page(&mut self, old: &Object, page: &Change, deck: u32) {
        let (own, held) = (page.get().unwrap_or_default(), old.get_or_default::<Placement>());
        let mut change = Change::new(old.id()).then(page.clone()).set(&PdfPage { deck, ..own });
        let Size { width, height } = fitted(own, Size::new(held.width, held.height));
        if (width - held.width).abs().max((height - held.height).abs()) > 1.0 {
            change = change.set(&Placement { width, height, ..held });
        }
        self.changes.push(change);
        self.first.get_or_insert(area_of(old));
    }
}

fn area_of(object: &Object) -> Rect {
    upright_box(&object.get_or_default())
}

fn fitted(page: PdfPage, room: Size) -> Size {
    let [width, height] = page.size.map(|side| f64::from(side.max(1.0)));
    let scale = (room.width / width).min(room.height / height);
    Size::new((width * scale).max(1.0), (height * scale).max(1.0))
}

/// Which words a page has, as one bit for each.
struct Words([u64; 32]);

impl Words {
    fn of(text: Option<Text>) -> Self {
        let mut bits = [0; 32];
        for word in text.unwrap_or_default().content.split_whitespace() {
            let hash = xxh3_64(word.as_bytes());
            bits[(hash >> 6) as usize % 32] |= 1 << (hash % 64);
        }
        Self(bits)
    }

    /// From 0 to 1.
    fn likeness(&self, other: &Self) -> f32 {
        let count = |join: fn(u64, u64) -> u64| -> u32 {
            self.0.iter().zip(&other.0).map(|(&a, &b)| join(a, b).count_ones()).sum()
        };
        count(|a, b| a & b) as f32 / count(|a, b| a | b).max(1) as f32
    }
}

/// The pairing in order that is worth most: its worth, and each new page's old one.
fn pair(old: &[Words], new: &[Words]) -> (f32, Vec<Option<usize>>) {
    let worth = |o: usize, n: usize| PAIRING + old[o].likeness(&new[n]).powi(2);
    // The best for the pages from each old and each new one on.
    let mut best = vec![vec![0f32; new.len() + 1]; old.len() + 1];
    for o in (0..old.len()).rev() {
        for n in (0..new.len()).rev() {
            best[o][n] = (best[o + 1][n + 1] + worth(o, n)).max(best[o + 1][n]).max(best[o][n + 1]);
        }
    }
    let (mut partners, mut o, mut n) = (vec![None; new.len()], 0, 0);
    while o < old.len() && n < new.len() {
        if best[o + 1][n + 1] + worth(o, n) >= best[o][n] {
            partners[n] = Some(o);
            (o, n) = (o + 1, n + 1);
        } else if best[o + 1][n] >= best[o][n + 1] {
            o += 1;
        } else {
            n += 1;
        }
    }
    (best[0][0], partners)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::slides;
    use protocol::board::{BlobId, Image};

    fn pages(texts: &[&str]) -> Vec<Change> {
        let image = Image { blob: BlobId::of(texts.concat().as_bytes()), crop: None };
        let page = |(index, text): (u32, &&str)| {
            let page = PdfPage { index, number: index + 1, deck: 0, size: [400.0, 300.0] };
            Change::new(ObjectId([0; 16])).set(&image).set(&page).set(&Text::new(*text))
        };
        (0..).zip(texts).map(page).collect()
    }

    /// Applies what `place` gives, and lists the slides' words in order.
    fn after(board: &mut Vec<Object>, place: impl Fn(&Surroundings) -> Placed) -> Vec<String> {
        let pages: Vec<_> =
            board.iter().filter(|it| it.get() == Some(Kind::Page)).cloned().collect();
        let extent = board.iter().filter_map(Object::bounds).reduce(Bounds::union);
        for change in place(&Surroundings { extent, pages: &pages, frames: board }).changes {
            match board.iter_mut().find(|it| it.id() == change.id()) {
                Some(held) => *held = held.with(&change),
                None => board.push(change.preview()),
            }
        }
        board.retain(|it| it.bounds().is_some());
        let words = |frame: &Object| {
            let page = board.iter().find(|it| it.get() == Some(ParentFrame(frame.id())));
            page.map(|page| page.get_or_default::<Text>().content).unwrap_or_default()
        };
        let frames = board.iter().filter(|it| it.get() == Some(Kind::Frame));
        slides::in_order(frames).into_iter().map(words).collect()
    }

    #[test]
    fn a_corrected_deck_keeps_each_page_on_its_slide() {
        let (mut board, seed) = (Vec::new(), |nth| ObjectId::nth(b"", nth));
        after(&mut board, |around| add(&pages(&["other deck"]), around, seed(0)));
        let first = ["a b", "c d typo", "dropped", "e f"];
        after(&mut board, |around| add(&pages(&first), around, seed(1)));
        let typo = board.iter().position(|it| it.get() == Some(Text::new("c d typo"))).unwrap();
        let place = board[typo].bounds();

        let second = ["title", "a b", "put in", "and this", "c d right", "e f", "end"];
        let slides = after(&mut board, |around| replace(&pages(&second), around, seed(2)).unwrap());
        let expected = ["title", "a b", "put in", "and this", "c d right", "", "e f", "end"];
        assert_eq!((&*slides[0], &slides[1..]), ("other deck", &expected.map(String::from)[..]));
        assert_eq!(
            (board[typo].get(), board[typo].bounds()),
            (Some(Text::new("c d right")), place)
        );
    }

    #[test]
    fn a_page_that_is_put_in_follows_its_forerunner_in_a_reordered_deck() {
        let (mut board, seed) = (Vec::new(), |nth| ObjectId::nth(b"", nth));
        after(&mut board, |around| add(&pages(&["a", "b", "c"]), around, seed(0)));
        after(&mut board, |around| {
            let mut wanted = slides::in_order(around.frames);
            wanted.rotate_right(1);
            Placed { changes: slides::ranks_for(&wanted, 0, 1), ..Placed::default() }
        });
        let second = pages(&["before a", "a", "new", "b", "c", "end"]);
        let slides = after(&mut board, |around| replace(&second, around, seed(1)).unwrap());
        assert_eq!(slides, ["c", "end", "before a", "a", "new", "b"]);
    }

    #[test]
    fn a_file_that_is_no_correction_is_noticed() {
        let (mut board, seed) = (Vec::new(), |nth| ObjectId::nth(b"", nth));
        after(&mut board, |around| add(&pages(&["the a b", "the c d"]), around, seed(0)));
        for (texts, is_unlike) in [(["the a b", "the c e"], false), (["the w x", "the y z"], true)]
        {
            after(&mut board.clone(), |around| {
                let placed = replace(&pages(&texts), around, seed(1)).unwrap();
                assert_eq!(placed.is_unlike, is_unlike);
                placed
            });
        }
    }

    #[test]
    fn a_corrected_scan_replaces_the_deck_that_is_nearest_in_length() {
        let (mut board, seed) = (Vec::new(), |nth| ObjectId::nth(b"", nth));
        after(&mut board, |around| add(&pages(&["a"; 9]), around, seed(0)));
        after(&mut board, |around| add(&pages(&[""; 2]), around, seed(1)));
        let slides =
            after(&mut board, |around| replace(&pages(&[""; 3]), around, seed(2)).unwrap());
        assert_eq!(slides, [&["a"; 9][..], &[""; 3]].concat());
    }
}
