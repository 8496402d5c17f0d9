//! Paints one overview tile.

use super::canvas::Canvas;
use crate::raster::Lens;
use drawing::{Patches, Theme};
use kurbo::{Affine, Rect, Shape, Size};
use protocol::board::style::Color;
use std::cell::OnceCell;
use wasm_bindgen::Clamped;
use web_sys::{ImageBitmap, ImageData};

pub struct Shown<'a> {
    /// Tells its bitmap from every other.
    pub serial: u64,
    pub is_deep: bool,
    pub reach: Rect,
    pub bitmap: &'a ImageBitmap,
    pub light: &'a OnceCell<Option<Canvas>>,
}

impl Shown<'_> {
    pub fn paint(&self, canvas: &Canvas, lens: Lens) {
        let to = lens.rect(self.reach);
        canvas.set_transform(Affine::IDENTITY);
        let _ = canvas.context.draw_image_with_image_bitmap_and_dw_and_dh(
            self.bitmap,
            to.x0,
            to.y0,
            to.width(),
            to.height(),
        );
    }

    /// The relay drew the tile for the board's paper. Over a patch, it needs the other theme's colours.
    pub fn paint_over(&self, canvas: &Canvas, lens: Lens, patches: &Patches) {
        let lit = Affine::scale(lens.scale) * patches.outline_in(lens.view());
        let light = (!lit.is_empty()).then(|| self.light.get_or_init(|| swapped(self.bitmap)));
        let Some(Some(light)) = light else { return self.paint(canvas, lens) };
        let mut rest = lens.size.to_rect().to_path(1.0);
        rest.extend(lit.reverse_subpaths());
        canvas.set_transform(Affine::IDENTITY);
        canvas.clipped(&rest, || self.paint(canvas, lens));
        canvas.clipped(&lit, || canvas.copy(light, light.size().to_rect(), lens.rect(self.reach)));
    }
}

/// The dark theme swaps light for dark, so applying it again all but undoes it.
fn swapped(bitmap: &ImageBitmap) -> Option<Canvas> {
    let size = Size::new(bitmap.width().into(), bitmap.height().into());
    let canvas = Canvas::new(size, false);
    canvas.context.draw_image_with_image_bitmap(bitmap, 0.0, 0.0).ok()?;
    let mut pixels =
        canvas.context.get_image_data(0.0, 0.0, size.width, size.height).ok()?.data().0;
    for pixel in pixels.as_chunks_mut().0.iter_mut().filter(|pixel| pixel[3] > 0) {
        *pixel = Theme::Dark.color(Color(u32::from_be_bytes(*pixel))).rgba();
    }
    let pixels = ImageData::new_with_u8_clamped_array(Clamped(&pixels), bitmap.width()).ok()?;
    canvas.context.put_image_data(&pixels, 0.0, 0.0).ok()?;
    Some(canvas)
}
