//! A line through points, with gaps cut for its label and its hollow heads. A loop takes a fill.

use super::traits::{Body, Label, Property, Subject, Traits, is_filled, visible_line_color};
use crate::geometry::{self, is_loop, local_points};
use crate::item::Item;
use crate::paint::Paint;
use crate::paint::arrowhead::Head;
use crate::paint::sketch::Hand;
use kurbo::{BezPath, ParamCurve, PathSeg, Shape, Size};
use protocol::board::style::{EndHead, Route, StartHead};
use protocol::board::{Object, Placement};

pub const LINE: Traits = Traits {
    name: "line",
    properties,
    mirrors: true,
    is_connector: true,
    is_bindable: false,
    label: Label::OnLine,
    label_color: visible_line_color,
    outline,
    look: |subject| items(subject, true),
    body,
    ..Traits::BOX
};

fn properties(object: &Object) -> Vec<Property> {
    let is_closed = is_loop(&local_points(object, &object.get_or_default()));
    let fill = if is_closed { Property::of_fill(object) } else { &[] };
    [&Property::OF_LINES[..], &[Property::Route], fill].concat()
}

fn outline(object: &Object, placement: &Placement) -> BezPath {
    geometry::through(&local_points(object, placement), object.get_or_default())
}

pub fn body(object: &Object, placement: &Placement) -> Body {
    match (is_loop(&local_points(object, placement)), is_filled(object)) {
        (false, _) => Body::Open,
        (true, false) => Body::Hollow,
        (true, true) => Body::Filled,
    }
}

/// The line with its wobble, and the hand that drew it.
pub fn drawn(object: &Object, placement: &Placement) -> (BezPath, Hand) {
    let mut hand = Hand::of(object, placement, Size::new(50.0, 0.0));
    let line = match object.get_or_default() {
        Route::Curved if !hand.is_exact() => hand.curve(&local_points(object, placement)),
        Route::Elbowed => hand.follow_joined(&outline(object, placement)),
        _ => hand.follow(&outline(object, placement)),
    };
    (line, hand)
}

/// The items are already turned, because the label stays upright.
pub fn items(&Subject { object, placement, label_gap, .. }: &Subject, fills: bool) -> Vec<Item> {
    let (paint, turn) = (Paint::of(object), geometry::turn(placement));
    let (shaft, mut hand) = drawn(object, placement);
    let (mut shaft, points) = (turn * shaft, local_points(object, placement));

    let mut items = Vec::new();
    if fills && is_loop(&points) {
        items.extend(paint.fill(&(turn * outline(object, placement)), &mut hand));
    }
    // A head sits on the line as it was drawn, so the two meet however that wobbles.
    let drawn: Vec<PathSeg> = shaft.segments().collect();

    let mut heads = Vec::new();
    if let (Some(StartHead(head)), Some(end), [a, b, ..]) = (object.get(), drawn.first(), &*points)
    {
        heads.extend(Head::new(head, end.reverse(), a.distance(*b), paint.width));
    }
    if let (Some(EndHead(head)), Some(end), [.., a, b]) = (object.get(), drawn.last(), &*points) {
        heads.extend(Head::new(head, *end, a.distance(*b), paint.width));
    }

    let label = label_gap.map(|label| geometry::rectangle(label, 0.0));
    for hole in heads.iter().filter(|head| head.is_hollow()).map(Head::path).chain(label) {
        shaft = outside(&shaft, &hole);
    }
    items.extend(paint.stroke(shaft));
    for head in heads {
        if head.is_filled() {
            items.push(Item::Fill { path: head.path(), color: paint.color });
        }
        items.extend(paint.solid().stroke(head.path()));
    }
    items
}

/// The parts of `path` that are not within `hole`.
fn outside(path: &BezPath, hole: &BezPath) -> BezPath {
    let rim = geometry::edges(hole);
    let reach = hole.bounding_box();
    let mut kept = Vec::new();
    for segment in path.segments() {
        if !Shape::bounding_box(&segment).overlaps(reach) {
            kept.push(segment);
            continue;
        }
        let crossings = rim.iter().flat_map(|&edge| segment.intersect_line(edge));
        let mut cuts: Vec<f64> = crossings.map(|at| at.segment_t).chain([0.0, 1.0]).collect();
        cuts.sort_by(f64::total_cmp);
        let pieces = cuts.windows(2).filter(|cut| cut[1] - cut[0] > 1e-6);
        let pieces = pieces.map(|cut| segment.subsegment(cut[0]..cut[1]));
        kept.extend(pieces.filter(|piece| !geometry::encloses(&rim, piece.eval(0.5))));
    }
    BezPath::from_path_segments(kept.into_iter())
}
