//! Commands for a deck: reorder, add, skip, lock and delete slides, and give them paper.

use crate::context::Context;
use crate::scene::Scene;
use crate::selection::{held, is_locked};
use crate::{SlideCommand, Tool, arrange};
use catalogue::tr;
use drawing::geometry::{bounds_of, extent};
use drawing::{kinds, rules, slides};
use kurbo::{Rect, Vec2};
use protocol::board::{
    Change, Clips, NotASlide, Object, ObjectId, Paper, ParentFrame, Placement, Rank, Register,
    Skipped,
};
use protocol::session::{Answer, Query};

/// Between a slide and a blank page, as a share of the slide's longer side.
const GAP: f64 = 0.1;
/// How many places a blank page tries, and of how many it asks the relay.
const MAX_PLACES: u32 = 4000;
const MAX_QUESTIONS: u32 = 40;

pub fn can(scene: Scene, command: &SlideCommand) -> bool {
    let client = scene.client;
    let may_change = |id: &ObjectId| client.object(*id).is_some() && !client.is_guarded(*id);
    client.may_write()
        && match command {
            SlideCommand::Move { deck, slide, .. } => {
                let is_ranked = |id: &ObjectId| {
                    client.object(*id).is_none_or(|frame| frame.get::<Rank>().is_some())
                };
                may_change(slide)
                    && (deck.iter().all(is_ranked) || !deck.iter().any(|id| client.is_guarded(*id)))
            }
            SlideCommand::AddBlank { .. } => true,
            SlideCommand::ToggleSkipped(id)
            | SlideCommand::ToggleLock(id)
            | SlideCommand::Delete(id)
            | SlideCommand::SetPaper(id, _) => may_change(id),
            SlideCommand::FramePictures => !loose_pictures(scene).is_empty(),
            SlideCommand::SetIsSlide(on) => !flag_frames(scene, &NotASlide, !on).is_empty(),
            SlideCommand::SetClips(on) => !flag_frames(scene, &Clips, *on).is_empty(),
        }
}

pub fn run(cx: &mut Context, command: SlideCommand) {
    let changes = match command {
        SlideCommand::Move { deck, slide, to } => {
            let Some(moved) = cx.client.object(slide).cloned() else { return };
            let Some(ranks) = ranks(cx, &deck, moved, to) else { return };
            ranks
        }
        SlideCommand::AddBlank { deck, after, id } => {
            let beside = after.and_then(|id| cx.client.object(id)).cloned();
            return Blank { deck, beside, id, place: 0, questions: 0 }.find_room(cx, false);
        }
        SlideCommand::ToggleSkipped(id) => {
            let is_skipped = cx.client.object(id).is_some_and(|it| it.get::<Skipped>().is_some());
            vec![flag(id, &Skipped, !is_skipped)]
        }
        SlideCommand::ToggleLock(id) => {
            return with_contents(cx, id, |cx, mut objects| {
                let locks = !is_locked(&objects[0]);
                objects.retain(|it| if locks { !kinds::of(it).is_ink } else { is_locked(it) });
                arrange::set_locked(cx, &objects, locks, |_| true);
            });
        }
        SlideCommand::Delete(id) => {
            return with_contents(cx, id, |cx, objects| arrange::delete(cx, &objects));
        }
        SlideCommand::SetPaper(id, Some(paper)) => vec![Change::new(id).set(&paper)],
        SlideCommand::SetPaper(id, None) => vec![Change::new(id).clear::<Paper>()],
        SlideCommand::FramePictures => {
            let (mut changes, mut frames) = (Vec::new(), Vec::new());
            for picture in loose_pictures(cx.scene()) {
                let id = cx.client.new_id();
                changes.extend(frame(cx, id, extent(&picture)));
                // A frame takes in only what is smaller than itself.
                changes.push(Change::new(picture.id()).set(&ParentFrame(id)));
                frames.push(id);
            }
            if cx.commit(changes) {
                cx.pick_up(frames);
            }
            return;
        }
        SlideCommand::SetIsSlide(on) => flag_frames(cx.scene(), &NotASlide, !on),
        SlideCommand::SetClips(on) => flag_frames(cx.scene(), &Clips, on),
    };
    cx.commit(changes);
}

fn flag<R: Register>(id: ObjectId, register: &R, on: bool) -> Change {
    if on { Change::new(id).set(register) } else { Change::new(id).clear::<R>() }
}

/// Sets or clears a flag on those of the selected frames that need it.
fn flag_frames<R: Register>(scene: Scene, register: &R, on: bool) -> Vec<Change> {
    let frames = scene.editable().into_iter().filter(|it| kinds::of(it).holds_others);
    frames
        .filter(|it| it.get::<R>().is_some() != on)
        .map(|it| flag(it.id(), register, on))
        .collect()
}

