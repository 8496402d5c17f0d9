//! The table tool. A drag makes as many rows and columns as fit, and a click three of each.

use super::gesture::{BOTH_AXES, Gesture, Next, Sample, made, snapped};
use crate::context::Context;
use crate::{Tool, cells};
use drawing::table::{self, Table};
use kurbo::{Point, Rect, Size};
use protocol::board::style::FontSize;
use protocol::board::{Change, Placement};

/// Of a cell, in multiples of the font's size.
const CELL: Size = Size::new(7.0, 2.05);
const USUAL_COUNT: f64 = 3.0;
/// Each way. Every frame of the drag makes all the cells anew.
const MOST_DRAGGED: f64 = 30.0;

struct Outline {
    blank: Change,
    corner: Point,
}

pub fn begin(cx: &mut Context, at: Sample) -> Next {
    let corner = snapped(cx, at, BOTH_AXES, &[]);
    Some(Box::new(Outline { blank: cx.blank(Tool::Table)?, corner }))
}

/// Makes a table of the usual size.
pub fn place_table(cx: &mut Context, centre: Point) {
    let Some(blank) = cx.blank(Tool::Table) else { return };
    let area = Rect::from_center_size(centre, cell_size(&blank) * USUAL_COUNT);
    finish(cx, filling(cx, blank, area));
}

fn cell_size(blank: &Change) -> Size {
    CELL * f64::from(blank.get::<FontSize>().unwrap_or_default().0)
}

fn filling(cx: &Context, blank: Change, area: Rect) -> Vec<Change> {
    let cell = cell_size(&blank);
    let count = |length: f64, each: f64| (length / each).round().clamp(1.0, MOST_DRAGGED);
    let (rows, columns) = (count(area.height(), cell.height), count(area.width(), cell.width));
    let widths = vec![(area.width() / columns).max(cell.width / 2.0) as f32; columns as usize];
    let placed = blank.set(&Placement::upright(area.x0, area.y0, 0.0, 0.0, 0.0));
    table::blank(placed, rows as usize, &widths, &*cx.state.measure)
}

fn finish(cx: &mut Context, changes: Vec<Change>) {
    let table = changes.iter().find_map(|change| Table::of(&change.preview()));
    if let Some(table) = table.filter(|_| cx.commit(changes)) {
        made(cx, table.id());
        cells::type_in(cx, table.cell(0, 0).id());
    }
}

impl Gesture for Outline {
    fn moved(self: Box<Self>, cx: &mut Context, to: Sample) -> Next {
        if to.dragged {
            let area = Rect::from_points(self.corner, snapped(cx, to, BOTH_AXES, &[]));
            cx.draft(filling(cx, self.blank.clone(), area));
        }
        Some(self)
    }

    fn released(self: Box<Self>, cx: &mut Context, at: Sample) -> Next {
        match std::mem::take(&mut cx.state.draft) {
            draft if draft.is_empty() => place_table(cx, at.at),
            draft => finish(cx, draft),
        }
        None
    }
}
