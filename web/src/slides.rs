//! A window's place among the board's slides.

use kurbo::Rect;
use protocol::board::ObjectId;
use protocol::region::Bounds;
use protocol::session::lesson::OnSlide;

/// Of the window's width or height. Whoever zooms out further wants to show more than one slide.
const LEAST_SHARE_ACROSS: f64 = 0.4;

/// A slide's number, from 0, and its frame.
pub type Slide = (usize, Bounds);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    pub id: ObjectId,
    pub frame: Bounds,
    pub is_skipped: bool,
}

#[derive(Default)]
pub struct Deck {
    /// `None` until a relay has listed the frames.
    slides: Option<Vec<Entry>>,
    current: Option<Slide>,
    /// Whether the window is held on that slide.
    is_shown: bool,
    /// The steps that were asked for before the list came, and what was in view then.
    waiting: Option<(Bounds, isize)>,
    /// A slide to go to once it is listed.
    awaited: Option<ObjectId>,
    was_turned: bool,
}

impl Deck {
    /// Carries on from before a reload.
    pub fn resumed(current: Option<Slide>, is_shown: bool) -> Self {
        Self { current, is_shown, ..Self::default() }
    }

    pub fn slides(&self) -> &[Entry] {
        self.slides.as_deref().unwrap_or_default()
    }

    pub fn ids(&self) -> Vec<ObjectId> {
        self.slides().iter().map(|slide| slide.id).collect()
    }

    /// How many slides there are, once that is known.
    pub fn count(&self) -> Option<usize> {
        self.slides.as_ref().map(Vec::len)
    }

    pub fn current(&self) -> Option<Slide> {
        self.current
    }

    /// The current slide's number and id, once the slides are listed.
    pub fn listed(&self) -> Option<(usize, ObjectId)> {
        let (number, _) = self.current?;
        Some((number, self.slides().get(number)?.id))
    }

    /// The slide that the window is held on.
    pub fn shown(&self) -> Option<OnSlide> {
        self.on(self.current.filter(|_| self.is_shown)?)
    }

    /// The current slide, if a view has only been nudged off it, or zoomed in on it.
    pub fn near(&self, view: Bounds) -> Option<OnSlide> {
        let is_large = |frame: Bounds| {
            let across = frame.width() as f64 / view.width() as f64;
            across.max(frame.height() as f64 / view.height() as f64) >= LEAST_SHARE_ACROSS
        };
        self.on(self.current.filter(|&(_, frame)| frame.intersects(view) && is_large(frame))?)
    }

    fn on(&self, (number, frame): Slide) -> Option<OnSlide> {
        let next = self.slides().iter().skip(number + 1).find(|slide| !slide.is_skipped);
        Some(OnSlide { frame, next: next.map(|slide| slide.frame) })
    }

    /// Whether something can't be done until the slides are listed.
    pub fn is_waiting(&self) -> bool {
        self.waiting.is_some()
    }

    /// Whether the person has chosen a slide since the last call.
    pub fn take_turned(&mut self) -> bool {
        std::mem::take(&mut self.was_turned)
    }

    /// The window has moved off the slide, or is following someone.
    pub fn leave(&mut self) {
        (self.is_shown, self.waiting, self.awaited) = (false, None, None);
    }

    /// Makes current a slide that someone else is showing.
    pub fn follow(&mut self, frame: Bounds) {
        if self.current.is_none_or(|(_, current)| current != frame) {
            let number = self.slides().iter().position(|slide| slide.frame == frame);
            self.current = Some((number.unwrap_or(usize::MAX - 1), frame));
        }
    }

    /// Holds the window on the current slide.
    pub fn stay(&mut self) {
        self.is_shown = self.current.is_some();
    }

    /// Makes current the slide that the window has been moved to, if any.
    pub fn notice_view(&mut self, view: Bounds) {
        if let Some(number) = self.in_view(view).filter(|_| !self.is_shown) {
            self.current = Some((number, self.slides()[number].frame));
        }
    }

    /// The slide that takes most of a view, or of those that take as much the current one, or else
    /// the first. It must be half in view, or fill half the view.
    fn in_view(&self, view: Bounds) -> Option<usize> {
        let area = |it: Rect| it.area().max(1.0);
        let (view, mut best) = (drawing::geometry::rect_of(view), None);
        for (number, slide) in self.slides().iter().enumerate() {
            let frame = drawing::geometry::rect_of(slide.frame);
            let seen = frame.intersect(view).area();
            let is_current = self.current == Some((number, slide.frame));
            let lead = if is_current { 1.0 / 1.1 } else { 1.1 };
            let is_better = best.is_none_or(|(_, most)| seen > lead * most);
            if is_better && 2.0 * seen >= area(frame).min(area(view)) {
                best = Some((number, seen));
            }
        }
        best.map(|(number, _)| number)
    }

    pub fn go_to(&mut self, number: usize) {
        if let Some(slide) = self.slides().get(number) {
            (self.current, self.is_shown, self.was_turned) =
                (Some((number, slide.frame)), true, true);
        }
    }

    pub fn go_to_once_listed(&mut self, id: ObjectId) {
        self.awaited = Some(id);
    }

