//! Image files as pixels, no larger than they are shown.

use super::fonts;
use crate::file::media_type;
use image::{DynamicImage, ImageDecoder, ImageReader, Limits};
use protocol::board::BlobId;
use resvg::tiny_skia::{ColorU8, Pixmap, Transform};
use resvg::usvg;
use std::collections::HashMap;
use std::io::{self, Cursor};

const MAX_SIDE: u32 = 2048;
const MAX_DECODED_BYTES: u64 = 200 << 20;
/// Each translucent, clipped or filtered group within another takes a raster of its own.
const MAX_SVG_LAYERS: usize = 12;
const MAX_CACHED_BYTES: usize = 24 << 20;

type Fetch<'a> = &'a dyn Fn(BlobId) -> io::Result<Option<Vec<u8>>>;

/// Decodes images on demand, and keeps a few.
pub struct Images<'a> {
    fetch: Fetch<'a>,
    decoded: HashMap<(BlobId, u32), Option<Pixmap>>,
}

impl<'a> Images<'a> {
    pub fn new(fetch: Fetch<'a>) -> Self {
        Self { fetch, decoded: HashMap::new() }
    }

    /// An image for showing about `side` pixels across, unless it is missing or unreadable.
    pub(super) fn get(&mut self, id: BlobId, side: f64) -> io::Result<Option<&Pixmap>> {
        let key = (id, (side as u32).clamp(1, MAX_SIDE).next_power_of_two());
        if !self.decoded.contains_key(&key) {
            let sizes =
                self.decoded.values().map(|held| held.as_ref().map_or(0, |p| p.data().len()));
            if sizes.map(|size| size + 4096).sum::<usize>() > MAX_CACHED_BYTES {
                self.decoded.clear();
            }
            self.decoded.insert(key, (self.fetch)(id)?.and_then(|bytes| decode(&bytes, key.1)));
        }
        Ok(self.decoded[&key].as_ref())
    }
}

/// Upright, and at most `side` pixels across.
pub(super) fn decode(bytes: &[u8], side: u32) -> Option<Pixmap> {
    let side = side.min(MAX_SIDE);
    if media_type(bytes)? == "image/svg+xml" {
        return draw_svg(bytes, side);
    }
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().ok()?;
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    reader.limits(limits);
    let mut decoder =
        reader.into_decoder().ok().filter(|d| d.total_bytes() <= MAX_DECODED_BYTES)?;
    let orientation = decoder.orientation().ok()?;
    let mut image = DynamicImage::from_decoder(decoder).ok()?;
    if image.width().max(image.height()) > side {
        image = image.thumbnail(side, side);
    }
    image.apply_orientation(orientation);

    let mut pixmap = Pixmap::new(image.width(), image.height())?;
    for (to, from) in pixmap.pixels_mut().iter_mut().zip(image.into_rgba8().pixels()) {
        *to = ColorU8::from_rgba(from[0], from[1], from[2], from[3]).premultiply();
    }
    Some(pixmap)
}

fn draw_svg(bytes: &[u8], side: u32) -> Option<Pixmap> {
    let mut options = usvg::Options { fontdb: fonts::installed(), ..Default::default() };
    // By default an SVG may name a file of this machine, which would then be in the export.
    options.image_href_resolver.resolve_string = Box::new(|_, _| None);
    let embedded = usvg::ImageHrefResolver::default_data_resolver();
    options.image_href_resolver.resolve_data = Box::new(move |kind, data, options| {
        let size = imagesize::blob_size(&data).ok()?;
        let is_modest =
            (size.width as u64).saturating_mul(size.height as u64) <= MAX_DECODED_BYTES / 8;
        is_modest.then(|| embedded(kind, data, options))?
    });
    let tree = usvg::Tree::from_str(std::str::from_utf8(bytes).ok()?, &options).ok();
    let tree = tree.filter(|tree| layers(tree.root()) <= MAX_SVG_LAYERS)?;
    let size = tree.size();
    let scale = side as f32 / size.width().max(size.height());
    let [width, height] =
        [size.width(), size.height()].map(|length| (length * scale).ceil().max(1.0));
    let mut pixmap = Pixmap::new(width as u32, height as u32)?;
    let fit = Transform::from_scale(width / size.width(), height / size.height());
    resvg::render(&tree, fit, &mut pixmap.as_mut());
    Some(pixmap)
}

fn layers(group: &usvg::Group) -> usize {
    let within = group.children().iter().map(|node| match node {
        usvg::Node::Group(inner) => layers(inner),
        _ => 0,
    });
    usize::from(group.should_isolate()) + within.max().unwrap_or(0)
}
