//! What keys do. With these alone one can make, label, connect, move, resize and turn things.

use super::clipboard::copies;
use super::context::Run;
use super::keys::{Shortcut, shortcut};
use super::pose::{ANGLE_STEP, Pose};
use super::transform::{self, Stretch};
use super::{Command, Context, GRID_SIZE, Key, Modifiers, Request, Tool, tools};
use drawing::connector::is_bindable;
use drawing::geometry::extent;
use drawing::kinds::{self, Label};
use kurbo::Vec2;
use protocol::board::{Change, Groups, Object, Text};

/// With nothing selected, an arrow key pans this many pixels.
const PAN_STEP: f64 = 60.0;
/// Between a shape and the next one that Mod and an arrow key add.
const BRANCH_GAP: f64 = 100.0;

impl Context<'_> {
    pub fn key_down(&mut self, key: &Key) -> bool {
        self.editor.pointers.set_modifiers(key.modifiers);
        // Wherever the focus has strayed, a key that is meant as text must run nothing.
        let is_allowed = |it: &Shortcut| self.editor.typing.is_none() || *it == Shortcut::Escape;
        let Some(shortcut) = shortcut(key).filter(is_allowed) else {
            // Alone, Alt would take the focus to the browser's menu in mid-drag.
            return key.key == "Alt" && self.editor.gesture.is_some();
        };
        match shortcut {
            Shortcut::Space => self.editor.pointers.space_held = true,
            Shortcut::Escape => self.escape(),
            // A stray key must not cut a stroke or a drag short.
            _ if self.editor.pointers.is_down() => {}
            Shortcut::Enter if self.editor.gesture.is_some() => self.stop_gesture(),
            Shortcut::Run(command) => self.run(command),
            Shortcut::Arrow(way) => self.arrow(way, key.modifiers),
            Shortcut::Turn(steps) => self.turn(steps * ANGLE_STEP),
            Shortcut::Enter if key.modifiers.shift => self.keep_walked(),
            Shortcut::Enter => self.enter(),
            Shortcut::Tab => return self.walk(key.modifiers.shift),
            Shortcut::Help => self.request(Request::Help),
            Shortcut::Menu => {
                let camera = self.editor.camera;
                let at = Pose::around(&self.selected()).map_or(camera.centre(), |pose| pose.centre);
                self.request(Request::ContextMenu(camera.screen_point(at)));
            }
        }
        true
    }

    pub fn key_up(&mut self, key: &Key) -> bool {
        self.editor.pointers.set_modifiers(key.modifiers);
        key.key == " " && std::mem::take(&mut self.editor.pointers.space_held)
    }

    /// Backs out of one thing: the gesture, the cropping, the group, the selection or the tool.
    fn escape(&mut self) {
        if self.editor.gesture.is_some() {
            return self.stop_gesture();
        }
        if self.editor.typing.is_some() {
            return self.finish_typing();
        }
        if self.editor.selection.cropping.take().is_some() {
            return;
        }
        if self.editor.selection.within.take().is_some() {
            return self.select(self.editor.selection.ids.clone());
        }
        self.pick_up([]);
        self.editor.selection.walk_ended = true;
    }

    fn enter(&mut self) {
        let (tool, centre) = (self.editor.tool, self.editor.camera.centre());
        match tool {
            _ if !self.client.may_write() => self.run(Command::OpenLink),
            _ if tool.usual_size().is_some() => tools::place_shape(self, tool, centre),
            Tool::Arrow | Tool::Line => tools::place_connector(self, tool, centre),
            Tool::Text => tools::write_at(self, centre, 0.0),
            _ => match &self.selected()[..] {
                [first, _, ..] if self.editor.selection.units(&self.selected()).len() == 1 => {
                    self.editor.selection.within = self.editor.selection.group_of(first);
                    self.select([first.id()]);
                }
                [only] if kinds::of(only).shows_image => self.run(Command::Crop),
                _ => self.run(Command::EditText),
            },
        }
    }

    fn arrow(&mut self, way: Vec2, held: Modifiers) {
        let objects = self.movable();
        if objects.is_empty() {
            let step = if held.shift { 4.0 * PAN_STEP } else { PAN_STEP };
            return self.steer(self.editor.camera.panned(-way * step));
        }
        if held.command {
            return self.branch(&objects, way);
        }
        let step = match (self.editor.settings.grid, held.shift) {
            (true, false) => GRID_SIZE,
            (true, true) | (false, false) => 1.0,
            (false, true) => 10.0,
        };
        let by = way * step * self.style_scale();
        if self.editor.selection.is_cropping() {
            let corner = if held.alt { Vec2::new(1.0, 1.0) } else { Vec2::new(-1.0, -1.0) };
            self.adjust(&objects, |image| tools::cropped(image, corner, by));
        } else if held.alt {
            self.stretch(by);
        } else {
            self.adjust(&objects, |object| transform::moved(object, by));
        }
    }

    fn stretch(&mut self, by: Vec2) {
        let objects = self.editable();
        let Some(frame) = Pose::around(&objects) else { return };
        let ratio =
            |side: f64, by: f64| if side > 0.0 && side + by > 0.0 { 1.0 + by / side } else { 1.0 };
        let factor = Vec2::new(ratio(frame.size.width, by.x), ratio(frame.size.height, by.y));
        let stretch =
            Stretch { frame, anchor: frame.towards(-1.0, -1.0), factor, scales_labels: false };
        self.adjust(&objects, |object| stretch.apply(object));
    }

    fn turn(&mut self, angle: f64) {
        let objects = self.editable();
        let rotates = objects.iter().all(|object| kinds::of(object).rotates);
        if let Some(Pose { centre, .. }) = Pose::around(&objects).filter(|_| rotates) {
            self.adjust(&objects, |object| transform::rotated(object, centre, angle));
        }
    }

    fn adjust(&mut self, objects: &[Object], how: impl Fn(&Object) -> Change) {
        if !self.is_taken(objects) {
            self.commit_in_run(Run::Nudging, self.transformed(objects, how));
        }
    }

    /// The arrow starts at the shape that was kept while tabbing, or else at the one read first.
    pub fn connect(&mut self) {
        let kept = self.editor.selection.walk.as_ref().map_or(&[][..], |walk| &walk.1);
        let mut shapes = self.selected();
        shapes.sort_by_cached_key(|shape| {
            let centre = Pose::of(shape).centre;
            (!kept.contains(&shape.id()), (centre.x + centre.y) as i64)
        });
        if let [from, to] = &shapes[..] {
            let arrow = tools::link(self, from, to);
            self.add(arrow.into_iter().collect());
        }
    }

    /// Adds a shape like the selected one beside it, and an arrow to that.
    fn branch(&mut self, objects: &[Object], way: Vec2) {
        let [from] = objects else { return };
        if !is_bindable(from) || matches!(kinds::of(from).label, Label::Free | Label::Title) {
            return;
        }
        let (area, gap) = (extent(from), BRANCH_GAP * self.style_scale());
        let stride =
            |way: Vec2, gap| Vec2::new(way.x * (area.width() + gap), way.y * (area.height() + gap));
        // Siblings go to either side of the first.
        let mut places = [0.0, 1.0, -1.0, 2.0, -2.0, 3.0, -3.0].into_iter().map(|aside| {
            stride(way, gap) + stride(Vec2::new(way.y.abs(), way.x.abs()), gap / 2.0) * aside
        });
        let is_in_the_way =
            |other: &&Object| is_bindable(other) && !extent(other).contains_rect(area);
        let is_free = |by: &Vec2| !self.objects_in(area + *by).iter().any(is_in_the_way);
        let by = places.find(is_free).unwrap_or(stride(way, gap));

        let seed = self.client.new_id();
        let Some(shape) = copies(objects, seed, by, &*self.editor.measure).pop() else { return };
        let shape = shape.without::<Text>().without::<Groups>();
        let (id, arrow) = (shape.id(), tools::link(self, from, &shape.preview()));
        if self.commit([shape].into_iter().chain(arrow).collect()) {
            self.select([id]);
            self.show_whole(area + by);
        }
    }
}
