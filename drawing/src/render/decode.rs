//! Any image as pixels. An SVG has to be drawn for that, within bounds on its size and layers.

use super::{css_variables, fonts, html_labels};
use crate::file::decoded::{Decoded, MAX_DECODED_BYTES};
use crate::file::media_type;
use crate::part::Part;
use image::RgbaImage;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg;

/// Of an SVG as it is drawn, and of any piece that is painted.
pub const MAX_PIXELS: f64 = 4096.0 * 4096.0;
const MAX_SVG_SIDE: f64 = 16_384.0;
/// Each translucent, clipped or filtered group within another takes a raster of its own.
const MAX_SVG_LAYERS: usize = 12;

/// An SVG is drawn so that `part` is about `side` pixels across.
pub fn decode(bytes: &[u8], part: Part, side: u32) -> Option<Decoded> {
    if media_type(bytes)? != "image/svg+xml" {
        return Decoded::of(bytes);
    }
    let side = f64::from(side) / part.shares().size().max_side();
    let markup = str::from_utf8(bytes).ok()?;
    let filled = css_variables::filled_in(markup);
    let plain = html_labels::as_text(filled.as_deref().unwrap_or(markup)).or(filled);
    let pixels = draw_svg(plain.as_deref().unwrap_or(markup), side.min(MAX_SVG_SIDE) as f32)?;
    let (pixels, is_simplified) = (pixels.into(), plain.is_some());
    Some(Decoded { pixels, orientation: 1, is_photo: false, is_simplified, profile: None })
}

fn draw_svg(markup: &str, side: f32) -> Option<RgbaImage> {
    let mut options = usvg::Options { fontdb: fonts::database(), ..Default::default() };
    // By default an SVG may name a file of this machine, which would then be in the export.
    options.image_href_resolver.resolve_string = Box::new(|_, _| None);
    let embedded = usvg::ImageHrefResolver::default_data_resolver();
    options.image_href_resolver.resolve_data = Box::new(move |kind, data, options| {
        let size = imagesize::blob_size(&data).ok()?;
        let is_modest =
            (size.width as u64).saturating_mul(size.height as u64) <= MAX_DECODED_BYTES / 8;
        is_modest.then(|| embedded(kind, data, options))?
    });
    let tree = usvg::Tree::from_str(markup, &options).ok();
    let tree = tree.filter(|tree| layers(tree.root()) <= MAX_SVG_LAYERS)?;
    let size = tree.size();
    let largest = (MAX_PIXELS as f32 / size.width() / size.height()).sqrt();
    let scale = largest.min(side / size.width().max(size.height()));
    let [width, height] =
        [size.width(), size.height()].map(|length| (length * scale).ceil().max(1.0));
    let mut pixmap = Pixmap::new(width as u32, height as u32)?;
    let fit = Transform::from_scale(width / size.width(), height / size.height());
    resvg::render(&tree, fit, &mut pixmap.as_mut());
    RgbaImage::from_raw(width as u32, height as u32, pixmap.take_demultiplied())
}

fn layers(group: &usvg::Group) -> usize {
    let within = group.children().iter().map(|node| match node {
        usvg::Node::Group(inner) => layers(inner),
        _ => 0,
    });
    usize::from(group.should_isolate()) + within.max().unwrap_or(0)
}
