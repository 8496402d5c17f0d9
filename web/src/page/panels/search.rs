//! Finds text anywhere on the board. The relay does the looking; offline, what is held will do.

use super::{changed, is_letter};
use crate::browser::dom;
use crate::editor::{Command, Key};
use crate::page::{App, Board, Panel, counted};
use drawing::geometry::rect_of;
use protocol::board::{Millis, Object, ObjectId, Text};
use protocol::region::Bounds;
use protocol::session::{Answer, Client, Event, Query};
use protocol::sorting::Sort;
use web_sys::{HtmlElement, HtmlInputElement, KeyboardEvent};

const TYPING_PAUSE_MS: Millis = 150;
/// How many characters of a result are shown before the match, and after it.
const CONTEXT: (usize, usize) = (16, 80);

pub struct Search {
    field: HtmlInputElement,
    typed: Option<String>,
    was_current: Option<bool>,
    ask_at: Option<Millis>,
    asked: Option<u32>,
}

pub fn mount(app: &App) -> Search {
    let field: HtmlInputElement = dom::typed("search-text");
    app.on(&field, "input", |app, _: web_sys::Event| app.with(|_| ()));
    dom::on_click("menu-search", open);
    app.on(&dom::by_id("search-results"), "click", |app, event: web_sys::Event| {
        dom::closest(&event, "button").inspect(|result| go_to(app, result));
    });
    app.on(&field, "keydown", |app, event: KeyboardEvent| {
        let backwards = match event.key().as_str() {
            _ if event.is_composing() => return,
            "Enter" => event.shift_key(),
            "ArrowDown" => false,
            "ArrowUp" => true,
            _ => return,
        };
        event.prevent_default();
        let mut results = dom::find_all(&dom::by_id("search-results"), "button");
        if backwards {
            results.reverse();
        }
        let current = results.iter().position(|result| result.has_attribute("aria-current"));
        let next = current.and_then(|current| results.get(current + 1)).or(results.first());
        next.inspect(|result| go_to(app, result));
    });
    Search { field, typed: Some(String::new()), was_current: None, ask_at: None, asked: None }
}

fn open() {
    let _ = dom::by_id("search").show_popover();
    dom::typed::<HtmlInputElement>("search-text").select();
}

fn go_to(app: &App, result: &HtmlElement) {
    for other in dom::find_all(&dom::by_id("search-results"), "[aria-current]") {
        dom::set_flag(&other, "aria-current", false);
    }
    dom::set_state(result, "aria-current", true);
    result.scroll_into_view_with_bool(false);
    let Some(id) = result.get_attribute("data-id").and_then(|id| id.parse().ok()) else { return };
    app.with(|board| {
        let Some(area) = board.client.object(id).and_then(Object::bounds).map(rect_of) else {
            return;
        };
        // Close enough to read, even if it was written far zoomed in.
        let camera = board.editor.camera().fitted(area, (24.0 / area.height()).max(1.0));
        board.run(Command::GlideTo { centre: camera.centre(), zoom: camera.zoom() });
        board.run(Command::Select(vec![id]));
    });
}

impl Panel for Search {
    fn refresh(&mut self, board: &mut Board) {
        let text = self.field.value().trim().to_owned();
        let client = &board.client;
        let is_current = client.seat().is_some() && client.facts().is_some_and(|it| it.reconciled);
        // An answer that was partial is asked for again when a whole one can be had.
        let has_caught_up = changed(&mut self.was_current, is_current) && is_current;
        if changed(&mut self.typed, text.clone()) || has_caught_up {
            (self.ask_at, self.asked) = (Some(board.now() + TYPING_PAUSE_MS), None);
        }
        if self.ask_at.take_if(|at| *at <= board.now() || text.is_empty()).is_some() {
            match text.is_empty() {
                true => list(&[], "", ""),
                false => self.asked = Some(board.client.ask(Query::Search { text })),
            }
        }
    }

