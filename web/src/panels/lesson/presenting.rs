//! Presenting and following: which part of the board this window is held on, and why.

use super::camera_fit::CameraFit;
use super::resume::{self, Position};
use crate::app::{App, Board, Panel, changed};
use crate::browser::{dom, elements, leak};
use crate::slides::Deck;
use crate::widgets::click_guard;
use crate::widgets::toast::toast;
use catalogue::tr;
use client::{Client, Event};
use editor::{Command, Key};
use protocol::board::{Millis, Object};
use protocol::region::Bounds;
use protocol::session::lesson::Named;
use protocol::session::{Answer, Query, Seat};
use std::cell::RefCell;
use web_sys::{HtmlElement, KeyboardEvent};

elements! {
    following_bar, next_slide, pen_present, presenting_bar, previous_slide, resume_following,
    slide_controls, slide_number, start_presenting, stop_following, stop_presenting, surface,
}

const SLIDES_REFRESH_MS: Millis = 2000;
/// A relay that has restarted has heard from the presenter again within this time.
const PRESENTER_RETURNS_MS: Millis = 10_000;
/// What has a use of its own for the arrow keys.
const TAKES_ARROWS: &str = "input, textarea, select, dialog, .menu:not(#lesson, #buzzer)";

#[derive(Default)]
struct State {
    is_projector: bool,
    camera_fit: CameraFit,
    deck: Deck,
    /// The number of the latest query for the frames, and when it was sent.
    slides_asked: Option<(u32, Millis)>,
    /// This page's latest seat, and when it got it.
    seated: Option<(Seat, Millis)>,
    presenter: Option<Named>,
    /// The seat in which this page last heard of a presenter.
    heard_in: Option<Seat>,
    presenter_was_away: bool,
    was_presenting: bool,
    /// This person has moved off the presenter's view.
    looking_away: bool,
    /// Whoever is being followed by choice.
    leader: Option<Named>,
    /// What the bars say.
    shown: Option<Bars>,
}

#[derive(PartialEq)]
struct Bars {
    slides: Option<(Option<usize>, usize)>,
    following: Option<(String, bool)>,
}

