//! The bytes of the board that this page has received, beside what sending it everything would cost.
//!
//! Both run from the opening of the page, and both leave out the page itself, fonts and images.

use crate::app::Board;
use crate::browser::{dom, downloads, elements};
use crate::full_cost::FullCost;
use catalogue::tr;
use client::{Client, Event, Holding};
use protocol::board::Millis;
use protocol::session::{Answer, Query};
use std::cell::Cell;
use web_sys::HtmlElement;

elements! { xray, xray_everything, xray_memory, xray_objects, xray_verdict, xray_you }

const INTERVAL_MS: Millis = 1000;

pub struct Figures {
    updated_at: Millis,
    pictures: &'static Cell<Option<u64>>,
    everything: FullCost,
}

pub fn mount() -> Figures {
    UI.look_up();
    let pictures = downloads::count(|url| url.contains("/tiles/") || url.contains("/glimpse"));
    Figures { updated_at: 0, pictures, everything: FullCost::default() }
}

impl Figures {
    /// Brings the figures up to date if that is due, and says whether it was.
    pub fn update(&mut self, board: &mut Board) -> bool {
        let is_connected = board.client.seat().is_some();
        let is_awaited = self.updated_at == 0 && !is_connected;
        if is_awaited || board.now().abs_diff(self.updated_at) < INTERVAL_MS {
            return false;
        }
        self.updated_at = board.now();
        if is_connected {
            board.client.ask(Query::Pulse);
        }
        self.show_bytes(board);
        let objects = size(board.client.cached_bytes() as u64);
        let bitmaps = size(board.renderer.bitmap_bytes() as u64);
        dom::set_text(&UI.xray_memory, &tr!("xray-memory", objects, bitmaps));
        true
    }

    pub fn handle_event(&mut self, board: &Board, event: &Event) {
        if let Event::Answer { answer, .. } = event
            && let Answer::Pulse { objects: count, stored_bytes, bytes, .. } = *answer
        {
            self.everything.record(stored_bytes, bytes);
            self.show_bytes(board);
            // An edit is seen a moment before the relay counts it.
            let held = current_objects(&board.client).min(count);
            dom::set_text(&UI.xray_objects, &tr!("xray-objects", held, count));
        }
    }

    fn show_bytes(&self, board: &Board) {
        let pictures = self.pictures.get().unwrap_or(board.renderer.overviews.received);
        let you = board.client.traffic().bytes + pictures;
        show_row(&UI.xray_you, you);
        let Some(everything) = self.everything.bytes() else { return };
        // On a small board, or one that is all in view, there is no saving to show.
        let saves = you < everything;
        dom::set_shown(&UI.xray_everything, saves);
        dom::set_class(&UI.xray, "no-saving", !saves);
        show_row(&UI.xray_everything, everything);
        let share = if saves { 100.0 * you as f64 / everything as f64 } else { 100.0 };
        dom::set_style(&UI.xray_you, "--share", &format!("{share:.1}%"));
        let verdict = match share {
            _ if !saves => tr!("xray-no-saving"),
            ..1.0 => tr!("xray-tiny-share"),
            _ => tr!("xray-share", percent = share.round() as u64),
        };
        dom::set_text(&UI.xray_verdict, &verdict);
    }
}

/// Objects left behind don't count, since they may have been deleted since.
fn current_objects(client: &Client) -> u64 {
    let complete = client.regions().filter(|&(_, holding)| holding == Holding::Complete);
    let complete: Vec<_> = complete.map(|(region, _)| region).collect();
    let cells = client.cached_cells();
    let current = cells.filter(|&(cell, _)| complete.iter().any(|region| region.contains(cell)));
    current.map(|(_, count)| count as u64).sum()
}

fn show_row(row: &HtmlElement, bytes: u64) {
    dom::set_text(&dom::find(row, "dd"), &size(bytes));
}

fn size(bytes: u64) -> String {
    let digits = |amount: f64| format!("{amount:.*}", usize::from(amount < 100.0));
    match bytes as f64 {
        ..1e3 => tr!("size-bytes", amount = bytes),
        bytes @ ..1e6 => tr!("size-kilobytes", amount = digits(bytes / 1e3)),
        bytes @ ..1e9 => tr!("size-megabytes", amount = digits(bytes / 1e6)),
        bytes => tr!("size-gigabytes", amount = digits(bytes / 1e9)),
    }
}
