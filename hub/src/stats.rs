#[derive(Clone, Copy, Debug, Default)]
pub struct Stats {
    pub browsers: usize,
    pub boards_open: usize,
    /// The regions that anyone here watches.
    pub cells_held: usize,
    pub queued_bytes: usize,
    pub unsaved_edits: usize,
    /// On a keeper, those on their way to the disk. On an edge, all that it holds.
    pub objects_in_memory: usize,
    /// The rest are running totals.
    pub edits: u64,
    pub refused_edits: u64,
    pub live_updates: u64,
    pub batches: u64,
    pub sent_bytes: u64,
    pub dropped_live_bytes: u64,
    pub slow_readers_closed: u64,
    pub caught_up_entries: u64,
    pub remote_live_updates: u64,
    pub bytes_fed_to_edges: u64,
    pub regions_copied_from_edges: u64,
}
