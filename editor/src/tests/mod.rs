//! The editor, driven by synthetic input.

mod arranging;
mod at_random;
mod connectors;
mod erasing;
mod formatting;
mod ink;
mod navigating;
mod pens;
mod pictures;
mod relay;
mod selecting;
mod shapes;
mod slides;
mod tables;
mod together;
mod typing;

use super::*;
use client::{Client, Config};
use drawing::connector;
use drawing::geometry::extent;
use kurbo::{Point, Rect, Size, Vec2};
use protocol::board::{
    Change, Key as Secret, Kind, Millis, Object, ObjectId, Placement, Register, Text,
};
use protocol::region::Bounds;
use std::rc::Rc;

const SHIFT: Modifiers = Modifiers { shift: true, alt: false, command: false };
const ALT: Modifiers = Modifiers { shift: false, alt: true, command: false };
const MOD: Modifiers = Modifiers { shift: false, alt: false, command: true };

type At = (f64, f64);

/// One person at a window of 1000 by 800 pixels, where the board's coordinates are the window's.
struct Person {
    editor: Editor,
    client: Client,
    now: Millis,
    /// What the next pointer event is like, but for its place.
    pointer: Pointer,
}

impl Person {
    fn new() -> Self {
        Self::named("Ann")
    }

    fn named(name: &str) -> Self {
        let (now, secret) = (1_800_000_000_000, Secret([name.as_bytes()[0]; 16]));
        let config =
            Config { board: Default::default(), key: secret, secret, seed: 1, name: name.into() };
        let editor = Editor::new(Size::new(1000.0, 800.0), Rc::new(drawing::Estimate));
        Self { editor, client: Client::new(config, now), now, pointer: Pointer::default() }
    }

    fn wait(&mut self, millis: Millis) {
        self.now += millis;
        self.client.tick(self.now);
        relay::deliver(self, &protocol::session::ToClient::Beat);
        self.editor.tick(&mut self.client, self.now);
    }

    fn input(&mut self, input: Input) -> bool {
        let used = self.editor.handle(&mut self.client, self.now, input);
        self.wait(16);
        used
    }

    fn run(&mut self, command: Command) {
        self.editor.run(&mut self.client, self.now, command);
        self.wait(1000);
    }

    fn take(&mut self, tool: Tool) {
        self.run(Command::UseTool(tool));
    }

    fn press(&mut self, at: At) {
        self.input(Input::PointerDown(Pointer { at: at.into(), ..self.pointer }));
    }

    fn move_to(&mut self, at: At) {
        self.input(Input::PointerMove(Pointer { at: at.into(), ..self.pointer }));
    }

    fn release(&mut self, at: At) {
        self.input(Input::PointerUp(Pointer { at: at.into(), pressure: 0.0, ..self.pointer }));
    }

    fn drag(&mut self, path: &[At]) {
        self.press(path[0]);
        path[1..].iter().for_each(|&at| self.move_to(at));
        self.release(path[path.len() - 1]);
        self.wait(1000);
    }

    fn click(&mut self, at: At) {
        self.drag(&[at]);
    }

    fn double_click(&mut self, at: At) {
        self.press(at);
        self.release(at);
        self.click(at);
    }

    fn holding<T>(&mut self, modifiers: Modifiers, act: impl FnOnce(&mut Self) -> T) -> T {
        self.pointer.modifiers = modifiers;
        let result = act(self);
        self.pointer.modifiers = Modifiers::default();
        result
    }

    fn key(&mut self, key: &str) -> bool {
        let key = Key { key: key.into(), code: String::new(), modifiers: self.pointer.modifiers };
        self.input(Input::KeyDown(key))
    }

    fn type_text(&mut self, text: &str) {
        assert!(self.editor.type_text(&mut self.client, self.now, text));
    }

    /// Drags with a tool, and gives what that made.
    fn make(&mut self, tool: Tool, path: &[At]) -> ObjectId {
        let count = self.objects().len();
        self.take(tool);
        self.drag(path);
        assert_eq!(self.objects().len(), count + 1, "{tool:?} made nothing");
        self.objects()[count].id()
    }

    /// A rectangle of 100 by 60.
    fn box_at(&mut self, (x, y): At) -> ObjectId {
        self.holding(MOD, |it| it.make(Tool::Rectangle, &[(x, y), (x + 100.0, y + 60.0)]))
    }

    fn select(&mut self, ids: &[ObjectId]) {
        self.run(Command::Select(ids.to_vec()));
    }

    fn has_selected(&self, ids: &[ObjectId]) -> bool {
        let mut ids = ids.to_vec();
        ids.sort();
        self.editor.selection() == ids
    }

    /// Bottom first.
    fn objects(&self) -> Vec<Object> {
        self.client.objects_in(Bounds::EVERYWHERE).into_iter().cloned().collect()
    }

    fn ids(&self) -> Vec<ObjectId> {
        self.objects().iter().map(Object::id).collect()
    }

    fn object(&self, id: ObjectId) -> &Object {
        self.client.object(id).expect("the object is on the board")
    }

    fn get<R: Register>(&self, id: ObjectId) -> Option<R> {
        self.object(id).get()
    }

    fn text(&self, id: ObjectId) -> String {
        self.object(id).get_or_default::<Text>().content
    }

    /// Left, top, right and bottom, to the nearest unit.
    fn area(&self, id: ObjectId) -> [i64; 4] {
        let Rect { x0, y0, x1, y1 } = extent(self.object(id));
        [x0, y0, x1, y1].map(|edge| edge.round() as i64)
    }

    fn points(&self, id: ObjectId) -> Vec<(i64, i64)> {
        let points = connector::points(self.object(id));
        points.iter().map(|at| (at.x.round() as i64, at.y.round() as i64)).collect()
    }

    fn overlay(&self) -> Overlay {
        self.editor.overlay(&self.client, self.now)
    }

    fn requests(&mut self) -> Vec<Request> {
        std::iter::from_fn(|| self.editor.poll_request()).collect()
    }
}
