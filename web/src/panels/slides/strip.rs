//! The strip of slides. Only those that are scrolled into view have an element or are fetched, so a
//! long deck costs no more than a short one.

use super::menu::{self, Menu};
use super::thumbnail::{self, Thumbnail};
use crate::app::{App, Board, Panel, changed};
use crate::browser::{dom, elements, leak, time};
use crate::slides::Entry;
use crate::widgets::focus;
use catalogue::tr;
use client::Event;
use editor::{Command, SlideCommand};
use protocol::board::{Locked, Millis, ObjectId, Text};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, KeyboardEvent, PointerEvent, WheelEvent};

elements! {
    close_slides, deck_slides, menu_slides, no_slides, presenting_slides, slide_list, slide_strip,
    slide_template: Template,
}

/// From one slide to the next, in CSS pixels.
const PITCH: f64 = thumbnail::SIZE.width + 8.0;
/// How old the list and the thumbnails may be, for those who may write and for a crowd of viewers.
const WRITERS_MS: [Millis; 2] = [3000, 10_000];
const VIEWERS_MS: [Millis; 2] = [60_000, 60_000];
const MAX_FETCHES: usize = 3;
/// Painting thumbnails stops for this frame once it has taken so many milliseconds.
const PAINT_BUDGET: f64 = 4.0;
/// A finger that rests this long picks a slide up. One that moves sooner scrolls.
const HOLD_MS: u32 = 350;
const DRAG_SLOP: f64 = 6.0;
/// A drag this near an end of the strip scrolls it.
const EDGE: f64 = 48.0;

struct Tile {
    element: HtmlElement,
    thumbnail: Thumbnail,
    /// The version of the list, its number and whether it is current, as its label says.
    labelled: Option<(u32, usize, bool)>,
    left: Option<f64>,
}

impl Drop for Tile {
    fn drop(&mut self) {
        self.element.remove();
    }
}

/// A press on a slide that may be moved. Places are those of the window.
#[derive(Clone, Copy)]
struct Drag {
    slide: ObjectId,
    pointer: i32,
    is_touch: bool,
    from: f64,
    at: f64,
    is_lifted: bool,
}

#[derive(Default)]
struct State {
    is_open: bool,
    shown: Option<bool>,
    tiles: FxHashMap<ObjectId, Tile>,
    /// How far the list is scrolled, and its left edge and width. Reading them costs a layout.
    window: Option<(f64, f64, f64)>,
    measured_at: Millis,
    count: Option<Option<usize>>,
    current: Option<Option<(usize, ObjectId)>>,
    drag: Option<Drag>,
}