fn loose_pictures(scene: Scene) -> Vec<Object> {
    let mut pictures = scene.selected();
    pictures.retain(|it| {
        let frame = it.get().and_then(|ParentFrame(frame)| scene.client.object(frame));
        let is_free = !frame.is_some_and(slides::is_slide) && !scene.client.is_guarded(it.id());
        kinds::of(it).shows_image && is_free
    });
    pictures
}

fn frame(cx: &Context, id: ObjectId, area: Rect) -> Option<Change> {
    let blank = cx.state.styles.blank(Tool::Frame, id, cx.scene().style_scale())?;
    let placement = Placement::upright(area.x0, area.y0, area.width(), area.height(), 0.0);
    Some(cx.scene().fitted(None, blank.set(&placement)))
}

/// The changes that give `slide` a number in a deck. If they can't be made, the person is told why.
fn ranks(cx: &mut Context, deck: &[ObjectId], slide: Object, to: usize) -> Option<Vec<Change>> {
    let others = deck.iter().filter(|&&id| id != slide.id());
    let mut wanted = Vec::from_iter(others.filter_map(|&id| cx.client.object(id)));
    let to = to.min(wanted.len());
    wanted.insert(to, &slide);
    let changes = slides::ranks_for(&wanted, to, cx.client.board_time());
    if changes.iter().any(|change| cx.client.is_guarded(change.id())) {
        cx.notice(tr!("slides-order-locked"));
        return None;
    }
    Some(changes)
}

/// Calls `then` with a frame and, after it, all that it holds, which may be far from the window.
fn with_contents(
    cx: &mut Context,
    id: ObjectId,
    then: impl FnOnce(&mut Context, Vec<Object>) + 'static,
) {
    let Some(area) = cx.client.object(id).and_then(Object::bounds) else { return };
    let finish = move |cx: &mut Context| {
        let mut objects = held(cx.client, &[id]);
        if !objects.is_empty() {
            objects.extend(rules::contents(&cx.scene(), &objects));
            then(cx, objects);
        }
    };
    // With no connection, what was last in the window is all that can be known.
    let is_in_sight = cx.client.seat().is_none() && cx.client.viewport().contains(area);
    if is_in_sight || cx.client.holds_all_in(area) {
        return finish(cx);
    }
    cx.ask(Query::Within { area }, |cx, answer| match answer {
        Answer::Objects { complete: true, .. } => finish(cx),
        _ => cx.notice(tr!("slide-not-loaded")),
    });
}

/// A blank page that is looking for free space.
struct Blank {
    deck: Vec<ObjectId>,
    beside: Option<Object>,
    id: ObjectId,
    /// Places are to the right and below by turns, further and further out.
    place: u32,
    questions: u32,
}

impl Blank {
    fn area(&self, cx: &Context) -> Rect {
        let (first, distance) = match &self.beside {
            Some(slide) => (extent(slide), self.place / 2 + 1),
            None => {
                let size = kurbo::Size::new(1280.0, 720.0) * cx.scene().style_scale();
                (Rect::from_center_size(cx.camera().centre(), size).round(), self.place.div_ceil(2))
            }
        };
        let gap = (GAP * first.size().max_side()).round();
        let step = match self.place % 2 {
            0 => Vec2::new(first.width() + gap, 0.0),
            _ => Vec2::new(0.0, first.height() + gap),
        };
        first + step * f64::from(distance)
    }

    /// `is_known` says that the relay has been asked about the place that it has got to.
    fn find_room(mut self, cx: &mut Context, mut is_known: bool) {
        // A frame round the whole deck is in nobody's way.
        let is_around = |it: &Object, area: Rect| {
            kinds::of(it).holds_others && !slides::is_slide(it) && extent(it).contains_rect(area)
        };
        while self.place < MAX_PLACES && self.questions < MAX_QUESTIONS {
            let area = self.area(cx);
            if cx.scene().objects_in(area).into_iter().any(|it| !is_around(it, area)) {
                (self.place, is_known) = (self.place + 1, false);
            } else if is_known || !cx.scene().lacks(area) {
                return self.land(cx, area);
            } else {
                self.questions += 1;
                let query = Query::Within { area: bounds_of(area) };
                return cx.ask(query, |cx, _| self.find_room(cx, true));
            }
        }
        cx.notice(tr!("slide-no-room"));
    }

    fn land(self, cx: &mut Context, area: Rect) {
        let Some(mut page) = frame(cx, self.id, area) else { return };
        if let Some(paper) = self.beside.as_ref().and_then(Object::get::<Paper>) {
            page = page.set(&paper);
        }
        let after = self.beside.and_then(|it| self.deck.iter().position(|&id| id == it.id()));
        let to = after.map_or(self.deck.len(), |number| number + 1);
        if let Some(ranks) = ranks(cx, &self.deck, page.preview(), to) {
            cx.commit([page].into_iter().chain(ranks).collect());
        }
    }
}