    /// Goes so many slides on from the one in view, past those that are skipped. From nowhere, the
    /// first step either way goes to the first slide.
    pub fn step(&mut self, view: Bounds, by: isize) {
        if self.slides.is_none() {
            let (view, so_far) = self.waiting.unwrap_or((view, 0));
            self.waiting = Some((view, so_far.saturating_add(by)));
            return;
        }
        let current = self.listed().map(|(number, _)| number);
        let here = if self.is_shown { current } else { self.in_view(view) };
        let shown = (0..self.slides().len()).filter(|&number| !self.slides()[number].is_skipped);
        let steps = by.unsigned_abs();
        let to = match here.or(current) {
            _ if by == 0 => here,
            None => shown.take(by.max(1).unsigned_abs()).last(),
            Some(from) if by > 0 => shown.filter(|&it| it > from).take(steps).last().or(Some(from)),
            Some(from) => shown.rev().filter(|&it| it < from).take(steps).last().or(Some(from)),
        };
        if let Some(number) = to {
            self.go_to(number);
        }
    }

    /// Takes the slides in their order. One that was added or moved doesn't turn the page.
    pub fn list(&mut self, slides: Vec<Entry>) {
        if let Some((number, frame)) = self.current {
            let id = self.listed().map(|(_, id)| id);
            let found = slides.iter().position(|slide| Some(slide.id) == id);
            let found = found.or_else(|| slides.iter().position(|slide| slide.frame == frame));
            self.is_shown &= found.is_some_and(|number| slides[number].frame == frame);
            let number = found.unwrap_or(number);
            self.current = slides.get(number).map(|slide| (number, slide.frame));
        }
        let arrived = slides.iter().position(|slide| Some(slide.id) == self.awaited);
        self.slides = Some(slides);
        if let Some(number) = arrived {
            self.awaited = None;
            self.go_to(number);
        }
        if let Some((view, by)) = self.waiting.take() {
            self.step(view, by);
        }
    }
}

/// All round a slide as far as its neighbours, so that what is written beside it can still be seen.
pub fn surroundings(slide: Rect, others: impl IntoIterator<Item = Rect>) -> Rect {
    let mut free = drawing::geometry::rect_of(Bounds::EVERYWHERE);
    let is_apart = |it: &Rect| !it.contains(slide.center()) && !slide.contains(it.center());
    let mut others = Vec::from_iter(others.into_iter().filter(is_apart));
    let distance = |other: &Rect| other.center().distance(slide.center());
    others.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    for other in others {
        if other.intersect(free).is_zero_area() {
            continue;
        }
        let cuts = [
            (other.x0 - slide.x1, Rect { x1: other.x0.max(slide.x1), ..free }),
            (slide.x0 - other.x1, Rect { x0: other.x1.min(slide.x0), ..free }),
            (other.y0 - slide.y1, Rect { y1: other.y0.max(slide.y1), ..free }),
            (slide.y0 - other.y1, Rect { y0: other.y1.min(slide.y0), ..free }),
        ];
        free = cuts.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map_or(free, |cut| cut.1);
    }
    free
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOWHERE: i64 = -1000;

    fn frame(left: i64) -> Bounds {
        Bounds::new(left, 0, left + 80, 60)
    }

    fn entries(lefts: &[i64]) -> Vec<Entry> {
        let entry = |&left: &i64| Entry {
            id: ObjectId::nth(b"", left as u64 / 100),
            frame: frame(left),
            is_skipped: left == 300,
        };
        lefts.iter().map(entry).collect()
    }

    fn shown(deck: &Deck) -> Option<i64> {
        deck.shown().map(|slide| slide.frame.left())
    }

    #[test]
    fn steps_taken_before_the_frames_are_known_count() {
        let mut deck = Deck::default();
        deck.step(frame(NOWHERE), 1);
        deck.step(frame(NOWHERE), 1);
        deck.list(entries(&[0, 100, 200]));
        assert_eq!(shown(&deck), Some(100));
    }

    #[test]
    fn a_frame_that_is_added_or_moved_does_not_turn_the_page() {
        let mut deck = Deck::resumed(Some((0, frame(100))), true);
        deck.list(entries(&[0, 100]));
        assert_eq!((deck.current(), shown(&deck)), (Some((1, frame(100))), Some(100)));
        deck.list(entries(&[0, 150]));
        assert_eq!((deck.current(), shown(&deck)), (Some((1, frame(150))), None));
    }

    #[test]
    fn paging_starts_at_the_slide_in_view_and_passes_over_a_skipped_one() {
        let mut deck = Deck::default();
        deck.list(entries(&[0, 100, 200, 300, 400]));
        deck.step(frame(NOWHERE), 0);
        assert_eq!(shown(&deck), None);
        deck.step(frame(190), 0);
        assert_eq!(deck.shown(), Some(OnSlide { frame: frame(200), next: Some(frame(400)) }));
        for (by, left) in [(1, 400), (1, 400), (-1, 200), (-5, 0)] {
            deck.step(frame(NOWHERE), by);
            assert_eq!(shown(&deck), Some(left));
        }
    }

    #[test]
    fn a_nudge_keeps_the_slide_and_zooming_far_out_keeps_only_the_place() {
        let mut deck = Deck::default();
        deck.list(entries(&[0, 100, 200, 400]));
        deck.go_to(2);
        deck.leave();
        assert_eq!(deck.near(frame(210)).map(|it| it.frame), Some(frame(200)));
        let all = frame(200).grown(400);
        deck.notice_view(all);
        assert_eq!(deck.near(all), None);
        deck.step(all, 1);
        assert_eq!(shown(&deck), Some(400));
    }

    #[test]
    fn a_slide_in_a_column_keeps_both_its_sides() {
        let slide = |number: i32| {
            Rect::new(0.0, 0.0, 80.0, 60.0) + kurbo::Vec2::new(0.0, 70.0) * f64::from(number)
        };
        let free = surroundings(slide(1), (0..4).map(slide));
        assert_eq!((free.y0, free.y1), (60.0, 140.0));
        assert!(free.x0 < -1e6 && free.x1 > 1e6);
    }
}
