//! Gives a text the outlines of its formulas, and of no others.
//!
//! A formula that has been set once keeps its shape. One that can't be set is left as its source,
//! so the words can always be saved.

use super::formula::{self, Formula, Outlines};
use catalogue::tr;
use protocol::board::markup::{self, Latex};
use protocol::board::{MAX_TEXT_BYTES, Text};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// Of a text's source and outlines together. The rest of an edit is for the other registers.
const MAX_BYTES: usize = MAX_TEXT_BYTES + 4096;
/// A failure may have used all the work that one formula is allowed, so only so many are tried.
const MAX_PROBLEMS: usize = 16;
/// The most [`Formula::cost`] that one text paints: some ten thousand symbols.
pub(super) const MAX_COST: usize = 2_000_000;

pub trait Typesetter {
    /// `None` if it can't be asked now.
    fn typeset(&self, latex: &str, is_display: bool) -> Option<Result<Formula, Fault>>;
}

/// What is wrong with a formula.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub message: String,
    /// The bytes of its LaTeX that are at fault.
    pub at: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub latex: String,
    pub fault: Fault,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outlined {
    pub text: Text,
    pub problems: Vec<Problem>,
    /// Whether some formula has yet to meet the typesetter.
    pub is_waiting: bool,
}

impl Outlined {
    /// Takes outlines from `text` and from the `earlier` texts before it asks the typesetter.
    pub fn new(text: Text, earlier: &[&Text], typesetter: Option<&dyn Typesetter>) -> Self {
        let mut outlined = Self { text, ..Self::default() };
        if !outlined.text.is_markup {
            return outlined;
        }
        let mut known = Outlines::read(&outlined.text.outlines);
        known.extend(earlier.iter().flat_map(|text| Outlines::read(&text.outlines)));
        let source = &outlined.text.content;
        let room = MAX_BYTES.saturating_sub(source.len());
        let (mut outlines, mut seen, mut cost) = (Outlines::default(), FxHashSet::default(), 0);
        let spans = markup::parse(source).into_iter().flat_map(|paragraph| paragraph.spans);
        for Latex { at, is_display } in spans.filter_map(|span| span.formula) {
            let latex = &source[at];
            let key = formula::key(latex, is_display);
            if !seen.insert(key) {
                continue;
            }
            let formula = match known.remove(&key) {
                Some(formula) => Some(Ok(formula)),
                None if outlined.problems.len() >= MAX_PROBLEMS => continue,
                None => typesetter.and_then(|it| it.typeset(latex, is_display)),
            };
            let fault = match formula {
                None => {
                    outlined.is_waiting = true;
                    continue;
                }
                Some(Err(fault)) => fault,
                Some(Ok(formula)) => {
                    cost += formula.cost();
                    if cost <= MAX_COST && outlines.add(key, &formula, room) {
                        continue;
                    }
                    Fault { message: tr!("formula-no-room"), at: 0..latex.len() }
                }
            };
            outlined.problems.push(Problem { latex: latex.into(), fault });
        }
        outlined.text.outlines = outlines.into_bytes();
        outlined
    }
}
