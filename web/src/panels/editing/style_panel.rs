//! The style panel: only the rows that apply to the tool or the selection, and ways to arrange that.

use super::choices::{self, Choice, Control};
use super::commands;
use crate::app::{App, Board, Panel, changed};
use crate::browser::{dom, elements, leak};
use crate::widgets::{focus, popup};
use catalogue::tr;
use client::Event as News;
use drawing::Theme;
use editor::{Command, Key, Property};
use protocol::board::ObjectId;
use protocol::board::style::Color;
use std::cell::Cell;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, HtmlElement, HtmlInputElement, HtmlSelectElement};

elements! { arranging, selection_menu, style_bar, style_rows, styles, toggle_styles }

/// As in the style sheets.
const PHONE: &str = "(max-width: 800px), (max-height: 480px)";

type Values = Vec<(Property, Option<u32>)>;

pub struct StylePanel {
    rows: Vec<(Property, HtmlElement)>,
    shown: Option<(Values, Theme, bool)>,
    selection: Vec<ObjectId>,
    /// Whether any object has changed since the selection was last read.
    stale: bool,
    may_write: Option<bool>,
}

pub fn mount(app: App) -> StylePanel {
    UI.look_up();
    let rows = choices::rows().into_iter().map(|(property, name, control)| {
        let row = build(property, &name, &control);
        app.on(&row, "input", move |app, event: Event| {
            if let Some(value) =
                event.target().and_then(|control| value_of(control.unchecked_ref()))
            {
                app.run(Command::SetStyle(property, value));
            }
        });
        (property, row)
    });
    let rows = rows.collect();

    // Sliders, lists and the colour picker need the focus while a pointer works them.
    let by_pointer = leak(Cell::new(false));
    for name in ["pointerdown", "keydown", "change", "click"] {
        dom::on(&UI.styles, name, move |event: Event| match name {
            "pointerdown" | "keydown" => by_pointer.set(name == "pointerdown"),
            "click" if dom::closest(&event, "[type=range]").is_none() => {}
            _ if by_pointer.get() => focus::to_board(),
            _ => {}
        });
    }
    dom::on_click(&UI.toggle_styles, || {
        let open = dom::state(&UI.toggle_styles, "aria-expanded");
        dom::set_state(&UI.toggle_styles, "aria-expanded", !open);
    });
    dom::on_capture(&dom::window(), "pointerdown", move |event: Event| {
        // A tablet has room to leave it open.
        let is_phone = || matches!(dom::window().match_media(PHONE), Ok(Some(it)) if it.matches());
        if dom::state(&UI.toggle_styles, "aria-expanded")
            && dom::closest(&event, "#surface").is_some()
            && is_phone()
        {
            if UI.styles.offset_height() > 0 {
                popup::mark_as_dismissal(&event);
            }
            dom::set_state(&UI.toggle_styles, "aria-expanded", false);
        }
    });
    StylePanel { rows, shown: None, selection: Vec::new(), stale: true, may_write: None }
}

fn build(property: Property, name: &str, control: &Control) -> HtmlElement {
    let row = dom::append(&UI.style_rows, "fieldset", "");
    dom::set_text(&dom::append(&row, "legend", ""), name);
    let input = |parent: &Element, attributes: &[(&str, &str)]| {
        let input = dom::append(parent, "input", "");
        attributes.iter().for_each(|(name, value)| dom::set_attribute(&input, name, value));
        input
    };
    let group_name = format!("style-{}", property as u8);
    let radios = |class: &str, choices: &[Choice], face: &dyn Fn(&HtmlElement, &Choice)| {
        let group = dom::append(&row, "div", class);
        for choice @ (value, words) in choices {
            let (label, value) = (dom::append(&group, "label", ""), value.to_string());
            face(&label, choice);
            let radio =
                input(&label, &[("type", "radio"), ("name", &group_name), ("value", &value)]);
            dom::set_label(&radio, words);
        }
        group
    };
    match control {
        Control::Colors(choices) => {
            row.set_class_name("wide");
            let group = radios("swatches", choices, &|label, (value, _)| {
                dom::set_class(label, "none", *value == 0)
            });
            let picker = input(&dom::append(&group, "label", "picker"), &[("type", "color")]);
            dom::set_label(&picker, &tr!("style-another-colour"));
        }
        Control::Icons(icon, choices) => {
            radios("options", choices, &|label, (value, _)| {
                dom::set_icon(label, &format!("{icon}-{value}"))
            });
        }
        Control::Words(choices) => {
            dom::set_class(&row, "wide", choices.len() == 2);
            radios("options", choices, &|label, (_, words)| dom::set_text(label, words));
        }
        Control::List(label, choices) => {
            row.set_class_name("half");
            let list = dom::append(&row, "select", "");
            dom::set_attribute(&list, "aria-label", label);
            for (value, words) in choices {
                let option = dom::append(&list, "option", "");
                dom::set_attribute(&option, "value", &value.to_string());
                dom::set_text(&option, words);
            }
        }
        Control::Percent => {
            row.set_class_name("half");
            input(&row, &[("type", "range"), ("min", "10"), ("step", "10"), ("aria-label", name)]);
        }
    }
    row
}

