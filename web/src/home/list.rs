//! The list of recent boards. Each card is checked with the relay, and its unsent work is sent.

use super::sending;
use crate::browser::http::Request;
use crate::browser::location::home_url;
use crate::browser::storage::Storage;
use crate::browser::{dom, elements, leak, time};
use crate::device::database::{BOARDS, Device, Record};
use crate::device::stored_keys::StoredKeys;
use crate::widgets::screen;
use crate::widgets::toast::toast_problem;
use catalogue::tr;
use protocol::board::{BoardId, Key};
use protocol::session::{Address, Link, Refusal};
use std::cell::Cell;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Event, HtmlElement, PageTransitionEvent};

elements! { recent, recent_list, recent_template: Template }

/// Older cards are checked only if they have unsent work.
const MAX_CHECKED: usize = 60;

struct Card {
    item: HtmlElement,
    link: Link,
    record: Record,
    unsent: u64,
    /// The owner's key, if the device has one that the relay hasn't refused.
    owner: Option<Key>,
    /// Why no link that the device has opens the board.
    refusal: Option<Refusal>,
}

/// Ends when the cards are first shown.
pub async fn mount(device: Device) {
    UI.look_up();
    dom::on(&UI.recent_list, "click", move |event: Event| {
        if let Some(item) = dom::closest(&event, "button").and(dom::closest(&event, "li")) {
            spawn_local(remove(device, item));
        }
    });

    let listings = leak(Cell::new(0));
    let refresh = move |shown: Option<js_sys::Function>| {
        spawn_local(refresh(device, listings, shown));
    };
    // Back shows the page as it was left, and other tabs open boards too.
    dom::on(&dom::window(), "pageshow", move |event: PageTransitionEvent| {
        if event.persisted() && screen::is_shown("home") {
            refresh(None);
        }
    });
    dom::on(&dom::document(), "visibilitychange", move |_: Event| {
        if !dom::document().hidden() && screen::is_shown("home") {
            refresh(None);
        }
    });
    let shown = js_sys::Promise::new(&mut |shown, _| refresh(Some(shown)));
    let _ = wasm_bindgen_futures::JsFuture::from(shown).await;
}

/// `listings` counts these calls, so that one can give way to a later one.
async fn refresh(device: Device, listings: &'static Cell<u32>, shown: Option<js_sys::Function>) {
    let listing = listings.get() + 1;
    listings.set(listing);
    let boards = read(device).await;
    if listings.get() != listing {
        return;
    }
    dom::clear(&UI.recent_list);
    let card = |(link, record, unsent): (Link, Record, u64)| {
        let owner = StoredKeys(link.board).owner(Storage::Device).map(|ring| ring.current);
        let item = dom::append_template(&UI.recent_list, &UI.recent_template);
        Card { item, link, record, unsent, owner, refusal: None }
    };
    let cards: Vec<_> = boards.into_iter().map(card).collect();
    cards.iter().for_each(Card::draw);
    show_whether_empty();
    let _ = shown.map(|shown| shown.call0(&shown));

    for (index, mut card) in cards.into_iter().enumerate() {
        if card.item.is_connected() && (index < MAX_CHECKED || card.unsent > 0) {
            card.check(device).await;
        }
    }
}

/// Each board's link, record and count of unsent edits, the latest first.
async fn read(device: Device) -> Vec<(Link, Record, u64)> {
    let mut boards = Vec::new();
    for (_, record) in device.scan(BOARDS, "").await.unwrap_or_default() {
        if let Some(link) = record.link() {
            let unsent = device.unsent_edits(link.board).await.unwrap_or(0);
            boards.push((link, record, unsent));
        }
    }
    boards.sort_by(|a, b| b.1.number("opened").total_cmp(&a.1.number("opened")));
    boards
}

fn show_whether_empty() {
    dom::set_shown(&UI.recent, UI.recent_list.child_element_count() > 0);
}

/// Why this key will not open the board, if the relay says that it won't, today or later.
async fn lasting_refusal(board: BoardId, key: Key) -> Option<Refusal> {
    let request = Request::new("GET", &format!("api/boards/{board}/links"));
    let failure = request.with_key(Some(key.to_string())).send_to(&home_url()).await.err()?;
    failure
        .refusal
        .filter(|it| matches!(it, Refusal::Revoked | Refusal::Purged | Refusal::WrongKey))
}

