//! Zoom buttons, and where the camera goes on arrival.

use crate::app::{App, Board, Panel, changed, view_of};
use crate::browser::{dom, elements};
use client::{Event, Status};
use drawing::geometry::rect_of;
use editor::{Camera, Command};
use protocol::board::Millis;
use protocol::session::{Answer, Query};

elements! { empty_hint,  surface, zoom_in, zoom_out, zoom_reset }

/// A link without a place opens on a deck's first slide, or else at the origin, unless all the
/// board's content is elsewhere.
enum Arrival {
    LookingForDeck,
    Loading,
    AskedForExtent(u32),
    Done,
}

pub struct Navigation {
    arrival: Arrival,
    camera: Option<Camera>,
    hint_shown: Option<bool>,
    /// The board is known to have nothing on it.
    is_empty: bool,
}

pub fn mount(app: App) -> Navigation {
    UI.look_up();
    app.on_click(&UI.zoom_in, |board| board.run(Command::ZoomIn));
    app.on_click(&UI.zoom_out, |board| board.run(Command::ZoomOut));
    app.on_click(&UI.zoom_reset, |board| board.run(Command::ResetZoom));
    dom::on(&UI.surface, "pointerdown", |_: web_sys::Event| {
        dom::set_shown(&UI.empty_hint, false);
    });

    let place = app.read(|board| board.link.at);
    let camera = app.with(|board| {
        board.go_to(place);
        board.editor.camera()
    });
    dom::set_text(&UI.zoom_reset, &percent(camera.zoom()));
    Navigation {
        arrival: if place.is_some() { Arrival::Loading } else { Arrival::LookingForDeck },
        camera: Some(camera),
        hint_shown: None,
        is_empty: false,
    }
}

fn percent(zoom: f64) -> String {
    match 100.0 * zoom {
        ..0.095 => "<0.1%".into(),
        small @ ..0.95 => format!("{small:.1}%"),
        usual => format!("{usual:.0}%"),
    }
}

/// Goes to the first slide, if there are two or more.
fn look_for_deck(Board { slides, client, .. }: &mut Board) -> Arrival {
    // Someone who has started to draw stays where they are, and a latecomer goes to the presenter.
    if client.can_undo() || client.lesson().is_led() || slides.deck.shown().is_some() {
        return Arrival::Loading;
    }
    match slides.deck.count() {
        None => {
            slides.keep_fresh(client, Millis::MAX);
            Arrival::LookingForDeck
        }
        Some(0 | 1) => Arrival::Loading,
        Some(_) => {
            let first = slides.deck.slides().iter().position(|slide| !slide.is_skipped);
            slides.deck.go_to(first.unwrap_or(0));
            Arrival::Done
        }
    }
}

impl Panel for Navigation {
    fn refresh(&mut self, board: &mut Board) {
        let camera = board.editor.camera();
        let before = self.camera.replace(camera).unwrap_or(camera);
        if view_of(before) != view_of(camera) {
            dom::set_text(&UI.zoom_reset, &percent(camera.zoom()));
            self.arrival = Arrival::Done;
        }

        if matches!(self.arrival, Arrival::LookingForDeck) && !board.editor.is_busy() {
            self.arrival = look_for_deck(board);
        }
        let client = &mut board.client;
        if matches!(self.arrival, Arrival::Loading) && client.status() == Status::Saved {
            let view = camera.view_bounds();
            let sees_nothing = client.holds_all_in(view) && client.objects_in(view).is_empty();
            self.arrival = match sees_nothing {
                true => Arrival::AskedForExtent(client.ask(Query::Extent)),
                false => Arrival::Done,
            };
        }
        board.finding_content = !matches!(self.arrival, Arrival::Done);
        self.is_empty &= client.peers().all(|peer| peer.ink.is_empty());
        if changed(&mut self.hint_shown, self.is_empty) {
            dom::set_shown(&UI.empty_hint, self.is_empty);
        }
    }

    fn handle_event(&mut self, board: &mut Board, event: &Event) {
        match (event, &self.arrival) {
            (Event::Changed { .. }, _) => self.is_empty = false,
            (Event::Answer { number, answer }, Arrival::AskedForExtent(asked))
                if number == asked =>
            {
                self.arrival = Arrival::Done;
                let Answer::Extent { bounds, .. } = answer else { return };
                self.is_empty = bounds.is_none() && !board.client.can_undo();
                let camera = board.editor.camera();
                // Someone who has started to draw would not thank us for moving the paper.
                let may_move = board.link.at.is_none() && !board.client.can_undo();
                // A latecomer goes to the presenter, and moving them would count as looking away.
                let may_move = may_move && !board.client.lesson().is_led();
                if let Some(content) = bounds.filter(|_| may_move) {
                    board.go_to(Some(view_of(camera.fitted(rect_of(content), 1.0))));
                }
            }
            _ => {}
        }
    }
}
