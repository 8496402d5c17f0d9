//! Someone at a page: what the shell does between the editor, the client, a socket and the device.

use crate::world::{BOARD, Bug};
use client::{Client, Config, Event, KeptEdit, Status};
use editor::{Command, Editor, Input, Modifiers, Pointer, Request, TextField, Tool};
use hub::{ConnectionId, Hub, Transmit};
use kurbo::{Point, Size};
use protocol::board::{Deleted, Key, Kind, Millis, Object, ObjectId, Register, Text, Write};
use protocol::region::Bounds;
use protocol::session::{Answer, ToRelay};
use protocol::wire;
use quadboard::storage::Reader;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

/// On the board, which is also in the window unless the camera has moved.
pub type At = (f64, f64);

const WINDOW: Size = Size::new(1000.0, 800.0);

struct Socket {
    id: ConnectionId,
    /// Frames, each with when it arrives.
    up: VecDeque<(Millis, Vec<u8>)>,
    down: VecDeque<(Millis, Vec<u8>)>,
}

pub struct Person {
    pub editor: Editor,
    pub client: Client,
    /// The unsent edits that the browser stores.
    pub device: BTreeMap<String, Vec<u8>>,
    /// Each way.
    pub delay: Millis,
    pub is_offline: bool,
    pub held: Modifiers,
    pub notices: Vec<String>,
    /// How often the right to write went while a text was open.
    pub interruptions: usize,
    socket: Option<Socket>,
    now: Millis,
}

fn new_editor() -> Editor {
    Editor::new(WINDOW, Rc::new(drawing::Estimate))
}

impl Person {
    pub fn new(name: &str, key: Key, now: Millis) -> Self {
        let secret = Key([name.as_bytes()[0]; 16]);
        let config = Config { board: BOARD, key, secret, seed: 0, name: name.into() };
        Self {
            editor: new_editor(),
            client: Client::new(config, now),
            device: BTreeMap::new(),
            delay: 0,
            is_offline: false,
            held: Modifiers::default(),
            interruptions: 0,
            notices: Vec::new(),
            socket: None,
            now,
        }
    }

    /// What is on its way is lost.
    pub fn hang_up(&mut self, hub: &mut Hub<Reader>) {
        if let Some(socket) = self.socket.take() {
            hub.disconnect(socket.id);
            self.client.handle_disconnected();
        }
    }

    pub fn reload(&mut self, hub: &mut Hub<Reader>, bug: Option<Bug>) {
        self.editor.save_typing(&mut self.client, self.now);
        self.handle_events();
        self.hang_up(hub);
        let config = Config { seed: self.client.config().seed + 1, ..self.client.config().clone() };
        (self.client, self.editor) = (Client::new(config, self.now), new_editor());
        self.device.retain(|_, _| bug != Some(Bug::ReloadForgets));
        for (key, record) in self.device.clone() {
            self.client.restore(&KeptEdit { key, record }).unwrap();
        }
    }

    /// Moves what is due each way, and gives the answers that have come.
    pub fn exchange(
        &mut self,
        hub: &mut Hub<Reader>,
        now: Millis,
        bug: Option<Bug>,
    ) -> Vec<(u32, Answer)> {
        self.now = now;
        self.client.tick(now);
        let view = self.editor.camera().view_bounds();
        if view != self.client.viewport() {
            self.client.look_at(view);
        }
        if self.is_offline {
            self.hang_up(hub);
        } else if self.socket.is_none() {
            self.socket = Some(Socket { id: hub.connect(), up: [].into(), down: [].into() });
            self.client.handle_connected();
        }
        if let Some(Socket { id, up, down }) = &mut self.socket {
            while let Some(frame) = self.client.poll_transmit() {
                up.push_back((now + self.delay, tampered(frame, bug)));
            }
            while let Some((_, frame)) = up.pop_front_if(|(due, _)| *due <= now) {
                hub.handle_frame(*id, &frame);
            }
            hub.respond(*id);
            while let Transmit::Frame(frame) = hub.poll_transmit(*id) {
                down.push_back((now + self.delay, frame));
                hub.respond(*id);
            }
            while let Some((_, frame)) = down.pop_front_if(|(due, _)| *due <= now) {
                self.client.handle_frame(&frame);
            }
        }
        self.interruptions += usize::from(!self.client.may_write() && self.field().is_some());
        self.editor.tick(&mut self.client, now);
        let mut answers = Vec::new();
        for event in self.handle_events() {
            match event {
                Event::Answer { number, answer } => answers.push((number, answer)),
                Event::Disconnect => self.hang_up(hub),
                _ => {}
            }
        }
        answers
    }