    fn handle_event(&mut self, board: &mut Board, event: &Event) {
        let Event::Answer { number, answer } = event else { return };
        if self.asked.take_if(|asked| asked == number).is_none() {
            return;
        }
        let needle = searchable(self.typed.as_deref().unwrap_or_default());
        let is_current = self.was_current == Some(true);
        let (found, remark) = match answer {
            Answer::Objects { ids, .. } if !is_current => {
                (named(&board.client, ids), " so far. The relay may be missing changes")
            }
            Answer::Objects { ids, complete: true } => (named(&board.client, ids), ""),
            Answer::Objects { ids, .. } => {
                (named(&board.client, ids), " so far. There may be more")
            }
            _ if board.client.seat().is_some() => (
                held(&board.client, &needle),
                " in what is loaded. The relay can’t search just now",
            ),
            _ => (held(&board.client, &needle), " in what is loaded. You are offline"),
        };
        let summary = match found.len() {
            0 => "No results".into(),
            count => counted(count as u64, "result"),
        };
        list(&found, &needle, &(summary + remark));
    }

    fn handle_key(&mut self, _: &mut Board, key: &Key) -> bool {
        let pressed = if key.modifiers.command { is_letter(key, 'f') } else { key.key == "/" };
        if pressed {
            open();
        }
        pressed
    }
}

/// The browser has Unicode's tables already, and our own copy would add kilobytes to the page.
fn lower_case(text: &str) -> String {
    js_sys::JsString::from(text).to_lower_case().into()
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// As [`Text::searchable`] is for the relay.
fn searchable(text: &str) -> String {
    on_one_line(&lower_case(text))
}

fn named<'a>(client: &'a Client, ids: &[ObjectId]) -> Vec<&'a Object> {
    ids.iter().filter_map(|&id| client.object(id)).collect()
}

fn held<'a>(client: &'a Client, needle: &str) -> Vec<&'a Object> {
    let matches = |text: Text| searchable(&text.content).contains(needle);
    let objects = client.objects_in(Bounds::EVERYWHERE).into_iter();
    objects.filter(|object| object.get().is_some_and(matches)).take(200).collect()
}

fn list(found: &[&Object], needle: &str, summary: &str) {
    let results = dom::by_id("search-results");
    dom::set_text(&dom::by_id("search-summary"), summary);
    dom::clear(&results);
    let mut found = found.to_vec();
    found.order_by_key(|object| object.bounds().map(|bounds| (bounds.top(), bounds.left())));
    for object in found {
        let button = dom::append(&dom::append(&results, "li", ""), "button", "");
        dom::set_attribute(&button, "data-id", &object.id().to_string());
        dom::set_attribute(&button, "dir", "auto");
        let parts = excerpt(&object.get_or_default::<Text>().content, needle);
        for (tag, part) in ["span", "mark", "span"].into_iter().zip(parts) {
            dom::set_text(&dom::append(&button, tag, ""), &part);
        }
    }
}

/// What comes before the match, the match, and what follows, on one line.
fn excerpt(content: &str, needle: &str) -> [String; 3] {
    let line: Vec<char> = on_one_line(content).chars().collect();
    // The one letter whose lower case is two characters would put the match out of step.
    let lower = searchable(&content.replace('İ', "I"));
    let needle = needle.replace("i\u{307}", "i");
    let count = |text: &str| text.chars().count();
    let start = lower.find(&needle).map(|at| count(&lower[..at]));
    let found = start.map(|start| (start, start + count(&needle)));
    let (start, end) = found.filter(|found| found.1 <= line.len()).unwrap_or_default();
    let from = start.saturating_sub(CONTEXT.0);
    let before = (from > 0).then_some('…').into_iter().chain(line[from..start].iter().copied());
    [
        before.collect(),
        line[start..end].iter().collect(),
        line[end..].iter().take(CONTEXT.1).collect(),
    ]
}
