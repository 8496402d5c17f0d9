//! Presenting and following: which part of the board this window is held on, and why.

use super::show_bar;
use crate::browser::dom;
use crate::editor::{Camera, Command, Key};
use crate::page::panels::changed;
use crate::page::{App, Board, Panel, toast};
use crate::slides;
use drawing::geometry::rect_of;
use protocol::board::{Millis, Text};
use protocol::region::Bounds;
use protocol::session::{Answer, Client, Event, Query, Seat};
use std::cell::RefCell;
use std::rc::Rc;
use web_sys::KeyboardEvent;

/// A glide is over well within this time.
const GLIDE_OVER_MS: Millis = 500;
/// For this long a new page may still move by itself, to the board's content.
const ARRIVING_MS: Millis = 2000;
const SLIDES_REFRESH_MS: Millis = 2000;

/// An area that the window was fitted to.
struct Aim {
    area: Bounds,
    camera: Camera,
    at: Millis,
}

#[derive(Default)]
struct State {
    is_projector: bool,
    opened_at: Millis,
    aim: Option<Aim>,
    presenter: Option<Seat>,
    looking_away: bool,
    /// The name of whoever is being followed by choice.
    leader: Option<(Seat, String)>,
    slides: Vec<Bounds>,
    slide: Option<usize>,
    /// Whether the window is still on that slide.
    on_slide: bool,
    slides_asked: Option<(u32, Millis)>,
    shown: Option<Bars>,
}

#[derive(PartialEq)]
struct Bars {
    slides: Option<(Option<usize>, usize)>,
    following: Option<(String, bool)>,
}

pub struct Stage(Rc<RefCell<State>>);

pub fn mount(app: &App, is_projector: bool) -> Stage {
    let opened_at = app.read(Board::now);
    let state = Rc::new(RefCell::new(State { is_projector, opened_at, ..State::default() }));
    let on_click = |id, act: fn(&mut State, &mut Board)| {
        let state = state.clone();
        app.on_click(id, move |board| act(&mut state.borrow_mut(), board));
    };
    for id in ["start-presenting", "pen-present"] {
        on_click(id, |_, board| {
            board.client.follow(None);
            board.client.present(!board.client.lesson().presenting);
        });
    }
    on_click("stop-presenting", |_, board| board.client.present(false));
    on_click("previous-slide", |state, board| state.step(board, -1));
    on_click("next-slide", |state, board| state.step(board, 1));
    on_click("stop-following", State::look_away);
    on_click("resume-following", |state, _| state.looking_away = false);

    // This hears the arrows before the editor, which would pan.
    let stepping = state.clone();
    app.on(&dom::by_id("surface"), "keydown", move |app, event: KeyboardEvent| {
        let by =
            [("ArrowLeft", -1), ("ArrowRight", 1)].into_iter().find(|key| key.0 == event.key());
        let is_free =
            app.read(|board| board.editor.selection().is_empty() && !board.editor.is_busy());
        if let Some((_, by)) = by.filter(|_| is_free && !stepping.borrow().slides.is_empty()) {
            event.prevent_default();
            app.with(|board| stepping.borrow_mut().step(board, by));
        }
    });
    Stage(state)
}

fn name_at(client: &Client, seat: Seat) -> String {
    let sampled = client.roster().1.iter().find(|member| member.seat == seat).map(|m| &m.name);
    let listed = client.lesson().roll.people.iter().find(|listed| listed.seat == seat);
    sampled.or(listed.map(|listed| &listed.who.name)).map_or("someone".into(), String::clone)
}

impl State {
    fn look_away(&mut self, board: &mut Board) {
        if board.client.lesson().followed.is_some() {
            board.client.follow(None);
        }
        (self.leader, self.on_slide, self.aim) = (None, false, None);
        self.looking_away = !self.is_projector;
    }

    fn step(&mut self, board: &mut Board, by: isize) {
        let Some(last) = self.slides.len().checked_sub(1) else { return };
        let next = self.slide.map_or(0, |slide| slide.saturating_add_signed(by).min(last));
        self.look_away(board);
        (self.slide, self.on_slide) = (Some(next), true);
    }

    /// The area that the window should show, and whether it is someone else's choice.
    fn target(&self, client: &Client) -> Option<(Bounds, bool)> {
        let lesson = client.lesson();
        if let Some((_, area)) = lesson.followed {
            return Some((area?, true));
        }
        if lesson.presenting {
            let frame = *self.slides.get(self.slide.filter(|_| self.on_slide)?)?;
            return Some((frame.grown(frame.longest_side() / 40), false));
        }
        let follows = !self.looking_away && self.presenter != client.seat();
        lesson.presenters_view.filter(|_| follows).map(|area| (area, true))
    }

    fn notice_changes(&mut self, board: &mut Board) {
        if board.editor.take_user_moved_camera() {
            self.look_away(board);
        }
        let lesson = board.client.lesson();
        let presenter = lesson.presenter.as_ref().map(|presenter| presenter.0);
        if std::mem::replace(&mut self.presenter, presenter) != presenter {
            self.looking_away = false;
        }
        match (lesson.followed.map(|followed| followed.0), self.leader.take()) {
            (Some(seat), Some(leader)) if leader.0 == seat => self.leader = Some(leader),
            (Some(seat), _) => self.leader = Some((seat, name_at(&board.client, seat))),
            (None, Some((_, name))) if !lesson.presenting => toast(&format!("{name} has left.")),
            (None, _) => {}
        }

        let now = board.now();
        if !board.client.lesson().presenting {
            (self.slides, self.slide, self.slides_asked) = Default::default();
        } else if self.slides_asked.is_none_or(|(_, at)| now.abs_diff(at) >= SLIDES_REFRESH_MS) {
            self.slides_asked = Some((board.client.ask(Query::Frames), now));
        }
    }

