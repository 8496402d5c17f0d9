//! An open board, and the loop that drives it.
//!
//! Everything that changes the board goes through [`App::with`], which then stores and sends what
//! the change produced, refreshes the panels and asks for a frame.

use super::connection::Connection;
use super::device::Device;
use super::keys::{self, Arrival, Keys};
use super::outbox::Outbox;
use super::{input, media, panels, person, theme, toast};
use crate::browser::{self, dom, time};
use crate::render::{Fonts, Renderer};
use client::{Client, Config, Event};
use editor::{Command, Editor, Input, Key, Request};
use protocol::board::Millis;
use protocol::region::Bounds;
use protocol::session::Link;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use wasm_bindgen::JsCast;
use web_sys::EventTarget;

/// How often timers are looked at when nothing else happens.
const HEARTBEAT_MS: u32 = 200;

/// A part of the page round the board. Its methods get the board, so they must not call
/// [`App::with`]; its listeners, added with [`App::on`], may.
pub trait Panel {
    /// Called after every change and every frame, and a few times a second. Keep it cheap.
    fn refresh(&mut self, board: &mut Board);

    /// Called once a frame, for a panel with a canvas of its own.
    fn paint(&mut self, _board: &mut Board) {}

    fn handle_event(&mut self, _board: &mut Board, _event: &Event) {}

    fn handle_request(&mut self, _board: &mut Board, _request: &Request) {}

    /// Gets the keys that the editor had no use for. Returns whether it used this one.
    fn handle_key(&mut self, _board: &mut Board, _key: &Key) -> bool {
        false
    }
}

pub struct Board {
    pub editor: Editor,
    pub client: Client,
    pub renderer: Renderer,
    /// The link that the page was opened with, and the key that it is using now.
    pub link: Link,
    pub keys: Keys,
    pub(super) connection: Connection,
    pub(super) outbox: Outbox,
    /// The camera may yet move by itself, to where the board's content is.
    pub(super) finding_content: bool,
    /// Whether the relay that served the page is known to answer, while another has the socket.
    pub(super) home_answers: bool,
    pub(super) has_unsaved_title: bool,
    /// How many drops or pastes of files are still being read.
    pub files_being_read: u32,
    /// The admission, and whether it allowed writing, that the outbox last heard of.
    access: (u32, bool),
    wants_frame: bool,
}

impl Board {
    pub fn now(&self) -> Millis {
        self.client.now()
    }

    pub fn run(&mut self, command: Command) {
        let now = self.now();
        self.editor.run(&mut self.client, now, command);
        self.request_frame();
    }

    /// Whether part of what should be in view has yet to be drawn.
    pub fn is_loading(&self) -> bool {
        self.finding_content || self.renderer.is_loading(&self.editor)
    }

    /// What to call a file of this board, without its extension.
    pub fn file_name(&self) -> String {
        let title = self.client.facts().map(|facts| facts.title.clone());
        title.filter(|title| !title.is_empty()).unwrap_or_else(|| "Board".into())
    }

    /// Asks for another frame, and so another [`Panel::refresh`].
    pub fn request_frame(&mut self) {
        self.wants_frame = true;
    }

    /// The address of something on the relay that is in use.
    pub fn relay_url(&self, path: &str) -> String {
        format!("{}{path}", self.connection.relay())
    }

    /// How often a relay has let this page in.
    pub fn admissions(&self) -> u32 {
        self.connection.admissions()
    }

    /// Where to open another page, ending with a slash. The relay that served this one is best, since
    /// a browser keeps each address's keys and lists apart.
    pub fn page_base(&self) -> String {
        if self.home_answers { super::home_url() } else { self.relay_url("") }
    }
}

/// A handle to the open board, for listeners and tasks to keep.
#[derive(Clone)]
pub struct App(Rc<Shared>);

struct Shared {
    board: RefCell<Board>,
    panels: RefCell<Vec<Box<dyn Panel>>>,
    frame_requested: Cell<bool>,
}

impl App {
    pub(super) fn open(Arrival { link, ring, has_lapsed }: Arrival, device: Device) -> Self {
        super::show_page("board");
        let config = Config {
            board: link.board,
            key: link.key,
            secret: person::secret(),
            seed: u64::from_le_bytes(browser::random()),
            name: person::own_name(),
        };
        let board = Board {
            editor: Editor::new(input::surface_size(), Rc::new(Fonts)),
            client: Client::new(config, time::now()),
            renderer: Renderer::new(theme::current()),
            connection: Connection::new(super::home_url()),
            outbox: Outbox::new(device.clone(), &link),
            keys: Keys::new(&link, ring),
            link,
            finding_content: true,
            home_answers: false,
            has_unsaved_title: false,
            files_being_read: 0,
            access: (0, false),
            wants_frame: true,
        };
        let (panels, frame_requested) = Default::default();
        let app = Self(Rc::new(Shared { board: RefCell::new(board), panels, frame_requested }));

        let panels = panels::mount(&app, &device);
        app.0.panels.replace(panels);
        input::mount(&app);
        app.listen_for_repaints();
        super::connection::mount(&app);
        let beating = app.clone();
        time::every(HEARTBEAT_MS, move || {
            beating.turn(|board| board.wants_frame |= board.renderer.is_loading(&board.editor));
        });
        app.with(|_| ());
        let _ = dom::by_id("surface").focus();
        if has_lapsed {
            toast(
                "This tab has forgotten the link that it was opened with. To do more than watch, open that link again.",
            );
        }
        app
    }

