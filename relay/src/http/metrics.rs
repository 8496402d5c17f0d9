//! `/metrics`, in Prometheus's text format. No metric names a board or a person.

use super::State;
use axum::http::header;
use axum::response::IntoResponse;

pub async fn report(app: State) -> impl IntoResponse {
    let status = super::status::report(app.clone()).await.0;
    let stats = app.relay.lock().hub.stats();
    let (ring, flag) = (&status.ring, |flag: bool| f64::from(u8::from(flag)));
    let gauges = [
        ("browsers", "People connected to this relay.", stats.browsers as f64),
        ("boards_open", "Boards that someone here has open.", stats.boards_open as f64),
        ("cells_held", "Regions that someone here watches.", stats.cells_held as f64),
        ("queued_bytes", "Bytes waiting to be sent to browsers.", stats.queued_bytes as f64),
        ("unsaved_edits", "Edits taken here and not saved yet.", stats.unsaved_edits as f64),
        ("tiles_waiting", "Overview tiles yet to be drawn.", app.relay.tiles.waiting() as f64),
        ("can_save", "0 while this relay cannot write.", flag(status.trouble.is_none())),
        ("reconciled", "0 while it may lack edits that its cluster has.", flag(status.reconciled)),
        (
            "serving",
            "0 while it is behind, and sends people elsewhere.",
            flag(status.standing != "behind"),
        ),
        (
            "damaged",
            "1 from when damage is found until it is mended.",
            flag(status.damage.is_some()),
        ),
        (
            "boards_with_losses",
            "Boards that lack something because of damage.",
            status.losses.len() as f64,
        ),
        ("warnings", "How many warnings its status lists.", status.notices().len() as f64),
        ("ring_members", "Relays in its ring, itself included.", ring.members.len() as f64),
        ("ring_rotation_seconds", "The token's round trip.", ring.rotation_ms.unwrap_or(0.0) / 1e3),
    ];
    let counters = [
        ("edits", "Edits taken here.", stats.edits),
        ("refused_edits", "Edits refused here.", stats.refused_edits),
        ("live_updates", "Cursor, ink and drag updates from browsers.", stats.live_updates),
        ("remote_live_updates", "Such updates from other relays.", stats.remote_live_updates),
        ("commits", "Transactions written to the disk.", stats.batches),
        ("sent_bytes", "Bytes sent to browsers over WebSockets.", stats.sent_bytes),
        ("dropped_live_bytes", "Live bytes spared to slow readers.", stats.dropped_live_bytes),
        ("slow_readers_closed", "Connections closed for lagging.", stats.slow_readers_closed),
        ("caught_up_entries", "Edits fetched from other keepers.", stats.caught_up_entries),
        (
            "pdf_pictures_drawn",
            "Pictures of PDF pages drawn for browsers.",
            crate::pdf::drawn_count(),
        ),
        ("mends", "Times that a damaged database was rebuilt.", status.mends),
        ("ring_retransmits", "Ring packets sent again.", ring.retransmits),
    ];
    let gauges = gauges.map(|(name, help, value)| metric(name, "gauge", help, value));
    let counters = counters
        .map(|(name, help, value)| metric(&format!("{name}_total"), "counter", help, value as f64));
    let headers = [
        (header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (headers, gauges.concat() + &counters.concat())
}

fn metric(name: &str, kind: &str, help: &str, value: f64) -> String {
    let name = format!("quadboard_{name}");
    format!("# HELP {name} {help}\n# TYPE {name} {kind}\n{name} {value}\n")
}
