//! All the state of an open board. It starts no tasks and knows no panels: `App` does both.

use super::connection::Connection;
use super::keys::Keys;
use super::outbox::Outbox;
use super::slide_list::SlideList;
use crate::browser::location::home_url;
use crate::browser::time;
use crate::device::database::Device;
use crate::device::handover::Handover;
use crate::device::person;
use crate::keyring::Keyring;
use crate::render::{Fonts, Renderer};
use crate::widgets::toast::toast;
use catalogue::tr;
use client::{Client, Event};
use editor::{Camera, Command, Editor};
use kurbo::{Point, Size};
use protocol::board::{BlobId, Millis};
use protocol::session::lesson::LessonCommand;
use protocol::session::{Address, Link, View};
use std::rc::Rc;

pub struct Board {
    pub editor: Editor,
    pub client: Client,
    pub renderer: Renderer,
    pub slides: SlideList,
    /// The link that the page was opened with, and the key that it is using now.
    pub link: Link,
    /// The owner's keys, and which to try when one is refused.
    pub keys: Keys,
    pub connection: Connection,
    /// The edits and images that no relay has saved yet.
    pub outbox: Outbox,
    /// The camera may yet move by itself, to where the board's content is.
    pub finding_content: bool,
    /// Whether the relay that served the page is known to answer, while another has the socket.
    pub home_answers: bool,
    /// A title has been typed that the relay hasn't given back yet.
    pub has_unsaved_title: bool,
    /// How many drops or pastes of files are still being read.
    pub files_being_read: u32,
    /// The admission, and whether it allowed writing, that the outbox last heard of.
    access: (u32, bool),
    pub(super) wants_frame: bool,
}

impl Board {
    pub fn new(
        link: Link,
        ring: Option<Keyring>,
        device: Device,
        renderer: Renderer,
        size: Size,
    ) -> Self {
        let config = person::config(link.board, link.key);
        Self {
            editor: Editor::new(size, Rc::new(Fonts)),
            client: Client::new(config, time::now()),
            renderer,
            slides: SlideList::default(),
            connection: Connection::new(home_url()),
            outbox: Outbox::new(device, &link),
            keys: Keys::new(&link, ring),
            link,
            finding_content: true,
            home_answers: false,
            has_unsaved_title: false,
            files_being_read: 0,
            access: (0, false),
            wants_frame: true,
        }
    }

    pub fn now(&self) -> Millis {
        self.client.now()
    }

    pub fn run(&mut self, command: Command) {
        let now = self.now();
        self.editor.run(&mut self.client, now, command);
        self.request_frame();
    }

    pub fn is_owner(&self) -> bool {
        self.client.is_owner()
    }

    /// Where the camera is, as a link says it.
    pub fn place(&self) -> View {
        view_of(self.editor.camera())
    }

    pub fn go_to(&mut self, place: Option<View>) {
        if let Some(View { x, y, zoom }) = place {
            self.run(Command::JumpTo { centre: Point::new(x, y), zoom });
        }
    }

    /// Returns whether it was sent. If not, the person has been told.
    pub fn send_command(&mut self, command: LessonCommand) -> bool {
        let sent = self.client.command(command);
        if !sent {
            toast(&tr!("needs-connection"));
        }
        sent
    }

    /// Takes an image for objects to show. It is kept on the device until a relay has it, and
    /// edits that show it wait until then.
    pub fn add_image(&mut self, bytes: &[u8], media_type: &str) -> BlobId {
        self.outbox.add_image(&mut self.client, bytes, media_type)
    }

    /// Whether part of what should be in view has yet to be drawn.
    pub fn is_loading(&self) -> bool {
        self.finding_content || self.renderer.is_loading(&self.editor)
    }

    /// What to call a file of this board, without its extension.
    pub fn file_name(&self) -> String {
        self.title().unwrap_or_else(|| tr!("untitled-file"))
    }

    pub fn title(&self) -> Option<String> {
        Some(self.client.facts()?.title.clone()).filter(|title| !title.is_empty())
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
        if self.home_answers { home_url() } else { self.relay_url("") }
    }

    /// This page's board and role, on the relay in use.
    pub fn handover(&self) -> Option<Handover> {
        let (key, is_owner) = (self.client.facts()?.links.view, self.is_owner());
        let base = self.relay_url("").trim_end_matches('/').to_owned();
        let ring = if is_owner { self.keys.ring } else { Keyring::new(self.link.key) };
        let address = Address { base, board: self.link.board, key, at: Some(self.place()) };
        Some(Handover { address, ring, is_owner })
    }

    pub(super) fn handle_event(&mut self, event: &Event) {
        self.request_frame();
        self.renderer.handle_event(self.client.now(), event);
        self.outbox.handle_event(event);
        self.slides.handle_event(&self.client, event);
        match event {
            Event::Answer { number, answer } => {
                let now = self.now();
                self.editor.handle_answer(&mut self.client, now, *number, answer);
            }
            Event::Disconnect => self.connection.close(&mut self.client),
            _ => {}
        }
    }

    /// Other tabs may have left work that this one can send, now that its access has changed.
    pub(super) fn notice_access(&mut self) {
        let access = (self.admissions(), self.client.facts().is_some_and(|it| it.may_write));
        if std::mem::replace(&mut self.access, access) != access {
            self.outbox.read_again();
        }
    }
}

pub fn view_of(camera: Camera) -> View {
    View { x: camera.centre().x, y: camera.centre().y, zoom: camera.zoom() }
}
