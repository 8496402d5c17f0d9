mod documents;
mod formulas;
mod stand_ins;

use drawing::text::Outlined;
use drawing::{Estimate, fitted};
use protocol::board::{Change, Kind, Object, ObjectId, Placement, Text};

fn outlined(source: &str) -> Outlined {
    Outlined::new(Text::from_source(source), &[], Some(&typeset::Ratex))
}

fn holding(kind: Kind, source: &str) -> Object {
    let (id, area) =
        (ObjectId::nth(source.as_bytes(), 0), Placement::upright(0., 0., 200., 50., 0.));
    fitted(None, Change::create(id, kind, &area).set(&outlined(source).text), &Estimate).preview()
}
