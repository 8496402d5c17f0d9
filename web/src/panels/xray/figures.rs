//! What this browser holds and receives, beside what the whole board holds and produces.
//!
//! Ours are counted as frames and tiles arrive. The board's are the relays' own running totals.

use crate::app::Board;
use crate::browser::{dom, elements};
use catalogue::{grouped, tr};
use client::Event;
use protocol::board::Millis;
use protocol::session::{Answer, Query};
use std::collections::VecDeque;
use web_sys::HtmlElement;

elements! { xray_bytes, xray_memory, xray_messages, xray_objects }

pub fn mount() {
    UI.look_up();
}

const INTERVAL_MS: Millis = 1000;
/// Rates are averaged over this many intervals.
const WINDOW: usize = 3;

/// Turns running totals of bytes and messages into rates.
#[derive(Default)]
struct Meter(VecDeque<(Millis, [u64; 2])>);

impl Meter {
    fn record(&mut self, now: Millis, totals: [u64; 2]) {
        // Totals start again when a relay does.
        self.0.retain(|(at, earlier)| {
            *at < now && earlier[0] <= totals[0] && earlier[1] <= totals[1]
        });
        self.0.drain(..self.0.len().saturating_sub(WINDOW));
        self.0.push_back((now, totals));
    }

    fn rate(&self, which: usize) -> Option<f64> {
        let ((from, first), (to, last)) = (self.0.front()?, self.0.back()?);
        (to > from).then(|| (last[which] - first[which]) as f64 * 1000.0 / (to - from) as f64)
    }
}

#[derive(Default)]
pub struct Figures {
    updated_at: Millis,
    received: Meter,
    produced: Meter,
    objects_on_board: Option<u64>,
}

impl Figures {
    /// Takes a sample if one is due, and says whether it was.
    pub fn update(&mut self, board: &mut Board) -> bool {
        if board.now().abs_diff(self.updated_at) < INTERVAL_MS {
            return false;
        }
        self.updated_at = board.now();
        let traffic = board.client.traffic();
        let bytes = traffic.bytes + board.renderer.overviews.received;
        self.received.record(board.now(), [bytes, traffic.messages]);
        board.client.ask(Query::Pulse);
        self.show(board);
        true
    }

    pub fn handle_event(&mut self, board: &Board, event: &Event) {
        match *event {
            Event::Answer { answer: Answer::Pulse { objects, messages, bytes, .. }, .. } => {
                self.objects_on_board = Some(objects);
                self.produced.record(board.now(), [bytes, messages]);
                self.show(board);
            }
            Event::Answer { answer: Answer::Unavailable, .. } => self.produced = Meter::default(),
            _ => {}
        }
    }

    fn show(&self, board: &Board) {
        let held: usize = board.client.cached_cells().map(|(_, count)| count).sum();
        let objects = [Some(held as f64), self.objects_on_board.map(|count| count as f64)];
        let rates = |which| [self.received.rate(which), self.produced.rate(which)];
        show_row(&UI.xray_objects, objects, |count| grouped(count as u64));
        show_row(&UI.xray_bytes, rates(0), |rate| tr!("per-second", amount = size(rate)));
        show_row(&UI.xray_messages, rates(1), |rate| {
            tr!("per-second", amount = rate.round() as u64)
        });
        let objects = size(board.client.cached_bytes() as f64);
        let bitmaps = size(board.renderer.bitmap_bytes() as f64);
        let memory = tr!("xray-memory", objects, bitmaps);
        dom::set_text(&UI.xray_memory, &memory);
    }
}

fn show_row(row: &HtmlElement, values: [Option<f64>; 2], format: fn(f64) -> String) {
    for (cell, value) in dom::find_all(row, "td").iter().zip(values) {
        dom::set_text(cell, &value.map_or("…".into(), format));
    }
    let share = match values {
        [Some(ours), Some(whole)] if whole > 0.0 => (100.0 * ours / whole).min(100.0),
        _ => 0.0,
    };
    dom::set_style(row, "--share", &format!("{share:.1}%"));
}

fn size(bytes: f64) -> String {
    let digits = |amount: f64| format!("{amount:.*}", usize::from(amount < 100.0));
    match bytes {
        ..1e3 => tr!("size-bytes", amount = format!("{bytes:.0}")),
        ..1e6 => tr!("size-kilobytes", amount = digits(bytes / 1e3)),
        _ => tr!("size-megabytes", amount = digits(bytes / 1e6)),
    }
}
