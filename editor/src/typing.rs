//! Typing in a text, a label or a frame's name. The page supplies the field.
//!
//! Others see each key as a preview. The words are also committed as they go, all in one undo step,
//! so that closing the tab loses a moment's typing at most.

use super::context::name_or_someone;
use super::selection::held;
use super::{Context, Editor, Property, Tool, style, words};
use catalogue::tr;
use client::Client;
use drawing::geometry::extent;
use drawing::kinds::{self, Label};
use drawing::text::{TextBox, TextStyle};
use kurbo::{Affine, Point, Size, Vec2};
use protocol::board::style::{FixedWidth, FontSize};
use protocol::board::{
    Change, Deleted, Kind, MAX_TEXT_BYTES, Millis, Object, ObjectId, Placement, Register, Stamp,
    Text,
};

const SAVE_MILLIS: Millis = 600;

pub(super) struct Typing {
    /// The object as last seen, but at the size that a shape shrinks back to.
    base: Object,
    /// Of the placement that `base` allows for. Any other is someone else's move.
    placed: Option<Stamp>,
    /// All of a new object, or else the styles that come with the words.
    extra: Change,
    content: String,
    /// The board's text before this person's typing, and as they last saw or saved it.
    opened: String,
    saved: (String, Option<Stamp>),
    unsaved_since: Option<Millis>,
    step: Option<u64>,
}

/// Where and how the page shows its text field.
#[derive(Clone, Debug, PartialEq)]
pub struct TextField {
    pub id: ObjectId,
    pub content: String,
    pub style: TextStyle,
    /// In board units.
    pub size: Size,
    pub wraps: bool,
    /// From the field's top left corner, in board units, to the window.
    pub to_screen: Affine,
    /// Whether Enter ends the typing.
    pub one_line: bool,
}

impl Typing {
    pub fn id(&self) -> ObjectId {
        self.base.id()
    }

    fn new(base: Object, extra: Change, step: Option<u64>) -> Self {
        let content = base.get_or_default::<Text>().content;
        Self {
            placed: base.stamp(Placement::TAG),
            opened: content.clone(),
            saved: (content.clone(), base.stamp(Text::TAG)),
            base,
            extra,
            content,
            unsaved_since: None,
            step,
        }
    }

    /// The object with what has been typed.
    pub fn object(&self) -> Object {
        self.base.with(&self.extra.clone().set(&Text::new(&self.content)))
    }

    fn is_unmade(&self) -> bool {
        self.extra.get::<Kind>().is_some()
    }

    fn change(&self, cx: &Context) -> Change {
        let placement = drawing::fit(&self.object(), &*cx.editor.measure);
        let change = self.extra.clone().set(&Text::new(&self.content));
        match cx.client.object(self.id()) {
            Some(now) if now.get() == Some(placement) => change,
            _ => change.set(&placement),
        }
    }

    /// Takes in what others have done to the object. Says whether there was anything.
    fn follow(&mut self, object: &Object, now: Millis) -> bool {
        let placed = object.stamp(Placement::TAG);
        let is_where_it_was = std::mem::replace(&mut self.placed, placed) == placed;
        let mut base = object.clone();
        if let Some(own) = self.base.write(Placement::TAG).filter(|_| is_where_it_was) {
            let others = object.writes().filter(|write| write.tag != Placement::TAG);
            base = Object::from_writes(object.id(), others.chain([own]));
        }
        let has_changed = std::mem::replace(&mut self.base, base) != self.base;

        let Text { content: theirs, replaces } = object.get_or_default();
        if theirs != self.saved.0 {
            let common = if replaces >= self.saved.1 { &self.saved.0 } else { &self.opened };
            self.content = words::merged(common, &self.content, &theirs);
            // Our own save, refused, would only be refused again.
            if self.content != theirs && theirs != self.opened {
                self.unsaved_since.get_or_insert(now);
            }
            self.opened.clone_from(&theirs);
            // An undo must stop at their words.
            (self.saved, self.step) = ((theirs, object.stamp(Text::TAG)), None);
        }
        has_changed
    }

    pub fn is_unsaved(&self) -> bool {
        self.unsaved_since.is_some()
    }

    /// Whether the words are the whole object, and there are none.
    fn is_blank_text(&self) -> bool {
        kinds::of(&self.base).label == Label::Free && self.content.trim().is_empty()
    }
}

