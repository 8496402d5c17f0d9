//! The editor as the page sees it. It routes each call to the part that it is for.

use crate::context::{Context, Effects};
use crate::interaction::Interaction;
use crate::scene::Scene;
use crate::selection::is_locked;
use crate::state::{Settings, State};
use crate::{
    Camera, Command, Input, Landing, Overlay, PENS, Pen, Property, Request, TextField, Tool,
};
use crate::{clipboard, dispatch, keyboard, marks, markup, restyle, tables, undo};
use client::{Client, Status};
use drawing::Measure;
use drawing::text::Typesetter;
use kurbo::{Point, Size};
use protocol::board::grid::HeaderRow;
use protocol::board::{BlobId, Change, Millis, Object, ObjectId};
use protocol::session::Answer;
use std::rc::Rc;

pub struct Editor {
    pub(crate) state: State,
    effects: Effects,
    interaction: Interaction,
}

impl Editor {
    /// Starts with the pen in hand, in a window of `size` CSS pixels.
    pub fn new(size: Size, measure: Rc<dyn Measure>) -> Self {
        let state = State::new(size, measure);
        Self { state, effects: Effects::default(), interaction: Interaction::default() }
    }

    /// Returns whether the input was used, and the browser should do nothing more with it.
    pub fn handle(&mut self, client: &mut Client, now: Millis, input: Input) -> bool {
        self.act(client, now, |cx, interaction| {
            let tapped = interaction.taps.watch(&input, now);
            match input {
                Input::PointerDown(pointer) => interaction.press(cx, pointer),
                Input::PointerMove(pointer) => interaction.pointers.move_to(cx, pointer),
                Input::PointerUp(pointer) => interaction.pointers.release(cx, pointer),
                Input::PointerCancel(id) => interaction.pointers.cancel(cx, id),
                Input::PointerLeave => interaction.pointers.leave(cx),
                Input::Wheel(wheel) => cx.state.viewport.wheel(wheel),
                Input::KeyDown(key) => return keyboard::key_down(cx, interaction, &key),
                Input::KeyUp(key) => return keyboard::key_up(cx, interaction, &key),
                Input::ContextMenu(at) => interaction.right_click(cx, at),
                Input::Blur => {
                    interaction.pointers.space_held = false;
                    interaction.text.save(cx);
                }
                Input::Resize(size) => cx.state.viewport.resize(size, now),
            }
            tapped.into_iter().for_each(|command| dispatch::run_tapped(cx, interaction, command));
            true
        })
    }

    pub fn run(&mut self, client: &mut Client, now: Millis, command: Command) {
        self.act(client, now, |cx, interaction| dispatch::run(cx, interaction, command));
    }

    /// Call it before painting, and after the client has had news. Returns whether it wants to be
    /// called again at the next frame.
    pub fn tick(&mut self, client: &mut Client, now: Millis) -> bool {
        self.state.viewport.tick(now);
        self.state.selection.prune(client);
        let is_waiting = self.act(client, now, |cx, interaction| {
            undo::explain_revivals(cx);
            interaction.tick(cx)
        });
        self.state.laser.fade(now) || is_waiting || self.state.viewport.is_gliding()
    }

    /// Takes the relay's answer to a question, if it was the editor that asked.
    pub fn handle_answer(
        &mut self,
        client: &mut Client,
        now: Millis,
        number: u32,
        answer: &Answer,
    ) {
        if let Some(then) = self.effects.on_answer.remove(&number) {
            self.act(client, now, |cx, _| then(cx, answer));
        }
    }

    pub fn poll_request(&mut self) -> Option<Request> {
        self.effects.requests.pop_front()
    }

    /// Takes all that the field now holds. Returns false, and keeps what it had, if that is too much.
    pub fn type_text(&mut self, client: &mut Client, now: Millis, content: &str) -> bool {
        self.act(client, now, |cx, interaction| interaction.text.set_content(cx, content))
    }

    /// Call it when a font has arrived. Text that has just been sized in a stand-in is sized again.
    pub fn refit_text(&mut self, client: &mut Client, now: Millis) {
        self.act(client, now, |cx, interaction| interaction.text.refit(cx));
    }

    /// Without one, formulas are saved as their source.
    pub fn set_typesetter(&mut self, typesetter: Rc<dyn Typesetter>) {
        self.state.typesetter = Some(typesetter);
    }

    /// Call it when the typesetter can be asked at last.
    pub fn outline_formulas(&mut self, client: &mut Client, now: Millis) {
        self.act(client, now, |cx, interaction| {
            markup::outline_saved(cx, interaction.text.id());
            interaction.text.draft(cx);
        });
    }

    /// Whether a text that can be formatted is open.
    pub fn is_typing_markup(&self) -> bool {
        self.interaction.text.takes_markup()
    }

    pub fn save_typing(&mut self, client: &mut Client, now: Millis) {
        self.act(client, now, |cx, interaction| interaction.text.save(cx));
    }

    pub fn finish_typing(&mut self, client: &mut Client, now: Millis) {
        self.act(client, now, |cx, interaction| interaction.text.finish(cx));
    }

    /// The selection and the contents of its frames, bottom first.
    pub fn copy(&self, client: &Client) -> Vec<Object> {
        clipboard::copy(self.scene(client))
    }

