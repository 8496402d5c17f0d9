//! The tools, undo and redo, and the pointer that goes with the tool.

use crate::app::{App, Board, Panel, changed};
use crate::browser::{dom, elements};
use crate::widgets::popup;
use crate::widgets::toast::toast;
use editor::{Command, Request, Tool};
use web_sys::{Event, MouseEvent};

elements! { more_tools, redo, surface, toolbar, undo }

#[derive(Default)]
pub struct Toolbar {
    tool: Option<Tool>,
    undo_and_redo: Option<(bool, bool)>,
    may_write: Option<bool>,
    cursor: Option<String>,
}

pub fn mount(app: App) -> Toolbar {
    UI.look_up();
    app.on(&UI.toolbar, "click", |app, event: MouseEvent| {
        let toggled = dom::closest(&event, "#more-tools").is_some();
        dom::set_state(
            &UI.more_tools,
            "aria-expanded",
            toggled && !dom::state(&UI.more_tools, "aria-expanded"),
        );
        let name = dom::closest(&event, "[data-tool]").and_then(|b| b.get_attribute("data-tool"));
        if let Some(tool) = name.as_deref().and_then(Tool::named) {
            app.run(Command::UseTool(tool));
        }
    });
    dom::on_capture(&dom::window(), "pointerdown", |event: Event| {
        if dom::state(&UI.more_tools, "aria-expanded") && dom::closest(&event, "#toolbar").is_none()
        {
            dom::set_state(&UI.more_tools, "aria-expanded", false);
            popup::mark_as_dismissal(&event);
        }
    });
    app.on_click(&UI.undo, |board| board.run(Command::Undo));
    app.on_click(&UI.redo, |board| board.run(Command::Redo));
    Toolbar::default()
}

impl Panel for Toolbar {
    fn refresh(&mut self, Board { editor, client, .. }: &mut Board) {
        if changed(&mut self.tool, editor.tool()) {
            show_tool(editor.tool());
        }
        if changed(&mut self.undo_and_redo, (client.can_undo(), client.can_redo())) {
            dom::set_flag(&UI.undo, "disabled", !client.can_undo());
            dom::set_flag(&UI.redo, "disabled", !client.can_redo());
        }
        if changed(&mut self.may_write, client.may_write()) {
            dom::set_class(&dom::body(), "read-only", !client.may_write());
        }
        if changed(&mut self.cursor, editor.cursor().to_string()) {
            dom::set_style(&UI.surface, "cursor", editor.cursor());
        }
    }

    fn handle_request(&mut self, _: &mut Board, request: &Request) {
        if let Request::Notice(message) = request {
            toast(message);
        }
    }
}

fn show_tool(tool: Tool) {
    let mut is_folded_away = false;
    for button in dom::find_all(&UI.toolbar, "[data-tool]") {
        let in_hand = button.get_attribute("data-tool").as_deref() == Some(tool.name());
        dom::set_state(&button, "aria-pressed", in_hand);
        is_folded_away |= in_hand && button.class_list().contains("extra");
    }
    dom::set_icon(&UI.more_tools, if is_folded_away { tool.name() } else { "more" });
    dom::set_class(&UI.more_tools, "in-hand", is_folded_away);
}
