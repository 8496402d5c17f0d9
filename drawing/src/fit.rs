//! How much room an object takes: the box that holds its words, and the bounds round its paint.

use crate::picture::Picture;
use crate::text::{Measure, TextBox};
use crate::{geometry, kinds};
use kurbo::Point;
use protocol::board::style::{Roughness, Streamline, StrokeWidth};
use protocol::board::{Change, Object, Placement};
use protocol::region::Bounds;

/// Bounds that hold all that an object paints, with room for another machine's fonts.
pub fn painted_bounds(object: &Object, measure: &dyn Measure) -> Bounds {
    let placement = object.get_or_default::<Placement>();
    let own_box = geometry::upright_box(&placement);
    if kinds::of(object).is_ink {
        // Our pen swells to one and a half times its middling width, and Excalidraw's to twice.
        let swell = if object.get::<Streamline>().is_some() { 1.0 } else { 0.8 };
        let reach = swell * f64::from(object.get_or_default::<StrokeWidth>().0);
        return geometry::bounds_of(own_box.inflate(reach, reach));
    }
    let picture = Picture::of(object, measure);
    let for_text = picture.text_runs().map(|run| 0.25 * run.size + 0.05 * run.width);
    // A copy has another id, and so wobbles another way.
    let roughness = f64::from(object.get_or_default::<Roughness>().0.min(3));
    let for_wobble = roughness * (3.0 + own_box.size().max_side() / 200.0);
    let slack = for_text.fold(for_wobble, f64::max);
    let painted = picture.extent().map_or(own_box, |extent| extent.union(own_box));
    geometry::bounds_of(painted.inflate(slack, slack))
}

/// The placement that an object should have after a change to its text, style or box.
///
/// Free text takes the size of its words, a shape or note grows downwards to hold its label, and
/// the bounds hold all that is painted.
pub fn fit(object: &Object, measure: &dyn Measure) -> Placement {
    let mut placement = object.get_or_default::<Placement>();
    if let Some((size, pinned)) = TextBox::of(object, measure).and_then(|text| text.room_needed()) {
        let pin = |of: &Placement| geometry::to_board(of) * Point::new(pinned * of.width, 0.0);
        let resized = Placement { width: size.width, height: size.height, ..placement };
        let drift = pin(&placement) - pin(&resized);
        placement = Placement { x: resized.x + drift.x, y: resized.y + drift.y, ..resized };
    }
    let placed = object.with(&Change::new(object.id()).set(&placement));
    Placement { bounds: painted_bounds(&placed, measure), ..placement }
}

/// `change` with the placement that [`fit`] gives, unless `before` has that already.
pub fn fitted(before: Option<&Object>, change: Change, measure: &dyn Measure) -> Change {
    let after = before.map_or_else(|| change.preview(), |before| before.with(&change));
    let with_fit = change.clone().set(&fit(&after, measure));
    if with_fit.get::<Placement>() == after.get() { change } else { with_fit }
}
