//! Shows, beside the field, how the text being typed will look, and what is wrong with a formula.

use crate::app::{Board, Panel, changed};
use crate::browser::{dom, elements};
use crate::raster::Lens;
use crate::render::{Canvas, Fonts, Images, Painter};
use crate::widgets::layout;
use drawing::Theme;
use drawing::geometry::extent;
use drawing::text::Problem;
use editor::{Camera, TextField};
use kurbo::{Point, Rect, Size};
use protocol::board::Object;
use web_sys::FontFaceLoadStatus;

elements! {
    formula_excerpt, formula_fault, formula_problem, text_field: TextArea, text_preview,
    text_preview_canvas: Canvas,
}

/// In pixels: round the words, and between the preview and the field.
const PADDING: f64 = 8.0;
const GAP: f64 = 14.0;
const WIDEST: f64 = 620.0;
/// Of the height that is in sight.
const TALLEST_SHARE: f64 = 0.35;
/// How many characters of a formula are shown on each side of its fault.
const CONTEXT: usize = 24;

pub struct Preview {
    canvas: Canvas,
    shown: Option<(Option<TextField>, Theme, usize)>,
}

pub fn mount() -> Preview {
    UI.look_up();
    Preview { canvas: Canvas::of(UI.text_preview_canvas.clone(), false), shown: None }
}

impl Panel for Preview {
    fn refresh(&mut self, board: &mut Board) {
        let field = board.editor.text_field(&board.client).filter(|it| it.preview.is_some());
        let (theme, fonts) = (board.renderer.theme(), Fonts::count(FontFaceLoadStatus::Loaded));
        if !changed(&mut self.shown, (field.clone(), theme, fonts)) {
            return;
        }
        dom::set_shown(&UI.text_preview, field.is_some());
        let Some(TextField { preview: Some(words), problem, size, to_screen, .. }) = field else {
            return;
        };
        let visible = layout::visible().inset(-PADDING);
        self.paint_words(&words, theme, visible.size());
        show_problem(problem.as_ref());
        place(to_screen.transform_rect_bbox(size.to_rect()), visible);
    }
}

impl Preview {
    /// Of a long text, it shows the part that the caret is in.
    fn paint_words(&self, words: &Object, theme: Theme, room: Size) {
        let area = extent(words).inset(PADDING);
        let zoom = (WIDEST.min(room.width - 2.0 * PADDING) / area.width()).clamp(0.05, 1.0);
        let size = area.size() * zoom;
        let size =
            Size::new(size.width.min(room.width), size.height.min(TALLEST_SHARE * room.height));
        let size = size.ceil().max(Size::new(1.0, 1.0));
        let caret = UI.text_field.selection_end().ok().flatten().unwrap_or(0);
        let share = f64::from(caret) / f64::from(UI.text_field.text_length().max(1));
        let seen = size.height / zoom;
        let centre =
            Point::new(area.center().x, area.y0 + seen / 2.0 + share * (area.height() - seen));
        let lens =
            Lens::new(Camera::new(size).at(centre, zoom), dom::window().device_pixel_ratio());
        self.canvas.resize(lens.size);
        self.canvas.clear();
        dom::set_style(&UI.text_preview_canvas, "width", &format!("{}px", size.width));
        Painter { canvas: &self.canvas, lens, theme, images: &mut Images::default() }.object(words);
    }
}

fn show_problem(problem: Option<&Problem>) {
    dom::set_shown(&UI.formula_problem, problem.is_some());
    let Some(Problem { latex, fault }) = problem else { return };
    let part = |at| latex.get(at).unwrap_or_default();
    let head = |text: &str, most| match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    };
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    let parts = [
        reversed(&head(&reversed(part(0..fault.at.start)), CONTEXT)),
        head(part(fault.at.clone()), 2 * CONTEXT),
        head(part(fault.at.end..latex.len()), CONTEXT),
    ];
    dom::set_text(&UI.formula_fault, &fault.message);
    for (element, part) in dom::find_all(&UI.formula_excerpt, "*").iter().zip(parts) {
        dom::set_text(element, &part);
    }
}

/// Under the field, over it or beside it, wherever no control is. Failing those it lies at the foot
/// of the window as an island, which the caret is kept clear of.
fn place(field: Rect, visible: Rect) {
    dom::set_class(&UI.text_preview, "island", false);
    let (size, areas) = (layout::rect_of(&UI.text_preview).size(), layout::free_areas());
    let within = |area: &Rect, at: Point| {
        let x = at.x.min(area.x1 - size.width).max(area.x0);
        Point::new(x, at.y.min(area.y1 - size.height).max(area.y0))
    };
    let wishes = [
        Point::new(field.x0, field.y1 + GAP),
        Point::new(field.x0, field.y0 - GAP - size.height),
        Point::new(field.x1 + 2.0 * GAP, field.y0),
        Point::new(field.x0 - GAP - size.width, field.y0),
    ];
    let fits = |area: &&Rect| area.width() >= size.width && area.height() >= size.height;
    let clear = wishes.iter().find_map(|&wish| {
        let corners = areas.iter().filter(fits).map(|area| within(area, wish));
        let clear = corners.filter(|&at| !Rect::from_origin_size(at, size).overlaps(field));
        clear.min_by(|a, b| a.distance(wish).total_cmp(&b.distance(wish)))
    });
    dom::set_class(&UI.text_preview, "island", clear.is_none());
    let foot = Point::new(visible.x1, visible.y1);
    let Point { x, y } = clear.unwrap_or_else(|| within(&layout::largest_for(size), foot)).round();
    dom::set_style(&UI.text_preview, "transform", &format!("translate({x}px,{y}px)"));
}