pub struct Strip(&'static RefCell<State>);

pub fn mount(app: App, menu: Menu) -> Strip {
    UI.look_up();
    let state = leak(RefCell::new(State::default()));
    for button in [&UI.menu_slides, &UI.deck_slides, &UI.presenting_slides, &UI.close_slides] {
        app.on_click(button, move |board| {
            state.borrow_mut().is_open ^= true;
            board.slides.keep_fresh(&mut board.client, WRITERS_MS[0]);
        });
    }
    app.on(&UI.slide_list, "scroll", move |app, _: web_sys::Event| {
        app.with(|_| state.borrow_mut().window = None);
    });
    dom::on(&UI.slide_list, "wheel", |event: WheelEvent| {
        let step = if event.delta_mode() == 0 { 1.0 } else { 32.0 };
        if event.delta_y().abs() > event.delta_x().abs() && !event.ctrl_key() {
            UI.slide_list.scroll_by_with_x_and_y(event.delta_y() * step, 0.0);
        }
    });
    app.on(&UI.slide_list, "click", |app, event: web_sys::Event| {
        app.with(|board| go_to(board, slide_at(&event)));
    });
    app.on(&UI.slide_list, "contextmenu", move |app, event: web_sys::Event| {
        event.prevent_default();
        // A long press may be the start of a drag.
        if state.borrow().drag.is_none() {
            app.with(|board| {
                go_to(board, slide_at(&event));
                menu.open(board);
            });
        }
    });
    app.on(&UI.slide_list, "keydown", move |app, event: KeyboardEvent| {
        if app.with(|board| handle_key(board, menu, &event)) {
            event.prevent_default();
        }
    });
    listen_for_drags(app, state, menu);
    Strip(state)
}

fn slide_at(event: &web_sys::Event) -> Option<ObjectId> {
    dom::closest(event, ".slide")?.get_attribute("data-id")?.parse().ok()
}

fn go_to(board: &mut Board, slide: Option<ObjectId>) {
    let deck = &mut board.slides.deck;
    if let Some(number) = deck.slides().iter().position(|it| Some(it.id) == slide) {
        deck.go_to(number);
    }
}

/// Unlike paging, the arrows here stop at skipped slides too.
fn handle_key(board: &mut Board, menu: Menu, event: &KeyboardEvent) -> bool {
    let deck = &mut board.slides.deck;
    let current = deck.listed().map(|(number, _)| number);
    let moves = event.shift_key() || event.ctrl_key() || event.meta_key();
    match event.key().as_str() {
        _ if event.alt_key() => return false,
        "ArrowLeft" | "ArrowUp" if moves => menu::shift(board, -1),
        "ArrowRight" | "ArrowDown" if moves => menu::shift(board, 1),
        "ArrowLeft" | "ArrowUp" => deck.go_to(current.unwrap_or(0).saturating_sub(1)),
        "ArrowRight" | "ArrowDown" => deck.go_to(current.map_or(0, |number| number + 1)),
        "Home" => deck.go_to(0),
        "End" => deck.go_to(deck.slides().len().saturating_sub(1)),
        "Enter" | "ContextMenu" => menu.open(board),
        "Delete" | "Backspace" => menu.delete(board),
        _ => return false,
    }
    true
}

fn moving(board: &Board, slide: ObjectId, to: usize) -> Command {
    Command::Slide(SlideCommand::Move { deck: board.slides.deck.ids(), slide, to })
}

fn listen_for_drags(app: App, state: &'static RefCell<State>, menu: Menu) {
    let lift = |drag: &mut Drag| {
        drag.is_lifted = true;
        let _ = UI.slide_list.set_pointer_capture(drag.pointer);
    };
    app.on(&UI.slide_list, "pointerdown", move |app, event: PointerEvent| {
        let may_move = |slide: &ObjectId| {
            app.read(|board| board.editor.can(&board.client, &moving(board, *slide, 0)))
        };
        let slide = slide_at(&event).filter(|_| event.button() == 0 && event.is_primary());
        let (pointer, at) = (event.pointer_id(), dom::client_point(&event).x);
        let is_touch = event.pointer_type() != "mouse";
        let drag = |slide| Drag { slide, pointer, is_touch, from: at, at, is_lifted: false };
        state.borrow_mut().drag = slide.filter(may_move).map(drag);
        time::after(HOLD_MS, move || {
            app.with(|_| {
                let is_same =
                    |drag: &&mut Drag| is_touch && (drag.pointer, drag.from) == (pointer, at);
                if let Some(drag) = state.borrow_mut().drag.as_mut().filter(is_same) {
                    lift(drag);
                }
            });
        });
    });
    app.on(&UI.slide_list, "pointermove", move |app, event: PointerEvent| {
        let Some(mut drag) = state.borrow().drag else { return };
        drag.at = dom::client_point(&event).x;
        let starts = !drag.is_lifted && (drag.at - drag.from).abs() > DRAG_SLOP;
        let is_over = event.buttons() == 0 || starts && drag.is_touch;
        if starts && !is_over {
            lift(&mut drag);
        }
        app.with(|_| state.borrow_mut().drag = Some(drag).filter(|_| !is_over));
    });
    dom::on(&UI.slide_list, "touchmove", move |event: web_sys::Event| {
        if state.borrow().drag.is_some_and(|drag| drag.is_lifted) {
            event.prevent_default();
        }
    });
    app.on(&UI.slide_list, "pointerup", move |app, _: PointerEvent| {
        app.with(|board| {
            let state = &mut *state.borrow_mut();
            let target = state.target(board.slides.deck.slides());
            match (state.drag.take(), target) {
                (Some(drag), Some((from, to))) if from != to => {
                    board.run(moving(board, drag.slide, to))
                }
                (Some(drag), Some(_))
                    if drag.is_touch && (drag.at - drag.from).abs() < DRAG_SLOP =>
                {
                    go_to(board, Some(drag.slide));
                    menu.open(board);
                }
                _ => {}
            }
        });
    });
    app.on(&UI.slide_list, "pointercancel", move |app, _: PointerEvent| {
        app.with(|_| state.borrow_mut().drag = None);
    });
}

impl State {
    /// Where the lifted slide's left edge is in the list.
    fn lifted(&self) -> Option<(ObjectId, f64)> {
        let (drag, (scrolled, left, _)) = self.drag.filter(|it| it.is_lifted).zip(self.window)?;
        Some((drag.slide, drag.at - left + scrolled - thumbnail::SIZE.width / 2.0))
    }

    /// The lifted slide's number, and the one that it would have if it were dropped now.
    fn target(&self, slides: &[Entry]) -> Option<(usize, usize)> {
        let (id, left) = self.lifted()?;
        let from = slides.iter().position(|slide| slide.id == id)?;
        Some((from, ((left / PITCH).round() as usize).min(slides.len() - 1)))
    }

    fn show_or_hide(&mut self) {
        let is_first = self.shown.is_none();
        if !changed(&mut self.shown, self.is_open) {
            return;
        }
        dom::set_shown(&UI.slide_strip, self.is_open);
        for button in [&UI.deck_slides, &UI.presenting_slides] {
            dom::set_state(button, "aria-expanded", self.is_open);
        }
        (self.tiles, self.window, self.current, self.drag) = Default::default();
        if self.is_open {
            let _ = UI.slide_list.focus();
        } else if !is_first {
            focus::to_board();
        }
    }

    /// Scrolls to the current slide if that has changed. Gives the numbers of those in view.
    fn scroll(&mut self, board: &Board) -> std::ops::Range<usize> {
        let deck = &board.slides.deck;
        if changed(&mut self.count, deck.count()) {
            let length = deck.slides().len() as f64 * PITCH;
            dom::set_style(&UI.slide_list, "--length", &format!("{length}px"));
            dom::set_shown(&UI.no_slides, deck.count() == Some(0));
        }
        if changed(&mut self.current, deck.listed()) {
            let id = deck.listed().map(|(_, id)| format!("slide-{id}"));
            dom::set_attribute(&UI.slide_list, "aria-activedescendant", &id.unwrap_or_default());
            if let Some((number, _)) = deck.listed() {
                let (left, width) =
                    (number as f64 * PITCH, f64::from(UI.slide_list.client_width()));
                // With room, a part of each neighbour shows too.
                let spare = ((width - PITCH) / 2.0).clamp(0.0, PITCH / 2.0);
                let scrolled = f64::from(UI.slide_list.scroll_left());
                let to = scrolled.max(left + PITCH + spare - width).min(left - spare);
                UI.slide_list.scroll_to_with_x_and_y(to, 0.0);
                self.window = None;
            }
        }
        // Other panels can narrow it at any time.
        if self.window.is_none() || board.now().abs_diff(self.measured_at) > 500 {
            let edges = UI.slide_list.get_bounding_client_rect();
            self.window = Some((UI.slide_list.scroll_left().into(), edges.left(), edges.width()));
            self.measured_at = board.now();
        }
        let (scrolled, _, width) = self.window.unwrap_or_default();
        let end = (((scrolled + width) / PITCH).ceil() as usize + 1).min(deck.slides().len());
        ((scrolled / PITCH) as usize).saturating_sub(1).min(end)..end
    }

    fn lay_out(&mut self, board: &Board) {
        let in_view = self.scroll(board);
        let slides = board.slides.deck.slides();
        let (lifted, target) = (self.lifted(), self.target(slides));
        let far_off = target.map(|(from, _)| from).filter(|from| !in_view.contains(from));
        let mut before = std::mem::take(&mut self.tiles);
        for number in in_view.chain(far_off) {
            let slide = slides[number];
            let kept = before.remove(&slide.id).filter(|it| it.thumbnail.area() == slide.frame);
            let mut tile = kept.unwrap_or_else(|| Tile::new(board, slide));
            tile.label(board, number, slide);
            let own = lifted.filter(|(id, _)| *id == slide.id).map(|(_, left)| left);
            let place = match target {
                Some((from, to)) if (from + 1..=to).contains(&number) => number - 1,
                Some((from, to)) if (to..from).contains(&number) => number + 1,
                _ => number,
            };
            let last = (slides.len() - 1) as f64 * PITCH;
            let left = own.map_or(place as f64 * PITCH, |left| left.clamp(0.0, last));
            dom::set_class(&tile.element, "lifted", own.is_some());
            if changed(&mut tile.left, left) {
                dom::set_style(&tile.element, "left", &format!("{left}px"));
            }
            self.tiles.insert(slide.id, tile);
        }
    }

    fn fill_in(&mut self, board: &mut Board, max_age: Millis) {
        let mut fetches = self.tiles.values().filter(|it| it.thumbnail.is_fetching()).count();
        let deadline = time::precise() + PAINT_BUDGET;
        for (&id, Tile { thumbnail, .. }) in &mut self.tiles {
            if fetches < MAX_FETCHES && thumbnail.fetch(&mut board.client, max_age) {
                fetches += 1;
            }
            if thumbnail.refresh(board, id) && time::precise() > deadline {
                return board.request_frame();
            }
        }
    }
}

impl Tile {
    fn new(board: &Board, slide: Entry) -> Self {
        let element = dom::append_template(&UI.slide_list, &UI.slide_template);
        element.set_id(&format!("slide-{}", slide.id));
        dom::set_attribute(&element, "data-id", &slide.id.to_string());
        let canvas = dom::find(&element, "canvas").unchecked_into();
        let thumbnail = Thumbnail::new(canvas, &board.client, slide.frame);
        Self { element, thumbnail, labelled: None, left: None }
    }

    fn label(&mut self, board: &Board, index: usize, slide: Entry) {
        let is_current = board.slides.deck.listed() == Some((index, slide.id));
        if !changed(&mut self.labelled, (board.slides.version, index, is_current)) {
            return;
        }
        let (frame, number) = (board.client.object(slide.id), index + 1);
        let is_locked = frame.is_some_and(|it| it.get::<Locked>().is_some());
        let name = frame.and_then(|it| it.get::<Text>()).map(|it| it.content).unwrap_or_default();
        let mut what = match name.trim() {
            "" => tr!("slide-number", number),
            name => tr!("slide-number-and-name", number, name),
        };
        if slide.is_skipped {
            what = tr!("slide-is-skipped", what);
        }
        if is_locked {
            what = tr!("spoken-locked", what);
        }
        let element = &self.element;
        dom::set_label(element, &what);
        dom::set_state(element, "aria-selected", is_current);
        dom::set_attribute(element, "aria-posinset", &number.to_string());
        dom::set_attribute(element, "aria-setsize", &board.slides.deck.slides().len().to_string());
        dom::set_class(element, "skipped", slide.is_skipped);
        dom::set_class(element, "locked", is_locked);
        dom::set_text(&dom::find(element, ".number"), &number.to_string());
    }
}

impl Panel for Strip {
    fn refresh(&mut self, board: &mut Board) {
        let state = &mut *self.0.borrow_mut();
        state.show_or_hide();
        if state.is_open {
            let [list, pictures] = if board.client.may_write() { WRITERS_MS } else { VIEWERS_MS };
            board.slides.keep_fresh(&mut board.client, list);
            state.lay_out(board);
            state.fill_in(board, pictures);
        }
    }

    fn paint(&mut self, board: &mut Board) {
        let state = &mut *self.0.borrow_mut();
        let Some((drag, (_, left, width))) = state.drag.filter(|it| it.is_lifted).zip(state.window)
        else {
            return;
        };
        let past = (drag.at - left - EDGE).min(0.0) + (drag.at - left - width + EDGE).max(0.0);
        if past != 0.0 && (drag.at - drag.from).abs() > DRAG_SLOP {
            UI.slide_list.scroll_by_with_x_and_y(past / 2.0, 0.0);
            state.window = None;
            board.request_frame();
        }
    }

    fn handle_event(&mut self, board: &mut Board, event: &Event) {
        for tile in self.0.borrow_mut().tiles.values_mut() {
            tile.thumbnail.handle_event(&board.client, event);
        }
    }
}
