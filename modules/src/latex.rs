//! Typesets a formula, which takes KaTeX's fonts and tables.

use crate::Module;
use drawing::text::Fault;
use drawing::text::formula::Outlines;
use serde_bytes::ByteBuf;
use std::ops::Range;

pub struct Latex;

impl Module for Latex {
    const NAME: &str = "latex";
    /// The LaTeX, and whether it is a display formula.
    type Question = (String, bool);
    /// [`Outlines`] of that one formula, or what is wrong with it and where.
    type Answer = Result<ByteBuf, (String, Range<usize>)>;

    fn answer((latex, is_display): Self::Question) -> Self::Answer {
        let formula = typeset::typeset(&latex, is_display);
        let mut outlines = Outlines::default();
        outlines.add(0, &formula.map_err(|Fault { message, at }| (message, at))?, usize::MAX);
        Ok(outlines.into_bytes().into())
    }
}
