//! Presenting and following: which part of the board this window is held on, and why.

use super::resume::{self, Position};
use crate::app::{App, Board, Panel, changed};
use crate::browser::{dom, elements, leak};
use crate::panels::camera_fit::CameraFit;
use crate::slides::Deck;
use crate::widgets::click_guard;
use crate::widgets::toast::toast;
use catalogue::tr;
use client::Client;
use editor::Command;
use protocol::board::Millis;
use protocol::region::Bounds;
use protocol::session::Seat;
use protocol::session::lesson::{Named, OnSlide};
use std::cell::RefCell;
use web_sys::HtmlElement;

elements! {
    following_bar, pen_present, presenting_bar, resume_following, start_presenting, stop_following,
    stop_presenting, surface,
}

/// A relay that has restarted has heard from the presenter again within this time.
const PRESENTER_RETURNS_MS: Millis = 10_000;

#[derive(Default)]
struct State {
    is_projector: bool,
    camera_fit: CameraFit,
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
    presenting: bool,
    following: Option<(String, bool)>,
}

pub struct Presenting(&'static RefCell<State>);

pub fn mount(app: App, is_projector: bool) -> Presenting {
    UI.look_up();
    let Position { presenter, looking_away, slide, on_slide } =
        app.with(resume::restore).unwrap_or_default();
    app.with(|board| {
        // A link to another place may have been pasted over this one.
        let is_there = slide.is_some_and(|it| it.1.intersects(board.editor.camera().view_bounds()));
        let stays = is_there || board.link.at.is_none() || board.client.lesson().presenting;
        board.slides.deck = Deck::resumed(slide, on_slide && stays);
    });
    let state = leak(RefCell::new(State {
        is_projector,
        camera_fit: CameraFit::new(is_projector),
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
            let starts = !board.client.lesson().presenting;
            board.client.present(starts);
            if starts {
                board.slides.deck.step(board.editor.camera().view_bounds(), 0);
            }
        });
    }
    on_click(&UI.stop_presenting, |_, board| board.client.present(false));
    on_click(&UI.stop_following, State::look_away);
    on_click(&UI.resume_following, |state, _| state.looking_away = false);
    on(&dom::window(), "pagehide", |state, board| resume::keep(board, state.position(board)));
    on(&dom::window(), "pageshow", |_, board| resume::forget(board));
    // This hears of a press before the editor, which would stop a glide halfway.
    on(&UI.surface, "pointerdown", |state, board| state.camera_fit.finish_glide(board));
    Presenting(state)
}

/// What a window that is held on a slide shows.
fn area_of(slide: OnSlide) -> Bounds {
    slide.frame.grown(slide.frame.longest_side() / 40)
}

impl State {
    fn position(&self, board: &Board) -> Position {
        Position {
            presenter: self.presenter.clone(),
            looking_away: self.looking_away,
            slide: board.slides.deck.current(),
            on_slide: board.slides.deck.shown().is_some(),
        }
    }

    fn stop_following(&mut self, board: &mut Board) {
        if board.client.lesson().followed.is_some() {
            board.client.follow(None);
        }
        self.leader = None;
    }

    fn look_away(&mut self, board: &mut Board) {
        board.slides.deck.leave();
        self.go_own_way(board);
    }

    fn go_own_way(&mut self, board: &mut Board) {
        self.stop_following(board);
        self.camera_fit.release();
        self.looking_away = !self.is_projector;
    }

    /// The presenter, unless that is this page, now or before it was last closed.
    fn other_presenter<'a>(&self, client: &'a Client) -> Option<&'a Named> {
        let lesson = client.lesson();
        let (seat, who) = lesson.presenter.as_ref()?;
        let was_here = who.person == client.person() && lesson.presenter_is_away;
        let is_here = lesson.presenting || self.seated.is_some_and(|(own, _)| own == *seat);
        (self.is_projector || !is_here && !was_here).then_some(who)
    }

    /// What someone else is showing, if this window goes with them.
    fn followed(&self, client: &Client) -> Option<(Option<Bounds>, Option<OnSlide>)> {
        let lesson = client.lesson();
        if let Some((_, area)) = lesson.followed {
            return Some((area, lesson.leaders_slide));
        }
        self.other_presenter(client).filter(|_| !self.looking_away && !lesson.presenting)?;
        Some((lesson.presenters_view, lesson.presenters_slide))
    }

    /// The area that the window should show, and the slide that it is.
    fn target(&self, board: &mut Board) -> (Option<Bounds>, Option<OnSlide>) {
        let (followed, list) = (self.followed(&board.client), &mut board.slides);
        let was_following = std::mem::replace(&mut list.is_following, followed.is_some());
        if let Some((area, slide)) = followed {
            list.deck.leave();
            slide.inspect(|slide| list.deck.follow(slide.frame));
            return (area, slide);
        }
        // When a talk ends, its followers stay on the last slide, and can page on from there.
        if was_following && !self.looking_away && board.client.lesson().slide.is_some() {
            list.deck.stay();
        }
        let slide = list.deck.shown();
        let area = slide.map(area_of);
        // A brush of the trackpad must not show the class the next slide.
        let near = list.deck.near(board.editor.camera().view_bounds());
        (area, slide.or(near.filter(|_| board.client.lesson().presenting)))
    }

    fn notice_changes(&mut self, board: &mut Board) {
        let has_moved = board.editor.take_user_moved_camera();
        if board.slides.deck.take_turned() {
            self.go_own_way(board);
        } else if has_moved {
            self.look_away(board);
        }
        let (lesson, now) = (board.client.lesson(), board.now());
        let gone = std::mem::replace(&mut self.leader, lesson.leader.clone());
        if let Some(who) = gone.filter(|_| lesson.followed.is_none()) {
            toast(&tr!("person-left", name = who.name));
        }
        let has_stopped =
            std::mem::replace(&mut self.was_presenting, lesson.presenting) && !lesson.presenting;
        if let Some(who) = self.other_presenter(&board.client).filter(|_| has_stopped) {
            toast(&tr!("presenter-replaced", name = who.name));
        }

        // What a page without a connection knows of the lesson is no news.
        let Some(seat) = board.client.seat() else { return };
        let (_, seated_at) = self.seated.filter(|own| own.0 == seat).unwrap_or((seat, now));
        self.seated = Some((seat, seated_at));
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
        let presenting = lesson.presenting;
        if !changed(&mut self.shown, Bars { presenting, following: following.clone() }) {
            return;
        }
        dom::set_message(&UI.following_bar, following.as_ref().map(|(words, _)| words.as_str()));
        let is_following = following.is_some_and(|(_, is_following)| is_following);
        // Each of these appears where the button that does the opposite was.
        for (button, shown) in [
            (&UI.stop_following, is_following),
            (&UI.resume_following, !is_following),
            (&UI.stop_presenting, presenting),
        ] {
            let appears = shown && button.hidden();
            dom::set_shown(button, shown);
            if appears {
                click_guard::pause_buttons(vec![button.clone()]);
            }
        }

        dom::set_shown(&UI.presenting_bar, presenting);
        dom::set_state(&UI.start_presenting, "aria-pressed", presenting);
    }
}

impl Panel for Presenting {
    fn refresh(&mut self, board: &mut Board) {
        let state = &mut *self.0.borrow_mut();
        state.notice_changes(board);
        // The bars go first, so that the area is fitted round them.
        state.show_bars(&board.client);
        let (area, slide) = state.target(board);
        // Passing on the area, not the window round it, keeps a chain of followers from zooming out.
        board.client.focus_on(area);
        let is_slide = slide.is_some_and(|it| area == Some(area_of(it)));
        state.camera_fit.hold(board, area, is_slide);
        // The window moves first, or the regions that were fetched ahead for it would be let go.
        if slide != board.client.lesson().slide {
            board.client.look_at(board.editor.camera().view_bounds());
            board.client.stand_on(slide);
        }
    }

    fn paint(&mut self, board: &mut Board) {
        let state = &mut *self.0.borrow_mut();
        if state.camera_fit.has_strayed(board) {
            state.look_away(board);
        }
    }
}