pub struct Presenting(&'static RefCell<State>);

pub fn mount(app: App, is_projector: bool) -> Presenting {
    UI.look_up();
    let Position { presenter, looking_away, slide, on_slide } =
        app.with(resume::restore).unwrap_or_default();
    let state = leak(RefCell::new(State {
        is_projector,
        camera_fit: CameraFit::new(is_projector),
        deck: Deck::resumed(slide, on_slide),
        was_presenting: app.read(|board| board.client.lesson().presenting),
        presenter,
        looking_away,
        ..State::default()
    }));
    let on = |target: &web_sys::EventTarget, name, act: fn(&mut State, &mut Board)| {
        app.on(target, name, move |app, _: web_sys::Event| {
            app.with(|board| act(&mut state.borrow_mut(), board));
        });
    };
    let on_click = |button: &HtmlElement, act| on(button, "click", act);
    for button in [&UI.start_presenting, &UI.pen_present] {
        on_click(button, |state, board| {
            state.stop_following(board);
            // Its handles would be on the lectern's screen, and a stray key would change it.
            board.run(Command::Select(Vec::new()));
            board.client.present(!board.client.lesson().presenting);
        });
    }
    on_click(&UI.stop_presenting, |_, board| board.client.present(false));
    on_click(&UI.previous_slide, |state, board| state.step(board, -1));
    on_click(&UI.next_slide, |state, board| state.step(board, 1));
    on_click(&UI.stop_following, State::look_away);
    on_click(&UI.resume_following, |state, _| state.looking_away = false);
    on(&dom::window(), "pagehide", |state, board| resume::keep(board, state.position()));
    on(&dom::window(), "pageshow", |_, board| resume::forget(board));
    // These two hear of input before the editor, which would stop a glide halfway, or nudge.
    on(&UI.surface, "pointerdown", |state, board| state.camera_fit.finish_glide(board));
    app.on(&dom::body(), "keydown", move |app, event: web_sys::Event| {
        let Some(by) = step_of(&event).filter(|_| app.read(|b| state.borrow().has_slides(b)))
        else {
            return;
        };
        event.prevent_default();
        app.with(|board| state.borrow_mut().step(board, by));
    });
    Presenting(state)
}

/// Some clickers send Up and Down.
fn step_of(event: &web_sys::Event) -> Option<isize> {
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

impl State {
    fn position(&self) -> Position {
        Position {
            presenter: self.presenter.clone(),
            looking_away: self.looking_away,
            slide: self.deck.current(),
            on_slide: self.deck.shown().is_some(),
        }
    }

    /// Whether this person is presenting a board that has frames, or may turn out to.
    fn has_slides(&self, board: &Board) -> bool {
        board.client.lesson().presenting && self.deck.count() != Some(0)
    }

    fn stop_following(&mut self, board: &mut Board) {
        if board.client.lesson().followed.is_some() {
            board.client.follow(None);
        }
        self.leader = None;
    }

    fn look_away(&mut self, board: &mut Board) {
        self.stop_following(board);
        self.deck.leave();
        self.camera_fit.release();
        self.looking_away = !self.is_projector;
    }

    fn step(&mut self, board: &mut Board, by: isize) {
        if self.has_slides(board) {
            self.look_away(board);
            self.deck.step(by);
        }
    }

    /// The presenter, unless that is this page, now or before it was last closed.
    fn other_presenter<'a>(&self, client: &'a Client) -> Option<&'a Named> {
        let lesson = client.lesson();
        let (seat, who) = lesson.presenter.as_ref()?;
        let was_here = who.person == client.person() && lesson.presenter_is_away;
        let is_here = lesson.presenting || self.seated.is_some_and(|(own, _)| own == *seat);
        (self.is_projector || !is_here && !was_here).then_some(who)
    }

    /// The area that the window should show.
    fn target(&self, client: &Client) -> Option<Bounds> {
        let lesson = client.lesson();
        if let Some((_, area)) = lesson.followed {
            return area;
        }
        if lesson.presenting {
            let frame = self.deck.shown()?;
            return Some(frame.grown(frame.longest_side() / 40));
        }
        self.other_presenter(client).filter(|_| !self.looking_away)?;
        lesson.presenters_view
    }

    fn notice_changes(&mut self, board: &mut Board) {
        if board.editor.take_user_moved_camera() {
            self.look_away(board);
        }
        let (lesson, now) = (board.client.lesson(), board.now());
        let gone = std::mem::replace(&mut self.leader, lesson.leader.clone());
        if let Some(who) = gone.filter(|_| lesson.followed.is_none()) {
            toast(&tr!("person-left", name = who.name));
        }
        if std::mem::replace(&mut self.was_presenting, lesson.presenting) && !lesson.presenting {
            (self.deck, self.slides_asked) = Default::default();
            if let Some(who) = self.other_presenter(&board.client) {
                toast(&tr!("presenter-replaced", name = who.name));
            }
        }

        // What a page without a connection knows of the lesson is no news.
        let Some(seat) = board.client.seat() else { return };
        let (_, seated_at) = self.seated.filter(|own| own.0 == seat).unwrap_or((seat, now));
        self.seated = Some((seat, seated_at));
        if lesson.presenting
            && self.slides_asked.is_none_or(|(_, at)| now.abs_diff(at) >= SLIDES_REFRESH_MS)
        {
            self.slides_asked = Some((board.client.ask(Query::Frames), now));
        }
        self.notice_presenter(board, now.abs_diff(seated_at) < PRESENTER_RETURNS_MS);
    }

    /// Presenting begins for a person and not for a seat, so one who reconnects drags nobody back.
    fn notice_presenter(&mut self, board: &mut Board, has_just_connected: bool) {
        let lesson = board.client.lesson();
        let presenter = lesson.presenter.as_ref().map(|(_, who)| who.clone());
        if presenter.is_some() {
            self.presenter_was_away = lesson.presenter_is_away;
            self.heard_in = board.client.seat();
        } else if has_just_connected && self.heard_in != board.client.seat() {
            return;
        }
        let before = std::mem::replace(&mut self.presenter, presenter);
        match (before, &self.presenter) {
            (Some(before), Some(now)) if before.person == now.person => {}
            (_, Some(_)) => {
                self.stop_following(board);
                self.looking_away = false;
            }
            (Some(who), None) if who.person != board.client.person() => {
                toast(&match self.presenter_was_away {
                    true => tr!("person-left", name = who.name),
                    false => tr!("presenter-stopped", name = who.name),
                });
            }
            (_, None) => {}
        }
    }

    fn show_bars(&mut self, client: &Client) {
        let lesson = client.lesson();
        let following = |who: &Named, is_away| match is_away {
            true => (tr!("following-waiting", name = who.name), true),
            false => (tr!("following", name = who.name), true),
        };
        let following = match (&lesson.leader, self.other_presenter(client)) {
            (Some(who), _) => Some(following(who, lesson.leader_is_away)),
            (_, Some(who)) if self.looking_away => {
                Some((tr!("presenter-name", name = who.name), false))
            }
            (_, presenter) => presenter.map(|who| following(who, lesson.presenter_is_away)),
        };
        let number = self.deck.current().map(|(number, _)| number);
        let slides = lesson.presenting.then_some((number, self.deck.count().unwrap_or(0)));
        if !changed(&mut self.shown, Bars { slides, following: following.clone() }) {
            return;
        }
        dom::set_message(&UI.following_bar, following.as_ref().map(|(words, _)| words.as_str()));
        let is_following = following.is_some_and(|(_, is_following)| is_following);
        // Each of these appears where the button that does the opposite was.
        for (button, shown) in [
            (&UI.stop_following, is_following),
            (&UI.resume_following, !is_following),
            (&UI.stop_presenting, slides.is_some()),
        ] {
            let appears = shown && button.hidden();
            dom::set_shown(button, shown);
            if appears {
                click_guard::pause_buttons(vec![button.clone()]);
            }
        }

        let (number, count) = slides.unwrap_or_default();
        dom::set_shown(&UI.presenting_bar, slides.is_some());
        dom::set_state(&UI.start_presenting, "aria-pressed", slides.is_some());
        dom::set_shown(&UI.slide_controls, count > 0);
        let place = number.map_or("–".into(), |number| (number + 1).to_string());
        dom::set_text(&UI.slide_number, &format!("{place} / {count}"));
    }
}

