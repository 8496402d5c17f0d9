//! Which log entries a relay has. Each start of a relay is an *origin* that numbers its entries from
//! one, so what anyone has of it is nearly always one range, however long the log.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;

/// One start of one relay. It is random, so a crash can't make a number be used twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Origin(pub u64);

/// An entry's place among those of its origin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct EntryNumber(pub u64);

impl EntryNumber {
    /// The range that has this number alone.
    pub fn range(self) -> Range<u64> {
        self.0..self.0.saturating_add(1)
    }
}

pub type Holdings = BTreeMap<Origin, Sequences>;

/// A set of entry numbers, as ranges in order with gaps between them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<(u64, u64)>", into = "Vec<(u64, u64)>")]
pub struct Sequences(Vec<Range<u64>>);

impl Sequences {
    pub fn contains(&self, EntryNumber(number): EntryNumber) -> bool {
        let place = self.0.partition_point(|range| range.end <= number);
        self.0.get(place).is_some_and(|range| range.contains(&number))
    }

    pub fn insert(&mut self, new: Range<u64>) {
        if new.is_empty() {
            return;
        }
        let first = self.0.partition_point(|range| range.end < new.start);
        let last = self.0.partition_point(|range| range.start <= new.end);
        let touching = self.0[first..last].iter();
        let joined = touching.fold(new, |a, b| a.start.min(b.start)..a.end.max(b.end));
        self.0.splice(first..last, [joined]);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The numbers that are in this set and not in `other`.
    pub fn without(&self, other: &Self) -> Self {
        Self(self.ranges().flat_map(|range| other.missing_from(range)).collect())
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().cloned()
    }

    /// The parts of `range` that aren't in the set.
    pub fn missing_from(&self, range: Range<u64>) -> Vec<Range<u64>> {
        let (mut gaps, mut from) = (Vec::new(), range.start);
        for held in self.0.iter().filter(|held| held.end > range.start && held.start < range.end) {
            gaps.push(from..held.start);
            from = held.end;
        }
        gaps.push(from..range.end);
        gaps.retain(|gap| !gap.is_empty());
        gaps
    }
}

/// The entries that are in `all` and not in `held`.
pub fn lacking(all: &Holdings, held: &Holdings) -> Holdings {
    let lacks = |(origin, numbers): (&Origin, &Sequences)| {
        let rest = held.get(origin).map_or_else(|| numbers.clone(), |held| numbers.without(held));
        (!rest.is_empty()).then_some((*origin, rest))
    };
    all.iter().filter_map(lacks).collect()
}

/// Every range of entries, in order.
pub fn ranges(holdings: &Holdings) -> impl Iterator<Item = (Origin, Range<u64>)> {
    holdings.iter().flat_map(|(&origin, numbers)| numbers.ranges().map(move |it| (origin, it)))
}

/// Notes one entry.
pub fn note(holdings: &mut Holdings, origin: Origin, number: EntryNumber) {
    holdings.entry(origin).or_default().insert(number.range());
}

pub fn has(holdings: &Holdings, origin: Origin, number: EntryNumber) -> bool {
    holdings.get(&origin).is_some_and(|numbers| numbers.contains(number))
}

impl From<Vec<(u64, u64)>> for Sequences {
    fn from(mut pairs: Vec<(u64, u64)>) -> Self {
        pairs.sort_unstable();
        let mut set = Self::default();
        pairs.into_iter().for_each(|(start, end)| set.insert(start..end));
        set
    }
}

impl From<Sequences> for Vec<(u64, u64)> {
    fn from(set: Sequences) -> Self {
        set.ranges().map(|range| (range.start, range.end)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn it_behaves_as_a_set_of_numbers() {
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..200 {
            let (mut set, mut model) = (Sequences::default(), BTreeSet::new());
            for _ in 0..12 {
                let start = rng.u64(..60);
                let range = start..start + rng.u64(..6);
                set.insert(range.clone());
                model.extend(range);
            }
            assert!(
                (0..70).all(|number| set.contains(EntryNumber(number)) == model.contains(&number))
            );
            assert!(set.0.windows(2).all(|pair| pair[0].end < pair[1].start));
            let missing: Vec<_> = set.missing_from(10..50).into_iter().flatten().collect();
            assert_eq!(missing, (10..50).filter(|n| !model.contains(n)).collect::<Vec<_>>());
        }
    }
}
