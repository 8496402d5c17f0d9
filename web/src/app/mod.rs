//! An open board, and the loop that drives it.
//!
//! Everything that changes the board goes through [`App::with`], which then stores and sends what
//! the change produced, refreshes the panels and asks for a frame.

mod api;
mod board;
mod connection;
mod keys;
pub mod media;
pub mod outbox;
mod panel;
mod slide_list;

pub use board::{Board, view_of};
pub use panel::{Panel, changed, is_letter};

use crate::browser::http::Transfer;
use crate::browser::socket::SocketEvent;
use crate::browser::{dom, elements, leak, time};
use crate::device::database::Device;
use crate::keyring::Keyring;
use crate::render::{Canvas, Fonts, Renderer};
use crate::widgets::{layout, theme};
use api::Api;
use editor::{Command, Input, Key};
use protocol::region::Bounds;
use protocol::session::Link;
use std::cell::{Cell, RefCell};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::EventTarget;

elements! { live_layer: Canvas, settled_layer: Canvas }

/// How often timers are looked at when nothing else happens.
const HEARTBEAT_MS: u32 = 200;
/// How long to wait for this person's last edits to be saved, which may take a failover.
const SAVING_WAIT_MS: u32 = 30_000;
const POLL_MS: u32 = 50;

/// A handle to the open board, for listeners and tasks to keep.
#[derive(Clone, Copy)]
pub struct App(&'static Shared);

struct Shared {
    board: RefCell<Board>,
    panels: RefCell<Vec<Box<dyn Panel>>>,
    frame_requested: Cell<bool>,
}

impl App {
    /// Nothing happens until [`Self::start`].
    pub fn new(link: Link, ring: Option<Keyring>, device: Device) -> Self {
        UI.look_up();
        let (settled, live) =
            (Canvas::of(UI.settled_layer.clone(), true), Canvas::of(UI.live_layer.clone(), false));
        let renderer = Renderer::new(settled, live, theme::current());
        let board = RefCell::new(Board::new(link, ring, device, renderer, layout::board_size()));
        Self(leak(Shared { board, panels: RefCell::default(), frame_requested: Cell::default() }))
    }

    pub fn start(self, panels: Vec<Box<dyn Panel>>) {
        self.0.panels.replace(panels);
        self.listen_to_browser();
        time::every(HEARTBEAT_MS, move || {
            self.update(|board| board.wants_frame |= board.renderer.is_loading(&board.editor));
        });
        self.with(|_| ());
    }

    pub fn api(self) -> Api {
        Api::new(&self.0.board)
    }

    /// Changes the board, then acts on what that did.
    pub fn with<T>(self, change: impl FnOnce(&mut Board) -> T) -> T {
        self.update(|board| {
            board.request_frame();
            change(board)
        })
    }

    pub fn read<T>(self, look: impl FnOnce(&Board) -> T) -> T {
        look(&self.0.board.borrow())
    }

    /// For a request that must find this person's edits on the relay. Says whether they are.
    pub async fn until_saved(self, request: &Transfer) -> bool {
        let is_saved = || self.read(|board| board.client.unsaved_edits() == 0);
        for _ in 0..SAVING_WAIT_MS / POLL_MS {
            if request.is_cancelled() || is_saved() {
                break;
            }
            time::sleep(POLL_MS).await;
        }
        is_saved()
    }

    pub fn run(self, command: Command) {
        self.with(|board| board.run(command));
    }

    /// Listens for as long as the page lives. An event that a panel causes while it has the board,
    /// as by moving the focus, is handled just afterwards.
    pub fn on<E: JsCast + 'static>(
        self,
        target: &EventTarget,
        name: &str,
        handler: impl Fn(Self, E) + 'static,
    ) {
        let handler = leak(handler);
        dom::on(target, name, move |event: E| {
            if self.0.board.try_borrow_mut().is_ok() {
                return handler(self, event);
            }
            spawn_local(async move { handler(self, event) });
        });
    }

    pub fn on_click(self, button: &EventTarget, handler: impl Fn(&mut Board) + 'static) {
        self.on(button, "click", move |app, _: web_sys::Event| app.with(&handler));
    }

    /// Returns whether the editor used any of the input.
    pub fn input(self, inputs: impl IntoIterator<Item = Input>) -> bool {
        self.with(|Board { editor, client, .. }| {
            let now = client.now();
            inputs.into_iter().fold(false, |used, input| editor.handle(client, now, input) | used)
        })
    }

    pub fn shortcut(self, key: &Key) -> bool {
        self.with(|board| {
            self.0.panels.borrow_mut().iter_mut().any(|panel| panel.handle_key(board, key))
        })
    }

    /// Takes a frame from the relay. Many may come between two paints, so panels wait for the next.
    fn receive(self, frame: &[u8]) {
        let board = &mut *self.0.board.borrow_mut();
        board.client.tick(time::now());
        board.client.handle_frame(frame);
        board.request_frame();
        self.dispatch(board);
    }

    /// As [`Self::with`], for a change that needs no painting.
    fn update<T>(self, change: impl FnOnce(&mut Board) -> T) -> T {
        let board = &mut *self.0.board.borrow_mut();
        board.client.tick(time::now());
        let result = change(board);
        self.dispatch(board);
        self.refresh_panels(board);
        result
    }

    fn refresh_panels(self, board: &mut Board) {
        self.0.panels.borrow_mut().iter_mut().for_each(|panel| panel.refresh(board));
        self.dispatch(board);
    }

    /// Hands out what the editor and the client have produced, until neither has more.
    fn dispatch(self, board: &mut Board) {
        let panels = &mut *self.0.panels.borrow_mut();
        if let Some(key) = board.keys.review(&mut board.client, board.link.key) {
            (board.link.key, board.outbox.key) = (key, key);
        }
        loop {
            if let Some(event) = board.client.poll_event() {
                board.handle_event(&event);
                panels.iter_mut().for_each(|panel| panel.handle_event(board, &event));
            } else if let Some(request) = board.editor.poll_request() {
                panels.iter_mut().for_each(|panel| panel.handle_request(board, &request));
            } else if board.client.viewport() != board.editor.camera().view_bounds() {
                board.client.look_at(board.editor.camera().view_bounds());
            } else {
                break;
            }
        }
        board.slides.settle(&board.client);
        // An edit is queued for the device before it is sent to a relay.
        self.start_tasks(board);
        board.connection.drive(&mut board.client, move |event| match event {
            SocketEvent::Opened => self.with(|_| ()),
            SocketEvent::Frame(frame) => self.receive(&frame),
            SocketEvent::Closed => self.with(|board| board.connection.close(&mut board.client)),
        });
        board.notice_access();
        if board.wants_frame && !self.0.frame_requested.replace(true) {
            time::next_frame(move || self.frame());
        }
    }

    /// Starts the reads, writes and downloads that the board's parts are waiting for.
    fn start_tasks(self, board: &mut Board) {
        let Board { outbox, client, renderer, .. } = board;
        for task in outbox.records.flush(client.now()) {
            spawn_local(async move {
                let outcome = task.await;
                self.update(|board| board.outbox.records.finish(outcome, board.client.now()));
            });
        }
        for (id, file) in outbox.uploads.take_due(client) {
            let api = self.api();
            let upload = async move { api.fetch("PUT", &format!("blobs/{id}"), Some(&file)).await };
            self.spawn(upload, move |board, sent| {
                board.outbox.finish_upload(&mut board.client, id, sent.map(drop))
            });
        }
        if let Some(reading) = outbox.start_reading(client.now()) {
            self.spawn(reading, |board, found| {
                board.outbox.finish_reading(&mut board.client, found)
            });
        }
        for font in Fonts::take_wanted(client.now(), client.seat().is_some()) {
            spawn_local(media::load_font(self.api(), font));
        }
        for id in renderer.images.take_wanted(client.now()) {
            self.spawn(media::load_image(self.api(), id), move |board, it| {
                media::show_image(board, id, it)
            });
        }
        for piece in renderer.images.pages.take_wanted(client.now()) {
            self.spawn(media::load_page(self.api(), piece), move |board, fetched| {
                board.renderer.images.pages.finish(piece, fetched, board.client.now());
                board.renderer.repaint(Bounds::EVERYWHERE);
            });
        }
        for request in renderer.overviews.take_wanted(client) {
            let tile = media::load_tile(self.api(), request, renderer.theme());
            self.spawn(tile, move |board, tile| media::show_tile(board, request, tile));
        }
    }

    /// Awaits some work, then changes the board with its result.
    fn spawn<T>(
        self,
        work: impl Future<Output = T> + 'static,
        then: impl FnOnce(&mut Board, T) + 'static,
    ) {
        spawn_local(async move {
            let result = work.await;
            self.with(|board| then(board, result));
        });
    }

    fn frame(self) {
        let board = &mut *self.0.board.borrow_mut();
        let now = time::now();
        board.client.tick(now);
        let gliding = board.editor.tick(&mut board.client, now);
        self.dispatch(board);
        board.wants_frame = board.renderer.draw(&board.editor, &mut board.client) || gliding;
        self.0.panels.borrow_mut().iter_mut().for_each(|panel| panel.paint(board));
        self.0.frame_requested.set(false);
        self.refresh_panels(board);
    }

    fn listen_to_browser(self) {
        let on = |target: &EventTarget, name, act: fn(&mut Board)| {
            self.on(target, name, move |app, _: web_sys::Event| app.with(act));
        };
        on(&dom::window(), "themechange", |board| board.renderer.set_theme(theme::current()));
        on(&dom::window(), "fontchange", |board| board.renderer.repaint(Bounds::EVERYWHERE));
        on(&UI.settled_layer, "contextrestored", |board| board.renderer.clear_cache());
        on(&dom::window(), "online", |board| board.connection.retry_now());
        on(&dom::document(), "visibilitychange", |board| board.connection.retry_now());
    }
}
