//! What frames do to the painting of other things: they lay paper under them, and cut them.
//!
//! Paper lies under every object, however the frame is stacked. A frame cuts only pictures and bare
//! shapes that name it and have their centre in it. So nothing that anyone writes is ever hidden,
//! and nothing is hidden whole.

use crate::item::Item;
use crate::paper::{Ground, as_wash};
use crate::picture::Picture;
use crate::{geometry, kinds};
use kurbo::Rect;
use protocol::board::{Clips, Object, ObjectId, Paper};
use rustc_hash::FxHashMap;

/// The frames of some part of a board, on the board's own paper.
#[derive(Clone, Debug, Default)]
pub struct Sheets {
    board: Paper,
    papers: Vec<(Rect, Paper)>,
    clips: FxHashMap<ObjectId, Rect>,
}

impl Sheets {
    pub fn on(board: Paper) -> Self {
        Self { board, ..Self::default() }
    }

    /// Returns whether it is a frame that makes any difference.
    pub fn add(&mut self, object: &Object) -> bool {
        if !kinds::of(object).holds_others {
            return false;
        }
        let area = geometry::upright_box(&object.get_or_default());
        let (paper, clips) = (object.get::<Paper>(), object.get::<Clips>().is_some());
        self.papers.extend(paper.map(|paper| (area, paper)));
        self.clips.extend(clips.then_some((object.id(), area)));
        paper.is_some() || clips
    }

    /// The part of the board that a picture is cut to, if any of it sticks out.
    pub(crate) fn cut(&self, picture: &Picture) -> Option<Rect> {
        let frame = picture.frame.filter(|frame| self.clips.contains_key(frame))?;
        self.cut_of(frame, picture.extent()?)
    }

    /// The same for something with this extent that names this frame.
    pub(crate) fn cut_of(&self, frame: ObjectId, extent: Rect) -> Option<Rect> {
        let frame = *self.clips.get(&frame)?;
        // Cutting a picture that fills its frame would only cost time.
        (frame.contains(extent.center()) && !frame.inset(0.01).contains_rect(extent))
            .then_some(frame)
    }

    /// The paper in view, from the bottom up, at so many pixels to a unit. Plain white is left out.
    pub fn papers(&self, view: Rect, scale: f64) -> Vec<Picture> {
        let mut own = Vec::from_iter(self.papers.iter().filter(|(area, _)| area.overlaps(view)));
        // A frame inside another lies on top.
        own.sort_by(|a, b| b.0.area().total_cmp(&a.0.area()));
        let own = own.into_iter().map(|&(area, paper)| Ground { paper, edges: Some(area) });
        let board = Ground { paper: self.board, edges: None };
        let board = (self.board != Paper::default()).then_some(board);
        board.into_iter().chain(own).filter_map(|it| it.picture(view, scale)).collect()
    }

    /// The same for an overview tile, which may lie over the ink of its neighbours.
    pub fn translucent_papers(&self, view: Rect, scale: f64) -> Vec<Picture> {
        let mut papers = self.papers(view, scale);
        for item in papers.iter_mut().flat_map(|paper| &mut paper.items) {
            if let Item::Fill { color, .. } = item {
                *color = as_wash(*color);
            }
        }
        papers
    }
}