    fn steer(&mut self, board: &mut Board) {
        let target = self.target(&board.client);
        // Passing on the area, not the window round it, keeps a chain of followers from zooming out.
        board.client.focus_on(target.map(|(area, _)| area));
        let Some((area, is_led)) = target else { return self.aim = None };
        let camera = board.editor.camera();
        let is_aimed = |aim: &Aim| aim.area == area && aim.camera.size() == camera.size();
        // Moving the paper under someone's pen would spoil their stroke.
        if self.aim.as_ref().is_some_and(is_aimed) || board.editor.is_busy() {
            return;
        }
        let (rect, window) = (rect_of(area), camera.size());
        let camera = match is_led {
            true => {
                let zoom = (window.width / rect.width()).min(window.height / rect.height());
                camera.at(rect.center(), zoom)
            }
            false => camera.fitted(rect, f64::MAX),
        };
        let (centre, zoom, at) = (camera.centre(), camera.zoom(), board.now());
        board.run(match at.abs_diff(self.opened_at) < ARRIVING_MS {
            true => Command::JumpTo { centre, zoom },
            false => Command::GlideTo { centre, zoom },
        });
        self.aim = Some(Aim { area, camera, at });
    }

    fn show_bars(&mut self, client: &Client) {
        let lesson = client.lesson();
        let presenter = lesson.presenter.as_ref().filter(|p| Some(p.0) != client.seat());
        let presenter = presenter.filter(|_| !lesson.presenting);
        let following = match (&self.leader, presenter) {
            (Some((_, name)), _) => Some((format!("Following {name}"), true)),
            (_, Some((_, who))) if self.looking_away => {
                Some((format!("{} is presenting", who.name), false))
            }
            (_, presenter) => presenter.map(|(_, who)| (format!("Following {}", who.name), true)),
        };
        let slides = lesson.presenting.then_some((self.slide, self.slides.len()));
        if !changed(&mut self.shown, Bars { slides, following: following.clone() }) {
            return;
        }
        show_bar("following-bar", following.as_ref().map(|(words, _)| words.as_str()));
        let is_following = following.is_some_and(|(_, is_following)| is_following);
        dom::set_shown(&dom::by_id("stop-following"), is_following);
        dom::set_shown(&dom::by_id("resume-following"), !is_following);

        let (slide, count) = slides.unwrap_or_default();
        dom::set_shown(&dom::by_id("presenting-bar"), slides.is_some());
        dom::set_state(&dom::by_id("start-presenting"), "aria-pressed", slides.is_some());
        dom::set_shown(&dom::by_id("slide-controls"), count > 0);
        let place = slide.map_or("–".into(), |slide| (slide + 1).to_string());
        dom::set_text(&dom::by_id("slide-number"), &format!("{place} / {count}"));
    }
}

impl Panel for Stage {
    fn refresh(&mut self, board: &mut Board) {
        let state = &mut *self.0.borrow_mut();
        state.notice_changes(board);
        state.steer(board);
        state.show_bars(&board.client);
    }

    /// Search and the minimap move the camera too. Only in a frame is a glide sure to have run.
    fn paint(&mut self, board: &mut Board) {
        let (state, camera, now) = (&mut *self.0.borrow_mut(), board.editor.camera(), board.now());
        let has_strayed = |aim: &mut Aim| {
            let off = camera.screen_point(aim.camera.centre()).distance(camera.screen_centre());
            now.abs_diff(aim.at) > GLIDE_OVER_MS && off > 2.0
        };
        if state.aim.take_if(has_strayed).is_some() && now.abs_diff(state.opened_at) > ARRIVING_MS {
            state.look_away(board);
        }
    }

    fn handle_event(&mut self, board: &mut Board, event: &Event) {
        let Event::Answer { number, answer: Answer::Objects { ids, .. } } = event else { return };
        let state = &mut *self.0.borrow_mut();
        if state.slides_asked.is_some_and(|(asked, _)| asked == *number) {
            let frames = ids.iter().filter_map(|&id| board.client.object(id));
            let frames =
                frames.filter_map(|f| Some((f.bounds()?, f.get_or_default::<Text>().content)));
            let current = state.slide.and_then(|slide| state.slides.get(slide).copied());
            state.slides = slides::in_order(frames.collect());
            // A frame that was added or moved must not turn the page.
            let found = state.slides.iter().position(|&slide| Some(slide) == current);
            state.on_slide &= found.is_some();
            state.slide = found.or(state.slide).filter(|&slide| slide < state.slides.len());
        }
    }

    /// These are the keys that a presenter's clicker sends.
    fn handle_key(&mut self, board: &mut Board, key: &Key) -> bool {
        let by = [("PageUp", -1), ("PageDown", 1)].into_iter().find(|(name, _)| *name == key.key);
        by.inspect(|&(_, by)| self.0.borrow_mut().step(board, by)).is_some()
    }
}
