//! Typing in a text, a label or a frame's name. The page supplies the field.
//!
//! Others see each key as a preview. The words are also committed as they go, all in one undo step,
//! so that closing the tab loses a moment's typing at most.

use crate::context::{Context, name_or_someone};
use crate::scene::Scene;
use crate::selection::held;
use crate::{Property, Tool, links, markup, navigate, style, words};
use catalogue::tr;

use drawing::geometry::extent;
use drawing::kinds::{self, Label};
use drawing::text::{Outlined, Problem, TextBox, TextStyle, Typesetter};
use kurbo::{Affine, Point, Size, Vec2};
use protocol::board::style::{FixedWidth, FontSize};
use protocol::board::{
    Change, Deleted, Kind, MAX_TEXT_BYTES, Millis, Object, ObjectId, Placement, Register, Stamp,
    Text,
};

const SAVE_MILLIS: Millis = 600;

struct Typing {
    /// The object as last seen, but at the size that a shape shrinks back to.
    base: Object,
    /// Of the placement that `base` allows for. Any other is someone else's move.
    placed: Option<Stamp>,
    /// All of a new object, or else the styles that come with the words.
    extra: Change,
    /// What the field holds, which is markup but for a frame's name. So are the texts below.
    content: String,
    /// What the board is given, and the content that it was made from.
    outlined: (Outlined, String),
    /// The board's text before this person's typing, and as they last saw or saved it.
    opened: (String, Option<Stamp>),
    saved: (String, Option<Stamp>),
    unsaved_since: Option<Millis>,
    /// The undo step that earlier saves made.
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
    /// The words alone as they will look, if that isn't as the field shows them.
    pub preview: Option<Object>,
    /// Of the first formula that can't be set.
    pub problem: Option<Problem>,
}

impl Typing {
    fn id(&self) -> ObjectId {
        self.base.id()
    }

    fn new(base: Object, extra: Change, step: Option<u64>) -> Self {
        let content = markup::source_of(&base);
        let text = Text { replaces: None, ..base.get_or_default() };
        Self {
            outlined: (Outlined { text, problems: Vec::new(), is_waiting: true }, content.clone()),
            placed: base.stamp(Placement::TAG),
            opened: (content.clone(), base.stamp(Text::TAG)),
            saved: (content.clone(), base.stamp(Text::TAG)),
            base,
            extra,
            content,
            unsaved_since: None,
            step,
        }
    }

    /// Brings what the board is given up to date with the field.
    fn outline(&mut self, typesetter: Option<&dyn Typesetter>, now: Millis) {
        let (Outlined { text: earlier, is_waiting, .. }, source) = &self.outlined;
        let is_same = *source == self.content;
        if is_same && !is_waiting {
            return;
        }
        let text =
            if is_same { earlier.clone() } else { markup::text_for(&self.base, &self.content) };
        let outlined = Outlined::new(text, &[earlier, &self.base.get_or_default()], typesetter);
        if is_same && outlined.text != *earlier {
            self.unsaved_since.get_or_insert(now);
        }
        self.outlined = (outlined, self.content.clone());
    }

    /// Backslashes that only keep a text literal aren't stored, and so don't count.
    fn is_too_long(&self, content: &str) -> bool {
        content.len() > MAX_TEXT_BYTES
            && markup::text_for(&self.base, content).content.len() > MAX_TEXT_BYTES
    }

    /// The object with what has been typed.
    fn object(&self) -> Object {
        self.base.with(&self.extra.clone().set(&self.outlined.0.text))
    }

    fn is_unmade(&self) -> bool {
        self.extra.get::<Kind>().is_some()
    }

    fn change(&self, cx: &Context) -> Change {
        let placement = drawing::fit(&self.object(), &*cx.state.measure);
        let change = self.extra.clone().set(&self.outlined.0.text);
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

        let (theirs, replaces) =
            (markup::source_of(object), object.get_or_default::<Text>().replaces);
        if theirs != self.saved.0 {
            let stamp = object.stamp(Text::TAG);
            self.content =
                words::merged(&self.seen_by(&theirs, stamp, replaces), &self.content, &theirs);
            // Our own save, refused, would only be refused again.
            if self.content != theirs && theirs != self.opened.0 {
                self.unsaved_since.get_or_insert(now);
            }
            self.opened = (theirs.clone(), stamp);
            // An undo must stop at their words.
            (self.saved, self.step) = ((theirs, stamp), None);
        }
        has_changed
    }

    /// What of the field's words the author of another text had seen, and so may have deleted.
    fn seen_by(&self, theirs: &str, stamp: Option<Stamp>, replaces: Option<Stamp>) -> String {
        let (opened, opened_at) = &self.opened;
        let author = |stamp: Option<Stamp>| stamp.map(|it| it.session);
        if replaces >= self.saved.1 {
            self.saved.0.clone()
        } else if replaces >= *opened_at
            || author(stamp) == author(*opened_at) && stamp >= *opened_at
        {
            opened.clone()
        } else {
            // The field was opened on words that never reached the board, as when they are refused.
            words::shared(opened, theirs)
        }
    }

