//! Carries out commands, and says which make sense just now.

use super::context::Run;
use super::pose::extent_of_all;
use super::selection::held;
use super::{Command, Context, Editor, Property, Request, Tool, style, tools};
use catalogue::tr;
use client::Client;
use drawing::connector;
use drawing::geometry::rect_of;
use drawing::kinds::{self, Label, Traits};
use protocol::board::style::Route;
use protocol::board::{Change, Object, ObjectId};
use protocol::region::Bounds;
use protocol::session::{Answer, Query};

/// Zooming by key or button stops at the powers of this, so it always comes back to 100%.
const ZOOM_STEP: f64 = std::f64::consts::SQRT_2;

impl Editor {
    /// Whether a command would do anything.
    pub fn can(&self, client: &Client, command: &Command) -> bool {
        let editable = || self.editable(client);
        match command {
            Command::Undo => client.may_write() && (client.can_undo() || self.gesture.is_some()),
            Command::Redo => client.may_write() && client.can_redo(),
            Command::FitSelection => !self.selection.ids.is_empty(),
            Command::Duplicate | Command::ToggleLock => {
                client.may_write() && !self.selection.ids.is_empty()
            }
            Command::Delete | Command::Flip(_) | Command::Restack(_) => !editable().is_empty(),
            Command::Group => self.selection.units(&editable()).len() > 1,
            Command::Ungroup => {
                editable().iter().any(|object| self.selection.group_of(object).is_some())
            }
            Command::Align(..) => self.blocks(client).len() > 1,
            Command::Distribute(_) => self.blocks(client).len() > 2,
            Command::EditText => matches!(&editable()[..], [only]
                if kinds::of(only).takes_typing()),
            Command::Connect => {
                client.may_write()
                    && self.selection.ids.len() == 2
                    && held(client, &self.selection.ids).iter().all(connector::is_bindable)
            }
            Command::Crop => self.lone_kind(client).is_some_and(|kind| kind.shows_image),
            Command::EditLink | Command::SetLink(_) => {
                self.lone_kind(client).is_some_and(|kind| kind.label != Label::Placeholder)
            }
            Command::OpenLink => self.link(client).is_some(),
            _ => true,
        }
    }

    /// The kind of the one selected object, if it may be changed.
    fn lone_kind(&self, client: &Client) -> Option<&'static Traits> {
        self.editable(client).first().filter(|_| self.selection.ids.len() == 1).map(kinds::of)
    }

    /// The rows of the style panel, for the text being typed, the selection or else the tool. A
    /// row has no value where the objects differ.
    pub fn styles(&self, client: &Client) -> Vec<(Property, Option<u32>)> {
        if self.tool == Tool::Eraser {
            return vec![(Property::EraseParts, Some(self.styles.erase_parts.into()))];
        }
        style::summary(&self.styled(client), style::scale_at(self.camera.zoom()))
    }

    fn styled(&self, client: &Client) -> Vec<Object> {
        let scale = style::scale_at(self.camera.zoom());
        match (&self.typing, self.styles.blank(self.tool, ObjectId::default(), scale)) {
            (Some(typing), _) => vec![typing.object()],
            (None, Some(blank)) if self.selection.ids.is_empty() => vec![blank.preview()],
            (None, _) => self.editable(client),
        }
    }
}

