//! Turns slides by key, button or swipe, for a presenter and for anyone who is following nobody.

use crate::app::{App, Board, Panel, changed};
use crate::browser::{dom, elements, leak};
use editor::Key;
use kurbo::Point;
use protocol::board::Millis;
use protocol::region::Bounds;
use std::cell::Cell;
use web_sys::{Event, KeyboardEvent, PointerEvent};

elements! {
    deck_bar, deck_next, deck_number, deck_previous, next_slide, previous_slide, slide_controls,
    slide_number, surface,
}

/// How old the list of slides may be for a presenter, and for someone else who turns a slide.
const PRESENTERS_LIST_MS: Millis = 2000;
const READERS_LIST_MS: Millis = 30_000;
/// A swipe is at least so many pixels long, and over within this time.
const SWIPE_LENGTH: f64 = 48.0;
const SWIPE_MS: Millis = 1000;
/// What has a use of its own for the arrow keys.
const TAKES_ARROWS: &str = "input, textarea, select, dialog, .menu:not(#lesson, #buzzer)";

/// One finger that came down while the window was held on a slide.
#[derive(Clone, Copy)]
struct Touch {
    at: Point,
    since: Millis,
}

#[derive(Default)]
pub struct Paging {
    view: Option<Bounds>,
    /// The version of the list that `has_slides` is for.
    version: Option<u32>,
    has_slides: bool,
    was_led: bool,
    shown: Option<Counter>,
}

#[derive(Clone, Copy, PartialEq)]
struct Counter {
    number: Option<usize>,
    count: Option<usize>,
    is_presenting: bool,
    is_reading: bool,
}

pub fn mount(app: App) -> Paging {
    UI.look_up();
    for (button, by) in
        [(&UI.previous_slide, -1), (&UI.next_slide, 1), (&UI.deck_previous, -1), (&UI.deck_next, 1)]
    {
        app.on_click(button, move |board| step(board, by));
    }
    // This hears of a key before the editor, which would pan or nudge.
    app.on(&dom::body(), "keydown", |app, event: Event| {
        if let Some(by) = step_of(&event).filter(|_| app.read(arrows_turn_slides)) {
            event.prevent_default();
            app.with(|board| step(board, by));
        }
    });
    listen_for_swipes(app);
    Paging::default()
}

fn step(board: &mut Board, by: isize) {
    if !board.slides.is_following || board.client.lesson().presenting {
        board.slides.keep_fresh(&mut board.client, READERS_LIST_MS);
        board.slides.deck.step(board.editor.camera().view_bounds(), by);
    }
}

fn arrows_turn_slides(board: &Board) -> bool {
    let deck = &board.slides.deck;
    match board.client.lesson().presenting {
        true => deck.count() != Some(0),
        false => deck.shown().is_some() && board.editor.selection().is_empty(),
    }
}

/// Some clickers send Up and Down.
fn step_of(event: &Event) -> Option<isize> {
    // Autofill sends key events that aren't a keyboard's.
    let key: &KeyboardEvent = wasm_bindgen::JsCast::dyn_ref(event)?;
    let is_plain = !(key.shift_key() || key.alt_key() || key.ctrl_key() || key.meta_key());
    let is_free = !event.default_prevented() && dom::closest(event, TAKES_ARROWS).is_none();
    match key.key().as_str() {
        _ if !(is_plain && is_free) => None,
        "ArrowLeft" | "ArrowUp" => Some(-1),
        "ArrowRight" | "ArrowDown" => Some(1),
        _ => None,
    }
}

/// The editor pans as ever, so the slide moves with the finger. A finger that draws pans nothing.
fn listen_for_swipes(app: App) {
    let touch = leak(Cell::new(None));
    app.on(&UI.surface, "pointerdown", move |app, event: PointerEvent| {
        let is_alone = event.is_primary() && event.pointer_type() == "touch";
        touch.set(app.read(|board| {
            let slide = board.slides.deck.current().filter(|_| board.slides.deck.shown().is_some());
            let start = Touch { at: dom::client_point(&event), since: board.now() };
            slide.filter(|_| is_alone).map(|(_, frame)| (frame, start))
        }));
    });
    app.on(&dom::window(), "pointerup", move |app, event: PointerEvent| {
        let Some((frame, Touch { at, since })) = touch.take() else { return };
        let way = dom::client_point(&event) - at;
        app.with(|board| {
            let is_sideways = way.x.abs() >= SWIPE_LENGTH.max(1.5 * way.y.abs());
            let has_panned = board.slides.deck.shown().is_none();
            if is_sideways && has_panned && board.now().abs_diff(since) < SWIPE_MS {
                board.slides.deck.follow(frame);
                board.slides.deck.stay();
                step(board, if way.x < 0.0 { 1 } else { -1 });
            }
        });
    });
}

impl Paging {
    fn show(&mut self, counter: Counter) {
        if !changed(&mut self.shown, counter) {
            return;
        }
        let words = |it: Option<usize>| it.map_or("–".into(), |number| number.to_string());
        let place =
            format!("{} / {}", words(counter.number.map(|it| it + 1)), words(counter.count));
        let is_presenting = counter.is_presenting && counter.count > Some(0);
        for (bar, label, is_shown) in [
            (&UI.slide_controls, &UI.slide_number, is_presenting),
            (&UI.deck_bar, &UI.deck_number, counter.is_reading),
        ] {
            dom::set_shown(bar, is_shown);
            dom::set_text(label, if is_shown { &place } else { "" });
        }
    }
}

impl Panel for Paging {
    fn refresh(&mut self, board: &mut Board) {
        let Board { slides, client, editor, .. } = board;
        let (is_presenting, is_led) = (client.lesson().presenting, client.lesson().is_led());
        self.was_led |= is_led;
        let view = editor.camera().view_bounds();
        if changed(&mut self.version, slides.version) {
            (self.has_slides, self.view) = (slides.seen(client).next().is_some(), None);
        }
        if is_presenting || slides.deck.is_waiting() {
            slides.keep_fresh(client, PRESENTERS_LIST_MS);
        } else if self.has_slides && !self.was_led {
            // A class that a presenter lets go of would all ask at once.
            slides.keep_fresh(client, Millis::MAX);
        }
        if changed(&mut self.view, view) && !slides.is_following {
            slides.deck.notice_view(view);
        }
        let (number, count) = (slides.deck.listed().map(|it| it.0), slides.deck.count());
        let is_deck = count.map_or(self.has_slides && self.was_led, |count| count > 1);
        let is_reading = is_deck && !is_presenting && !is_led;
        self.show(Counter { number, count, is_presenting, is_reading });
    }

    /// These are the keys that most clickers send.
    fn handle_key(&mut self, board: &mut Board, key: &Key) -> bool {
        let by = [("PageUp", -1), ("PageDown", 1)].into_iter().find(|(name, _)| *name == key.key);
        by.inspect(|&(_, by)| step(board, by)).is_some()
    }
}