impl Editor {
    pub fn text_field(&self, _: &Client) -> Option<TextField> {
        let typing = self.typing.as_ref()?;
        let object = typing.object();
        let placement = drawing::fit(&object, &*self.measure);
        let text =
            TextBox::of(&object.with(&Change::new(object.id()).set(&placement)), &*self.measure)?;
        let corner = self.camera.screen_point(text.to_board * text.field().origin());
        let turn = text.to_board.with_translation(Vec2::ZERO);
        let one_line = kinds::of(&object).label == Label::Title;
        Some(TextField {
            id: object.id(),
            content: typing.content.clone(),
            style: text.style,
            size: text.field().size(),
            wraps: text.wraps && !one_line,
            to_screen: turn.then_scale(self.camera.zoom()).then_translate(corner.to_vec2()),
            one_line,
        })
    }

    /// Takes all that the field now holds. Returns false, and keeps what it had, if that is too much.
    pub fn type_text(&mut self, client: &mut Client, now: Millis, content: &str) -> bool {
        let cx = &mut self.context(client, now);
        if content.len() > MAX_TEXT_BYTES {
            cx.notice(tr!("text-too-long", most = MAX_TEXT_BYTES / 1024));
            return false;
        }
        let content = cx.without_owner_key(content.into());
        if let Some(typing) = cx.editor.typing.as_mut().filter(|typing| typing.content != content) {
            typing.content = content;
            typing.unsaved_since.get_or_insert(now);
            cx.draft_typing();
        }
        true
    }

    /// Call it when a font has arrived. Text that has just been sized in a stand-in is sized again.
    pub fn refit_text(&mut self, client: &mut Client, now: Millis) {
        let cx = &mut self.context(client, now);
        let Some((step, ids)) = cx.editor.measured.take().filter(|it| it.0 == cx.editor.steps)
        else {
            return cx.draft_typing();
        };
        let refit = |object: &Object| cx.fitted(Some(object), Change::new(object.id()));
        cx.commit_after(Some(step), held(cx.client, &ids).iter().map(refit).collect());
        cx.editor.measured = Some((step, ids));
        cx.draft_typing();
    }

    pub fn save_typing(&mut self, client: &mut Client, now: Millis) {
        self.context(client, now).save_typing();
    }

    pub fn finish_typing(&mut self, client: &mut Client, now: Millis) {
        self.context(client, now).finish_typing();
    }
}

