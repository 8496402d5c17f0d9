//! Shows where in an object's text the match is.

use super::needle::Needle;
use crate::app::Board;
use crate::browser::{dom, elements};
use crate::render::Fonts;
use drawing::Measure;
use drawing::geometry::{local_box, rect_of, to_board};
use drawing::pages::{PageId, area_of_words};
use drawing::text::TextBox;
use editor::Camera;
use kurbo::{Affine, Rect};
use protocol::board::{Object, Text};

elements! { search_mark }

pub fn mount() {
    UI.look_up();
}

/// The least size, in pixels, of letters that are being looked for.
const LEGIBLE_PIXELS: f64 = 14.0;

pub struct Mark {
    /// As it was when the match was found.
    object: Object,
    /// From a square of side one to the match on the board.
    place: Affine,
    letter_size: f64,
}

impl Mark {
    pub fn new(object: &Object, needle: &Needle) -> Option<Self> {
        if PageId::shown_by(object).is_some() {
            return Self::on_page(object, needle);
        }
        let text = TextBox::of(object, &Fonts)?;
        // A frame's name may be cut short before the match.
        let area = area_of_match(&text, needle).unwrap_or_else(|| text.block());
        let place = text.to_board
            * Affine::translate(area.origin().to_vec2())
            * Affine::scale_non_uniform(area.width(), area.height());
        Some(Self { object: object.clone(), place, letter_size: text.style.size })
    }

    fn on_page(page: &Object, needle: &Needle) -> Option<Self> {
        let (placement, found) = (page.get()?, needle.find_in(&page.get::<Text>()?.content)?);
        let shares = area_of_words(page, found).unwrap_or(Rect::new(0.0, 0.0, 1.0, 1.0));
        let size = local_box(&placement).size();
        let area = Affine::scale_non_uniform(size.width, size.height).transform_rect_bbox(shares);
        let place = to_board(&placement)
            * Affine::translate(area.origin().to_vec2())
            * Affine::scale_non_uniform(area.width(), area.height());
        Some(Self { object: page.clone(), place, letter_size: area.height().max(1.0) })
    }

    /// On the whole object if it can be read so, and else on the match.
    pub fn camera(&self, camera: Camera) -> Camera {
        let legible = LEGIBLE_PIXELS / self.letter_size;
        let bounds = self.object.bounds().map(rect_of);
        let whole = bounds.map(|area| camera.fitted(area, legible.max(1.0)));
        whole
            .filter(|whole| whole.zoom() >= legible)
            .unwrap_or_else(|| camera.at(self.place * kurbo::Point::new(0.5, 0.5), legible))
    }

    /// It lasts while its object is selected and left alone.
    pub fn is_wanted(&self, board: &Board) -> bool {
        let id = self.object.id();
        board.editor.selection().contains(&id)
            && board.client.object(id) == Some(&self.object)
            && !board.editor.is_busy()
    }
}

/// The part of the first line of the match that it covers.
fn area_of_match(text: &TextBox, needle: &Needle) -> Option<Rect> {
    let runs: Vec<_> = text.runs().collect();
    // A line may have been broken at a space, or inside a word.
    let (found, joint) = [" ", ""].into_iter().find_map(|joint| {
        let lines: Vec<_> = runs.iter().map(|run| run.text.as_str()).collect();
        Some((needle.find_in(&lines.join(joint))?, joint))
    })?;
    let mut start = found.start;
    let run = runs.iter().find(|run| {
        let is_here = start < run.text.len();
        if !is_here {
            start = start.saturating_sub(run.text.len() + joint.len());
        }
        is_here
    })?;
    let end = (start + found.len()).min(run.text.len());
    let x_at = |index: usize| {
        let width = Fonts.width(run.text.get(..index)?, run.font) * run.size * run.stretch;
        Some(run.at.x + if run.right_to_left { run.width - width } else { width })
    };
    Some(Rect::new(x_at(start)?, run.at.y - run.size, x_at(end)?, run.at.y + 0.3 * run.size).abs())
}

pub fn show(mark: Option<&Mark>, camera: Camera) {
    dom::set_shown(&UI.search_mark, mark.is_some());
    let Some(mark) = mark else { return };
    // The element is 100 pixels square, since a browser would round a smaller one.
    let [a, b, c, d, ..] = mark.place.as_coeffs().map(|part| part * camera.zoom() / 100.0);
    let corner = camera.screen_point(mark.place.translation().to_point());
    let matrix = format!("matrix({a},{b},{c},{d},{},{})", corner.x, corner.y);
    dom::set_style(&UI.search_mark, "transform", &matrix);
}
