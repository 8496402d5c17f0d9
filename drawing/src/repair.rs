//! Puts right what an undo, a take-back or the merge of two people's edits has left awry.
//!
//! Registers merge one by one, so an object can end with one person's words in another's box. The
//! page calls these after an undo, and a keeper after every edit. Each gives nothing for an object
//! that is as it should be.

use crate::geometry::{self, rect_of};
use crate::text::{TextBox, TextStyle};
use crate::{Measure, connector, fit};
use kurbo::{Point, Size};
use protocol::board::{
    Change, Foreign, Image, Kind, Object, Path, PlacedCrop, Placement, Register, Text,
};

/// Machines measure text differently, so a box may be off by this share of its font's size, and
/// by this share of its width.
const LINE_SLACK: f64 = 0.4;
const WIDTH_SLACK: f64 = 0.05;
/// How far from a shape other programs may end an arrow that is bound to it.
const FOREIGN_REACH: f64 = 20.0;

/// The change that gives a connector the one route that its shapes call for, so that it doesn't
/// depend on the order of edits or on what each page held. One that is imported, or has lost a shape,
/// need only touch them.
pub fn settled(
    line: &Object,
    shapes: [Option<&Object>; 2],
    measure: &dyn Measure,
) -> Option<Change> {
    let mut ends = connector::targets(line).into_iter().zip(shapes);
    let keeps_its_route = ends.any(|(target, shape)| {
        target.is_some() && shape.is_none_or(|shape| are_imported(line, shape))
    });
    if keeps_its_route {
        reattached(line, shapes, measure)
    } else {
        rerouted(line, shapes, measure)
    }
}

/// The change that brings a connector back to shapes that it no longer touches.
pub fn reattached(
    line: &Object,
    [start, end]: [Option<&Object>; 2],
    measure: &dyn Measure,
) -> Option<Change> {
    let is_loose = !connector::is_attached(line, start, end);
    is_loose.then(|| rerouted(line, [start, end], measure)).flatten()
}

/// The change that aims a connector at its shapes afresh, though it may still touch them somewhere.
pub fn rerouted(
    line: &Object,
    [start, end]: [Option<&Object>; 2],
    measure: &dyn Measure,
) -> Option<Change> {
    let is_as_drawn = start.into_iter().chain(end).all(|shape| are_as_drawn(line, shape));
    (!is_as_drawn).then(|| connector::reroute(line, start, end, measure)).flatten()
}

/// A paste counts too, since it may have come from another program.
fn are_imported(line: &Object, shape: &Object) -> bool {
    line.write(Foreign::TAG).is_some() || line.stamp(Kind::TAG) == shape.stamp(Kind::TAG)
}

/// Another program's arrow stays as it was drawn until something is moved, and an undo restores that.
fn are_as_drawn(line: &Object, shape: &Object) -> bool {
    let stamps = |object: &Object| object.stamp(Kind::TAG).zip(object.stamp(Placement::TAG));
    let Some(((drawn, routed), (made, placed))) = stamps(line).zip(stamps(shape)) else {
        return false;
    };
    // An undo may also put back an arrow that was waiting for its repair.
    let points = connector::points(line);
    let around = geometry::upright_box(&shape.get_or_default()).inset(FOREIGN_REACH);
    let is_near = points.first().into_iter().chain(points.last()).any(|&end| around.contains(end));
    let is_put_back =
        are_imported(line, shape) && routed.step > 0 && routed.repairs() == 0 && is_near;
    let is_unmoved = placed == made && made.session == drawn.session;
    [drawn, routed].map(Some).contains(&line.stamp(Path::TAG))
        && (is_unmoved && (routed == drawn || is_put_back) || is_put_back && placed == routed)
}

/// The change that makes a box fit its words.
pub fn refitted(object: &Object, measure: &dyn Measure) -> Option<Change> {
    let held = object.get::<Placement>().filter(|_| object.write(Text::TAG).is_some())?;
    TextBox::of(object, measure)?;
    let (fitted, slack) = (fit(object, measure), LINE_SLACK * TextStyle::of(object).size);
    let slack = Size::new(slack + WIDTH_SLACK * held.width, slack);
    let fits = (fitted.width - held.width).abs() <= slack.width
        && (fitted.height - held.height).abs() <= slack.height
        && rect_of(held.bounds).inset(slack.width).contains_rect(rect_of(fitted.bounds));
    (!fits).then(|| Change::new(object.id()).set(&fitted))
}

/// The change that makes a box fit its crop or its words.
pub fn mended_box(object: &Object, measure: &dyn Measure) -> Option<Change> {
    recropped(object, measure).or_else(|| refitted(object, measure))
}

/// The crop that a picture's box was sized for, where that is known.
pub fn placed_crop(picture: &Object) -> Option<PlacedCrop> {
    picture.get().filter(|_| picture.stamp(PlacedCrop::TAG) == picture.stamp(Placement::TAG))
}

/// The change that makes a picture's box fit its crop. The picture stays where it is.
pub fn recropped(picture: &Object, measure: &dyn Measure) -> Option<Change> {
    let (image, held) = (picture.get::<Image>()?, picture.get::<Placement>()?);
    let PlacedCrop(crop) = placed_crop(picture).filter(|placed| placed.0 != image.crop)?;
    let (was, is) = (Image { crop, ..image }.part_shown(), image.part_shown());
    // The middle and the length of the new box, along one of the old one's axes.
    let along = |axis: usize, length: f64, is_flipped: bool| {
        let middle = |part: [f64; 4]| part[axis] + part[axis + 2] / 2.0;
        let whole = length / was[axis + 2];
        let shift = (middle(is) - middle(was)) * if is_flipped { -whole } else { whole };
        (length / 2.0 + shift, is[axis + 2] * whole)
    };
    let ((x, width), (y, height)) =
        (along(0, held.width, held.flip_x), along(1, held.height, held.flip_y));
    let centre = geometry::to_board(&held) * Point::new(x, y);
    let (x, y) = (centre.x - width / 2.0, centre.y - height / 2.0);
    let change = Change::new(picture.id()).set(&Placement { x, y, width, height, ..held });
    Some(crate::fitted(Some(picture), change, measure).set(&PlacedCrop(image.crop)))
}
