//! PNG export.

use super::{Canvas, Images, Options, Pixmap};
use crate::file::{Report, Source};
use crate::geometry;
use catalogue::tr;
use flate2::Crc;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use std::io::{self, Write};

const DEFAULT_SCALE: f64 = 2.0;

/// A larger picture is scaled down to these.
pub const MAX_PIXELS: f64 = 16e6;
pub const MAX_SIDE: f64 = 16_000.0;

pub fn paint(source: &dyn Source, options: &Options) -> io::Result<Canvas> {
    let area = options.area_in(source)?;
    let largest = (MAX_PIXELS / area.area()).sqrt().min(MAX_SIDE / area.size().max_side());
    let scale = options.scale.unwrap_or(DEFAULT_SCALE).min(largest);
    let [width, height] =
        [area.width(), area.height()].map(|side| (side * scale).round().max(1.0) as u32);
    let pixmap = Pixmap::new(width, height).ok_or(io::ErrorKind::OutOfMemory)?;
    let mut canvas = Canvas::new(pixmap, area.origin(), scale, options.theme);
    if scale < options.scale.unwrap_or(1.0) {
        canvas.report.note(tr!(
            "note-scaled-down",
            width = width.to_string(),
            height = height.to_string()
        ));
    }
    if !options.transparent {
        canvas.paint_paper();
    }
    canvas.lay_patches(options.patches_in(source, area)?)?;
    let fetch = |id| source.blob(id);
    let mut images = Images::new(&fetch, source.pdfs());
    source.each_in(geometry::bounds_of(area), &mut |object| canvas.paint(object, &mut images))?;
    Ok(canvas)
}

pub fn write(source: &dyn Source, options: &Options, out: &mut dyn Write) -> io::Result<Report> {
    let canvas = paint(source, options)?;
    let (width, height) = (canvas.pixmap.width(), canvas.pixmap.height());
    let pixels =
        if options.transparent { canvas.pixmap.take_demultiplied() } else { canvas.pixmap.take() };
    PngEncoder::new_with_quality(out, CompressionType::Level(3), FilterType::Up)
        .write_image(&pixels, width, height, ExtendedColorType::Rgba8)
        .map_err(io::Error::other)?;
    Ok(canvas.report)
}

/// A file of these chunks, each a name and its content.
pub(super) fn of_chunks<'a>(chunks: impl IntoIterator<Item = (&'a [u8; 4], &'a [u8])>) -> Vec<u8> {
    let mut out = b"\x89PNG\r\n\x1a\n".to_vec();
    for (name, content) in chunks {
        let mut crc = Crc::new();
        crc.update(name);
        crc.update(content);
        let [length, crc] = [content.len() as u32, crc.sum()].map(u32::to_be_bytes);
        out.extend([&length, name, content, &crc].concat());
    }
    out
}
