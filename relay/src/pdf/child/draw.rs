//! Draws a part of a page.

use drawing::file::pdfs::Pixels;
use hayro::hayro_interpret::{InterpreterSettings, TransformExt};
use hayro::hayro_syntax::page::Page;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::vello_cpu::{Pixmap, RasterizerSettings, RenderContext, Resources, TargetInit};
use hayro::{RenderCache, RenderSettings};
use kurbo::{Affine, Rect, Size};

const MAX_PIXELS: f64 = 4096.0 * 4096.0;
const MAX_SIDE: u32 = 16_384;

/// `shares` are a left, top, right and bottom. Their longer side gets `side` pixels.
pub fn pixels<'a>(
    page: &'a Page<'a>,
    cache: &RenderCache<'a>,
    shares: [f64; 4],
    side: u32,
) -> Pixels {
    let (across, down) = page.render_dimensions();
    let (across, down, [left, top, right, bottom]) = (f64::from(across), f64::from(down), shares);
    let area = Rect::new(left * across, top * down, right * across, bottom * down);
    let scale = f64::from(side.min(MAX_SIDE)) / area.size().max_side();
    let size = area.size() * scale.min((MAX_PIXELS / area.area()).sqrt());
    let [width, height] = [size.width, size.height].map(|side| (side.round() as u16).max(1));
    let size = Size::new(width.into(), height.into());
    let transform =
        Affine::scale_non_uniform(size.width / area.width(), size.height / area.height())
            * Affine::translate(-area.origin().to_vec2())
            * page.initial_transform(true).to_kurbo();

    // Hinting moves letters by up to half a pixel, so they would jump from one scale to the next.
    let settings = RenderSettings { hinting: false, ..RenderSettings::default() };
    let mut context = RenderContext::new(width, height);
    hayro::render_into(
        page,
        cache,
        &InterpreterSettings::default(),
        &settings,
        &mut context,
        transform,
    );
    context.flush();
    let mut pixmap = Pixmap::new(width, height);
    let on_white =
        RasterizerSettings { target_init: TargetInit::Clear(WHITE), ..Default::default() };
    context.render_with(&mut pixmap, &mut Resources::default(), on_white);
    Pixels { width: width.into(), height: height.into(), rgba: pixmap.data_as_u8_slice().into() }
}

/// The colours of a tiny picture of a page.
pub fn thumbnail<'a>(page: &'a Page<'a>) -> Vec<[u8; 3]> {
    let Pixels { rgba, .. } = pixels(page, &RenderCache::new(), [0.0, 0.0, 1.0, 1.0], 16);
    rgba.as_chunks().0.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect()
}
