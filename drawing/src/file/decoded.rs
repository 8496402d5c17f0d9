//! An image file as pixels, within a bound on memory, and those pixels as a file again.
//!
//! The pixels stay as the file stores them, since turning a photograph upright would copy it.

use super::media::{MAX_IMAGE_BYTES, media_type};
use super::metadata;
use crate::part::Part;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageEncoder, ImageReader, Limits};
use kurbo::{Affine, Rect};
use std::io::Cursor;

pub const MAX_DECODED_BYTES: u64 = 200 << 20;
const JPEG_QUALITY: u8 = 90;

pub struct Decoded {
    pub pixels: DynamicImage,
    /// From 1 to 8, as Exif has it.
    pub orientation: u8,
    /// It is opaque and was compressed with loss, so JPEG suits it.
    pub is_photo: bool,
    /// It is an SVG that had to be rewritten to be drawn, and may look plainer than in a browser.
    pub is_simplified: bool,
    /// Its colours, if it describes them as RGB.
    pub profile: Option<Vec<u8>>,
}

impl Decoded {
    /// Of any format but SVG.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let kind = media_type(bytes)?;
        // The decoders heed some orientations that browsers don't, and crops are made in browsers.
        let orientation = metadata::strip(bytes).map_or(1, |stripped| stripped.orientation);
        let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().ok()?;
        let mut limits = Limits::default();
        limits.max_alloc = Some(MAX_DECODED_BYTES);
        reader.limits(limits);
        let mut decoder =
            reader.into_decoder().ok().filter(|d| d.total_bytes() <= MAX_DECODED_BYTES)?;
        let color = decoder.color_type();
        let is_rgb = |profile: &Vec<u8>| color.has_color() && profile.get(16..20) == Some(b"RGB ");
        let profile = decoder.icc_profile().ok().flatten().filter(is_rgb);
        let is_lossy_webp = kind == "image/webp" && !bytes.windows(4).any(|name| name == b"VP8L");
        let is_photo = !color.has_alpha() && (kind == "image/jpeg" || is_lossy_webp);
        let pixels = DynamicImage::from_decoder(decoder).ok()?;
        let is_empty = pixels.width() == 0 || pixels.height() == 0;
        (!is_empty).then_some(Self { pixels, orientation, is_photo, is_simplified: false, profile })
    }

    /// From shares of the upright picture to stored pixels.
    pub fn to_pixels(&self) -> Affine {
        let turn = Affine::new(match self.orientation {
            2 => [-1.0, 0.0, 0.0, 1.0, 1.0, 0.0],
            3 => [-1.0, 0.0, 0.0, -1.0, 1.0, 1.0],
            4 => [1.0, 0.0, 0.0, -1.0, 0.0, 1.0],
            5 => [0.0, 1.0, 1.0, 0.0, 0.0, 0.0],
            6 => [0.0, -1.0, 1.0, 0.0, 0.0, 1.0],
            7 => [0.0, -1.0, -1.0, 0.0, 1.0, 1.0],
            8 => [0.0, 1.0, -1.0, 0.0, 1.0, 0.0],
            _ => [1.0, 0.0, 0.0, 1.0, 0.0, 0.0],
        });
        turn.then_scale_non_uniform(self.pixels.width().into(), self.pixels.height().into())
    }

    /// The stored pixels that show in a part, of which there is always one: left, top, right, bottom.
    pub fn pixels_in(&self, part: Part) -> [u32; 4] {
        // Rounding must not bring in a row from beyond a crop that ends between two.
        const SLACK: f64 = 0.05;
        let Rect { x0, y0, x1, y1 } = self.to_pixels().transform_rect_bbox(part.shares());
        let span = |from: f64, to: f64, length: u32| {
            let first = ((from + SLACK) as u32).min(length - 1);
            (first, ((to - SLACK).ceil() as u32).clamp(first + 1, length))
        };
        let (left, right) = span(x0, x1, self.pixels.width());
        let (top, bottom) = span(y0, y1, self.pixels.height());
        [left, top, right, bottom]
    }

    /// A JPEG or a PNG, with no metadata but its colours and orientation.
    pub fn encode(&self) -> Option<Vec<u8>> {
        let mut out = Vec::new();
        if self.is_photo {
            self.encode_with(JpegEncoder::new_with_quality(&mut out, JPEG_QUALITY))?;
        } else {
            let (effort, filter) = (CompressionType::Fast, FilterType::Adaptive);
            self.encode_with(PngEncoder::new_with_quality(&mut out, effort, filter))?;
        }
        Some(out)
    }

    fn encode_with(&self, mut encoder: impl ImageEncoder) -> Option<()> {
        if let Some(profile) = &self.profile {
            encoder.set_icc_profile(profile.clone()).ok()?;
        }
        if self.orientation != 1 {
            encoder.set_exif_metadata(metadata::exif_of(self.orientation).into()).ok()?;
        }
        self.pixels.write_with_encoder(encoder).ok()
    }
}

/// A PNG with its pixels turned as its orientation says, which leaves nothing to disagree on.
pub fn upright_png(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut image = Decoded::of(bytes)?;
    image.pixels.apply_orientation(Orientation::from_exif(image.orientation)?);
    Decoded { orientation: 1, ..image }.encode().filter(|file| file.len() <= MAX_IMAGE_BYTES)
}
