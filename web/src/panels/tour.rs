//! Flies the camera through the stops that a link names, with the X-ray on, or to another person.
//!
//! Any touch, key or wheel ends a flight where it is. For someone who wants less motion nothing
//! starts by itself, and the camera cuts from stop to stop.

use super::camera_fit::{self, CameraFit};
use crate::app::{App, Board, Panel};
use crate::browser::location::address;
use crate::browser::storage::Storage;
use crate::browser::{dom, elements, leak, time};
use crate::flight;
use catalogue::tr;
use client::{Client, Event, Holding};
use drawing::geometry::rect_of;
use editor::{Camera, Command, Tool};
use protocol::region::Bounds;
use protocol::session::{Answer, Member, Role, Seat};
use std::cell::Cell;

elements! { replay_tour, skip_tour, tour_caption, visit_someone }

const FLYING_MS: f64 = 1900.0;
/// Long enough to read a caption, which is already up during the flight to its stop.
const STAYING_MS: f64 = 1300.0;
const FIRST_STAY_MS: f64 = 2400.0;
/// A stay begins once its view is drawn, or after this long.
const LOADING_MS: f64 = 4000.0;
/// A hidden tab gets no frames, and its tour waits for the person.
const LONGEST_FRAME_MS: f64 = 250.0;

/// What the listeners ask of the panel.
#[derive(Clone, Copy)]
enum Action {
    /// The tab has been opened on a link with a tour.
    Arrive,
    Replay,
    Skip,
    Visit,
    Stop,
}

enum Phase {
    Flying { from: Camera },
    Loading,
    Staying,
}

/// It rests at its last stop, and keeps that clear of the controls until the person takes over.
struct Trip {
    stops: Vec<Bounds>,
    index: usize,
    phase: Phase,
    /// Time in this phase.
    elapsed: f64,
    frame_at: f64,
    fit: CameraFit,
}

pub struct Tour {
    action: &'static Cell<Option<Action>>,
    shows_xray: &'static Cell<bool>,
    /// The stops are kept in the tab under this name, since the address bar drops them.
    stored_as: String,
    /// What the address said, until it has been acted on.
    arrived_with: &'static Cell<Option<String>>,
    stops: Vec<Bounds>,
    trip: Option<Trip>,
    visited: Option<Seat>,
    objects_on_board: Option<u64>,
}

/// Call it before anything that rewrites the address.
pub fn mount(app: App, shows_xray: &'static Cell<bool>) -> Tour {
    UI.look_up();
    let (action, arrived_with) = (leak(Cell::new(None)), leak(Cell::new(None)));
    let read_address = move || {
        if let Some(tour) = flight::tour_in(&address()) {
            arrived_with.set(Some(tour.to_owned()));
            action.set(Some(Action::Arrive));
        }
    };
    read_address();
    dom::on(&dom::window(), "popstate", move |_: web_sys::Event| read_address());
    for name in ["pointerdown", "keydown", "wheel"] {
        dom::on_capture(&dom::window(), name, move |event: web_sys::Event| {
            // Stopping would hide the button before its click.
            if dom::closest(&event, "#skip-tour").is_none() {
                action.set(Some(Action::Stop));
            }
        });
    }
    app.on_click(&UI.replay_tour, move |_| action.set(Some(Action::Replay)));
    app.on_click(&UI.skip_tour, move |_| action.set(Some(Action::Skip)));
    app.on_click(&UI.visit_someone, move |_| action.set(Some(Action::Visit)));

    let stored_as = format!("quadboard.tour.{}", app.read(|board| board.link.board));
    let stops = Storage::Tab.get(&stored_as).and_then(|text| flight::parse_stops(&text));
    Tour {
        action,
        shows_xray,
        stored_as,
        arrived_with,
        stops: stops.unwrap_or_default(),
        trip: None,
        visited: None,
        objects_on_board: None,
    }
}

fn wants_less_motion() -> bool {
    let query = dom::window().match_media("(prefers-reduced-motion: reduce)");
    query.ok().flatten().is_some_and(|query| query.matches())
}

/// The others who may draw, from the relay's sample. A script that fills the board looks nowhere.
fn artists(client: &Client) -> impl Iterator<Item = &Member> {
    let others = client.roster().1.iter().filter(|member| member.person != client.person());
    others.filter(|member| member.role != Role::View && member.viewport.width() > 1)
}

impl Trip {
    fn new(stops: Vec<Bounds>, phase: Phase) -> Self {
        let fit = CameraFit::default();
        Self { stops, index: 0, phase, elapsed: 0.0, frame_at: time::of_frame(), fit }
    }

    fn take_off(board: &Board) -> Phase {
        match wants_less_motion() {
            true => Phase::Loading,
            false => Phase::Flying { from: board.editor.camera() },
        }
    }

