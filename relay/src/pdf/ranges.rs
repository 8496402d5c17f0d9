//! A choice of pages, as people write one for a printer.

use std::collections::BTreeSet;

/// Reads `1-3, 7, 9-`, or nothing for all of `count`. Gives pages from 0, in order and once each.
pub fn parse(text: &str, count: u32) -> Option<Vec<u32>> {
    let ranges = if text.trim().is_empty() { "-" } else { text };
    let mut pages = BTreeSet::new();
    for range in ranges.split(',').map(str::trim).filter(|range| !range.is_empty()) {
        let number = |text: &str, otherwise| match text.trim() {
            "" => Some(otherwise),
            digits => digits.parse().ok().filter(|page| (1..=count).contains(page)),
        };
        let (first, last) = range.split_once(['-', '–']).unwrap_or((range, range));
        let (first, last) = (number(first, 1)?, number(last, count)?);
        pages.extend(Some(first - 1..last).filter(|_| first <= last)?);
    }
    Some(Vec::from_iter(pages)).filter(|pages| !pages.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_read_or_refused() {
        assert_eq!(parse(" ", 3), Some(vec![0, 1, 2]));
        assert_eq!(parse("9-, 2 – 3,3, -1,", 10), Some(vec![0, 1, 2, 8, 9]));
        for wrong in ["0", "11", "3-2", "1-11", "a", ",", "1-2-3", "99999999999"] {
            assert_eq!(parse(wrong, 10), None, "{wrong}");
        }
    }
}
