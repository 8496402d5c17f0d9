//! The three quick pens, which show while the pen is in hand. This device remembers them.

use crate::app::{App, Board, Panel, changed};
use crate::browser::storage::Storage;
use crate::browser::{dom, elements};
use catalogue::tr;
use drawing::Theme;
use editor::{Command, PENS, Pen, Tool};
use protocol::board::style::Color;
use web_sys::HtmlElement;

elements! { pens_in_bar, pens_in_panel }

/// Each pen's colour and width, as numbers with spaces between them.
const STORED: &str = "quadboard.pens";

pub struct Pens {
    buttons: Vec<(usize, HtmlElement)>,
    stored: [Pen; PENS],
    /// With the one in hand, if any.
    shown: Option<([Pen; PENS], Option<usize>, Theme)>,
}

pub fn mount(app: App) -> Pens {
    UI.look_up();
    let mut buttons = Vec::new();
    for group in [&UI.pens_in_bar, &UI.pens_in_panel] {
        for number in 0..PENS {
            let button = dom::append(group, "button", "");
            dom::set_label(&button, &tr!("quick-pen", number = number + 1));
            app.on_click(&button, move |board| board.run(Command::UsePen(Some(number))));
            buttons.push((number, button));
        }
    }
    let stored = app.with(|board| {
        stored().into_iter().for_each(|pens| board.editor.set_pens(pens));
        board.editor.pens().0
    });
    Pens { buttons, stored, shown: None }
}

fn stored() -> Option<[Pen; PENS]> {
    let text = Storage::Device.get(STORED)?;
    let numbers: Vec<u32> =
        text.split_whitespace().map(|it| it.parse().ok()).collect::<Option<_>>()?;
    let pen = |pair: &[u32]| Pen { color: Color(pair[0] | 0xff), width: pair[1].min(3) };
    Vec::from_iter(numbers.chunks_exact(2).map(pen)).try_into().ok()
}

impl Panel for Pens {
    fn refresh(&mut self, board: &mut Board) {
        let ((pens, chosen), theme) = (board.editor.pens(), board.renderer.theme());
        let in_hand = (board.editor.tool() == Tool::Pen).then_some(chosen);
        if !changed(&mut self.shown, (pens, in_hand, theme)) {
            return;
        }
        for group in [&UI.pens_in_bar, &UI.pens_in_panel] {
            dom::set_shown(group, in_hand.is_some());
        }
        for (number, button) in &self.buttons {
            dom::set_state(button, "aria-pressed", in_hand == Some(*number));
            dom::set_style(button, "--swatch", &theme.color(pens[*number].color).to_string());
            dom::set_style(button, "--step", &pens[*number].width.to_string());
        }
        if std::mem::replace(&mut self.stored, pens) != pens {
            let numbers = pens.map(|pen| format!("{} {}", pen.color.0, pen.width));
            Storage::Device.set(STORED, &numbers.join(" "));
        }
    }
}