    /// Whether the words are the whole object, and there are none.
    fn is_blank_text(&self) -> bool {
        kinds::of(&self.base).label == Label::Free && self.outlined.0.text.words().trim().is_empty()
    }
}

#[derive(Default)]
pub struct TextEditor {
    typing: Option<Typing>,
}

impl TextEditor {
    pub fn is_open(&self) -> bool {
        self.typing.is_some()
    }

    pub fn is_unsaved(&self) -> bool {
        self.typing.as_ref().is_some_and(|typing| typing.unsaved_since.is_some())
    }

    pub fn takes_markup(&self) -> bool {
        self.typing.as_ref().is_some_and(|typing| !markup::is_literal(&typing.base))
    }

    pub fn id(&self) -> Option<ObjectId> {
        self.typing.as_ref().map(Typing::id)
    }

    pub fn object(&self) -> Option<Object> {
        self.typing.as_ref().map(Typing::object)
    }

    pub fn field(&self, scene: Scene) -> Option<TextField> {
        let typing = self.typing.as_ref()?;
        let object = typing.object();
        let placement = drawing::fit(&object, scene.measure);
        let object = object.with(&Change::new(object.id()).set(&placement));
        let text = TextBox::of(&markup::as_typed(object.clone(), scene.measure), scene.measure)?;
        let corner = scene.camera.screen_point(text.to_board * text.field().origin());
        let turn = text.to_board.with_translation(Vec2::ZERO);
        let one_line = kinds::of(&object).label == Label::Title;
        Some(TextField {
            id: object.id(),
            content: typing.content.clone(),
            style: text.style,
            size: text.field().size(),
            wraps: text.wraps && !one_line,
            to_screen: turn.then_scale(scene.camera.zoom()).then_translate(corner.to_vec2()),
            one_line,
            preview: markup::preview(&object, scene.measure),
            problem: typing.outlined.0.problems.first().cloned(),
        })
    }

    pub fn set_content(&mut self, cx: &mut Context, content: &str) -> bool {
        if self.typing.as_ref().is_some_and(|typing| typing.is_too_long(content)) {
            cx.notice(tr!("text-too-long", most = MAX_TEXT_BYTES / 1024));
            return false;
        }
        let content = links::without_owner_key(cx, content.into());
        let content = links::without_own_keys(cx.client, content);
        if let Some(typing) = self.typing.as_mut().filter(|typing| typing.content != content) {
            typing.content = content;
            typing.unsaved_since.get_or_insert(cx.now);
            self.draft(cx);
        }
        true
    }

    /// Sizes again the words of the latest undo step, and those in the field.
    pub fn refit(&mut self, cx: &mut Context) {
        let (step, ids) = (cx.state.undo_step.number, cx.state.undo_step.worded.clone());
        let refit = |object: &Object| cx.scene().fitted(Some(object), Change::new(object.id()));
        cx.commit_after(Some(step), held(cx.client, &ids).iter().map(refit).collect());
        cx.state.undo_step.worded = ids;
        self.draft(cx);
    }

    /// Opens an object's text. What is typed joins the undo step `step`, if that is still the latest.
    pub fn start(&mut self, cx: &mut Context, id: ObjectId, step: Option<u64>) {
        let Some(base) = cx.client.object(id).cloned() else { return };
        if !kinds::of(&base).takes_typing() || TextBox::of(&base, &*cx.state.measure).is_none() {
            return;
        }
        // The keys that follow are meant as text, so there must be a field for them.
        if let Some(name) = typist_in(cx, id) {
            return self.type_below(cx, &base, String::new(), &name);
        }
        cx.client.claim(&[id]);
        let styled = base.get::<Text>().is_some() || kinds::of(&base).starts_with_label;
        let extra = match styled {
            true => Change::new(id),
            false => cx.state.styles.for_label(&base, cx.scene().style_scale()),
        };
        navigate::reveal(cx, extent(&base));
        self.open(cx, Typing::new(base, extra, step));
    }

    /// Opens a text that is made only if something is typed.
    pub fn start_new(&mut self, cx: &mut Context, extra: Change) {
        self.open(cx, Typing::new(extra.preview(), extra, None));
    }

    fn open(&mut self, cx: &mut Context, typing: Typing) {
        if !cx.state.settings.keep_tool {
            cx.state.tool = Tool::Select;
        }
        cx.state.selection.ids.clear();
        (self.typing, cx.state.began_writable) = (Some(typing), true);
        self.draft(cx);
    }

    pub fn draft(&mut self, cx: &mut Context) {
        if let Some(typing) = &mut self.typing {
            typing.outline(cx.state.typesetter.as_deref(), cx.now);
            let (id, change) = (typing.id(), typing.change(cx));
            let is_gone = cx.client.object(id).is_none();
            cx.draft(vec![if is_gone {
                Change::copy_of(&typing.base, id).then(change)
            } else {
                change
            }]);
        }
    }

