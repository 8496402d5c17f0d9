//! Builds a diagram without drawing: joins two shapes, or adds the next one.

use crate::context::Context;
use crate::pose::Pose;
use crate::transform::copies;
use crate::{navigate, tools};
use drawing::connector::is_bindable;
use drawing::geometry::extent;
use drawing::kinds::{self, Label};
use kurbo::Vec2;
use protocol::board::{Groups, Object, Text};

/// Between a shape and the next one that Mod and an arrow key add.
const BRANCH_GAP: f64 = 100.0;

/// The arrow starts at the shape that was kept while tabbing, or else at the one read first.
pub fn connect(cx: &mut Context) {
    let kept = cx.state.selection.walk.as_ref().map_or(&[][..], |walk| &walk.1);
    let mut shapes = cx.scene().selected();
    shapes.sort_by_cached_key(|shape| {
        let centre = Pose::of(shape).centre;
        (!kept.contains(&shape.id()), (centre.x + centre.y) as i64)
    });
    if let [from, to] = &shapes[..] {
        let arrow = tools::link(cx, from, to);
        cx.add(arrow.into_iter().collect());
    }
}

/// Adds a shape like the selected one beside it, and an arrow to that.
pub fn branch(cx: &mut Context, objects: &[Object], way: Vec2) {
    let [from] = objects else { return };
    if !is_bindable(from) || matches!(kinds::of(from).label, Label::Free | Label::Title) {
        return;
    }
    let (area, gap) = (extent(from), BRANCH_GAP * cx.scene().style_scale());
    let stride =
        |way: Vec2, gap| Vec2::new(way.x * (area.width() + gap), way.y * (area.height() + gap));
    // Siblings go to either side of the first.
    let mut places = [0.0, 1.0, -1.0, 2.0, -2.0, 3.0, -3.0].into_iter().map(|aside| {
        stride(way, gap) + stride(Vec2::new(way.y.abs(), way.x.abs()), gap / 2.0) * aside
    });
    let is_in_the_way = |other: &&Object| is_bindable(other) && !extent(other).contains_rect(area);
    let is_free = |by: &Vec2| !cx.scene().objects_in(area + *by).iter().any(is_in_the_way);
    let by = places.find(is_free).unwrap_or(stride(way, gap));

    let seed = cx.client.new_id();
    let Some(shape) = copies(objects, seed, by, &*cx.state.measure).pop() else { return };
    let shape = shape.without::<Text>().without::<Groups>();
    let (id, arrow) = (shape.id(), tools::link(cx, from, &shape.preview()));
    if cx.commit([shape].into_iter().chain(arrow).collect()) {
        cx.select([id]);
        navigate::show_whole(cx, area + by);
    }
}
