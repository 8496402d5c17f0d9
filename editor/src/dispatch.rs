//! Carries out commands, and says which make sense just now.

use crate::context::Context;
use crate::interaction::Interaction;
use crate::scene::Scene;
use crate::{
    Command, Request, Tool, arrange, cells, clipboard, diagram, links, navigate, restyle, slides,
    tables, tools, undo,
};
use catalogue::tr;
use client::Client;
use drawing::connector;
use drawing::kinds::{self, Label};

/// Whether a command would do anything.
pub fn can(scene: Scene, interaction: &Interaction, command: &Command) -> bool {
    let (Scene { client, selection, .. }, editable) = (scene, || scene.editable());
    match command {
        Command::Undo => {
            client.may_write() && (client.can_undo() || interaction.pointers.has_gesture())
        }
        Command::Redo => client.may_write() && client.can_redo(),
        Command::FitSelection => !selection.ids.is_empty(),
        Command::Duplicate => client.may_write() && !selection.ids.is_empty(),
        Command::ToggleLock => {
            client.may_write() && selection.ids.iter().any(|&id| !client.is_guarded(id))
        }
        Command::Slide(command) => slides::can(scene, command),
        Command::Delete | Command::Flip(_) | Command::Restack(_) => !editable().is_empty(),
        Command::Group => selection.units(&editable()).len() > 1,
        Command::Ungroup => editable().iter().any(|object| selection.group_of(object).is_some()),
        Command::Align(..) => arrange::blocks(scene).len() > 1,
        Command::Distribute(_) => arrange::blocks(scene).len() > 2,
        Command::Table(command) => tables::can(scene, &interaction.text, *command),
        Command::EditText if scene.lone_kind().is_some_and(|kind| kind.is_table) => true,
        Command::EditText => matches!(&editable()[..], [only] if kinds::of(only).takes_typing()),
        Command::Connect => {
            client.may_write()
                && selection.ids.len() == 2
                && scene.selected().iter().all(connector::is_bindable)
        }
        Command::Crop => scene.lone_kind().is_some_and(|kind| kind.shows_image),
        Command::EditLink | Command::SetLink(_) => {
            scene.lone_kind().is_some_and(|kind| kind.label != Label::Placeholder)
        }
        Command::OpenLink => links::to_open(scene).is_some(),
        _ => true,
    }
}

pub fn run(cx: &mut Context, interaction: &mut Interaction, command: Command) {
    if navigate::run(cx, &command) {
        return;
    }
    if let Command::SetStyle(property, value) = command {
        return restyle::set(cx, &mut interaction.text, property, value);
    }
    if let Command::Table(command) = command {
        interaction.pointers.stop_gesture(cx);
        return tables::run(cx, &mut interaction.text, command);
    }
    if command == Command::Undo && interaction.pointers.undo_within_gesture(cx) {
        return;
    }
    interaction.finish(cx);
    if !can(cx.scene(), interaction, &command) {
        return;
    }
    let settings = &mut cx.state.settings;
    match command {
        Command::UseTool(tool) => use_tool(cx, tool),
        Command::UsePen(number) => {
            let next = cx.state.styles.pens().1 + usize::from(cx.state.tool == Tool::Pen);
            cx.state.styles.take_pen(number.unwrap_or(next));
            use_tool(cx, Tool::Pen);
        }
        Command::ToggleKeepTool => settings.keep_tool ^= true,
        Command::TogglePenMode => settings.pen_mode ^= true,
        Command::ToggleGrid => settings.grid ^= true,
        Command::ToggleSnapping => settings.snapping ^= true,
        Command::Undo => undo::revert(cx, Client::undo),
        Command::Redo => undo::revert(cx, Client::redo),
        Command::Select(ids) => cx.pick_up(ids),
        Command::SelectAll => tools::select_all(cx),
        Command::Delete => arrange::delete(cx, &cx.scene().editable()),
        Command::Duplicate => clipboard::duplicate(cx),
        Command::Group => arrange::group(cx),
        Command::Ungroup => arrange::ungroup(cx),
        Command::ToggleLock => arrange::toggle_lock(cx),
        Command::Slide(command) => slides::run(cx, command),
        Command::EditText if kinds::of(&cx.scene().editable()[0]).is_table => cells::resume(cx),
        Command::EditText => interaction.text.start(cx, cx.scene().editable()[0].id(), None),
        Command::Connect => diagram::connect(cx),
        Command::Flip(axis) => arrange::flip(cx, axis),
        Command::Restack(way) => arrange::restack(cx, way),
        Command::Align(axis, side) => arrange::align(cx, axis, side),
        Command::Distribute(axis) => arrange::distribute(cx, axis),
        Command::Crop => cx.state.selection.toggle_cropping(),
        Command::OpenLink => links::open(cx),
        Command::EditLink => {
            cx.request(Request::EditLink(links::selected(cx.scene()).unwrap_or_default()));
        }
        Command::SetLink(address) => links::set(cx, address),
        _ => {}
    }
}

/// A tap may be an accident, so it says what it did.
pub fn run_tapped(cx: &mut Context, interaction: &mut Interaction, command: Command) {
    if can(cx.scene(), interaction, &command) {
        cx.notice(if command == Command::Undo { tr!("tapped-undo") } else { tr!("tapped-redo") });
        run(cx, interaction, command);
    }
}

fn use_tool(cx: &mut Context, tool: Tool) {
    if tool == Tool::Image {
        if cx.client.may_write() {
            cx.request(Request::PickImage);
        }
        return;
    }
    cx.state.tool = tool;
    cx.state.hover.is_stale = true;
    if !matches!(tool, Tool::Select | Tool::Lasso | Tool::Hand) {
        cx.select([]);
    }
}
