//! Damage to a simulated disk, and the rebuild that the driver makes of what can still be read.

use crate::disk::{Contents, Disk, Row};
use hub::{BOARD_RECORD, Entry, EntryNumber, Origin, Sequences, Summary};

impl Disk {
    pub fn any_row(&self, rng: &mut fastrand::Rng) -> Option<Row> {
        let contents = self.contents();
        match rng.u8(..4) {
            0 => rng.choice(contents.log.keys()).map(|&(origin, n)| Row::Entry(origin, n)),
            1 => rng.choice(contents.uploads.values()).map(|&(board, id)| Row::Image(board, id)),
            _ => rng.choice(contents.objects.keys()).map(|&(board, id)| Row::Object(board, id)),
        }
    }

    pub fn is_damaged(&self) -> bool {
        !self.1.borrow().damaged.is_empty()
    }

    /// Drops the damaged rows, and the entries that need them. What those entries wrote to other rows
    /// is logged again under `fresh`, so that keepers to come get it. Gives the entries dropped.
    pub fn rebuild(&self, fresh: Origin) -> Vec<(Entry, Vec<Row>)> {
        let health = &mut *self.1.borrow_mut();
        let mut damaged = std::mem::take(&mut health.damaged);
        health.damage_found = false;
        let contents = &mut *self.contents_mut();
        // A board's deletion needs no value, so the real store restores it from the log.
        damaged.retain(
            |row| !matches!(*row, Row::Object(board, BOARD_RECORD) if contents.is_purged(board)),
        );
        let broken = contents.log.values().filter_map(|entry| {
            let mut rows = contents.rows_of(entry);
            rows.retain(|row| damaged.contains(row));
            (!rows.is_empty()).then(|| (entry.clone(), rows))
        });
        let broken = Vec::from_iter(broken);

        contents.objects.retain(|&(board, id), _| !damaged.contains(&Row::Object(board, id)));
        contents.superseded.retain(|(board, o)| !damaged.contains(&Row::Object(*board, o.id())));
        let mut number = 0;
        for (entry, rows) in &broken {
            contents.remove_entries(|e| (e.origin, e.number) == (entry.origin, entry.number));
            let held = contents.holdings.entry(entry.origin).or_default();
            *held = held.without(&Sequences::from(vec![(entry.number.0, entry.number.0 + 1)]));

            let mut rest =
                Entry { origin: fresh, number: EntryNumber(number + 1), ..entry.clone() };
            rest.patches.retain(|patch| !rows.contains(&Row::Object(entry.board, patch.id())));
            rest.blob.take_if(|_| rows.iter().any(|row| matches!(row, Row::Image(..))));
            if !rest.patches.is_empty() || rest.blob.is_some() {
                number += 1;
                contents.holdings.entry(fresh).or_default().insert(1..number + 1);
                contents.add_entry(rest);
            }
        }
        contents.holdings.retain(|_, numbers| !numbers.is_empty());
        sum_up(contents);
        broken
    }
}

fn sum_up(contents: &mut Contents) {
    contents.summaries.clear();
    for (&(board, _), object) in &contents.objects {
        let Some(cell) = object.cell() else { continue };
        contents.summaries.entry((board, cell)).or_default().own.add(Summary::of(object));
        for cell in std::iter::successors(Some(cell), |cell| cell.parent()) {
            contents.summaries.entry((board, cell)).or_default().subtree.add(Summary::of(object));
        }
    }
}
