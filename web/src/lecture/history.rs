//! The owner's way back: a slider through the board's past, who changed it, and purging.

use super::confirm::Confirm;
use super::past::Past;
use super::{history_json, post, rows};
use crate::browser::dom;
use crate::browser::http::{self, Failure};
use crate::page::{App, Board, Panel, counted, person, toast, toast_problem};
use js_sys::{Date, JSON};
use protocol::board::Millis;
use protocol::session::history::{Rewind, Timeline};
use std::cell::RefCell;
use std::rc::Rc;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Event, HtmlInputElement};

/// It is there only while history is open.
type Shared = Rc<RefCell<Option<Timeline>>>;

pub struct History {
    timeline: Shared,
    past: Past,
}

pub fn mount(app: &App, confirm: &Confirm) -> History {
    let timeline = Shared::default();
    let on = |id, name, act: fn(&App, &Shared, Event) -> Option<()>| {
        let timeline = timeline.clone();
        app.on(&dom::by_id(id), name, move |app, event| _ = act(app, &timeline, event));
    };
    on("open-history", "click", |app, timeline, _| {
        set_open(app, timeline, true);
        spawn_local(reload(app.clone(), timeline.clone()));
        slider().focus().ok()
    });
    on("close-history", "click", |app, timeline, _| {
        set_open(app, timeline, false);
        dom::by_id("surface").focus().ok()
    });
    on("history-slider", "input", |app, timeline, _| {
        draw(timeline.borrow().as_ref()?);
        app.with(|_| Some(()))
    });
    on("restore", "click", |app, timeline, _| {
        let to = moment(timeline.borrow().as_ref()?)?;
        spawn_local(rewind(app.clone(), timeline.clone(), Rewind::Restore { to }));
        Some(())
    });
    on("contributors", "click", |app, timeline, event| {
        let id = dom::closest(&event, "button")?.get_attribute("data-id")?;
        let after = moment(timeline.borrow().as_ref()?);
        spawn_local(rewind(app.clone(), timeline.clone(), Rewind::TakeBack { id, after }));
        Some(())
    });
    mount_purges(confirm, &timeline);
    History { timeline, past: Past::new(app) }
}

fn mount_purges(confirm: &Confirm, timeline: &Shared) {
    let purges = [
        (
            "deleted",
            "Purge deleted content?",
            "Everything that was erased or typed over is wiped from every relay. What is on the \
             board now stays. Neither undo nor history can bring the rest back.",
            "Purge for good",
        ),
        (
            "board",
            "Delete this board?",
            "The board, its history and its images are wiped from every relay, and its links stop \
             working. This can’t be undone.",
            "Delete for good",
        ),
    ];
    for (what, heading, effect, verb) in purges {
        let (confirm, timeline) = (confirm.clone(), timeline.clone());
        dom::on_click(&format!("purge-{what}"), move || {
            let timeline = timeline.clone();
            confirm.ask(heading, effect, verb, move |app| {
                spawn_local(purge(app.clone(), timeline, what));
            });
        });
    }
}

fn slider() -> HtmlInputElement {
    dom::typed("history-slider")
}

/// Where the slider is, unless that is the present.
fn moment(timeline: &Timeline) -> Option<Millis> {
    let (_, earlier) = timeline.moments.split_last()?;
    earlier.get(slider().value_as_number() as usize).copied()
}

fn set_open(app: &App, timeline: &Shared, open: bool) {
    timeline.replace(open.then(Timeline::default));
    dom::set_class(&dom::body(), "in-history", open);
    dom::set_shown(&dom::by_id("history"), open);
    draw(&Timeline::default());
    app.with(|board| board.client.look_only(open));
}

/// Fetches the timeline, and goes to its end.
async fn reload(app: App, timeline: Shared) {
    let fetched = async {
        let json = http::bytes(&app.fetch("GET", "history", None).await?).await?;
        history_json::timeline(&json)
    };
    match (fetched.await, timeline.borrow_mut().as_mut()) {
        (Ok(fetched), Some(timeline)) => {
            let end = fetched.moments.len().saturating_sub(1).to_string();
            slider().set_max(&end);
            slider().set_value(&end);
            *timeline = fetched;
            draw(timeline);
        }
        (Err(failure), _) => toast_problem(&format!("The history can’t be read: {failure}")),
        (Ok(_), None) => {}
    }
    app.with(|_| ());
}

