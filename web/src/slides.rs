//! A presenter's place among the board's frames.

use protocol::region::Bounds;

/// A slide's number, from 0, and its frame.
pub type Slide = (usize, Bounds);

#[derive(Default)]
pub struct Deck {
    /// `None` until a relay has listed the frames.
    frames: Option<Vec<Bounds>>,
    current: Option<Slide>,
    /// Whether the window is still on that slide.
    is_shown: bool,
    /// Steps that were asked for before the list came.
    waiting: isize,
}

impl Deck {
    /// Carries on from before a reload.
    pub fn resumed(current: Option<Slide>, is_shown: bool) -> Self {
        Self { current, is_shown, ..Self::default() }
    }

    pub fn current(&self) -> Option<Slide> {
        self.current
    }

    /// The frame that the window is held on.
    pub fn shown(&self) -> Option<Bounds> {
        self.current.filter(|_| self.is_shown).map(|(_, frame)| frame)
    }

    /// How many slides there are, once that is known.
    pub fn count(&self) -> Option<usize> {
        self.frames.as_ref().map(Vec::len)
    }

    /// The presenter has moved the window off the slide.
    pub fn leave(&mut self) {
        self.is_shown = false;
    }

    /// The first step, either way, goes to the first slide.
    pub fn step(&mut self, by: isize) {
        let Some(frames) = &self.frames else {
            self.waiting = self.waiting.saturating_add(by);
            return;
        };
        let Some(last) = frames.len().checked_sub(1) else { return };
        let number = match self.current {
            Some((number, _)) => number.saturating_add_signed(by),
            None => 0usize.saturating_add_signed(by - 1),
        };
        self.current = Some((number.min(last), frames[number.min(last)]));
        self.is_shown = true;
    }

    /// Takes the frames in their order. One that was added or moved doesn't turn the page.
    pub fn list(&mut self, frames: Vec<Bounds>) {
        if let Some((number, frame)) = self.current {
            let found = frames.iter().position(|&other| other == frame);
            let number = found.unwrap_or(number);
            self.is_shown &= found.is_some();
            self.current = frames.get(number).map(|&frame| (number, frame));
        }
        self.frames = Some(frames);
        match std::mem::take(&mut self.waiting) {
            0 => {}
            by => self.step(by),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(left: i64) -> Bounds {
        Bounds::new(left, 0, left + 80, 60)
    }

    #[test]
    fn steps_taken_before_the_frames_are_known_count() {
        let mut deck = Deck::default();
        deck.step(1);
        deck.step(1);
        deck.list([0, 100, 200].map(frame).into());
        assert_eq!(deck.shown(), Some(frame(100)));
    }

    #[test]
    fn a_frame_that_is_added_or_moved_does_not_turn_the_page() {
        let mut deck = Deck::resumed(Some((0, frame(100))), true);
        deck.list([0, 100].map(frame).into());
        assert_eq!((deck.current(), deck.shown()), (Some((1, frame(100))), Some(frame(100))));
        deck.list([0, 150].map(frame).into());
        assert_eq!((deck.current(), deck.shown()), (Some((1, frame(150))), None));
    }
}
