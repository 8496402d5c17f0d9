//! Undo and redo. The client reverts the step, and this mends and shows what that touched.

use crate::context::Context;
use crate::pose::extent_of_all;
use crate::selection::held;
use crate::{Tool, navigate};
use catalogue::tr;
use client::Client;
use drawing::{connector, kinds, pieces, rules};
use protocol::board::{Change, Object, ObjectId};

/// `how` is an undo or a redo.
pub fn revert(cx: &mut Context, how: fn(&mut Client) -> Vec<ObjectId>) {
    let mut ids = how(cx.client);
    ids.extend(put_back_ink(cx));
    cx.state.undo_step.advance();
    let touched = held(cx.client, &ids);
    let repairs = rules::after_undo(&cx.scene(), &touched, cx.client.session(), &*cx.state.measure);
    cx.client.follow_up(repairs);
    cx.state.undo_step.removed =
        ids.iter().copied().filter(|&id| cx.client.object(id).is_none()).collect();
    if cx.client.undo_spared_work() {
        cx.notice(tr!("undo-spared"));
    }
    if let Some(area) = extent_of_all(&touched) {
        navigate::reveal(cx, area);
    }
    if cx.state.tool == Tool::Select {
        // Arrows that only followed their shapes weren't what the person had in hand.
        let follows = |object: &&Object| {
            connector::targets(object).iter().flatten().any(|shape| ids.contains(shape))
        };
        cx.select(touched.iter().filter(|object| !follows(object)).map(Object::id));
    }
}

pub fn explain_revivals(cx: &mut Context) {
    if cx.state.undo_step.removed.iter().any(|&id| cx.client.object(id).is_some()) {
        cx.state.undo_step.removed.clear();
        cx.notice(tr!("undo-spared"));
    }
}

/// Finishes the undo of an erasure whose pieces someone else has since rubbed at or changed. The
/// whole stroke can't come back, so just the ink that this person took does. Gives the new strokes.
fn put_back_ink(cx: &mut Context) -> Vec<ObjectId> {
    let is_ink = |object: &Object| kinds::of(object).is_ink;
    let Some(swap) = cx.client.take_spared_swap().filter(|swap| swap.taken.iter().all(is_ink))
    else {
        return Vec::new();
    };
    let seed = cx.client.new_id();
    // Someone else's undo may have brought a stroke back whole.
    let missing = swap.taken.iter().filter(|stroke| cx.client.object(stroke.id()).is_none());
    let rubbed_out = |stroke| pieces::rubbed_out(stroke, &swap.given, &seed.0, &*cx.state.measure);
    let ink = Vec::from_iter(missing.flat_map(rubbed_out));
    let ids = ink.iter().map(Change::id).collect();
    cx.client.undo_by(ink);
    ids
}
