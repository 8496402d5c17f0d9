//! Between the source that a person edits and the formatted text that the board stores.

use crate::context::Context;
use catalogue::tr;
use drawing::kinds::{self, Label};
use drawing::text::{Outlined, TextBox};
use drawing::{Measure, fitted};
use protocol::board::style::{FixedWidth, FontSize, LineHeight};
use protocol::board::{Change, Kind, Object, ObjectId, Placement, Text};

/// A frame's name is never formatted.
pub fn is_literal(object: &Object) -> bool {
    kinds::of(object).label == Label::Title
}

/// What the field shows of an object's text. Literal text gets the backslashes that keep it so.
pub fn source_of(object: &Object) -> String {
    let text = object.get_or_default::<Text>();
    if is_literal(object) { text.words() } else { text.source() }
}

pub fn text_for(object: &Object, source: &str) -> Text {
    if is_literal(object) { Text::new(source) } else { Text::from_source(source) }
}

/// The object with its source in place of its words, as it is under the field.
pub fn as_typed(object: Object, measure: &dyn Measure) -> Object {
    let source = Text::new(source_of(&object));
    match object.get_or_default::<Text>() {
        text if !text.is_markup && text.content == source.content => object,
        _ => object.with(&fitted(Some(&object), Change::new(object.id()).set(&source), measure)),
    }
}

/// An object's words alone, at the usual size and at the origin, if they differ from their source.
pub fn preview(object: &Object, measure: &dyn Measure) -> Option<Object> {
    let text = object.get::<Text>().filter(|text| text.is_markup)?;
    let TextBox { style, area, wraps, .. } = TextBox::of(object, measure)?;
    let width = area.width() * f64::from(FontSize::default().0) / style.size;
    let alone =
        Change::create(object.id(), Kind::Text, &Placement::upright(0.0, 0.0, width, 0.0, 0.0))
            .set(&text)
            .set(&style.font)
            .set(&style.align)
            .set(&LineHeight(style.line_height as f32));
    Some(fitted(None, if wraps { alone.set(&FixedWidth) } else { alone }, measure).preview())
}

/// Says why a formula shows as its source, if one does.
pub fn explain(cx: &mut Context, outlined: &Outlined) {
    if let Some(problem) = outlined.problems.first() {
        cx.notice(tr!("formula-left-as-source", problem = problem.fault.message));
    }
}

/// Gives outlines to the formulas that this person saved before the typesetter had arrived.
pub fn outline_saved(cx: &mut Context, being_typed: Option<ObjectId>) {
    let ids = std::mem::take(&mut cx.state.with_formulas);
    let is_free = |id: &ObjectId| Some(*id) != being_typed && cx.client.claimed_by(*id).is_none();
    let outlined = |id| {
        let object = cx.client.object(id)?;
        let before = object.get::<Text>()?;
        let Outlined { text, .. } =
            Outlined::new(before.clone(), &[], cx.state.typesetter.as_deref());
        (text != before).then(|| cx.scene().fitted(Some(object), Change::new(id).set(&text)))
    };
    let changes = ids.into_iter().filter(is_free).filter_map(outlined).collect();
    if cx.client.may_write() {
        cx.commit_after(Some(cx.state.undo_step.number), changes);
    }
}