fn value_of(control: &Element) -> Option<u32> {
    let value = match control.dyn_ref::<HtmlSelectElement>() {
        Some(list) => list.value(),
        None => control.dyn_ref::<HtmlInputElement>()?.value(),
    };
    match value.strip_prefix('#') {
        Some(rgb) => Some(u32::from_str_radix(rgb, 16).ok()? << 8 | 0xff),
        None => value.parse().ok(),
    }
}

fn show_value(row: &HtmlElement, value: Option<u32>, theme: Theme) {
    let text = value.map(|value| value.to_string()).unwrap_or_default();
    let paint = |input: &Element, color: u32| {
        if let Some(label) =
            input.parent_element().filter(|it| it.matches(".swatches > *") == Ok(true))
        {
            dom::set_style(
                label.unchecked_ref(),
                "--swatch",
                &theme.color(Color(color)).to_string(),
            );
        }
    };
    let mut offered = value.is_none();
    for control in dom::find_all(row, "input, select") {
        let Some(input) = control.dyn_ref::<HtmlInputElement>() else {
            return control.unchecked_ref::<HtmlSelectElement>().set_value(&text);
        };
        match input.type_().as_str() {
            "radio" => {
                input.set_checked(input.value() == text);
                offered |= input.checked();
                paint(input, input.value().parse().unwrap_or(0));
            }
            "color" => {
                let color = value.unwrap_or(Color::INK.0);
                input.set_value(&Color(color | 0xff).to_string());
                dom::set_class(input, "chosen", !offered);
                paint(input, color);
            }
            _ => input.set_value(&value.unwrap_or(100).to_string()),
        }
    }
}

impl Panel for StylePanel {
    fn refresh(&mut self, board: &mut Board) {
        let selection = board.editor.selection();
        self.stale |= changed(&mut self.may_write, board.client.may_write());
        let unchanged = !self.stale && self.selection == selection;
        // Reading a large selection is slow, and the panel mustn't flicker under a growing box.
        if board.editor.is_busy() || (unchanged && !selection.is_empty()) {
            return;
        }
        (self.stale, self.selection) = (false, selection.to_vec());
        if !unchanged {
            for part in [&UI.arranging, &UI.style_bar] {
                commands::show_available(part, board);
            }
        }

        let (values, theme) = (board.editor.styles(&board.client), board.renderer.theme());
        if !changed(&mut self.shown, (values.clone(), theme, selection.is_empty())) {
            return;
        }
        for (property, row) in &self.rows {
            let value = values.iter().find(|value| value.0 == *property);
            dom::set_shown(row, value.is_some());
            if let Some(&(_, value)) = value {
                show_value(row, value, theme);
            }
        }
        dom::set_shown(&UI.arranging, !selection.is_empty());
        dom::set_shown(&UI.selection_menu, !selection.is_empty());
        for part in [&UI.styles, &UI.style_bar] {
            dom::set_shown(part, !values.is_empty() || !selection.is_empty());
        }
        let is_color =
            |property| matches!(property, Property::Stroke | Property::Highlight | Property::Paper);
        let color = values.iter().find(|value| is_color(value.0)).and_then(|value| value.1);
        let color = color.map(|color| theme.color(Color(color)).to_string());
        dom::set_style(&UI.toggle_styles, "--swatch", color.as_deref().unwrap_or("transparent"));
    }

    /// Tab walks the objects, which changes the selection, so another key leads to its styles.
    fn handle_key(&mut self, _: &mut Board, key: &Key) -> bool {
        if key.key != "F6" || UI.styles.hidden() {
            return false;
        }
        let inside = UI.styles.matches(":focus-within") == Ok(true);
        dom::set_state(&UI.toggle_styles, "aria-expanded", !inside);
        let controls =
            dom::find_all(&UI.styles, "fieldset:not(:has(:checked)) input, :checked, button");
        match controls.iter().find(|control| control.offset_height() > 0) {
            Some(first) if !inside => drop(first.focus()),
            _ => focus::to_board(),
        }
        true
    }

    fn paint(&mut self, board: &mut Board) {
        self.stale |= self.shown.as_ref().is_some_and(|shown| shown.1 != board.renderer.theme());
    }

    fn handle_event(&mut self, board: &mut Board, news: &News) {
        self.stale |= match news {
            News::Changed { id, .. } => board.editor.selection().binary_search(id).is_ok(),
            News::Repaint(_) => true,
            _ => false,
        };
    }
}
