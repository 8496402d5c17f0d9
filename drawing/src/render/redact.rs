//! An image as it may go to someone who only views: no metadata, and blank outside the parts that
//! objects show. It keeps its shape, so their crops still fit it.

use super::decode::decode;
use crate::Part;
use crate::file::{MAX_IMAGE_BYTES, Source, Visit, metadata, pdfs::Pdfs};
use image::{DynamicImage, ImageBuffer, Pixel};
use protocol::board::{BlobId, Paper};
use protocol::region::Bounds;
use std::collections::HashMap;
use std::io;

/// Of one image. Any more are left blank.
const MAX_PARTS: usize = 1024;
/// A part's edge is repeated this far, so that scaling and JPEG's blocks bring no blank into it.
const RIM: u32 = 16;
/// How many pixels across the part of an SVG is drawn.
const SVG_SIDE: u32 = 2048;

/// The parts of one image that are shown, in order, none within another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shown(Vec<Part>);

impl Shown {
    pub fn whole() -> Self {
        Self(vec![Part::WHOLE])
    }

    pub fn add(&mut self, part: Part) {
        if self.0.iter().any(|held| held.contains(part)) {
            return;
        }
        self.0.retain(|&held| !part.contains(held));
        if self.0.len() < MAX_PARTS {
            self.0.insert(self.0.partition_point(|&held| held < part), part);
        }
    }

    pub fn parts(&self) -> &[Part] {
        &self.0
    }

    pub fn is_whole(&self) -> bool {
        self.0 == [Part::WHOLE]
    }
}

/// `None` if nothing of the image is shown, or it can't be read and so can't be made safe.
pub fn redact(bytes: &[u8], shown: &Shown) -> Option<Vec<u8>> {
    if shown.is_whole()
        && let Some(stripped) = metadata::strip(bytes)
    {
        return Some(stripped.bytes);
    }
    let area = |part: &Part| part.shares().area();
    let smallest = shown.0.iter().copied().min_by(|a, b| area(a).total_cmp(&area(b)))?;
    let mut image = decode(bytes, smallest, SVG_SIDE)?;
    let kept: Vec<_> = shown.0.iter().map(|&part| image.pixels_in(part)).collect();
    match &mut image.pixels {
        DynamicImage::ImageLuma8(pixels) => blank_outside(pixels, kept),
        DynamicImage::ImageRgb8(pixels) => blank_outside(pixels, kept),
        DynamicImage::ImageRgba8(pixels) => blank_outside(pixels, kept),
        other => {
            let mut pixels = std::mem::take(other).into_rgba8();
            blank_outside(&mut pixels, kept);
            *other = pixels.into();
        }
    }
    loop {
        let file = image.encode()?;
        // A larger one could be exported, and not imported again.
        if file.len() <= MAX_IMAGE_BYTES {
            return Some(file);
        }
        let (width, height) = (image.pixels.width(), image.pixels.height());
        image.pixels = image.pixels.thumbnail_exact(width.div_ceil(2), height.div_ceil(2));
    }
}

/// Each of `kept` is a left, top, right and bottom.
fn blank_outside<P: Pixel<Subpixel = u8>>(
    pixels: &mut ImageBuffer<P, Vec<u8>>,
    mut kept: Vec<[u32; 4]>,
) {
    const GREY: [u8; 4] = [0xe9, 0xe9, 0xe9, 0xff];
    let blank = *P::from_slice(&GREY[..usize::from(P::CHANNEL_COUNT)]);
    let (width, height) = pixels.dimensions();
    kept.sort_unstable();
    for y in 0..height {
        let (mut gaps, mut reached) = (Vec::new(), 0);
        for &[left, _, right, _] in kept.iter().filter(|part| (part[1]..part[3]).contains(&y)) {
            gaps.extend((reached < left).then_some(reached..left));
            reached = reached.max(right);
        }
        gaps.push(reached..width);
        gaps.iter().cloned().flatten().for_each(|x| pixels.put_pixel(x, y, blank));

        let is_near = |part: &&[u32; 4]| part[1] <= y + RIM && y < part[3] + RIM;
        for &[left, top, right, bottom] in kept.iter().filter(is_near) {
            let (from, to) = (left.saturating_sub(RIM), right + RIM);
            let gaps = &gaps[gaps.partition_point(|gap| gap.end <= from)..];
            let gaps = gaps.iter().take_while(|gap| gap.start < to);
            for x in gaps.flat_map(|gap| gap.start.max(from)..gap.end.min(to)) {
                let nearest = *pixels.get_pixel(x.clamp(left, right - 1), y.clamp(top, bottom - 1));
                pixels.put_pixel(x, y, nearest);
            }
        }
    }
}

/// A source whose images hold only what its objects show.
pub struct Redacted<'a> {
    source: &'a dyn Source,
    shown: HashMap<BlobId, Shown>,
}

impl<'a> Redacted<'a> {
    pub fn new(source: &'a dyn Source) -> io::Result<Self> {
        let mut shown = HashMap::<_, Shown>::new();
        source.each(&mut |object| {
            if let Some((blob, part)) = Part::shown_by(object) {
                shown.entry(blob).or_default().add(part);
            }
            Ok(())
        })?;
        Ok(Self { source, shown })
    }
}

impl Source for Redacted<'_> {
    fn each_in(&self, area: Bounds, visit: Visit) -> io::Result<()> {
        self.source.each_in(area, visit)
    }

    fn paper(&self) -> Paper {
        self.source.paper()
    }

    fn blob(&self, id: BlobId) -> io::Result<Option<Vec<u8>>> {
        let Some(shown) = self.shown.get(&id) else { return Ok(None) };
        Ok(self.source.blob(id)?.and_then(|bytes| redact(&bytes, shown)))
    }

    fn pdfs(&self) -> &dyn Pdfs {
        self.source.pdfs()
    }
}
