//! Fetches the modules that this person can use once the first screen is drawn, so that they still
//! work offline. Each new connection tries again for any that is missing.

use crate::app::{Board, Panel};
use crate::browser::modules::prefetch;
use modules::import::Import;
use modules::search::Search;

#[derive(Default)]
pub struct Prefetch {
    /// The connection that was last tried, and whether it could write.
    tried: Option<(u32, bool)>,
}

impl Panel for Prefetch {
    fn refresh(&mut self, board: &mut Board) {
        let now = (board.admissions(), board.client.may_write());
        let is_due = self.tried != Some(now) && board.client.seat().is_some();
        if is_due && !board.is_loading() {
            self.tried = Some(now);
            let relay = board.relay_url("");
            prefetch::<Search>(&relay);
            if board.client.may_write() {
                prefetch::<Import>(&relay);
            }
        }
    }
}
