//! The select tool, from a press until it is plain whether that is a click or which kind of drag.

use super::bend::{Bend, remove_point};
use super::carry::Carry;
use super::column::ColumnEdge;
use super::crop::Crop;
use super::gesture::{Gesture, Next, Sample};
use super::marquee::Marquee;
use super::resize::Resize;
use super::rotate::Rotate;
use super::text::write_at;
use crate::context::{Context, Deferred};
use crate::handles::{Handle, Handles};
use crate::selection::is_locked;
use crate::{Tool, cells, links};
use drawing::geometry::bounds_of;
use drawing::kinds::{self, Label};
use drawing::table::Table;
use drawing::text::TextBox;
use kurbo::Rect;
use protocol::board::{Hyperlink, Object, ObjectId};
use protocol::session::Query;

#[derive(Clone, Copy)]
enum Target {
    Handle(Handle),
    Object(ObjectId),
    Column(ColumnEdge),
    /// Within the selection's box, but on none of its objects.
    Selection,
    /// Nothing that can be dragged, though perhaps a locked object.
    Board,
}

struct Press {
    at: Sample,
    target: Target,
    /// Whether the object under the pointer was selected before this press.
    was_selected: bool,
}

fn target(cx: &Context, at: Sample) -> (Target, Handles) {
    let handles = Handles::of(&cx.scene().editable(), &cx.camera());
    let object = cx.scene().object_at(at.at, at.reach).filter(|object| !is_locked(object));
    let in_box = handles.frame.is_some_and(|frame| frame.contains(at.screen));
    let selection = &cx.state.selection;
    let handle = handles.at(at.screen, at.device);
    let is_alone = |table: &&Object| selection.ids == [table.id()] && !at.held.shift;
    if let Some(edge) = object.filter(is_alone).and_then(|table| ColumnEdge::at(table, at))
        && handle.is_none()
    {
        return (Target::Column(edge), handles);
    }
    let target = match (handle, object) {
        // A frame's name lies along its top side, and is what it is dragged by.
        (Some(Handle::Resize(sides)), Some(frame))
            if sides.x == 0.0 && is_on_name(cx, frame, at) =>
        {
            Target::Object(frame.id())
        }
        (Some(handle), _) => Target::Handle(handle),
        (None, Some(object)) if selection.has(object.id()) => Target::Object(object.id()),
        // A lasso starts wherever it likes, even on the page of ink that it is picking from.
        _ if cx.state.tool == Tool::Lasso && !in_box => Target::Board,
        (None, Some(object)) if at.held.shift || !in_box || selection.ids.len() == 1 => {
            Target::Object(object.id())
        }
        _ if in_box && !at.held.shift => Target::Selection,
        _ => Target::Board,
    };
    (target, handles)
}

fn is_on_name(cx: &Context, frame: &Object, at: Sample) -> bool {
    let name =
        TextBox::of(frame, &*cx.state.measure).filter(|_| kinds::of(frame).label == Label::Title);
    name.is_some_and(|name| {
        name.block().inset(cx.pixels(2.0)).contains(name.to_board.inverse() * at.at)
    })
}

pub fn hover(cx: &Context, at: Sample) -> (&'static str, Option<ObjectId>) {
    match target(cx, at) {
        (Target::Handle(handle), handles) => (handles.cursor(handle), None),
        (Target::Column(_), _) => ("col-resize", None),
        (Target::Object(id), _) => ("move", Some(id)),
        (Target::Selection, _) => ("move", None),
        (Target::Board, _) if cx.state.tool == Tool::Lasso => ("crosshair", None),
        (Target::Board, _) => ("default", None),
    }
}

pub fn begin(cx: &mut Context, at: Sample) -> Next {
    let (target, mut was_selected) = (target(cx, at).0, true);
    if let Target::Object(id) = target
        && !cx.state.selection.has(id)
    {
        was_selected = false;
        let kept = if at.held.shift { cx.state.selection.ids.clone() } else { Vec::new() };
        cx.select(kept.into_iter().chain([id]));
    }
    Some(Box::new(Press { at, target, was_selected }))
}

/// Makes the selection what a context menu at this point should act on.
pub fn select_for_menu(cx: &mut Context, at: Sample) {
    let table = cx.scene().object_at(at.at, at.reach).and_then(Table::of);
    cx.state.selection.cell = table.map(|table| table.cell_at(at.at).id());
    let object = cx.scene().object_at(at.at, at.reach).map(Object::id);
    let frame = Handles::of(&cx.scene().selected(), &cx.camera()).frame;
    let in_box = frame.is_some_and(|frame| frame.contains(at.screen));
    match object.or_else(|| cx.scene().shape_around(at.at).filter(|_| !in_box).map(Object::id)) {
        Some(id) if !cx.state.selection.has(id) => cx.pick_up([id]),
        None if !in_box => cx.select([]),
        _ => {}
    }
}

