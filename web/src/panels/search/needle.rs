//! What is being looked for.

use crate::browser::modules::Instance;
use modules::search::Search;
use std::ops::Range;

#[derive(Default)]
pub struct Needle {
    /// What is in the field, less the spaces at its ends.
    pub typed: String,
    /// Nothing is found until this has loaded.
    pub finder: Option<Instance<Search>>,
}

impl Needle {
    /// The bytes of `text` that first match.
    pub fn find_in(&self, text: &str) -> Option<Range<usize>> {
        let (start, end) = self.finder.as_ref()?.ask((text.into(), self.typed.clone())).ok()??;
        Some(start..end)
    }
}
