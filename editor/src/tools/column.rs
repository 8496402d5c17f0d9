//! Drags the line at the right of a table's column. The columns beyond it keep their widths.

use super::gesture::{Gesture, Next, Sample};
use crate::context::Context;
use drawing::table::{self, Table};
use protocol::board::grid::Dimension;
use protocol::board::{Object, ObjectId};

/// Of a column's width. The rest stays free for moving the table, however small it is on screen.
const MOST_REACH: f64 = 0.2;

#[derive(Clone, Copy)]
pub struct ColumnEdge {
    table: ObjectId,
    /// The column's own object.
    column: ObjectId,
    /// Where the pointer would be if the column had no width.
    start: f64,
}

impl ColumnEdge {
    pub fn at(object: &Object, at: Sample) -> Option<Self> {
        let table = Table::of(object)?;
        let (offset, edges) = (at.at.x - table.corner().x, table.grid.edges(Dimension::Columns));
        let index = edges.windows(2).position(|ends| {
            (offset - ends[1]).abs() <= (0.7 * at.reach).min(MOST_REACH * (ends[1] - ends[0]))
        })?;
        let column = table.track(Dimension::Columns, index).id();
        let start = at.at.x - f64::from(table.grid.columns[index].size);
        Some(Self { table: table.id(), column, start })
    }
}

impl Gesture for ColumnEdge {
    fn moved(self: Box<Self>, cx: &mut Context, to: Sample) -> Next {
        let table = Table::of(cx.client.object(self.table)?)?;
        if !cx.claim(std::slice::from_ref(&table.object)) {
            return None;
        }
        let is_held = |index| table.track(Dimension::Columns, index).id() == self.column;
        let dragged = (to.at.x - self.start) as f32;
        cx.draft(table::with_widths(&table, |at, width| if is_held(at) { dragged } else { width }));
        Some(self)
    }
}