impl Press {
    fn click(&self, cx: &mut Context, at: Sample) {
        let object = cx.scene().object_at(at.at, at.reach).cloned();
        // Someone who can edit may be about to click again, to type.
        let follows = object.as_ref().filter(|_| at.held.command || !cx.client.may_write());
        if let Some(address) = follows.and_then(|it| links::in_text_at(cx.scene(), it, at.at)) {
            return links::follow(cx, &address);
        }
        match object {
            Some(object) if at.held.command && object.get::<Hyperlink>().is_some() => {
                cx.select([object.id()]);
                links::open(cx);
            }
            Some(object) if at.held.shift => {
                let clicked = cx.scene().with_groups([object.id()]);
                let mut ids = cx.state.selection.ids.clone();
                if self.was_selected && cx.state.selection.has(object.id()) {
                    ids.retain(|id| clicked.binary_search(id).is_err());
                } else {
                    ids.extend(clicked);
                }
                cx.select(ids);
            }
            Some(object) => {
                let is_second = self.was_selected && cx.state.selection.ids == [object.id()];
                if !(is_second && cx.client.may_write() && cells::type_at(cx, &object, at.at)) {
                    cx.select([object.id()]);
                }
            }
            None if at.held.shift => {}
            None => click_on_nothing(cx, at),
        }
    }

    fn double_click(&self, cx: &mut Context, at: Sample) {
        if let (Target::Handle(Handle::Vertex(index)), [line]) =
            (self.target, &cx.scene().editable()[..])
            && remove_point(cx, line, index)
        {
            return;
        }
        let object =
            cx.scene().object_at(at.at, at.reach).or_else(|| cx.scene().shape_around(at.at));
        match object.and_then(|object| Some((object.id(), cx.state.selection.group_of(object)?))) {
            Some((id, group)) => {
                cx.state.selection.within = Some(group);
                cx.select([id]);
            }
            None if object.is_some_and(|it| kinds::of(it).shows_image && !is_locked(it)) => {
                if cx.scene().lone_kind().is_some_and(|kind| kind.shows_image) {
                    cx.state.selection.toggle_cropping();
                }
            }
            None if cx.client.may_write() => write_at(cx, at.at, at.reach),
            None => {}
        }
    }
}

fn click_on_nothing(cx: &mut Context, at: Sample) {
    // A click inside a hollow shape selects it, unless the click is wanted for letting go.
    let letting_go = |shape: &&Object| {
        let held = cx.scene().selected();
        let inside = |object: &Object| {
            shape.bounds().zip(object.bounds()).is_some_and(|(a, b)| a.contains(b))
        };
        held.iter().any(inside)
    };
    let around =
        cx.scene().shape_around(at.at).filter(|shape| !letting_go(shape) && !is_locked(shape));
    cx.select(around.map(Object::id));

    let area = Rect::from_points(at.at, at.at).inset(at.reach);
    if cx.state.selection.ids.is_empty() && cx.scene().lacks(area) {
        cx.fetch(Query::Within { area: bounds_of(area) }, move |cx, _, _| {
            if cx.state.selection.ids.is_empty() {
                cx.defer(Deferred::Click(cx.scene().object_at(at.at, at.reach).map(Object::id)));
            }
        });
    }
}

impl Gesture for Press {
    fn moved(self: Box<Self>, cx: &mut Context, to: Sample) -> Next {
        if !to.dragged {
            return Some(self);
        }
        let from = self.at.at;
        let drag: Box<dyn Gesture> = match self.target {
            Target::Handle(Handle::Resize(sides)) if cx.state.selection.is_cropping() => {
                Box::new(Crop { sides, from })
            }
            Target::Handle(Handle::Resize(sides)) => Box::new(Resize { sides, from }),
            Target::Column(edge) => Box::new(edge),
            Target::Handle(Handle::Rotate) => Box::new(Rotate { from }),
            Target::Handle(handle @ (Handle::Vertex(index) | Handle::Bend(index))) => {
                let id = cx.scene().editable().first()?.id();
                Box::new(Bend { id, index, inserts: handle == Handle::Bend(index) })
            }
            Target::Object(_) | Target::Selection => {
                Box::new(Carry { from, seed: cx.client.new_id() })
            }
            Target::Board => Box::new(Marquee {
                points: vec![from],
                is_lasso: cx.state.tool == Tool::Lasso || self.at.held.alt,
                kept: if self.at.held.shift { cx.state.selection.ids.clone() } else { Vec::new() },
            }),
        };
        drag.moved(cx, to)
    }

    fn released(self: Box<Self>, cx: &mut Context, at: Sample) -> Next {
        if at.double && !at.held.shift {
            self.double_click(cx, at);
        } else if !matches!(self.target, Target::Handle(_)) {
            self.click(cx, at);
        }
        None
    }
}