    pub fn restyle(&mut self, cx: &mut Context, property: Property, value: u32) {
        let scale = cx.scene().style_scale();
        let Some(typing) = &mut self.typing else { return };
        let object = typing.object();
        typing.extra = style::write(property, value, &object, scale, typing.extra.clone());
        typing.unsaved_since.get_or_insert(cx.now);
        cx.state.styles.remember(property, value, &object);
        self.draft(cx);
    }

    fn follow_others(&mut self, cx: &mut Context) {
        let Some(typing) = &mut self.typing else { return };
        let Some(object) = cx.client.object(typing.id()) else { return };
        let (own, opened) = (typing.content.clone(), typing.opened.clone());
        let has_changed = typing.follow(object, cx.now);
        if typing.is_too_long(&typing.content) {
            (typing.content, typing.opened) = (own, opened);
            self.give_way_to(cx, &tr!("someone"));
        } else if has_changed {
            self.draft(cx);
        }
    }

    /// Returns whether there is typing still to be saved.
    pub fn tick(&mut self, cx: &mut Context) -> bool {
        if self.typing.is_some() && !cx.client.may_write() {
            self.finish(cx);
            // The next Backspace is meant for a letter, and rights may be back by then.
            cx.select([]);
        }
        self.follow_others(cx);
        let Some(typing) = &self.typing else { return false };
        let unsaved_since = typing.unsaved_since;
        if let Some(name) = typist_in(cx, typing.id()) {
            self.give_way_to(cx, &name);
        } else if unsaved_since.is_some_and(|since| cx.now.abs_diff(since) >= SAVE_MILLIS) {
            self.save(cx);
        }
        unsaved_since.is_some()
    }

    pub fn save(&mut self, cx: &mut Context) {
        // A save says that it replaces the latest words held, so the field must have taken them in.
        self.follow_others(cx);
        let Some(mut typing) = self.typing.take() else { return };
        typing.outline(cx.state.typesetter.as_deref(), cx.now);
        let is_nothing = typing.is_blank_text();
        if typing.unsaved_since.take().is_some() && !is_nothing {
            let (id, mut change) = (typing.id(), typing.change(cx));
            if cx.client.object(id).is_none() && !typing.is_unmade() {
                // Someone has deleted it, or carried it off. Typing brings it back.
                cx.client.recall(&typing.base);
                change = change.clear::<Deleted>();
                if cx.client.object(id).is_none() {
                    change = Change::copy_of(&typing.base, id).then(change);
                }
            }
            if cx.commit_after(typing.step, vec![change]) {
                typing.step = Some(cx.state.undo_step.number);
            }
            if let Some(object) = cx.client.object(id) {
                // Writing these again would undo a restyling by someone else.
                typing.base = typing.base.with(&typing.extra);
                (typing.extra, typing.placed) = (Change::new(id), object.stamp(Placement::TAG));
                typing.saved = (markup::source_of(object), object.stamp(Text::TAG));
                cx.client.claim(&[id]);
            }
        }
        self.typing = Some(typing);
        self.draft(cx);
    }

    pub fn finish(&mut self, cx: &mut Context) {
        self.save(cx);
        let Some(typing) = self.close(cx) else { return };
        markup::explain(cx, &typing.outlined.0);
        let Some(object) = cx.client.object(typing.id()).cloned() else { return };
        if typing.is_blank_text() && cx.client.may_write() {
            cx.commit_after(typing.step, vec![Change::delete(object.id())]);
        } else if cx.state.tool == Tool::Select {
            cx.select([object.id()]);
        }
    }

    fn close(&mut self, cx: &mut Context) -> Option<Typing> {
        let typing = self.typing.take()?;
        cx.clear_draft();
        Some(typing)
    }

    /// Someone else opened the same text first. This person's words go on in a text below it.
    fn give_way_to(&mut self, cx: &mut Context, name: &str) {
        if let Some(typing) = self.close(cx) {
            self.type_below(
                cx,
                &typing.base,
                words::added(&typing.opened.0, &typing.content),
                name,
            );
        }
    }

    fn type_below(&mut self, cx: &mut Context, taken: &Object, content: String, name: &str) {
        let Some(blank) = cx.blank(Tool::Text) else { return };
        let taken = cx.scene().table_around(taken).unwrap_or(taken);
        let (area, size) = (extent(taken), taken.get_or_default::<FontSize>());
        let corner = Point::new(area.x0, area.y1 + f64::from(size.0));
        let width = area.width().max(10.0 * f64::from(size.0));
        let placement = Placement::upright(corner.x, corner.y, width, 0.0, 0.0);
        let extra = blank.set(&size).set(&FixedWidth).set(&placement);
        let unsaved_since = (!content.is_empty()).then_some(cx.now);
        self.open(
            cx,
            Typing { content, unsaved_since, ..Typing::new(extra.preview(), extra, None) },
        );
        self.save(cx);
        cx.notice(tr!("claimed-typing-below", name));
    }
}

fn typist_in(cx: &Context, id: ObjectId) -> Option<String> {
    cx.client.claimed_by(id).map(|claim| name_or_someone(&claim.name))
}