impl Context<'_> {
    pub fn run(&mut self, command: Command) {
        if self.run_on_camera(&command) {
            return;
        }
        if let Command::SetStyle(property, value) = command {
            return self.set_style(property, value);
        }
        if command == Command::Undo && self.undo_within_gesture() {
            return;
        }
        self.stop_gesture();
        self.finish_typing();
        if !self.editor.can(self.client, &command) {
            return;
        }
        let settings = &mut self.editor.settings;
        match command {
            Command::UseTool(tool) => self.use_tool(tool),
            Command::ToggleKeepTool => settings.keep_tool ^= true,
            Command::TogglePenMode => settings.pen_mode ^= true,
            Command::ToggleGrid => settings.grid ^= true,
            Command::ToggleSnapping => settings.snapping ^= true,
            Command::Undo => self.revert(Client::undo),
            Command::Redo => self.revert(Client::redo),
            Command::Select(ids) => self.pick_up(ids),
            Command::SelectAll => self.select_all(),
            Command::Delete => self.delete(&self.editable()),
            Command::Duplicate => self.duplicate(),
            Command::Group => self.group(),
            Command::Ungroup => self.ungroup(),
            Command::ToggleLock => self.toggle_lock(),
            Command::EditText => self.start_typing(self.editable()[0].id(), None),
            Command::Connect => self.connect(),
            Command::Flip(axis) => self.flip(axis),
            Command::Restack(way) => self.restack(way),
            Command::Align(axis, side) => self.align(axis, side),
            Command::Distribute(axis) => self.distribute(axis),
            Command::Crop => self.editor.selection.toggle_cropping(),
            Command::OpenLink => self.open_link(),
            Command::EditLink => {
                self.request(Request::EditLink(self.editor.link(self.client).unwrap_or_default()));
            }
            Command::SetLink(address) => self.set_link(address),
            _ => {}
        }
    }

    /// Returns whether the command was one for the camera.
    fn run_on_camera(&mut self, command: &Command) -> bool {
        let camera = self.editor.glide.map_or(self.editor.camera, |glide| glide.to);
        let zoomed = |zoom| camera.at(camera.centre(), zoom);
        let level = camera.zoom().log(ZOOM_STEP);
        match *command {
            Command::ZoomIn => self.steer_to(zoomed(ZOOM_STEP.powf((level + 0.25).floor() + 1.0))),
            Command::ZoomOut => self.steer_to(zoomed(ZOOM_STEP.powf((level - 0.25).ceil() - 1.0))),
            Command::ResetZoom => self.steer_to(zoomed(1.0)),
            Command::FitAll => self.ask(Query::Extent, |cx, answer| cx.fit_all(answer)),
            Command::FitSelection => {
                if let Some(area) = extent_of_all(&self.selected()) {
                    self.steer_to(self.fitted_view(area, camera.zoom().max(2.0)));
                }
            }
            Command::JumpTo { centre, zoom } => self.look(camera.at(centre, zoom)),
            Command::GlideTo { centre, zoom } => self.glide(camera.at(centre, zoom)),
            Command::Show(area) => self.glide(camera.fitted(area, super::MAX_ZOOM)),
            _ => return false,
        }
        true
    }

    fn fit_all(&mut self, answer: &Answer) {
        let known = match answer {
            Answer::Extent { bounds, .. } => {
                let unsaved = self.client.unsaved_work().filter_map(Object::bounds);
                unsaved.chain(*bounds).reduce(Bounds::union)
            }
            _ => {
                let all = self.client.objects_in(Bounds::EVERYWHERE);
                all.into_iter().filter_map(Object::bounds).reduce(Bounds::union)
            }
        };
        match known {
            Some(bounds) => self.steer_to(self.fitted_view(rect_of(bounds), 1.0)),
            None => self.notice(tr!("nothing-to-fit")),
        }
    }

    fn use_tool(&mut self, tool: Tool) {
        if tool == Tool::Image {
            if self.client.may_write() {
                self.request(Request::PickImage);
            }
            return;
        }
        self.editor.tool = tool;
        self.editor.pointers.mark_moved();
        if !matches!(tool, Tool::Select | Tool::Lasso | Tool::Hand) {
            self.select([]);
        }
    }

    fn revert(&mut self, how: fn(&mut Client) -> Vec<ObjectId>) {
        let mut ids = how(self.client);
        ids.extend(tools::put_back_ink(self));
        self.editor.steps += 1;
        let touched = held(self.client, &ids);
        self.repair_after_undo(&touched);
        self.editor.unmade =
            ids.iter().copied().filter(|&id| self.client.object(id).is_none()).collect();
        if self.client.undo_spared_work() {
            self.notice(tr!("undo-spared"));
        }
        if let Some(area) = extent_of_all(&touched) {
            self.reveal(area);
        }
        if self.editor.tool == Tool::Select {
            // Arrows that only followed their shapes weren't what the person had in hand.
            let follows = |object: &&Object| {
                connector::targets(object).iter().flatten().any(|shape| ids.contains(shape))
            };
            self.select(touched.iter().filter(|object| !follows(object)).map(Object::id));
        }
    }

    pub fn explain_revivals(&mut self) {
        if self.editor.unmade.iter().any(|&id| self.client.object(id).is_some()) {
            self.editor.unmade.clear();
            self.notice(tr!("undo-spared"));
        }
    }

    fn set_style(&mut self, property: Property, value: u32) {
        if property == Property::EraseParts {
            self.editor.styles.erase_parts = value != 0;
            return;
        }
        if self.editor.typing.is_some() {
            return self.restyle_typing(property, value);
        }
        let mut objects = self.editor.styled(self.client);
        objects.retain(|object| (kinds::of(object).properties)(object).contains(&property));
        objects.iter().for_each(|object| self.editor.styles.remember(property, value, object));
        if self.editor.selection.ids.is_empty() {
            return;
        }
        let restyle = |object: &Object| {
            let change =
                style::write(property, value, object, self.style_scale(), Change::new(object.id()));
            match property {
                Property::Route => self.with_new_route(object, change),
                // These leave the box alone, and so can't undo someone else's move.
                Property::Stroke
                | Property::Highlight
                | Property::Paper
                | Property::Fill
                | Property::Opacity => change,
                _ => self.fitted(Some(object), change),
            }
        };
        self.commit_in_run(Run::Styling(property), objects.iter().map(restyle).collect());
    }

    fn with_new_route(&self, line: &Object, change: Change) -> Change {
        let (after, mut points) = (line.with(&change), connector::points(line));
        if line.get() == Some(Route::Elbowed) && points.len() > 2 {
            points.drain(1..points.len() - 1);
        }
        let points = tools::bowed(&after, points);
        let points = connector::route(&points, after.get_or_default(), None, None);
        change.then(connector::place(&after, &points, &*self.editor.measure))
    }
}
