//! A board's own records: its title, the grants behind its links, its lesson's settings and what was
//! purged. They are objects like any other, so they merge and replicate the same way, but only relays
//! read and write them.

mod exclusions;
mod grants;
mod locks;
pub mod purge;
mod settings;

pub use exclusions::{BoardExclusions, Exclusions, Removals, Revocations, changes_exclusions};
pub use grants::{
    BOARD_RECORD, Keys, Records, Revoked, grant_of, purges_board, record_id, title_change,
};
pub use locks::{check_locks, lock_records};
pub use settings::Settings;