/// Posts a request, and takes no other until it is answered.
async fn change(app: &App, path: &str, json: &str) -> Result<String, Failure> {
    dom::set_flag(&dom::by_id("history"), "inert", true);
    let answer = post(app, path, json).await;
    dom::set_flag(&dom::by_id("history"), "inert", false);
    let _ = slider().focus();
    answer
}

async fn rewind(app: App, timeline: Shared, rewind: Rewind) {
    let answer = change(&app, "history", &history_json::request(rewind)).await;
    match answer.and_then(|json| history_json::objects_rewound(json.as_bytes())) {
        Ok(0) => toast("Nothing needed changing."),
        Ok(objects) => {
            toast(&format!(
                "Changed {}. You can undo that in the list.",
                counted(objects, "object")
            ));
        }
        Err(failure) => toast_problem(&format!("That didn’t finish: {failure}")),
    }
    reload(app, timeline).await;
}

async fn purge(app: App, timeline: Shared, what: &str) {
    match change(&app, "purge", &format!(r#"{{"purge":"{what}"}}"#)).await {
        // The relay ends the session, and the page says why.
        Ok(_) if what == "board" => return,
        Ok(_) => toast("The deleted content is gone for good."),
        Err(failure) => toast_problem(&format!("The purge didn’t finish: {failure}")),
    }
    reload(app, timeline).await;
}

fn written(time: Millis) -> String {
    let date = Date::new(&(time as f64).into());
    let style = match date.to_date_string() == Date::new_0().to_date_string() {
        true => r#"{"timeStyle":"medium"}"#,
        false => r#"{"dateStyle":"medium","timeStyle":"short"}"#,
    };
    date.to_locale_string("default", &JSON::parse(style).unwrap_or_default()).into()
}

fn draw(timeline: &Timeline) {
    let at = moment(timeline);
    let when = at.map_or("Now".into(), written);
    dom::set_text(&dom::by_id("history-time"), &when);
    dom::set_attribute(&slider(), "aria-valuetext", &when);
    dom::set_flag(&dom::by_id("restore"), "disabled", at.is_none());

    let since = timeline.authors.iter().filter(|author| Some(author.last) > at);
    let authors: Vec<_> = since.collect();
    let heading = match at {
        _ if authors.is_empty() => "No changes yet".into(),
        Some(_) => format!("Changes since {when}"),
        None => "All changes".into(),
    };
    dom::set_text(&dom::by_id("contributors-heading"), &heading);
    for (row, author) in rows("contributors", "contributor-row", authors.len()).iter().zip(authors)
    {
        let avatar = dom::find(row, ".avatar");
        person::draw_avatar(&avatar, author.id.parse().unwrap_or_default(), &author.name);
        dom::set_class(row, "rewinding", !author.is_person);
        dom::set_text(&dom::find(row, ".name"), &author.name);
        dom::set_attribute(&dom::find(row, ".name"), "title", &author.name);
        let detail = match author.is_person && at.is_none() {
            true => format!("{} · {}", written(author.last), counted(author.edits, "edit")),
            false => written(author.last),
        };
        dom::set_text(&dom::find(row, "small"), &detail);
        let (button, verb) =
            (dom::find(row, "button"), if author.is_person { "Take back" } else { "Undo" });
        dom::set_text(&button, verb);
        dom::set_attribute(&button, "aria-label", &format!("{verb}: {}", author.name));
        dom::set_attribute(&button, "data-id", &author.id);
    }
}

impl Panel for History {
    fn refresh(&mut self, board: &mut Board) {
        let at = self.timeline.borrow().as_ref().and_then(moment);
        let note = self.past.show(board, at);
        dom::set_text(&dom::by_id("history-note"), &note.unwrap_or_default());
    }

    fn paint(&mut self, board: &mut Board) {
        self.past.paint(board);
    }
}
