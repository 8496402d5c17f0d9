//! Make a copy: a new board of this person's own, with or without the ink.

use crate::app::{App, Board};
use crate::browser::http::{Failure, Request, Transfer};
use crate::browser::location::home_url;
use crate::browser::{self, dom, elements, leak};
use crate::device::database::Device;
use crate::device::new_board::{NewBoard, links_in, request_for_board};
use crate::widgets::toast::toast_problem;
use catalogue::tr;
use serde_json::{Value, json};
use std::cell::RefCell;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;

elements! {
    copy: Dialog, copy_cancel, copy_choices, copy_key: Input, copy_key_field, copy_open,
    copy_problem, copy_with_ink, copy_without_ink, copy_working,
}

#[derive(Default)]
struct State {
    /// While a copy is being made.
    transfer: Option<Transfer>,
    /// A copy that waits for a click to open it.
    made: Option<NewBoard>,
}

pub(super) fn mount(app: App, device: Device) {
    UI.look_up();
    let state = leak(RefCell::new(State::default()));
    for (button, without_ink) in [(&UI.copy_with_ink, false), (&UI.copy_without_ink, true)] {
        dom::on_click(button, move || spawn_local(run(app, device, state, without_ink)));
    }
    let cancel = move || state.borrow().transfer.iter().for_each(Transfer::cancel);
    dom::on_click(&UI.copy_cancel, cancel);
    dom::on(&UI.copy, "close", move |_: web_sys::Event| {
        cancel();
        state.borrow_mut().made = None;
        show(&state.borrow(), None);
    });
    dom::on_click(&UI.copy_open, move || {
        state.borrow().made.iter().for_each(|made| _ = open(app, made));
    });
}

fn show(state: &State, words: Option<&str>) {
    dom::set_shown(&UI.copy_choices, state.transfer.is_none() && state.made.is_none());
    dom::set_shown(&UI.copy_working, state.transfer.is_some());
    dom::set_shown(&UI.copy_open, state.made.is_some());
    dom::set_message(&UI.copy_problem, words);
}

/// Returns false if the browser wants another click first.
fn open(app: App, made: &NewBoard) -> bool {
    let base = app.read(Board::page_base);
    if base == home_url() { made.go().is_ok() } else { made.handover(&base).open() }
}

async fn run(app: App, device: Device, state: &RefCell<State>, without_ink: bool) {
    let transfer = Transfer::default();
    state.borrow_mut().transfer = Some(transfer.clone());
    show(&state.borrow(), None);
    let made = make(app, device, without_ink, &transfer).await;
    let state = &mut *state.borrow_mut();
    state.transfer = None;
    let words = match made {
        Ok((made, notes)) if notes.is_empty() && UI.copy.open() && open(app, &made) => {
            UI.copy.close();
            None
        }
        Ok((made, notes)) => {
            state.made = Some(made);
            (!notes.is_empty()).then(|| format!("{}\n{}", tr!("copy-partial"), notes.join("\n")))
        }
        Err(_) if transfer.is_cancelled() => None,
        Err(failure) if failure.status == Some(401) && UI.copy_key_field.hidden() => {
            dom::set_shown(&UI.copy_key_field, true);
            let _ = UI.copy_key.focus();
            None
        }
        Err(failure) => Some(tr!("copy-failed", cause = failure.message)),
    };
    show(state, words.as_deref());
    words.iter().filter(|_| !UI.copy.open()).for_each(|words| toast_problem(words));
}

/// Gives the relay's notes on what the copy lacks. A copy that fails is purged.
async fn make(
    app: App,
    device: Device,
    without_ink: bool,
    transfer: &Transfer,
) -> Result<(NewBoard, Vec<String>), Failure> {
    app.with(|Board { editor, client, .. }| editor.finish_typing(client, client.now()));
    if !app.until_saved(transfer).await {
        return Err(Failure::unanswered(tr!("copy-unsaved")));
    }
    let (title, original) = app.read(|Board { link, client, .. }| {
        let title = client.facts().map(|facts| facts.title.clone()).filter(|it| !it.is_empty());
        let key = format!("{}.{}", link.key, client.config().secret);
        let original =
            json!({ "board": link.board.to_string(), "key": key, "without_ink": without_ink });
        (title.map(|title| tr!("copy-title", title)).unwrap_or_default(), original)
    });
    let request = request_for_board(&title, UI.copy_key.value().trim())?.watched_by(transfer);
    let answer = app.api().send(request).await?;
    let (board, links) = links_in(&answer.text().await?).ok_or(JsValue::NULL)?;
    let post = |path: &str, body: Value| {
        let body = browser::blob(body.to_string().as_bytes(), "application/json")?;
        let request = Request::new("POST", &format!("api/boards/{board}/{path}"));
        Ok::<_, JsValue>(
            request.with_key(links.owner.map(|key| key.to_string())).with_body(Some(&body)),
        )
    };
    let copied = match app.api().send(post("copy", original)?.long_job().watched_by(transfer)).await
    {
        Ok(copied) => copied.text().await?,
        Err(failure) => {
            let purge = post("purge", json!({ "purge": "board" }))?;
            spawn_local(async move { drop(app.api().send(purge).await) });
            return Err(failure);
        }
    };
    let copied: Value = serde_json::from_str(&copied).unwrap_or_default();
    let notes = copied["notes"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let mut notes = Vec::from_iter(notes.map(String::from));
    if app.read(|board| board.client.refused_edits() > 0) {
        notes.push(tr!("export-lacks-refused"));
    }
    Ok((NewBoard::keep(&answer, &title, device).await?, notes))
}
