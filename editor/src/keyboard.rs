//! What keys do. With these alone one can make, label, connect, move, resize and turn things.

use crate::context::Context;
use crate::interaction::Interaction;
use crate::keys::{Shortcut, shortcut};
use crate::pose::{ANGLE_STEP, Pose};
use crate::transform::{self, Stretch};
use crate::undo_step::Run;
use crate::{Command, GRID_SIZE, Key, Modifiers, Request, Tool, diagram, dispatch, tools, walk};
use drawing::kinds;
use kurbo::Vec2;
use protocol::board::{Change, Object};

/// With nothing selected, an arrow key pans this many pixels.
const PAN_STEP: f64 = 60.0;

pub fn key_down(cx: &mut Context, interaction: &mut Interaction, key: &Key) -> bool {
    interaction.pointers.set_modifiers(cx, key.modifiers);
    // Wherever the focus has strayed, a key that is meant as text must run nothing.
    let is_allowed = |it: &Shortcut| !interaction.text.is_open() || *it == Shortcut::Escape;
    let Some(shortcut) = shortcut(key).filter(is_allowed) else {
        // Alone, Alt would take the focus to the browser's menu in mid-drag.
        return key.key == "Alt" && interaction.pointers.has_gesture();
    };
    match shortcut {
        Shortcut::Space => interaction.pointers.space_held = true,
        Shortcut::Escape => escape(cx, interaction),
        // A stray key must not cut a stroke or a drag short.
        _ if interaction.pointers.is_down() => {}
        Shortcut::Enter if interaction.pointers.has_gesture() => {
            interaction.pointers.stop_gesture(cx)
        }
        Shortcut::Run(command) => dispatch::run(cx, interaction, command),
        Shortcut::Arrow(way) => arrow(cx, way, key.modifiers),
        Shortcut::Turn(steps) => turn(cx, steps * ANGLE_STEP),
        Shortcut::Enter if key.modifiers.shift => walk::keep_walked(cx),
        Shortcut::Enter => enter(cx, interaction),
        Shortcut::Tab => return walk::walk(cx, key.modifiers.shift),
        Shortcut::Help => cx.request(Request::Help),
        Shortcut::Menu => {
            let camera = cx.camera();
            let at =
                Pose::around(&cx.scene().selected()).map_or(camera.centre(), |pose| pose.centre);
            cx.request(Request::ContextMenu(camera.screen_point(at)));
        }
    }
    true
}

pub fn key_up(cx: &mut Context, interaction: &mut Interaction, key: &Key) -> bool {
    interaction.pointers.set_modifiers(cx, key.modifiers);
    key.key == " " && std::mem::take(&mut interaction.pointers.space_held)
}

/// Backs out of one thing: the gesture, the cropping, the group, the selection or the tool.
fn escape(cx: &mut Context, interaction: &mut Interaction) {
    if interaction.pointers.has_gesture() {
        return interaction.pointers.stop_gesture(cx);
    }
    if interaction.text.is_open() {
        return interaction.text.finish(cx);
    }
    if cx.state.selection.cropping.take().is_some() {
        return;
    }
    if cx.state.selection.within.take().is_some() {
        return cx.select(cx.state.selection.ids.clone());
    }
    cx.pick_up([]);
    cx.state.selection.walk_ended = true;
}

fn enter(cx: &mut Context, interaction: &mut Interaction) {
    let (tool, centre) = (cx.state.tool, cx.camera().centre());
    match tool {
        _ if !cx.client.may_write() => dispatch::run(cx, interaction, Command::OpenLink),
        _ if tool.usual_size().is_some() => tools::place_shape(cx, tool, centre),
        Tool::Arrow | Tool::Line => tools::place_connector(cx, tool, centre),
        Tool::Table => tools::place_table(cx, centre),
        Tool::Text => tools::write_at(cx, centre, 0.0),
        _ => match &cx.scene().selected()[..] {
            [first, _, ..] if cx.state.selection.units(&cx.scene().selected()).len() == 1 => {
                cx.state.selection.within = cx.state.selection.group_of(first);
                cx.select([first.id()]);
            }
            [only] if kinds::of(only).shows_image => dispatch::run(cx, interaction, Command::Crop),
            _ => dispatch::run(cx, interaction, Command::EditText),
        },
    }
}

fn arrow(cx: &mut Context, way: Vec2, held: Modifiers) {
    let objects = cx.scene().movable();
    if objects.is_empty() {
        let step = if held.shift { 4.0 * PAN_STEP } else { PAN_STEP };
        return cx.state.viewport.steer(cx.camera().panned(-way * step));
    }
    if held.command {
        return diagram::branch(cx, &objects, way);
    }
    let step = match (cx.state.settings.grid, held.shift) {
        (true, false) => GRID_SIZE,
        (true, true) | (false, false) => 1.0,
        (false, true) => 10.0,
    };
    let by = way * step * cx.scene().style_scale();
    if cx.state.selection.is_cropping() {
        let corner = if held.alt { Vec2::new(1.0, 1.0) } else { Vec2::new(-1.0, -1.0) };
        adjust(cx, &objects, |image| tools::cropped(image, corner, by));
    } else if held.alt {
        stretch(cx, by);
    } else {
        adjust(cx, &objects, |object| transform::moved(object, by));
    }
}

fn stretch(cx: &mut Context, by: Vec2) {
    let objects = cx.scene().editable();
    let Some(frame) = Pose::around(&objects) else { return };
    let ratio =
        |side: f64, by: f64| if side > 0.0 && side + by > 0.0 { 1.0 + by / side } else { 1.0 };
    let factor = Vec2::new(ratio(frame.size.width, by.x), ratio(frame.size.height, by.y));
    let stretch =
        Stretch { frame, anchor: frame.towards(-1.0, -1.0), factor, scales_labels: false };
    adjust(cx, &objects, |object| stretch.apply(object));
}

fn turn(cx: &mut Context, angle: f64) {
    let objects = cx.scene().editable();
    let rotates = objects.iter().all(|object| kinds::of(object).rotates);
    if let Some(Pose { centre, .. }) = Pose::around(&objects).filter(|_| rotates) {
        adjust(cx, &objects, |object| transform::rotated(object, centre, angle));
    }
}

fn adjust(cx: &mut Context, objects: &[Object], how: impl Fn(&Object) -> Change) {
    if !cx.is_taken(objects) {
        cx.commit_in_run(Run::Nudging, cx.scene().transformed(objects, how));
    }
}