    /// Changes the board, then acts on what that did.
    pub fn with<T>(&self, change: impl FnOnce(&mut Board) -> T) -> T {
        self.turn(|board| {
            board.request_frame();
            change(board)
        })
    }

    pub fn read<T>(&self, look: impl FnOnce(&Board) -> T) -> T {
        look(&self.0.board.borrow())
    }

    pub fn run(&self, command: Command) {
        self.with(|board| board.run(command));
    }

    /// Listens for as long as the page lives. An event that a panel causes while it has the board,
    /// as by moving the focus, is handled just afterwards.
    pub fn on<E: JsCast + 'static>(
        &self,
        target: &EventTarget,
        name: &str,
        handler: impl Fn(&Self, E) + 'static,
    ) {
        let handler = move |app: &Self, event: web_sys::Event| handler(app, event.unchecked_into());
        self.listen(target, name, Rc::new(handler));
    }

    fn listen(&self, target: &EventTarget, name: &str, handler: Rc<Listener>) {
        let app = self.clone();
        dom::on(target, name, move |event| {
            if app.0.board.try_borrow_mut().is_ok() {
                return handler(&app, event);
            }
            let (app, handler) = (app.clone(), handler.clone());
            wasm_bindgen_futures::spawn_local(async move { handler(&app, event) });
        });
    }

    pub fn on_click(&self, id: &str, handler: impl Fn(&mut Board) + 'static) {
        self.on(&dom::by_id(id), "click", move |app, _: web_sys::Event| app.with(&handler));
    }

    /// Returns whether the editor used any of the input.
    pub(super) fn input(&self, inputs: impl IntoIterator<Item = Input>) -> bool {
        self.with(|Board { editor, client, .. }| {
            let now = client.now();
            inputs.into_iter().fold(false, |used, input| editor.handle(client, now, input) | used)
        })
    }

    pub(super) fn shortcut(&self, key: &Key) -> bool {
        self.with(|board| {
            self.0.panels.borrow_mut().iter_mut().any(|panel| panel.handle_key(board, key))
        })
    }

    /// Takes a frame from the relay. Many may come between two paints, so panels wait for the next.
    pub(super) fn receive(&self, frame: &[u8]) {
        let board = &mut *self.0.board.borrow_mut();
        board.client.tick(time::now());
        board.client.handle_frame(frame);
        board.request_frame();
        self.settle(board);
    }

    /// As [`Self::with`], for a change that needs no painting.
    pub(super) fn turn<T>(&self, change: impl FnOnce(&mut Board) -> T) -> T {
        let board = &mut *self.0.board.borrow_mut();
        board.client.tick(time::now());
        let result = change(board);
        self.settle(board);
        self.refresh_panels(board);
        result
    }

    fn refresh_panels(&self, board: &mut Board) {
        self.0.panels.borrow_mut().iter_mut().for_each(|panel| panel.refresh(board));
        self.settle(board);
    }

    /// Hands out what the editor and the client have produced, until neither has more.
    fn settle(&self, board: &mut Board) {
        let panels = &mut *self.0.panels.borrow_mut();
        keys::review(board);
        loop {
            if let Some(event) = board.client.poll_event() {
                self.handle_event(board, &event);
                panels.iter_mut().for_each(|panel| panel.handle_event(board, &event));
            } else if let Some(request) = board.editor.poll_request() {
                panels.iter_mut().for_each(|panel| panel.handle_request(board, &request));
            } else if board.client.viewport() != board.editor.camera().view_bounds() {
                board.client.look_at(board.editor.camera().view_bounds());
            } else {
                break;
            }
        }
        board.outbox.flush(self, &board.client);
        board.connection.drive(self, &mut board.client);
        // Other tabs may have left work that this one can now send.
        let access = (board.admissions(), board.client.facts().is_some_and(|it| it.may_write));
        if std::mem::replace(&mut board.access, access) != access {
            board.outbox.read_again();
        }
        media::fetch_wanted(self, board);
        if board.wants_frame && !self.0.frame_requested.replace(true) {
            let app = self.clone();
            time::next_frame(move || app.frame());
        }
    }

    fn handle_event(&self, board: &mut Board, event: &Event) {
        board.request_frame();
        board.renderer.handle_event(event);
        board.outbox.handle_event(event);
        match event {
            Event::Answer { number, answer } => {
                let now = board.now();
                board.editor.handle_answer(&mut board.client, now, *number, answer);
            }
            Event::Disconnect => board.connection.close(&mut board.client),
            _ => {}
        }
    }

    fn frame(&self) {
        let board = &mut *self.0.board.borrow_mut();
        let now = time::now();
        board.client.tick(now);
        let gliding = board.editor.tick(&mut board.client, now);
        self.settle(board);
        board.wants_frame = board.renderer.draw(&board.editor, &mut board.client) || gliding;
        self.0.panels.borrow_mut().iter_mut().for_each(|panel| panel.paint(board));
        self.0.frame_requested.set(false);
        self.refresh_panels(board);
    }

    fn listen_for_repaints(&self) {
        let on = |target: &EventTarget, name, act: fn(&mut Renderer)| {
            self.on(target, name, move |app, _: web_sys::Event| app.with(|b| act(&mut b.renderer)));
        };
        on(&dom::window(), "themechange", |renderer| renderer.set_theme(theme::current()));
        on(&dom::window(), "fontchange", |renderer| renderer.repaint(Bounds::EVERYWHERE));
        on(&dom::by_id("settled-layer"), "contextrestored", Renderer::start_afresh);
    }
}

type Listener = dyn Fn(&App, web_sys::Event);
