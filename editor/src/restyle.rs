//! What the style panel shows, and what choosing a style there does.

use crate::context::Context;
use crate::scene::Scene;
use crate::typing::TextEditor;
use crate::undo_step::Run;
use crate::{Property, Tool, style, tools};
use drawing::{connector, kinds};
use protocol::board::style::Route;
use protocol::board::{Change, Object, ObjectId};

/// The rows of the style panel, for the text being typed, the selection or else the tool. A
/// row has no value where the objects differ.
pub fn rows(scene: Scene, text: &TextEditor) -> Vec<(Property, Option<u32>)> {
    if scene.state.tool == Tool::Eraser {
        return vec![(Property::EraseParts, Some(scene.state.styles.erase_parts.into()))];
    }
    style::summary(&styled(scene, text), scene.style_scale())
}

fn styled(scene: Scene, text: &TextEditor) -> Vec<Object> {
    let scale = scene.style_scale();
    match (text.object(), scene.state.styles.blank(scene.state.tool, ObjectId::default(), scale)) {
        (Some(typed), _) => vec![typed],
        (None, Some(blank)) if scene.selection.ids.is_empty() => vec![blank.preview()],
        (None, _) => scene.editable(),
    }
}

pub fn set(cx: &mut Context, text: &mut TextEditor, property: Property, value: u32) {
    if property == Property::EraseParts {
        cx.state.styles.erase_parts = value != 0;
        return;
    }
    if text.is_open() {
        return text.restyle(cx, property, value);
    }
    let mut objects = styled(cx.scene(), text);
    objects.retain(|object| (kinds::of(object).properties)(object).contains(&property));
    objects.iter().for_each(|object| cx.state.styles.remember(property, value, object));
    if cx.state.selection.ids.is_empty() {
        return;
    }
    let scale = cx.scene().style_scale();
    let restyle = |object: &Object| {
        let change = style::write(property, value, object, scale, Change::new(object.id()));
        match property {
            Property::Route => with_new_route(cx, object, change),
            // These leave the box alone, and so can't undo someone else's move.
            Property::Stroke
            | Property::Highlight
            | Property::Paper
            | Property::Fill
            | Property::Opacity => change,
            _ => cx.scene().fitted(Some(object), change),
        }
    };
    cx.commit_in_run(Run::Styling(property), objects.iter().map(restyle).collect());
}

fn with_new_route(cx: &Context, line: &Object, change: Change) -> Change {
    let (after, mut points) = (line.with(&change), connector::points(line));
    if line.get() == Some(Route::Elbowed) && points.len() > 2 {
        points.drain(1..points.len() - 1);
    }
    let points = tools::bowed(&after, points);
    let points = connector::route(&points, after.get_or_default(), None, None);
    change.then(connector::place(&after, &points, &*cx.state.measure))
}
