//! Buttons that name a command in `data-command`, wherever they are.

use crate::app::{App, Board, Panel, changed};
use crate::browser::storage::Storage;
use crate::browser::{dom, elements};
use editor::{Axis, Command, Restack, Settings, Side, SlideCommand};
use web_sys::{Element, Event};

elements! { board_page, main_menu }

const GRID: &str = "quadboard.grid";
const SNAPPING: &str = "quadboard.snapping";

fn command_of(button: &Element) -> Option<Command> {
    use Axis::{Horizontal, Vertical};
    Some(match button.get_attribute("data-command")?.as_str() {
        "select-all" => Command::SelectAll,
        "fit-all" => Command::FitAll,
        "delete" => Command::Delete,
        "duplicate" => Command::Duplicate,
        "group" => Command::Group,
        "ungroup" => Command::Ungroup,
        "lock" | "unlock" => Command::ToggleLock,
        "frame-pictures" => Command::Slide(SlideCommand::FramePictures),
        "make-slide" => Command::Slide(SlideCommand::SetIsSlide(true)),
        "not-a-slide" => Command::Slide(SlideCommand::SetIsSlide(false)),
        "clip" => Command::Slide(SlideCommand::SetClips(true)),
        "unclip" => Command::Slide(SlideCommand::SetClips(false)),
        "edit-text" => Command::EditText,
        "connect" => Command::Connect,
        "crop" => Command::Crop,
        "edit-link" => Command::EditLink,
        "open-link" => Command::OpenLink,
        "flip-across" => Command::Flip(Horizontal),
        "flip-down" => Command::Flip(Vertical),
        "to-front" => Command::Restack(Restack::ToFront),
        "forward" => Command::Restack(Restack::Forward),
        "backward" => Command::Restack(Restack::Backward),
        "to-back" => Command::Restack(Restack::ToBack),
        "align-left" => Command::Align(Horizontal, Side::Start),
        "align-centre" => Command::Align(Horizontal, Side::Middle),
        "align-right" => Command::Align(Horizontal, Side::End),
        "align-top" => Command::Align(Vertical, Side::Start),
        "align-middle" => Command::Align(Vertical, Side::Middle),
        "align-bottom" => Command::Align(Vertical, Side::End),
        "space-across" => Command::Distribute(Horizontal),
        "space-down" => Command::Distribute(Vertical),
        "grid" => Command::ToggleGrid,
        "snapping" => Command::ToggleSnapping,
        "keep-tool" => Command::ToggleKeepTool,
        "pen-mode" => Command::TogglePenMode,
        _ => return None,
    })
}

/// Shows only those buttons in `root` that would do something.
pub(super) fn show_available(root: &Element, board: &Board) {
    let locked = board.editor.has_locked_selection(&board.client);
    for button in dom::find_all(root, "[data-command]") {
        let can =
            command_of(&button).is_some_and(|command| board.editor.can(&board.client, &command));
        let fits = match button.get_attribute("data-command").as_deref() {
            Some("lock") => !locked,
            Some("unlock") => locked,
            _ => true,
        };
        dom::set_shown(&button, can && fits);
    }
}

/// Shows the settings on their buttons, and remembers them on this device.
pub struct Toggles(Option<Settings>);

pub fn mount(app: App) -> Toggles {
    UI.look_up();
    app.on(&UI.board_page, "click", |app, event: Event| {
        if let Some(command) = dom::closest(&event, "[data-command]").and_then(|it| command_of(&it))
        {
            app.run(command);
        }
    });
    for (setting, unusual, command) in
        [(GRID, "true", Command::ToggleGrid), (SNAPPING, "false", Command::ToggleSnapping)]
    {
        if Storage::Device.get(setting).as_deref() == Some(unusual) {
            app.run(command);
        }
    }
    Toggles(None)
}

impl Panel for Toggles {
    fn refresh(&mut self, board: &mut Board) {
        let settings = board.editor.settings();
        if self.0.is_some_and(|shown| shown.grid != settings.grid) {
            // The grid is painted into the cached bitmaps.
            board.renderer.clear_cache();
        }
        if !changed(&mut self.0, settings) {
            return;
        }
        let Settings { keep_tool, pen_mode, pen_seen, grid, snapping } = settings;
        for (name, on) in [
            ("keep-tool", keep_tool),
            ("pen-mode", pen_mode),
            ("grid", grid),
            ("snapping", snapping),
        ] {
            let button = dom::find(&UI.main_menu, &format!("[data-command={name}]"));
            dom::set_state(&button, "aria-checked", on);
            dom::set_shown(&button, name != "pen-mode" || pen_seen);
        }
        Storage::Device.set(GRID, &grid.to_string());
        Storage::Device.set(SNAPPING, &snapping.to_string());
    }
}
