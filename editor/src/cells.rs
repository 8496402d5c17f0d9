//! Finds the table and the cell that the person is at, and opens cells for typing.

use crate::context::{Context, Deferred};
use crate::scene::Scene;
use crate::selection::is_locked;
use drawing::table::{self, Table};
use kurbo::Point;
use protocol::board::grid::{Dimension, Slot};
use protocol::board::{Object, ObjectId};

/// A table that may be changed, and the cell of it that was last typed in or right-clicked.
pub struct Cursor {
    pub table: Table,
    pub cell: Option<Slot>,
}

impl Cursor {
    /// For the cell that is being typed in, or else for a table that is selected alone.
    pub fn of(scene: Scene, typed: Option<&Object>) -> Option<Self> {
        let (id, cell) = match (typed, &scene.selection.ids[..]) {
            (Some(typed), _) => table::slot(typed).map(|slot| (slot.table, Some(slot)))?,
            (None, &[id]) => {
                let cell =
                    scene.selection.cell.and_then(|id| table::slot(scene.client.object(id)?));
                (id, cell.filter(|slot| slot.table == id))
            }
            (None, _) => return None,
        };
        let table = scene.client.object(id).filter(|it| scene.client.may_write() && !is_locked(it));
        Some(Self { table: Table::of(table?)?, cell })
    }

    /// Of the cell's row or column or, if someone has just deleted that, of the nearest.
    pub fn index(&self, dimension: Dimension) -> Option<usize> {
        let (Ok(index) | Err(index)) = self.table.grid.find(dimension, self.cell.as_ref()?);
        Some(index.min(self.table.count(dimension) - 1))
    }
}

/// Types in the cell at a point of the board, if `object` is a table. Says whether it is.
pub fn type_at(cx: &mut Context, object: &Object, at: Point) -> bool {
    let Some(table) = Table::of(object).filter(|_| !is_locked(object)) else { return false };
    type_in(cx, table.cell_at(at).id());
    true
}

pub fn type_in(cx: &mut Context, id: ObjectId) {
    cx.state.selection.cell = Some(id);
    cx.defer(Deferred::TypeIn { id, step: None });
}

/// Types in the selected table: where the person left off, or in the first cell that is free.
pub fn resume(cx: &mut Context) {
    let Some(Cursor { table, cell }) = Cursor::of(cx.scene(), None) else { return };
    if let Some(id) = first_free(cx, cell.into_iter().chain(table.cells())) {
        type_in(cx, id);
    }
}

/// The first of some cells that is held, and that nobody else is typing in.
pub fn first_free(cx: &Context, cells: impl Iterator<Item = Slot>) -> Option<ObjectId> {
    let is_free =
        |id: &ObjectId| cx.client.object(*id).is_some() && cx.client.claimed_by(*id).is_none();
    cells.map(|slot| slot.id()).find(is_free)
}