impl Card {
    async fn check(&mut self, device: Device) {
        let board = self.link.board;
        self.owner = None;
        for key in StoredKeys(board).owner(Storage::Device).into_iter().flat_map(|ring| ring.keys())
        {
            if self.owner.is_none() && lasting_refusal(board, key).await.is_none() {
                self.owner = Some(key);
            }
        }
        if self.owner.is_none() {
            self.check_link(device).await;
        }
        if self.refusal == Some(Refusal::Purged) && self.unsent == 0 {
            return forget(device, board, &self.item).await;
        }
        self.draw();
        if self.unsent > 0 && self.refusal.is_none() {
            sending::send(device, board, self.owner.unwrap_or(self.link.key)).await;
            self.unsent = device.unsent_edits(board).await.unwrap_or(self.unsent);
            self.draw();
        }
    }

    /// A replaced link may give way to a view link, which is then checked in its turn.
    async fn check_link(&mut self, device: Device) {
        let board = self.link.board;
        loop {
            self.refusal = lasting_refusal(board, self.link.key).await;
            if self.refusal != Some(Refusal::Revoked) {
                return;
            }
            let _ = device.note_replaced(board, self.link.key).await;
            let Ok(Some(record)) = device.listing(board).await else { return };
            let Some(link) = record.link().filter(|link| link.key != self.link.key) else { return };
            (self.record, self.link) = (record, link);
        }
    }

    fn draw(&self) {
        let Self { item, record, unsent, .. } = self;
        let title = Some(record.text("title")).filter(|title| !title.is_empty());
        let title = title.unwrap_or_else(|| tr!("untitled-board"));
        let role = if self.owner.is_some() { "owner".into() } else { record.text("role") };
        let label = match (&self.refusal, role.as_str()) {
            (Some(Refusal::Purged), _) => tr!("recent-deleted"),
            (Some(Refusal::WrongKey), _) => tr!("recent-elsewhere"),
            (Some(_), _) | (None, "replaced") => tr!("recent-replaced"),
            (None, "owner") => tr!("recent-yours"),
            (None, "edit") => tr!("can-edit"),
            (None, _) => tr!("view-only"),
        };
        // With no key in it, an address opens with the best that the device has.
        let has_owners_key = StoredKeys(self.link.board).owner(Storage::Device).is_some();
        let is_keyless = role == "owner" || has_owners_key && self.refusal.is_some();
        let address = Address::from(self.link.clone());
        let address = if is_keyless { address.without_key() } else { address };
        let detail = match *unsent {
            0 => ago(time::now().saturating_sub(record.number("opened") as u64)),
            unsent => tr!("unsaved-change-count", count = unsent),
        };
        dom::set_attribute(item, "data-board", &self.link.board.to_string());
        dom::set_attribute(item, "data-role", &role);
        dom::set_class(item, "unsent", *unsent > 0);
        dom::set_attribute(&dom::find(item, "a"), "href", &address.to_string());
        dom::set_text(&dom::find(item, "strong"), &title);
        dom::set_text(&dom::find(item, "small"), &format!("{label} · {detail}"));
        dom::set_attribute(&dom::find(item, "button"), "aria-label", &tr!("recent-remove", title));
        let thumbnail = record.text("thumbnail");
        if !thumbnail.is_empty() {
            let image = dom::find(item, "img");
            dom::set_attribute(&image, "src", &thumbnail);
            dom::set_shown(&image, true);
        }
    }
}

async fn remove(device: Device, item: HtmlElement) {
    let Some(board) = item.get_attribute("data-board").and_then(|id| id.parse().ok()) else {
        return;
    };
    // Another tab may have added to it since the card was drawn.
    let unsent = match device.unsent_edits(board).await {
        Ok(unsent) => unsent,
        Err(cause) => return toast_problem(&tr!("board-not-removed", cause)),
    };
    let mut paragraphs = vec![tr!("remove-board-question")];
    if unsent > 0 {
        paragraphs.push(tr!("remove-board-loses-work", count = unsent));
    }
    let is_owner = item.get_attribute("data-role").as_deref() == Some("owner");
    if is_owner || StoredKeys(board).any_owner().is_some() {
        paragraphs.push(tr!("remove-board-loses-key"));
    }
    let is_agreed = || dom::window().confirm_with_message(&paragraphs.join("\n\n")) == Ok(true);
    if paragraphs.len() == 1 || is_agreed() {
        forget(device, board, &item).await;
    }
}

async fn forget(device: Device, board: BoardId, item: &HtmlElement) {
    if let Err(cause) = device.forget(board).await {
        return toast_problem(&tr!("board-not-removed", cause));
    }
    StoredKeys(board).forget_owner(Storage::Tab);
    StoredKeys(board).forget_owner(Storage::Device);
    item.remove();
    show_whether_empty();
}

fn ago(millis: u64) -> String {
    match millis / 60_000 {
        0 => tr!("just-now"),
        minutes @ ..60 => tr!("minutes-ago", count = minutes),
        minutes @ ..1440 => tr!("hours-ago", count = minutes / 60),
        minutes => tr!("days-ago", count = minutes / 1440),
    }
}