impl Context<'_> {
    /// Opens an object's text. What is typed joins the undo step `step`, if that is still the latest.
    pub fn start_typing(&mut self, id: ObjectId, step: Option<u64>) {
        let Some(base) = self.client.object(id).cloned() else { return };
        if !kinds::of(&base).takes_typing() || TextBox::of(&base, &*self.editor.measure).is_none() {
            return;
        }
        // The keys that follow are meant as text, so there must be a field for them.
        if let Some(name) = self.typist_in(id) {
            return self.type_below(&base, String::new(), &name);
        }
        self.client.claim(&[id]);
        let styled = base.get::<Text>().is_some() || kinds::of(&base).starts_with_label;
        let extra = match styled {
            true => Change::new(id),
            false => self.editor.styles.for_label(&base, self.style_scale()),
        };
        self.reveal(extent(&base));
        self.open(Typing::new(base, extra, step));
    }

    /// Opens a text that is made only if something is typed.
    pub fn start_typing_new(&mut self, extra: Change) {
        self.open(Typing::new(extra.preview(), extra, None));
    }

    fn open(&mut self, typing: Typing) {
        if !self.editor.settings.keep_tool {
            self.editor.tool = Tool::Select;
        }
        self.editor.selection.ids.clear();
        (self.editor.typing, self.editor.is_at_work) = (Some(typing), true);
        self.draft_typing();
    }

    fn draft_typing(&mut self) {
        if let Some(typing) = &self.editor.typing {
            let (id, change) = (typing.id(), typing.change(self));
            let is_gone = self.client.object(id).is_none();
            self.draft(vec![if is_gone {
                Change::copy_of(&typing.base, id).then(change)
            } else {
                change
            }]);
        }
    }

    pub fn restyle_typing(&mut self, property: Property, value: u32) {
        let scale = self.style_scale();
        let Some(typing) = &mut self.editor.typing else { return };
        let object = typing.object();
        typing.extra = style::write(property, value, &object, scale, typing.extra.clone());
        typing.unsaved_since.get_or_insert(self.now);
        self.editor.styles.remember(property, value, &object);
        self.draft_typing();
    }

    fn typist_in(&self, id: ObjectId) -> Option<String> {
        self.client.claimed_by(id).map(|claim| name_or_someone(&claim.name))
    }

    fn follow_others(&mut self) {
        let Some(typing) = &mut self.editor.typing else { return };
        let Some(object) = self.client.object(typing.id()) else { return };
        let (own, opened) = (typing.content.clone(), typing.opened.clone());
        let has_changed = typing.follow(object, self.now);
        if typing.content.len() > MAX_TEXT_BYTES {
            (typing.content, typing.opened) = (own, opened);
            self.give_way_to(&tr!("someone"));
        } else if has_changed {
            self.draft_typing();
        }
    }

    /// Returns whether there is typing still to be saved.
    pub fn tick_typing(&mut self) -> bool {
        if self.editor.typing.is_some() && !self.client.may_write() {
            self.finish_typing();
            // The next Backspace is meant for a letter, and rights may be back by then.
            self.select([]);
        }
        self.follow_others();
        let Some(typing) = &self.editor.typing else { return false };
        let unsaved_since = typing.unsaved_since;
        if let Some(name) = self.typist_in(typing.id()) {
            self.give_way_to(&name);
        } else if unsaved_since.is_some_and(|since| self.now.abs_diff(since) >= SAVE_MILLIS) {
            self.save_typing();
        }
        unsaved_since.is_some()
    }

    pub fn save_typing(&mut self) {
        // A save says that it replaces the latest words held, so the field must have taken them in.
        self.follow_others();
        let Some(mut typing) = self.editor.typing.take() else { return };
        let is_nothing = typing.is_blank_text();
        if typing.unsaved_since.take().is_some() && !is_nothing {
            let (id, mut change) = (typing.id(), typing.change(self));
            if self.client.object(id).is_none() && !typing.is_unmade() {
                // Someone has deleted it, or carried it off. Typing brings it back.
                self.client.recall(&typing.base);
                change = change.clear::<Deleted>();
                if self.client.object(id).is_none() {
                    change = Change::copy_of(&typing.base, id).then(change);
                }
            }
            if self.commit_after(typing.step, vec![change]) {
                typing.step = Some(self.editor.steps);
            }
            if let Some(object) = self.client.object(id) {
                // Writing these again would undo a restyling by someone else.
                typing.base = typing.base.with(&typing.extra);
                (typing.extra, typing.placed) = (Change::new(id), object.stamp(Placement::TAG));
                typing.saved = (object.get_or_default::<Text>().content, object.stamp(Text::TAG));
                self.client.claim(&[id]);
            }
        }
        self.editor.typing = Some(typing);
        self.draft_typing();
    }

    pub fn finish_typing(&mut self) {
        self.save_typing();
        let Some(typing) = self.close_typing() else { return };
        let Some(object) = self.client.object(typing.id()).cloned() else { return };
        if typing.is_blank_text() && self.client.may_write() {
            self.commit_after(typing.step, vec![Change::delete(object.id())]);
        } else if self.editor.tool == Tool::Select {
            self.select([object.id()]);
        }
    }

    fn close_typing(&mut self) -> Option<Typing> {
        let typing = self.editor.typing.take()?;
        self.editor.draft.clear();
        self.client.preview(&[]);
        self.client.claim(&[]);
        Some(typing)
    }

    /// Someone else opened the same text first. This person's words go on in a text below it.
    fn give_way_to(&mut self, name: &str) {
        if let Some(typing) = self.close_typing() {
            self.type_below(&typing.base, words::added(&typing.opened, &typing.content), name);
        }
    }

    fn type_below(&mut self, taken: &Object, content: String, name: &str) {
        let Some(blank) = self.blank(Tool::Text) else { return };
        let (area, size) = (extent(taken), taken.get_or_default::<FontSize>());
        let corner = Point::new(area.x0, area.y1 + f64::from(size.0));
        let width = area.width().max(10.0 * f64::from(size.0));
        let placement = Placement::upright(corner.x, corner.y, width, 0.0, 0.0);
        let extra = blank.set(&size).set(&FixedWidth).set(&placement);
        let unsaved_since = (!content.is_empty()).then_some(self.now);
        self.open(Typing { content, unsaved_since, ..Typing::new(extra.preview(), extra, None) });
        self.save_typing();
        self.notice(tr!("claimed-typing-below", name));
    }
}
