//! The `<textarea>` that lies on the text being typed, so that input methods, right-to-left text and
//! spelling are the browser's own.
//!
//! While it is open the field owns the words. Setting its value ends a composition, so that is done
//! only when the editor has changed them, as by merging in someone else's.

use super::caret::{self, Follower};
use crate::app::{App, Board, Panel, changed};
use crate::browser::{dom, elements};
use crate::render::Fonts;
use crate::widgets::focus;
use drawing::Theme;
use drawing::text::Typeface;
use editor::TextField;
use kurbo::Affine;
use protocol::board::style::TextAlign;
use protocol::board::{Millis, ObjectId};
use web_sys::{Event, KeyboardEvent};

elements! { text_field: TextArea }

/// iOS zooms the page in on smaller type, so smaller text is this size, scaled down.
const LEAST_FONT_PIXELS: f64 = 16.0;
const MOST_FONT_PIXELS: f64 = 400.0;
/// The `keyCode` of a key that an input method has taken. Safari reports no more than this of the
/// key that ends a composition.
pub(super) const COMPOSING: u32 = 229;

/// A text that is left open in a window nobody is using is closed after this, so others can have it.
const AWAY_MILLIS: Millis = 120_000;

pub struct Field {
    shown: Option<(Option<TextField>, Theme)>,
    /// When the window last had the focus.
    focused_at: Millis,
    caret: Follower,
}

pub fn mount(app: App) -> Field {
    UI.look_up();
    app.on(&UI.text_field, "input", |app, _: Event| {
        app.with(|Board { editor, client, .. }| {
            let now = client.now();
            if !editor.type_text(client, now, &UI.text_field.value()) {
                UI.text_field
                    .set_value(&editor.text_field(client).map(|it| it.content).unwrap_or_default());
            }
        });
    });
    app.on(&UI.text_field, "keydown", |app, event: KeyboardEvent| {
        let one_line = || {
            app.read(|board| board.editor.text_field(&board.client).is_some_and(|it| it.one_line))
        };
        let ends = match event.key().as_str() {
            _ if event.is_composing() || event.key_code() == COMPOSING => false,
            "Escape" | "Tab" => true,
            "Enter" => event.ctrl_key() || event.meta_key() || one_line(),
            _ => false,
        };
        if ends {
            event.prevent_default();
            app.with(|Board { editor, client, .. }| editor.finish_typing(client, client.now()));
        }
    });
    // A phone may never return to the page, and sends no blur first.
    for (target, name) in
        [(dom::document().into(), "visibilitychange"), (dom::window().into(), "pagehide")]
    {
        let target: web_sys::EventTarget = target;
        app.on(&target, name, |app, _: Event| {
            app.with(|Board { editor, client, .. }| editor.save_typing(client, client.now()));
        });
    }
    app.on(&dom::window(), "fontchange", |app, _: Event| {
        app.with(|Board { editor, client, .. }| editor.refit_text(client, client.now()));
    });
    Field { shown: None, focused_at: 0, caret: caret::mount(app) }
}

fn lay_out(field: &TextField, theme: Theme) {
    let (element, style) = (&UI.text_field, field.style);
    let zoom = field.to_screen.determinant().abs().sqrt();
    let pixels = (style.size * zoom).clamp(LEAST_FONT_PIXELS, MOST_FONT_PIXELS);
    let scale = pixels / style.size;
    // A line that isn't wrapped gets room for the caret and the next letter.
    let slack = if field.wraps { 0.5 } else { 2.0 * pixels };
    let (align, share) = match style.align {
        TextAlign::Left => ("left", 0.0),
        TextAlign::Centre => ("center", 0.5),
        TextAlign::Right => ("right", 1.0),
    };
    let place =
        field.to_screen * Affine::scale(1.0 / scale) * Affine::translate((-slack * share, 0.0));
    let [a, b, c, d, e, f] = place.as_coeffs();
    let set = |property, value: &str| dom::set_style(element, property, value);
    set("transform", &format!("matrix({a},{b},{c},{d},{e},{f})"));
    set("font", &format!("{pixels}px/{} {}", style.line_height, Typeface::of(style.font).css));
    set("color", &theme.color(style.color).to_string());
    set("text-align", align);
    set("white-space", if field.wraps { "pre-wrap" } else { "pre" });
    set("width", &format!("{}px", field.size.width * scale + slack));
    // Letters reach below their line, and the browser may break lines differently. A field that
    // they overflow would scroll, and the words would jump.
    let height = field.size.height * scale + pixels / 2.0;
    set("height", &format!("{height}px"));
    if f64::from(element.scroll_height()) > height + 1.0 {
        set("height", &format!("{}px", element.scroll_height()));
    }
    element.set_scroll_top(0);
    element.set_scroll_left(0);
}

/// Takes words that the editor has changed under the person's hands. It selects nothing, or their
/// next key would replace it.
fn replace_words(words: &str, is_same_text: bool) {
    let [old, new]: [Vec<u16>; 2] =
        [&UI.text_field.value(), words].map(|it| it.encode_utf16().collect());
    let caret = UI.text_field.selection_end().ok().flatten().unwrap_or(0) as usize;
    let unchanged = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let caret = match is_same_text {
        true if caret <= unchanged => caret,
        true => new.len().saturating_sub(old.len().saturating_sub(caret)).max(unchanged),
        false => new.len(),
    };
    UI.text_field.set_value(words);
    let _ = UI.text_field.set_selection_range(caret as u32, caret as u32);
}

impl Field {
    fn shown_id(&self) -> Option<ObjectId> {
        Some(self.shown.as_ref()?.0.as_ref()?.id)
    }

    fn close_if_abandoned(&mut self, board: &mut Board) {
        let now = board.now();
        if self.shown_id().is_none() || dom::document().has_focus() == Ok(true) {
            self.focused_at = now;
        } else if now.abs_diff(self.focused_at) > AWAY_MILLIS {
            board.editor.finish_typing(&mut board.client, now);
            board.request_frame();
        }
    }

    /// Makes the element what the editor says that it should be.
    fn show(&mut self, board: &Board) {
        let was = self.shown_id();
        let field = board.editor.text_field(&board.client);
        // Words on a picture keep their light colours in the dark theme.
        let theme = field.as_ref().map_or(board.renderer.theme(), |field| {
            let middle = field.to_screen * field.size.to_rect().center();
            board.renderer.theme_at(&board.client, board.editor.camera().board_point(middle))
        });
        if !changed(&mut self.shown, (field.clone(), theme)) {
            return;
        }
        dom::set_shown(&UI.text_field, field.is_some());
        let Some(field) = field else { return self.caret.forget() };
        Fonts::request(field.style.font);
        if was.is_none() {
            UI.text_field.set_value(&field.content);
            UI.text_field.select();
        } else if UI.text_field.value() != field.content {
            replace_words(&field.content, was == Some(field.id));
        }
        lay_out(&field, theme);
        if was != Some(field.id) {
            self.caret.forget();
            focus::to_board();
        }
    }
}

impl Panel for Field {
    fn refresh(&mut self, board: &mut Board) {
        self.close_if_abandoned(board);
        self.show(board);
        if self.shown_id().is_some() && self.caret.follow(board, &UI.text_field) {
            self.show(board);
        }
        focus::recover();
    }
}