    /// Gives those that aren't for the device.
    fn handle_events(&mut self) -> Vec<Event> {
        while let Some(request) = self.editor.poll_request() {
            if let Request::Notice(text) = request {
                self.notices.push(text);
            }
        }
        let mut others = Vec::new();
        while let Some(event) = self.client.poll_event() {
            match event {
                Event::Keep(KeptEdit { key, record }) => drop(self.device.insert(key, record)),
                Event::Forget(key) => drop(self.device.remove(&key)),
                other => others.push(other),
            }
        }
        others
    }

    pub fn status(&self) -> Status {
        self.editor.status(&self.client)
    }

    /// Bottom first.
    pub fn objects(&self) -> Vec<Object> {
        self.client.objects_in(Bounds::EVERYWHERE).into_iter().cloned().collect()
    }

    pub fn field(&self) -> Option<TextField> {
        self.editor.text_field(&self.client)
    }

    /// Calls one of the editor's methods.
    pub fn with<T>(&mut self, act: impl FnOnce(&mut Editor, &mut Client, Millis) -> T) -> T {
        let result = act(&mut self.editor, &mut self.client, self.now);
        self.editor.tick(&mut self.client, self.now);
        result
    }

    pub fn run(&mut self, command: Command) {
        self.with(|editor, client, now| editor.run(client, now, command));
    }

    pub fn take(&mut self, tool: Tool) {
        self.run(Command::UseTool(tool));
    }

    pub fn select(&mut self, ids: &[ObjectId]) {
        self.run(Command::Select(ids.to_vec()));
    }

    pub fn look_at(&mut self, centre: At) {
        self.run(Command::JumpTo { centre: centre.into(), zoom: 1.0 });
    }

    pub fn look_home(&mut self) {
        self.look_at((WINDOW.width / 2.0, WINDOW.height / 2.0));
    }

    pub fn point(&mut self, input: fn(Pointer) -> Input, at: At) {
        let at = self.editor.camera().screen_point(Point::from(at));
        let pointer = Pointer { at, modifiers: self.held, ..Pointer::default() };
        self.with(|editor, client, now| editor.handle(client, now, input(pointer)));
    }

    pub fn drag(&mut self, path: &[At]) {
        self.point(Input::PointerDown, path[0]);
        path[1..].iter().for_each(|&at| self.point(Input::PointerMove, at));
        self.point(Input::PointerUp, path[path.len() - 1]);
    }

    pub fn key(&mut self, key: &str) {
        let key = editor::Key { key: key.into(), code: String::new(), modifiers: self.held };
        self.with(|editor, client, now| editor.handle(client, now, Input::KeyDown(key)));
    }

    pub fn open_text(&mut self, id: ObjectId) {
        self.select(&[id]);
        self.run(Command::EditText);
    }

    pub fn set_field(&mut self, content: &str) {
        assert!(self.with(|editor, client, now| editor.type_text(client, now, content)));
    }

    /// At the end of the open field.
    pub fn type_on(&mut self, more: &str) {
        self.set_field(&(self.field().expect("a field is open").content + more));
    }

    pub fn finish_typing(&mut self) {
        self.with(Editor::finish_typing);
    }
}

/// A frame as a client with a planted bug would send it.
fn tampered(frame: Vec<u8>, bug: Option<Bug>) -> Vec<u8> {
    let Some(bug) = bug else { return frame };
    let tamper = |patch: &Object| {
        let text = patch
            .get()
            .map(|text: Text| Text { replaces: patch.stamp(Text::TAG), ..text }.encode());
        let writes = patch.writes().filter_map(|write| match (bug, write.tag, &text) {
            (Bug::DeletesBlindly, Deleted::TAG, _) if !write.value.is_empty() => {
                Some(Write { value: &[1], ..write })
            }
            (Bug::ClaimsToHaveSeenAll, Text::TAG, Some(value)) => Some(Write { value, ..write }),
            (Bug::LosesRedoneText, Text::TAG, _) if write.stamp.step >= 2048 => None,
            _ => Some(write),
        });
        Object::from_writes(patch.id(), writes)
    };
    let (mut rest, mut sent) = (&frame[..], Vec::new());
    while !rest.is_empty() {
        let mut message = wire::decode_next(&mut rest).unwrap();
        if let ToRelay::Edit { objects, .. } = &mut message {
            *objects = objects.iter().map(tamper).collect();
            let is_move = |patch: &Object| {
                patch.write(Kind::TAG).is_none()
                    && patch.write(protocol::board::Placement::TAG).is_some()
            };
            if bug == Bug::MovesOneThingAtATime && objects.iter().all(is_move) {
                objects.truncate(1);
            }
        }
        wire::append(&mut sent, &message);
    }
    sent
}