impl Panel for Presenting {
    fn refresh(&mut self, board: &mut Board) {
        let state = &mut *self.0.borrow_mut();
        state.notice_changes(board);
        // The bars go first, so that the area is fitted round them.
        state.show_bars(&board.client);
        let area = state.target(&board.client);
        // Passing on the area, not the window round it, keeps a chain of followers from zooming out.
        board.client.focus_on(area);
        state.camera_fit.hold(board, area);
    }

    fn paint(&mut self, board: &mut Board) {
        let state = &mut *self.0.borrow_mut();
        if state.camera_fit.has_strayed(board) {
            state.look_away(board);
        }
    }

    fn handle_event(&mut self, board: &mut Board, event: &Event) {
        let Event::Answer { number, answer: Answer::Objects { ids, .. } } = event else { return };
        let state = &mut *self.0.borrow_mut();
        if state.slides_asked.is_some_and(|(asked, _)| asked == *number) {
            let frames = ids.iter().filter_map(|&id| board.client.object(id));
            let frames = drawing::slides::in_order(frames).into_iter();
            state.deck.list(frames.filter_map(Object::bounds).collect());
        }
    }

    /// These are the keys that most clickers send.
    fn handle_key(&mut self, board: &mut Board, key: &Key) -> bool {
        let by = [("PageUp", -1), ("PageDown", 1)].into_iter().find(|(name, _)| *name == key.key);
        by.inspect(|&(_, by)| self.0.borrow_mut().step(board, by)).is_some()
    }
}
