//! Cuts what an object shows out of its image, before any scaling. So no picture that the relay
//! paints or writes holds a pixel that was cropped off, or that lies off the page.

use super::decode::{MAX_PIXELS, decode};
use crate::file::decoded::Decoded;
use crate::file::media_type;
use crate::file::pdfs::{Pdfs, Pixels};
use crate::pages::PageId;
use crate::{ImageItem, Part};
use image::{GenericImageView, Rgba, RgbaImage, imageops};
use kurbo::{Affine, Point, Rect, Size};
use protocol::board::BlobId;
use std::io;

const UNIT: Rect = Rect::new(0.0, 0.0, 1.0, 1.0);
/// Of a piece, in pixels. Its area has a bound too, so only a long one gets near this.
pub const MAX_SIDE: u32 = 16_384;
/// A picture up to this size stays decoded, as the next object may show another part of it.
const MAX_KEPT_BYTES: usize = 48 << 20;

/// What is wanted of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cut {
    pub blob: BlobId,
    /// If the blob is a PDF.
    pub page: Option<PageId>,
    part: Part,
    /// For a turned image that the page's edge crosses, the bits of the transform from shares of
    /// the image to shares of the page.
    to_page: Option<[u64; 6]>,
}

impl Cut {
    /// What shows of an item on a page. `to_page` places the item, from the page's top left.
    pub fn on_page(item: &ImageItem, to_page: Affine, page: Rect) -> Option<Self> {
        let to_page = (to_page * item.transform)
            .then_scale_non_uniform(1.0 / page.width(), 1.0 / page.height());
        let shares = shares_shown(item).intersect(to_page.inverse().transform_rect_bbox(UNIT));
        let reach = to_page.transform_rect_bbox(shares);
        let on_page = to_page.transform_rect_bbox(shares_shown(item)).intersect(UNIT);
        let part = Part::of(shares).filter(|_| on_page.area() > 0.0)?;
        let is_crossed = !UNIT.inflate(1e-6, 1e-6).contains_rect(reach);
        let to_page = is_crossed.then(|| to_page.as_coeffs().map(f64::to_bits));
        Some(Self { blob: item.blob, page: PageId::of_item(item), part, to_page })
    }

    /// On the board.
    pub fn size(self, item: &ImageItem) -> Size {
        item.transform.transform_rect_bbox(self.part.shares()).size()
    }

    /// A longer side that keeps as much detail as `usual` keeps of a photograph. A screenshot of a
    /// whole web page needs more.
    pub fn side_like(self, usual: u32, item: &ImageItem) -> u32 {
        let size = self.size(item);
        let longer = f64::from(usual) * 0.75 * size.max_side() / size.min_side();
        (longer as u32).clamp(usual, MAX_SIDE)
    }

    pub fn is_whole(self) -> bool {
        self.part == Part::WHOLE && self.to_page.is_none()
    }

    /// From shares of the cut to shares of the whole picture.
    pub fn place(self) -> Affine {
        let shares = self.shares();
        Affine::scale_non_uniform(shares.width(), shares.height())
            .then_translate(shares.origin().to_vec2())
    }

    pub fn shares(self) -> Rect {
        self.part.shares()
    }

    /// Whether a slanting edge of the page crosses it.
    pub fn is_crossed(self) -> bool {
        self.to_page.is_some()
    }

    /// A PDF's page is drawn to size, and only as far as it is wanted.
    fn drawn(self, Pixels { width, height, rgba }: Pixels) -> Option<Piece> {
        let (mut pixels, place) = (RgbaImage::from_raw(width, height, rgba)?, self.place());
        if let Some(bits) = self.to_page {
            blank_off_page(&mut pixels, Affine::new(bits.map(f64::from_bits)) * place);
        }
        Some(Piece { pixels, place, is_photo: false, is_simplified: false, profile: None })
    }

