//! The tools. A press begins a gesture, which reads the scene, writes a draft and commits once.

mod bend;
mod carry;
mod column;
mod connector;
mod crop;
mod eraser;
mod gesture;
mod laser;
mod marquee;
mod pen;
mod resize;
mod rotate;
mod select;
mod shape;
mod table;
mod text;

pub use connector::{bowed, link, place_connector};
pub use crop::{cropped, uncropped};
pub use eraser::eraser_ring;
pub use gesture::{Next, Sample};
pub use marquee::select_all;
pub use select::select_for_menu;
pub use shape::place_shape;
pub use table::place_table;
pub use text::write_at;

use crate::Tool;
use crate::context::Context;
use gesture::fetch_around;

pub fn begin(cx: &mut Context, tool: Tool, at: Sample) -> Next {
    cx.state.hover.target = None;
    match tool {
        Tool::Select | Tool::Lasso => select::begin(cx, at),
        Tool::Pen | Tool::Highlighter => pen::begin(cx, tool, at),
        Tool::Eraser => eraser::begin(cx, at),

        Tool::Arrow | Tool::Line => connector::begin(cx, tool, at),
        Tool::Text => text::begin(at),
        Tool::Table => table::begin(cx, at),
        Tool::Laser => laser::begin(cx, at),
        _ if tool.usual_size().is_some() => shape::begin(cx, tool, at),
        _ => None,
    }
}

pub fn hover(cx: &mut Context, at: Option<Sample>) {
    let tool = cx.state.tool;
    let selects = matches!(tool, Tool::Select | Tool::Lasso);
    let (cursor, target) = match (tool, at) {
        _ if tool == Tool::Hand || !cx.client.may_write() => ("grab", None),
        (_, Some(at)) if selects => select::hover(cx, at),
        _ if selects => ("default", None),
        (Tool::Arrow, Some(at)) => {
            ("crosshair", connector::hold_at(cx, at, None).map(|it| it.target))
        }
        (Tool::Text, _) => ("text", None),
        _ => ("crosshair", None),
    };
    (cx.state.hover.cursor, cx.state.hover.target) = (cursor, target);
    if let Some(at) = at.filter(|_| selects || matches!(tool, Tool::Eraser | Tool::Arrow)) {
        fetch_around(cx, at.at);
    }
}
