//! Typing in a text, a label or a frame's name. The page supplies the field.
//!
//! Others see each key as a preview. The words are also committed as they go, all in one undo step,
//! so that closing the tab loses a moment's typing at most.

use super::context::name_or_someone;
use super::pose::extent;
use super::selection::held;
use super::{Context, Editor, Property, Tool};
use drawing::text::{TextBox, TextStyle};
use kurbo::{Affine, Point, Size, Vec2};
use protocol::board::style::{FixedWidth, FontSize};
use protocol::board::{
    Change, Deleted, Kind, MAX_TEXT_BYTES, Millis, Object, ObjectId, Placement, Text,
};
use protocol::session::Client;

const SAVE_MILLIS: Millis = 600;

pub(super) struct Typing {
    /// The object when typing began, whose size a shape shrinks back to.
    base: Object,
    /// All of a new object, or else the styles that come with the words.
    extra: Change,
    content: String,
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

    /// The object with what has been typed.
    pub fn object(&self, client: &Client) -> Object {
        let now = client.object(self.id()).unwrap_or(&self.base);
        let placement = self.base.get_or_default::<Placement>();
        now.with(&self.extra.clone().set(&Text::new(&self.content)).set(&placement))
    }

    fn change(&self, cx: &Context) -> Change {
        let placement = drawing::fit(&self.object(cx.client), &*cx.editor.measure);
        let mut change = self.extra.clone().set(&Text::new(&self.content));
        match cx.client.object(self.id()) {
            Some(now) if now.get() == Some(placement) => return change,
            Some(_) => {}
            None if self.extra.get::<Kind>().is_some() && self.step.is_none() => {}
            // Someone deleted it meanwhile. Typing brings it back, rather than going nowhere.
            None => change = Change::copy_of(&self.base, self.id()).then(change).clear::<Deleted>(),
        }
        change.set(&placement)
    }

    pub fn is_unsaved(&self) -> bool {
        self.unsaved_since.is_some()
    }

    fn is_blank(&self) -> bool {
        self.content.trim().is_empty()
    }
}

impl Editor {
    pub fn text_field(&self, client: &Client) -> Option<TextField> {
        let typing = self.typing.as_ref()?;
        let object = typing.object(client);
        let placement = drawing::fit(&object, &*self.measure);
        let text =
            TextBox::of(&object.with(&Change::new(object.id()).set(&placement)), &*self.measure)?;
        let corner = self.camera.screen_point(text.to_board * text.field().origin());
        let turn = text.to_board.with_translation(Vec2::ZERO);
        Some(TextField {
            id: object.id(),
            content: typing.content.clone(),
            style: text.style,
            size: text.field().size(),
            wraps: text.wraps && object.get() != Some(Kind::Frame),
            to_screen: turn.then_scale(self.camera.zoom()).then_translate(corner.to_vec2()),
            one_line: object.get() == Some(Kind::Frame),
        })
    }

    /// Takes all that the field now holds. Returns false, and keeps what it had, if that is too much.
    pub fn type_text(&mut self, client: &mut Client, now: Millis, content: &str) -> bool {
        let cx = &mut self.context(client, now);
        if content.len() > MAX_TEXT_BYTES {
            cx.notice(format!(
                "One text holds {} kB at most. Start another.",
                MAX_TEXT_BYTES / 1024
            ));
            return false;
        }
        if let Some(typing) = cx.editor.typing.as_mut().filter(|typing| typing.content != content) {
            typing.content = content.into();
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
        if TextBox::of(&base, &*self.editor.measure).is_none()
            || base.get() == Some(Kind::Foreign)
            || !self.claim(std::slice::from_ref(&base))
        {
            return;
        }
        let styled =
            base.get::<Text>().is_some() || matches!(base.get(), Some(Kind::Note | Kind::Frame));
        let extra = match styled {
            true => Change::new(id),
            false => self.editor.styles.for_label(&base, self.style_scale()),
        };
        self.reveal(extent(&base));
        self.open(Typing {
            content: base.get_or_default::<Text>().content,
            base,
            extra,
            unsaved_since: None,
            step,
        });
    }

    /// Opens a text that is made only if something is typed.
    pub fn start_typing_new(&mut self, extra: Change) {
        let (content, base) = (String::new(), extra.preview());
        self.open(Typing { base, extra, content, unsaved_since: None, step: None });
    }

    fn open(&mut self, typing: Typing) {
        if !self.editor.settings.keep_tool {
            self.editor.tool = Tool::Select;
        }
        self.editor.selection.ids.clear();
        self.editor.typing = Some(typing);
        self.draft_typing();
    }

    fn draft_typing(&mut self) {
        if let Some(typing) = &self.editor.typing {
            self.draft(vec![typing.change(self)]);
        }
    }

    pub fn restyle_typing(&mut self, property: Property, value: u32) {
        let scale = self.style_scale();
        let Some(typing) = &mut self.editor.typing else { return };
        let object = typing.object(self.client);
        typing.extra = property.write(value, &object, scale, typing.extra.clone());
        typing.unsaved_since.get_or_insert(self.now);
        self.editor.styles.remember(property, value, &object);
        self.draft_typing();
    }

    /// Returns whether there is typing still to be saved.
    pub fn tick_typing(&mut self) -> bool {
        let Some(typing) = &self.editor.typing else { return false };
        let unsaved_since = typing.unsaved_since;
        if let Some(name) = self.client.claimed_by(typing.id()).map(|claim| claim.name.clone()) {
            self.give_way_to(name_or_someone(&name));
        } else if unsaved_since.is_some_and(|since| self.now.abs_diff(since) >= SAVE_MILLIS) {
            self.save_typing();
        }
        unsaved_since.is_some()
    }

    pub fn save_typing(&mut self) {
        let Some(mut typing) = self.editor.typing.take() else { return };
        let is_nothing = typing.is_blank() && typing.base.get() == Some(Kind::Text);
        if typing.unsaved_since.take().is_some()
            && !is_nothing
            && self.commit_after(typing.step, vec![typing.change(self)])
        {
            typing.step = Some(self.editor.steps);
            // Writing these again would undo a restyling by someone else.
            typing.base = typing.base.with(&typing.extra);
            typing.extra = Change::new(typing.id());
            self.client.claim(&[typing.id()]);
        }
        self.editor.typing = Some(typing);
        self.draft_typing();
    }

    pub fn finish_typing(&mut self) {
        self.save_typing();
        let Some(typing) = self.close_typing() else { return };
        let Some(object) = self.client.object(typing.id()).cloned() else { return };
        if typing.is_blank() && object.get() == Some(Kind::Text) {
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

    /// Someone else opened the same text first. What isn't saved goes on in a text below it.
    fn give_way_to(&mut self, name: &str) {
        let Some(typing) = self.close_typing() else { return };
        if typing.is_blank() || typing.unsaved_since.is_none() {
            return self.notice(format!("{name} is typing there."));
        }
        let Some(blank) = self.blank(Tool::Text) else { return };
        let (area, size) = (extent(&typing.base), typing.base.get_or_default::<FontSize>());
        let corner = Point::new(area.x0, area.y1 + f64::from(size.0));
        let width = area.width().max(10.0 * f64::from(size.0));
        let placement = Placement::upright(corner.x, corner.y, width, 0.0, 0.0);
        let extra = blank.set(&size).set(&FixedWidth).set(&placement);
        let (base, unsaved_since) = (extra.preview(), Some(self.now));
        self.open(Typing { base, extra, unsaved_since, step: None, ..typing });
        self.save_typing();
        self.notice(format!("{name} is typing there, so your words are kept below it."));
    }
}
