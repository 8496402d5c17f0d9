//! Keeps this board's entry in the home page's list up to date.

use super::changed;
use super::navigation::view_of;
use crate::page::device::{BOARDS, Device, Record};
use crate::page::{Board, Panel};
use crate::render::Canvas;
use kurbo::{Rect, Size};
use protocol::board::Millis;
use protocol::session::{Event, Link, Role, View};

const THUMBNAIL: Size = Size::new(480.0, 300.0);
/// Making a thumbnail takes most of a frame, so it waits for a pause in this person's work.
const REST_MS: Millis = 1500;
/// What others change is picked up at most this often.
const REMOTE_CHANGE_MS: Millis = 30_000;

pub struct Recent {
    device: Device,
    listed_as: Option<(String, Role)>,
    view: Option<View>,
    due_at: Option<Millis>,
}

pub(super) fn mount(device: &Device) -> Recent {
    Recent { device: device.clone(), listed_as: None, view: None, due_at: None }
}

impl Panel for Recent {
    fn refresh(&mut self, board: &mut Board) {
        let Some(facts) = board.client.facts() else { return };
        if changed(&mut self.view, view_of(board.editor.camera())) {
            self.due_at = Some(board.now() + REST_MS);
        }
        // At once, since the list may be the only place that has the owner's link.
        if changed(&mut self.listed_as, (facts.title.clone(), facts.role)) {
            self.save(board, None);
        }
        if self.due_at.take_if(|due| *due <= board.now() && !board.is_loading()).is_some() {
            self.save(board, thumbnail(board.renderer.picture()));
        }
    }

    fn handle_event(&mut self, board: &mut Board, event: &Event) {
        match event {
            Event::Keep(_) => self.due_at = Some(board.now() + REST_MS),
            Event::Changed { .. } => {
                self.due_at.get_or_insert(board.now() + REMOTE_CHANGE_MS);
            }
            _ => {}
        }
    }
}

impl Recent {
    fn save(&self, board: &Board, thumbnail: Option<String>) {
        let Some((title, role)) = self.listed_as.clone() else { return };
        let (device, now) = (self.device.clone(), board.now());
        let mut link = Link { at: self.view, ..board.link.clone() };
        wasm_bindgen_futures::spawn_local(async move {
            let id = link.board.to_string();
            let mut record = device.scan(BOARDS, &id).await.pop().map_or_else(Record::new, |r| r.1);
            // Trying out the view link must not cost the owner their own.
            let known = ROLES.iter().position(|&name| name == record.text("role"));
            match record.text("link").parse::<Link>() {
                Ok(stronger) if known > Some(role as usize) => link.key = stronger.key,
                _ => record = record.with("role", ROLES[role as usize]),
            }
            if let Some(thumbnail) = thumbnail {
                record = record.with("thumbnail", thumbnail);
            }
            let record = record.with("link", link.to_string()).with("title", title);
            let _ = device.write(BOARDS, vec![(id, Some(record.with("opened", now as f64)))]).await;
        });
    }
}

/// As [`Role`] orders them.
const ROLES: [&str; 3] = ["view", "edit", "owner"];

/// The middle of what is on screen, as a data URL.
fn thumbnail(screen: &Canvas) -> Option<String> {
    let size = screen.size();
    let scale = (size.width / THUMBNAIL.width).min(size.height / THUMBNAIL.height);
    let shown = Rect::from_center_size(size.to_rect().center(), THUMBNAIL * scale);
    let small = Canvas::new(THUMBNAIL, true);
    small.smooth_finely();
    small.copy(screen, shown, THUMBNAIL.to_rect());
    small.element.to_data_url_with_type("image/jpeg").ok()
}
