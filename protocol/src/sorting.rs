//! Stable sorting that the page pays for once.
//!
//! The standard sorts compile to about 4 kB of wasm for each closure that they are called with.
//! These sort positions through one shared copy, and then move the items.

use std::cmp::Ordering;

/// As `collect`, which for a B-tree would sort first and so bring in another copy.
pub fn inserted<T, C: Default + Extend<T>>(items: impl IntoIterator<Item = T>) -> C {
    let mut collection = C::default();
    collection.extend(items);
    collection
}

pub trait Sort<T> {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// Computes each key once.
    fn order_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> Sort<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let sources = sorted_positions(self.len(), &|a, b| compare(&self[a], &self[b]));
        permute(sources, &mut |a, b| self.swap(a, b));
    }

    fn order_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        let keys: Vec<K> = self.iter().map(key).collect();
        let sources = sorted_positions(self.len(), &|a, b| keys[a].cmp(&keys[b]));
        permute(sources, &mut |a, b| self.swap(a, b));
    }
}

#[inline(never)]
fn sorted_positions(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions: Vec<_> = (0..count).collect();
    positions.sort_by(|&a, &b| compare(a, b));
    positions
}

/// Brings the item at `sources[place]` to each place, one cycle at a time.
#[inline(never)]
fn permute(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        let mut place = start;
        loop {
            let source = std::mem::replace(&mut sources[place], place);
            if source == start {
                break;
            }
            swap(place, source);
            place = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_result_is_that_of_the_standard_stable_sort() {
        let mut rng = fastrand::Rng::with_seed(6);
        for length in 0..200 {
            let mut expected: Vec<_> = (0..length).map(|index| (rng.u8(..20), index)).collect();
            let (mut by_key, mut by_comparing) = (expected.clone(), expected.clone());
            expected.sort_by_key(|item| item.0);
            by_key.order_by_key(|item| item.0);
            by_comparing.order_by(|a, b| a.0.cmp(&b.0));
            assert_eq!((&by_key, &by_comparing), (&expected, &expected));
        }
    }
}
