//! Keeps this board's entry in the home page's list up to date.
//!
//! Whoever uses the device next can read the list, so an owner is listed with the view link.

use crate::app::{App, Board, Panel, changed};
use crate::browser::storage::Storage;
use crate::browser::time;
use crate::device::database::{Device, EDITS, Record};
use crate::device::stored_keys::StoredKeys;
use crate::render::Canvas;
use crate::widgets::toast::toast_problem;
use catalogue::tr;
use client::{Event, Status};
use kurbo::{Rect, Size};
use protocol::board::{Key, Millis};
use protocol::session::{Link, Refusal, Role, View};
use wasm_bindgen_futures::spawn_local;

const THUMBNAIL: Size = Size::new(480.0, 300.0);
/// Making a thumbnail takes most of a frame, so it waits for a pause in this person's work.
const REST_MS: Millis = 1500;
/// What others change is picked up at most this often.
const REMOTE_CHANGE_MS: Millis = 30_000;
/// Another tab that can send the device's unsaved changes has done so by then.
const SENDING_MS: u32 = 3000;

pub struct Recent {
    app: App,
    device: Device,
    listed_as: Option<(String, Role, Key)>,
    is_revoked: bool,
    view: Option<View>,
    /// When to make the next thumbnail.
    due_at: Option<Millis>,
}

pub(super) fn mount(app: App, device: Device) -> Recent {
    Recent { app, device, listed_as: None, is_revoked: false, view: None, due_at: None }
}

impl Panel for Recent {
    fn refresh(&mut self, board: &mut Board) {
        if board.client.status() == Status::Refused(Refusal::Revoked) {
            if !std::mem::replace(&mut self.is_revoked, true) {
                let (device, Link { board, key, .. }) = (self.device, board.link.clone());
                spawn_local(async move { drop(device.note_replaced(board, key).await) });
            }
            return;
        }
        let Some(facts) = board.client.facts() else { return };
        if self.view.is_none() && facts.role == Role::View && !facts.may_write {
            spawn_local(mention_unsent(self.app, self.device));
        }
        if changed(&mut self.view, board.place()) {
            self.due_at = Some(board.now() + REST_MS);
        }
        let (role, key) = match (facts.role, facts.links.view) {
            (Role::Owner, Some(view)) => (Role::View, view),
            (Role::Owner, None) => return,
            (role, _) => (role, board.link.key),
        };
        if changed(&mut self.listed_as, (facts.title.clone(), role, key)) {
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
        let Some((title, role, key)) = self.listed_as.clone() else { return };
        let (device, now) = (self.device, board.now());
        let mut link = Link { key, at: self.view, ..board.link.clone() };
        spawn_local(async move {
            let Ok(record) = device.listing(link.board).await else { return };
            let mut record = record.unwrap_or_else(Record::new);
            if role == Role::View {
                record = record.with("view", key.to_string());
            }
            // Trying out the view link must not cost an editor their own. An owner's key from an
            // earlier version goes once the device has it in its new place.
            let has_moved = StoredKeys(link.board).owner(Storage::Device).is_some();
            let roles = if has_moved { &ROLES[..2] } else { &ROLES };
            let known = roles.iter().position(|&name| name == record.text("role"));
            match record.link() {
                Some(stronger) if known > Some(role as usize) => link.key = stronger.key,
                _ => record = record.with("role", ROLES[role as usize]),
            }
            if let Some(thumbnail) = thumbnail {
                record = record.with("thumbnail", thumbnail);
            }
            let record = record.with("link", link.to_string()).with("title", title);
            let _ = device.set_listing(link.board, Some(record.with("opened", now as f64))).await;
        });
    }
}

/// An owner who closed the tab while offline has left work that the listed link can't send.
async fn mention_unsent(app: App, device: Device) {
    let prefix = app.read(|board| board.outbox.records.prefix.clone());
    let at_first = device.scan(EDITS, &prefix).await.map_or(0, |edits| edits.len());
    time::sleep(SENDING_MS).await;
    let mut edits = device.scan(EDITS, &prefix).await.unwrap_or_default();
    // The status speaks for those that this tab has taken up.
    app.read(|board| edits.retain(|(key, _)| !board.outbox.records.knows(EDITS, key)));
    let unsent = edits.len().min(at_first) as u64;
    if unsent > 0 {
        toast_problem(&tr!("unsent-needs-edit-link", count = unsent));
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