    fn is_at_last_stop(&self) -> bool {
        self.index + 1 == self.stops.len()
    }

    /// Moves on by one frame.
    fn advance(&mut self, board: &mut Board) {
        let now = time::of_frame();
        self.elapsed += (now - std::mem::replace(&mut self.frame_at, now)).min(LONGEST_FRAME_MS);
        let stay = if self.index == 0 { FIRST_STAY_MS } else { STAYING_MS };
        let next = match self.phase {
            Phase::Flying { from } => {
                let area = rect_of(self.stops[self.index]);
                let to = camera_fit::fit(board.editor.camera(), area, false);
                let camera = flight::between(from, to, self.elapsed / FLYING_MS);
                board.run(Command::JumpTo { centre: camera.centre(), zoom: camera.zoom() });
                (self.elapsed >= FLYING_MS).then_some(Phase::Loading)
            }
            _ if self.is_at_last_stop() || board.client.seat().is_none() => return,
            Phase::Loading => {
                (!board.is_loading() || self.elapsed >= LOADING_MS).then_some(Phase::Staying)
            }
            Phase::Staying if self.elapsed >= stay => {
                self.index += 1;
                Some(Self::take_off(board))
            }
            Phase::Staying => None,
        };
        if let Some(phase) = next {
            (self.phase, self.elapsed) = (phase, 0.0);
        }
        board.request_frame();
    }
}

impl Tour {
    fn act(&mut self, board: &mut Board, action: Action) {
        let last_stop = || Some(Trip::new(vec![*self.stops.last()?], Phase::Loading));
        self.trip = match action {
            Action::Arrive if wants_less_motion() => last_stop(),
            Action::Skip => last_stop(),
            Action::Arrive | Action::Replay if self.stops.is_empty() => None,
            Action::Arrive => Some(Trip::new(self.stops.clone(), Phase::Loading)),
            Action::Replay => Some(Trip::new(self.stops.clone(), Trip::take_off(board))),
            Action::Visit => self.next_artist(board).map(|member| {
                self.visited = Some(member.seat);
                Trip::new(vec![member.viewport], Trip::take_off(board))
            }),
            Action::Stop => None,
        };
        board.request_frame();
    }

    /// Each in turn, but not those in view while anyone is elsewhere.
    fn next_artist<'a>(&self, board: &'a Board) -> Option<&'a Member> {
        let view = board.client.viewport();
        artists(&board.client).min_by_key(|member| {
            (member.viewport.intersects(view), Some(member.seat) <= self.visited, member.seat)
        })
    }

    fn caption(&self, client: &Client) -> Option<String> {
        let trip = self.trip.as_ref().filter(|trip| !trip.is_at_last_stop())?;
        let times = (trip.stops[0].width() / trip.stops[trip.index].width().max(1)) as u64;
        let has_pictures = client.regions().any(|(_, it)| matches!(it, Holding::Overview { .. }));
        Some(match (trip.index, self.objects_on_board) {
            (0, None) => tr!("tour-start"),
            (0, Some(count)) if has_pictures => tr!("tour-pictures", count),
            (0, Some(count)) => tr!("tour-whole", count),
            (index, _) if index + 2 == trip.stops.len() && times > 1 => tr!("tour-closest", times),
            _ => tr!("tour-closer"),
        })
    }
}

impl Panel for Tour {
    fn refresh(&mut self, board: &mut Board) {
        if let Some(text) = self.arrived_with.take() {
            self.stops = flight::parse_stops(&text).unwrap_or_default();
            Storage::Tab.set(&self.stored_as, &text);
            if !self.stops.is_empty() {
                self.shows_xray.set(true);
                // With the pen, the touch that ends the flight would leave a mark.
                board.run(Command::UseTool(Tool::Hand));
            }
        }
        if let Some(action) = self.action.take() {
            self.act(board, action);
        }
        if board.client.lesson().is_led() && board.slides.is_following {
            self.trip = None;
        }
        dom::set_message(&UI.tour_caption, self.caption(&board.client).as_deref());
        dom::set_shown(&UI.replay_tour, !self.stops.is_empty());
        dom::set_shown(&UI.visit_someone, artists(&board.client).next().is_some());
        if let Some(trip) = &mut self.trip
            && !matches!(trip.phase, Phase::Flying { .. })
        {
            trip.fit.hold(board, Some(trip.stops[trip.index]), true);
        }
    }

    fn paint(&mut self, board: &mut Board) {
        if let Some(trip) = self.trip.as_mut().filter(|_| self.action.get().is_none()) {
            trip.advance(board);
        }
    }

    fn handle_event(&mut self, _: &mut Board, event: &Event) {
        // The X-ray asks.
        if let Event::Answer { answer: Answer::Pulse { objects, .. }, .. } = *event {
            self.objects_on_board = Some(objects);
        }
    }
}
