//! Keeps typing that a merge would lose: when two people replace one text without having seen each
//! other's, the loser becomes a copy beside the winner.

use protocol::board::grid::Slot;
use protocol::board::{
    Change, Deleted, EndBinding, Kind, Object, ObjectId, Placement, Register, SessionId, Stamp,
    StartBinding, Text, Write,
};

const GAP: f64 = 24.0;

/// The copy to make of `merged`, if its text beat `lost` unseen. `first_news` says that nobody can
/// have seen `lost`. Every relay that notices makes the same id and stamp, so there is one copy.
pub fn rescue(merged: &Object, lost: Write, first_news: bool) -> Option<Object> {
    let (won, loser) = (merged.write(Text::TAG)?, Text::decode(lost.value)?);
    let winner = merged.get_or_default::<Text>();
    // A text that is unset names nothing that it replaces, but an undo never means to take another's.
    let may_have_missed_it = match won.value {
        [] => won.stamp.step > 0,
        _ => winner.replaces < Some(lost.stamp),
    };
    let unseen = first_news || may_have_missed_it;
    let by_another = won.stamp.session != lost.stamp.session;
    if !unseen || !by_another || winner.content.contains(loser.content.trim()) {
        return None;
    }

    // One person's typing over one text is one copy, however many edits it took.
    let mut seed = [&merged.id().0[..], &lost.stamp.session.0].concat();
    loser.replaces.unwrap_or_default().put(&mut seed);
    let placement = merged.get::<Placement>()?;
    let id = ObjectId::nth(&seed, 0);
    let copy = Change::copy_of(merged, id)
        .set(&placement.moved(placement.bounds.width() as f64 + GAP, 0.0))
        .set(&Text { replaces: None, ..loser })
        .clear::<Deleted>()
        .without::<StartBinding>()
        .without::<EndBinding>();
    // A table has no room for a second cell in one place.
    let is_cell = merged.get() == Some(Kind::Cell);
    let copy = if is_cell { copy.set(&Kind::Note).without::<Slot>() } else { copy };
    // In the loser's own name, more words that reach the copy would be taken for ones that they had
    // seen there, and their next change to it would replace those.
    let session = SessionId(*id.0.last_chunk()?);
    Some(copy.stamped(Stamp { session, ..lost.stamp }))
}
