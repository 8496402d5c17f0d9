//! Finds typed words in a text as a relay does, which takes Unicode's tables.

use crate::Module;
use protocol::board::Text;

pub struct Search;

impl Module for Search {
    const NAME: &str = "search";
    /// A text, and what was typed.
    type Question = (String, String);
    /// Where the first match starts and ends, in bytes.
    type Answer = Option<(usize, usize)>;

    fn answer((text, typed): Self::Question) -> Self::Answer {
        Text::find(&text, &Text::searchable(&typed)).map(|found| (found.start, found.end))
    }
}