    fn out_of(self, whole: &Decoded, side: u32) -> Piece {
        let [left, top, right, bottom] = whole.pixels_in(self.part);
        let (width, height) = (right - left, bottom - top);
        let view = whole.pixels.view(left, top, width, height);
        let mut pixels = shrunk(&*view, side.into());
        let to_stored = Affine::scale_non_uniform(width.into(), height.into())
            .then_translate((f64::from(left), f64::from(top)).into());
        let place = whole.to_pixels().inverse() * to_stored;
        if let Some(bits) = self.to_page {
            blank_off_page(&mut pixels, Affine::new(bits.map(f64::from_bits)) * place);
        }
        let Decoded { is_photo, is_simplified, .. } = *whole;
        Piece { pixels, place, is_photo, is_simplified, profile: whole.profile.clone() }
    }
}

/// A copy that is at most `side` pixels across.
pub fn shrunk(pixels: &impl GenericImageView<Pixel = Rgba<u8>>, side: f64) -> RgbaImage {
    let size = Size::new(pixels.width().into(), pixels.height().into());
    match (side / size.max_side()).min((MAX_PIXELS / size.area()).sqrt()) {
        1.0.. => RgbaImage::from_fn(pixels.width(), pixels.height(), |x, y| pixels.get_pixel(x, y)),
        scale => {
            let Size { width, height } = (size * scale).round();
            imageops::thumbnail(pixels, (width as u32).max(1), (height as u32).max(1))
        }
    }
}

fn shares_shown(item: &ImageItem) -> Rect {
    item.transform.inverse().transform_rect_bbox(item.clip).intersect(UNIT)
}

fn blank_off_page(pixels: &mut RgbaImage, to_page: Affine) {
    let (width, height) = (f64::from(pixels.width()), f64::from(pixels.height()));
    let to_page = to_page.pre_scale_non_uniform(1.0 / width, 1.0 / height);
    let pixel = to_page.transform_rect_bbox(UNIT).size();
    let touched = UNIT.inflate(pixel.width / 2.0, pixel.height / 2.0);
    for (x, y, color) in pixels.enumerate_pixels_mut() {
        if !touched.contains(to_page * Point::new(f64::from(x) + 0.5, f64::from(y) + 0.5)) {
            *color = Rgba([255, 255, 255, 0]);
        }
    }
}

pub struct Piece {
    pub pixels: RgbaImage,
    /// From shares of the piece to shares of the whole, upright picture.
    pub place: Affine,
    pub is_photo: bool,
    pub is_simplified: bool,
    profile: Option<Vec<u8>>,
}

impl Piece {
    /// As a JPEG or a PNG.
    pub fn encode(self) -> Option<Vec<u8>> {
        let Self { pixels, is_photo, is_simplified, profile, .. } = self;
        Decoded { pixels: pixels.into(), orientation: 1, is_photo, is_simplified, profile }.encode()
    }
}

pub type Fetch<'a> = &'a dyn Fn(BlobId) -> io::Result<Option<Vec<u8>>>;

#[derive(Default)]
pub struct Cutter {
    last: Option<(BlobId, Decoded)>,
}

impl Cutter {
    /// At most `side` pixels across. `None` if the image is missing or unreadable.
    pub fn cut(
        &mut self,
        cut: Cut,
        side: u32,
        fetch: Fetch,
        pdfs: &dyn Pdfs,
    ) -> io::Result<Option<Piece>> {
        if let Some(page) = cut.page {
            return Ok(pdfs.pixels(page, cut.shares(), side)?.and_then(|pixels| cut.drawn(pixels)));
        }
        if let Some((_, whole)) = self.last.as_ref().filter(|last| last.0 == cut.blob) {
            return Ok(Some(cut.out_of(whole, side)));
        }
        self.last = None;
        let Some(bytes) = fetch(cut.blob)? else { return Ok(None) };
        let Some(whole) = decode(&bytes, cut.part, side) else { return Ok(None) };
        let piece = cut.out_of(&whole, side);
        let is_drawn_to_size = media_type(&bytes) == Some("image/svg+xml");
        if !is_drawn_to_size && whole.pixels.as_bytes().len() <= MAX_KEPT_BYTES {
            self.last = Some((cut.blob, whole));
        }
        Ok(Some(piece))
    }
}
