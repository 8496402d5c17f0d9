//! Shows the board as it was, on a layer over the present. Only what is in view is fetched.

use crate::app::{App, Board, changed};
use crate::browser::http::Failure;
use crate::browser::{dom, elements, leak, time};
use crate::raster::Lens;
use crate::render::{Canvas, Fonts, Painter, lens_of};
use catalogue::tr;
use drawing::Theme;
use kurbo::Affine;
use protocol::board::{Millis, Object};
use protocol::region::Bounds;
use protocol::wire;
use std::cell::RefCell;
use wasm_bindgen_futures::spawn_local;
use web_sys::FontFaceLoadStatus;

elements! { past_layer: Canvas }

const RETRY_MS: Millis = 3000;

struct Snapshot {
    at: Millis,
    area: Bounds,
    objects: Vec<Object>,
    /// Why this isn't all that was there.
    warning: Option<String>,
    failed_at: Option<Millis>,
}

#[derive(Default)]
struct Fetched {
    snapshot: Option<Snapshot>,
    /// How many answers have come, so that each is painted.
    count: u64,
    /// One request at a time, so that a drag of the slider skips what it has passed.
    busy: bool,
}

pub struct Past {
    app: App,
    canvas: Canvas,
    fetched: &'static RefCell<Fetched>,
    /// The answer, view, theme, loading of images and count of fonts that the canvas shows.
    painted: Option<(u64, Lens, Theme, bool, usize)>,
}

impl Past {
    pub fn new(app: App) -> Self {
        UI.look_up();
        let canvas = Canvas::of(UI.past_layer.clone(), true);
        Self { app, canvas, fetched: leak(Default::default()), painted: None }
    }

    /// Shows a moment, or with `None` the present. Gives anything that the viewer should know.
    pub fn show(&mut self, board: &Board, at: Option<Millis>) -> Option<String> {
        let fetched = &mut *self.fetched.borrow_mut();
        fetched.snapshot.take_if(|_| at.is_none());
        dom::set_shown(&UI.past_layer, fetched.snapshot.is_some());
        let (at, view) = (at?, board.editor.camera().view_bounds());
        let area = view.grown(view.longest_side() / 8);
        let serves = |snapshot: &Snapshot| {
            snapshot.at == at
                && snapshot.failed_at.is_none_or(|failed| board.now().abs_diff(failed) < RETRY_MS)
                && (snapshot.area == area
                    || snapshot.warning.is_none() && snapshot.area.contains(view))
        };
        if !fetched.snapshot.as_ref().is_some_and(serves)
            && !std::mem::replace(&mut fetched.busy, true)
        {
            let (app, fetched) = (self.app, self.fetched);
            spawn_local(async move {
                let answer = fetch(app, at, area).await;
                let failed_at = answer.is_err().then(time::now);
                let (objects, warning) = match answer {
                    Ok((objects, true)) => (objects, None),
                    Ok((objects, false)) => (objects, Some(tr!("past-partial"))),
                    Err(failure) => (Vec::new(), Some(tr!("past-failed", cause = failure.message))),
                };
                let (snapshot, count) =
                    (Snapshot { at, area, objects, warning, failed_at }, fetched.borrow().count);
                fetched.replace(Fetched {
                    snapshot: Some(snapshot),
                    count: count + 1,
                    busy: false,
                });
                app.with(|_| ());
            });
        }
        fetched.snapshot.as_ref()?.warning.clone()
    }

    pub fn paint(&mut self, board: &mut Board) {
        let fetched = self.fetched.borrow();
        let Some(snapshot) = &fetched.snapshot else { return };
        let (lens, theme) = (lens_of(&board.editor), board.renderer.theme());
        let images = &mut board.renderer.images;
        let fonts = Fonts::count(FontFaceLoadStatus::Loaded);
        if !changed(&mut self.painted, (fetched.count, lens, theme, images.are_loading(), fonts)) {
            return;
        }
        self.canvas.resize(lens.size);
        self.canvas.set_transform(Affine::IDENTITY);
        self.canvas.fill_rect(lens.size.to_rect(), &theme.paper().to_string());
        let mut painter = Painter { canvas: &self.canvas, lens, theme, images };
        painter.board(board.client.paper(), &snapshot.objects);
        // Painting may have asked for images, and their arrival must count as a change.
        self.painted = Some((fetched.count, lens, theme, images.are_loading(), fonts));
    }
}

async fn fetch(app: App, at: Millis, area: Bounds) -> Result<(Vec<Object>, bool), Failure> {
    let [left, top, right, bottom] = <[i64; 4]>::from(area);
    let path = format!("history/view?at={at}&left={left}&top={top}&right={right}&bottom={bottom}");
    let bytes = app.api().fetch("GET", &path, None).await?.bytes().await?;
    wire::decode(&bytes).map_err(|cause| Failure::unanswered(cause.to_string()))
}
