//! Overview tiles as pixels: the four quarters of one shrink into it, and two kinds of rough picture
//! can stand in for one that isn't drawn yet.

pub use super::rendition::Rendition;

use super::pixels::{self, blank};
use super::{Canvas, Pixmap};
use crate::{Theme, geometry};
use kurbo::Rect;
use protocol::board::style::StrokeColor;
use protocol::region::{Bounds, Cell};
use std::io;

/// Pixels across a cell's reach, which is one and a half times its side.
pub const SIDE: u32 = 768;
const SKETCH_SIDE: u32 = 96;

/// A clear canvas over a cell's reach.
pub fn canvas(cell: Cell) -> Canvas {
    let reach = geometry::rect_of(cell.reach());
    Canvas::new(blank(SIDE), reach.origin(), f64::from(SIDE) / reach.width(), Theme::Light)
}

/// The pixels that an area takes in a picture of a cell, as left, top, right and bottom.
fn place_of(area: Bounds, cell: Cell, side: u32) -> [usize; 4] {
    let reach = geometry::rect_of(cell.reach());
    let within = geometry::rect_of(area) - reach.origin().to_vec2();
    let Rect { x0, y0, x1, y1 } = within.scale_from_origin(f64::from(side) / reach.width());
    [x0, y0, x1, y1].map(|edge| (edge.round() as usize).min(side as usize))
}

/// A tile at half size, to go into its parent's.
pub fn to_part(tile: &Pixmap) -> Rendition {
    Rendition::of(&pixels::halved(tile))
}

/// Paints what [`to_part`] gave for `child` onto its parent's canvas.
pub fn paint_part(canvas: &mut Canvas, child: Cell, part: &Rendition) -> io::Result<()> {
    let [left, top, ..] = place_of(child.reach(), child.ancestor(child.level() + 1), SIDE);
    let (pixels, side) = (pixels::of_mut(&mut canvas.pixmap), part.side as usize);
    part.each_inked(0..side, 0..side, |x, y, index| {
        let under = pixels.get_mut((top + y) * SIDE as usize + left + x);
        if let Some((under, color)) = under.zip(part.palette.get(usize::from(index))) {
            pixels::blend(under, color.to_be_bytes());
        }
    })
}

/// A rough tile of `cell`: its square, cut from the tile of an ancestor. `None` if that is blank.
pub fn cut_out(cell: Cell, ancestor: Cell, tile: &Rendition) -> Option<Rendition> {
    let [left, top, right, bottom] = place_of(cell.square(), ancestor, tile.side);
    let across = (right - left).max(bottom - top);
    let (margin, mut inked) = ((across + 2) / 4, Vec::new());
    let keep = |x, y, index| inked.push((x - left + margin, y - top + margin, index));
    tile.each_inked(left..right, top..bottom, keep).ok()?;
    let side = (across + 2 * margin) as u32;
    (!inked.is_empty()).then(|| Rendition::packed(side, tile.palette.clone(), inked.into_iter()))
}

/// A rough tile of `cell`, which shades each of some descendants by how many objects it has.
pub fn sketch(cell: Cell, counts: &[(Cell, u64)]) -> Rendition {
    let (mut sketch, [red, green, blue, _]) = (blank(SKETCH_SIDE), StrokeColor::default().0.rgba());
    for &(block, count) in counts {
        let in_a_leaf = count as f64 / 4f64.powi(block.level().into());
        let alpha = (8.0 * in_a_leaf.sqrt()).clamp(24.0, 160.0) as u8;
        let [left, top, right, bottom] = place_of(block.square(), cell, SKETCH_SIDE);
        let rows = pixels::of_mut(&mut sketch).chunks_exact_mut(SKETCH_SIDE as usize);
        for pixel in rows.take(bottom).skip(top).flat_map(|row| &mut row[left..right]) {
            pixels::blend(pixel, [red, green, blue, alpha]);
        }
    }
    Rendition::of(&sketch)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The box round a tile's ink, on the board.
    fn inked(cell: Cell, tile: &Rendition) -> Rect {
        let tile = Pixmap::decode_png(&tile.to_png(Theme::Light)).unwrap();
        let (reach, side) = (geometry::rect_of(cell.reach()), tile.width() as usize);
        let places = pixels::of(&tile).iter().enumerate().filter(|(_, pixel)| pixel[3] > 0);
        let boxes = places.map(|(at, _)| {
            Rect::from_origin_size(((at % side) as f64, (at / side) as f64), (1., 1.))
        });
        let all = boxes.reduce(|a, b| a.union(b)).unwrap();
        all.scale_from_origin(reach.width() / side as f64) + reach.origin().to_vec2()
    }

    #[test]
    fn parts_cut_outs_and_sketches_keep_ink_where_it_is_on_the_board() {
        let parent = Cell::at(5, 0, 0);
        for child in parent.children() {
            let block = child.children().nth(1).unwrap();
            let square = geometry::rect_of(block.square());
            let mut own = canvas(child);
            let [left, top, right, bottom] = place_of(block.square(), child, SIDE);
            for row in pixels::of_mut(&mut own.pixmap).chunks_mut(768).take(bottom).skip(top) {
                row[left..right].fill([200, 0, 0, 255]);
            }
            let mut joined = canvas(parent);
            paint_part(&mut joined, child, &to_part(&own.pixmap)).unwrap();
            let tile = Rendition::all_of(&joined.pixmap).remove(0);
            let cut = cut_out(child, parent, &tile).unwrap();
            for (cell, tile) in
                [(parent, &tile), (child, &cut), (child, &sketch(child, &[(block, 9)]))]
            {
                let shown = inked(cell, tile);
                assert!(shown.inset(40.0).contains_rect(square), "{shown:?} {square:?}");
                assert!(square.inset(40.0).contains_rect(shown), "{shown:?} {square:?}");
            }
            let sibling = parent.children().find(|&other| other != child).unwrap();
            assert!(cut_out(sibling, parent, &tile).is_none());
        }
    }
}
