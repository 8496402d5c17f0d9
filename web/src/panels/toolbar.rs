//! The tools, undo and redo, and the pointer that goes with the tool.

use crate::app::{App, Board, Panel, changed};
use crate::browser::dom;
use crate::widgets::popup;
use crate::widgets::toast::toast;
use editor::{Command, Request, Tool};
use web_sys::{Element, Event, MouseEvent};

#[derive(Default)]
pub struct Toolbar {
    tool: Option<Tool>,
    undo_and_redo: Option<(bool, bool)>,
    may_write: Option<bool>,
    cursor: Option<String>,
}

pub fn mount(app: &App) -> Toolbar {
    app.on(&dom::by_id("toolbar"), "click", |app, event: MouseEvent| {
        let more = dom::by_id("more-tools");
        let toggled = dom::closest(&event, "#more-tools").is_some();
        dom::set_state(&more, "aria-expanded", toggled && !is_unfolded(&more));

        let name = dom::closest(&event, "[data-tool]").and_then(|b| b.get_attribute("data-tool"));
        if let Some(tool) = name.as_deref().and_then(Tool::named) {
            app.run(Command::UseTool(tool));
        }
    });
    dom::on_capture(&dom::window(), "pointerdown", |event: Event| {
        let more = dom::by_id("more-tools");
        if is_unfolded(&more) && dom::closest(&event, "#toolbar").is_none() {
            dom::set_state(&more, "aria-expanded", false);
            popup::mark_as_dismissal(&event);
        }
    });
    app.on_click("undo", |board| board.run(Command::Undo));
    app.on_click("redo", |board| board.run(Command::Redo));
    Toolbar::default()
}

fn is_unfolded(more: &Element) -> bool {
    more.get_attribute("aria-expanded").as_deref() == Some("true")
}

impl Panel for Toolbar {
    fn refresh(&mut self, Board { editor, client, .. }: &mut Board) {
        if changed(&mut self.tool, editor.tool()) {
            show_tool(editor.tool());
        }
        if changed(&mut self.undo_and_redo, (client.can_undo(), client.can_redo())) {
            dom::set_flag(&dom::by_id("undo"), "disabled", !client.can_undo());
            dom::set_flag(&dom::by_id("redo"), "disabled", !client.can_redo());
        }
        if changed(&mut self.may_write, client.may_write()) {
            dom::set_class(&dom::body(), "read-only", !client.may_write());
        }
        if changed(&mut self.cursor, editor.cursor().to_string()) {
            dom::set_style(&dom::by_id("surface"), "cursor", editor.cursor());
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
    for button in dom::find_all(&dom::by_id("toolbar"), "[data-tool]") {
        let in_hand = button.get_attribute("data-tool").as_deref() == Some(tool.name());
        dom::set_state(&button, "aria-pressed", in_hand);
        is_folded_away |= in_hand && button.class_list().contains("extra");
    }
    let more = dom::by_id("more-tools");
    dom::set_icon(&more, if is_folded_away { tool.name() } else { "more" });
    dom::set_class(&more, "in-hand", is_folded_away);
}
