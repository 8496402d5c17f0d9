//! Excalidraw has no tables. One is written as a group of labelled rectangles, inside another that
//! arrows stay bound to.

use crate::kinds::table::{header_color, line_color, line_width};
use crate::table::{Table, slot};
use crate::text::TextStyle;
use protocol::board::grid::{HeaderRow, TrackKey};
use protocol::board::style::{Color, FillColor, StrokeColor, StrokeWidth, TextColor};
use protocol::board::{Change, Groups, Kind, Locked, Object, ObjectId};
use rustc_hash::FxHashMap;

/// What cells need to know of each table in an export.
#[derive(Default)]
pub struct Tables(FxHashMap<ObjectId, Shared>);

struct Shared {
    header: Option<TrackKey>,
    groups: Groups,
    is_locked: bool,
}

impl Tables {
    pub fn survey(&mut self, object: &Object) {
        let Some(table) = Table::of(object) else { return };
        let header = object.get::<HeaderRow>().map(|_| table.grid.rows[0].key.clone());
        let own = table.id().renamed(b"cells");
        let groups = Groups([vec![own], object.get_or_default::<Groups>().0].concat());
        let is_locked = object.get::<Locked>().is_some();
        self.0.insert(table.id(), Shared { header, groups, is_locked });
    }

    /// The object to write in place of any other. A row or a column needs none.
    pub fn stand_in(&self, object: &Object) -> Option<Object> {
        let (mut shape, slot) = (Change::new(object.id()).set(&Kind::Rectangle), slot(object));
        shape = match object.get() {
            _ if slot.as_ref().is_some_and(|slot| !slot.is_cell()) => return None,
            Some(Kind::Table) => shape.set(&StrokeColor(Color::TRANSPARENT)),
            Some(Kind::Cell) => shape
                .set(&TextColor(TextStyle::of(object).color))
                .set(&StrokeColor(line_color(object)))
                .set(&StrokeWidth(line_width(object) as f32)),
            _ => return Some(object.clone()),
        };
        if let Some(table) = self.0.get(&slot.as_ref().map_or(object.id(), |slot| slot.table)) {
            shape = shape.set(&table.groups);
            let is_plain = object.get_or_default::<FillColor>().0.is_transparent();
            if is_plain && slot.is_some_and(|slot| slot.row == table.header) {
                shape = shape.set(&FillColor(header_color(object)));
            }
            if table.is_locked {
                shape = shape.set(&Locked);
            }
        }
        Some(object.with(&shape))
    }
}
