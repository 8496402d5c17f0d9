//! Paints the objects that this person is dragging. A page of handwriting takes too long to paint
//! every frame, so strokes that move as one are painted once, and then copied.

use super::canvas::Canvas;
use super::scene::Scene;
use crate::raster::Lens;
use drawing::geometry::{origin, rect_of};
use drawing::{Patches, Theme, kinds};
use kurbo::{Affine, Point, Rect, Vec2};
use protocol::board::{Object, ObjectId, Placement};
use rustc_hash::FxHashMap;

/// Fewer than this are quicker to paint than a window is to copy.
const LEAST_STROKES: usize = 100;
/// In device pixels.
const SLACK: f64 = 0.5;

#[derive(Default)]
pub struct Carried(Option<Sheet>);

struct Sheet {
    canvas: Canvas,
    look: (f64, Theme),
    strokes: FxHashMap<ObjectId, Spot>,
}

/// Where a stroke is on the surface, and what else would make it look different.
struct Spot {
    at: Point,
    area: Rect,
    shape: (f64, f64, f64, bool, bool),
}

impl Spot {
    fn of(object: &Object, lens: Lens) -> Option<Self> {
        let it = object.get::<Placement>().filter(|_| kinds::of(object).is_ink)?;
        let shape = (it.width, it.height, it.angle, it.flip_x, it.flip_y);
        Some(Self { at: lens.point(origin(&it)), area: lens.rect(rect_of(it.bounds)), shape })
    }
}

impl Sheet {
    /// Of the strokes that are wholly on the surface, if there are enough.
    fn paint(
        objects: &[Object],
        scene: &mut Scene,
        lens: Lens,
        spare: Option<Self>,
    ) -> Option<Self> {
        let fits = |spot: &Spot| lens.size.to_rect().contains_rect(spot.area);
        let spots =
            objects.iter().filter_map(|it| Some((it.id(), Spot::of(it, lens).filter(fits)?)));
        let strokes: FxHashMap<_, _> = spots.collect();
        if strokes.len() < LEAST_STROKES {
            return None;
        }
        let canvas = spare.map_or_else(|| Canvas::new(lens.size, false), |spare| spare.canvas);
        canvas.resize(lens.size);
        canvas.clear();
        let look = (lens.scale, scene.theme);
        let mut painter = scene.painter(&canvas, lens);
        objects
            .iter()
            .filter(|it| strokes.contains_key(&it.id()))
            .for_each(|it| painter.object(it));
        Some(Self { canvas, look, strokes })
    }

    /// How far its strokes have moved, if that is all that has happened to them.
    fn shift(&self, objects: &[Object], lens: Lens, theme: Theme) -> Option<Vec2> {
        let (mut shift, mut found) = (None, 0);
        for object in objects {
            let Some(was) = self.strokes.get(&object.id()) else { continue };
            let now = Spot::of(object, lens).filter(|now| now.shape == was.shape)?;
            if (*shift.get_or_insert(now.at - was.at) - (now.at - was.at)).hypot() > SLACK {
                return None;
            }
            found += 1;
        }
        // One that is no longer among the objects must have left the window, or it would show.
        let (shift, window) = (shift?, lens.size.to_rect().inset(-lens.scale - SLACK));
        let showing = self.strokes.values().filter(|was| (was.area + shift).overlaps(window));
        (self.look == (lens.scale, theme) && found >= showing.count()).then_some(shift)
    }
}

impl Carried {
    pub fn draw(
        &mut self,
        objects: &[Object],
        onto: &Canvas,
        scene: &mut Scene,
        lens: Lens,
        patches: &Patches,
    ) {
        let shift = self.0.as_ref().and_then(|sheet| sheet.shift(objects, lens, scene.theme));
        if !patches.is_empty() {
            // Ink changes colour as it crosses an image's edge, which a copy can't.
            self.0 = None;
        } else if shift.is_none() {
            self.0 = Sheet::paint(objects, scene, lens, self.0.take());
        }
        let copied = |id| self.0.as_ref().is_some_and(|sheet| sheet.strokes.contains_key(&id));
        let view = drawing::geometry::bounds_of(lens.view());
        let mut painter = scene.painter(onto, lens);
        for object in objects.iter().filter(|object| !copied(object.id())) {
            if object.bounds().is_none_or(|bounds| bounds.intersects(view)) {
                painter.object_over(object, patches);
            }
        }
        if let Some(Sheet { canvas, .. }) = &self.0 {
            onto.set_transform(Affine::translate(shift.unwrap_or_default().round()));
            let _ = onto.context.draw_image_with_html_canvas_element(&canvas.element, 0.0, 0.0);
        }
    }
}