    /// Deletes all that [`Self::copy`] gives, except what is locked.
    pub fn cut(&mut self, client: &mut Client, now: Millis) {
        self.act(client, now, |cx, _| clipboard::cut(cx));
    }

    /// Adds copies of objects, given bottom first, at this point of the window or the pointer.
    pub fn paste(
        &mut self,
        client: &mut Client,
        now: Millis,
        objects: &[Object],
        at: Option<Point>,
    ) {
        self.act(client, now, |cx, interaction| clipboard::paste(cx, interaction, objects, at));
    }

    pub fn paste_text(&mut self, client: &mut Client, now: Millis, text: &str, at: Option<Point>) {
        self.act(client, now, |cx, interaction| clipboard::paste_text(cx, interaction, text, at));
    }

    /// Pastes a spreadsheet's cells over those from the one being typed in. Returns false, and does
    /// nothing, if the text isn't cells or no cell is open.
    pub fn fill_cells(&mut self, client: &mut Client, now: Millis, text: &str) -> bool {
        self.act(client, now, |cx, interaction| tables::fill(cx, &mut interaction.text, text))
    }

    /// Of the table that [`Command::Table`] is for, if there is one.
    pub fn table_has_header(&self, client: &Client) -> Option<bool> {
        let cursor = tables::cursor(self.scene(client), &self.interaction.text)?;
        Some(cursor.table.object.get::<HeaderRow>().is_some())
    }

    /// Adds pictures of these sizes in pixels, side by side.
    pub fn add_images(
        &mut self,
        client: &mut Client,
        now: Millis,
        images: &[(BlobId, Size)],
        at: Option<Point>,
    ) {
        self.act(client, now, |cx, interaction| clipboard::add_images(cx, interaction, images, at));
    }

    /// Adds the new objects of a file, just as they are but for their place. Returns whether it could.
    pub fn import(
        &mut self,
        client: &mut Client,
        now: Millis,
        changes: Vec<Change>,
        landing: Landing,
    ) -> bool {
        self.act(client, now, |cx, interaction| {
            clipboard::import(cx, interaction, changes, landing)
        })
    }

    /// Makes the changes that add or replace a deck, as one undo step. Returns whether it could.
    pub fn place_deck(&mut self, client: &mut Client, now: Millis, changes: Vec<Change>) -> bool {
        self.act(client, now, |cx, interaction| {
            interaction.finish(cx);
            cx.commit_exactly(None, changes)
        })
    }

    /// Whether a command would do anything.
    pub fn can(&self, client: &Client, command: &Command) -> bool {
        dispatch::can(self.scene(client), &self.interaction, command)
    }

    pub fn can_cut(&self, client: &Client) -> bool {
        self.can(client, &Command::Delete)
    }

    /// The rows of the style panel. A row has no value where the objects differ.
    pub fn styles(&self, client: &Client) -> Vec<(Property, Option<u32>)> {
        restyle::rows(self.scene(client), &self.interaction.text)
    }

    pub fn overlay(&self, client: &Client, now: Millis) -> Overlay {
        marks::overlay(self.scene(client), &self.interaction, now)
    }

    pub fn text_field(&self, client: &Client) -> Option<TextField> {
        self.interaction.text.field(self.scene(client))
    }

    /// The client's status, except that it isn't saved while words wait in the text field.
    pub fn status(&self, client: &Client) -> Status {
        match client.status() {
            Status::Saved if self.interaction.text.is_unsaved() => Status::Saving,
            status => status,
        }
    }

    pub fn camera(&self) -> Camera {
        self.state.viewport.camera()
    }

    /// Whether the person has panned or zoomed since the last call.
    pub fn take_user_moved_camera(&mut self) -> bool {
        std::mem::take(&mut self.state.viewport.was_steered)
    }

    pub fn tool(&self) -> Tool {
        self.state.tool
    }

    pub fn settings(&self) -> Settings {
        self.state.settings
    }

    /// The quick pens, and which of them the pen tool draws with.
    pub fn pens(&self) -> ([Pen; PENS], usize) {
        self.state.styles.pens()
    }

    pub fn set_pens(&mut self, pens: [Pen; PENS]) {
        self.state.styles.set_pens(pens);
    }

    pub fn selection(&self) -> &[ObjectId] {
        &self.state.selection.ids
    }

    pub fn has_locked_selection(&self, client: &Client) -> bool {
        self.selection().iter().filter_map(|&id| client.object(id)).any(is_locked)
    }

    /// Whether something is being drawn or dragged.
    pub fn is_busy(&self) -> bool {
        self.interaction.pointers.has_gesture()
    }

    /// A value for the CSS property.
    pub fn cursor(&self) -> &'static str {
        self.interaction.pointers.cursor().unwrap_or(self.state.hover.cursor)
    }

    fn scene<'a>(&'a self, client: &'a Client) -> Scene<'a> {
        Scene::new(&self.state, client)
    }

    /// Does something, and then whatever that deferred.
    fn act<T>(
        &mut self,
        client: &mut Client,
        now: Millis,
        action: impl FnOnce(&mut Context, &mut Interaction) -> T,
    ) -> T {
        let cx = &mut Context { state: &mut self.state, effects: &mut self.effects, client, now };
        let result = action(cx, &mut self.interaction);
        self.interaction.run_deferred(cx);
        result
    }
}
