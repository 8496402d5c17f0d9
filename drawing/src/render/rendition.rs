//! An overview tile packed as small PNGs.
//!
//! Each has a palette of a few colours, each at a few opacities. That suits ink, and lets the dark
//! theme be served by changing the palette alone.

use super::Pixmap;
use super::palette::Census;
use super::pixels::{halved, two_thirds};
use super::png::of_chunks;
use crate::Theme;
use flate2::{Compression, read::ZlibDecoder, write::ZlibEncoder};
use protocol::board::style::Color;
use std::io::{self, Read, Write};
use std::ops::Range;

/// The most colours, and opacities of each.
type Shades = (usize, usize);
const RICH: Shades = (36, 7);
const PLAIN: Shades = (12, 3);
const BARE: Shades = (8, 3);

/// No screen can afford a tile larger than the first, and every screen one of the second.
const LARGEST_USEFUL: usize = 80_000;
const ALWAYS_AFFORDABLE: usize = 8000;

/// Packing is most of a tile's time, and more effort saves few bytes on ink.
const EFFORT: Compression = Compression::new(2);

/// A tile at one quality.
pub struct Rendition {
    pub side: u32,
    /// Light-theme colours. The first is clear.
    pub palette: Vec<u32>,
    /// As PNG holds them: each row's filter byte and palette indexes, compressed. An index has as
    /// few bits as the palette allows.
    pub rows: Vec<u8>,
}

/// Bits to a pixel.
fn depth_of(palette: &[u32]) -> usize {
    match palette.len() {
        ..=4 => 2,
        5..=16 => 4,
        _ => 8,
    }
}

/// With its filter byte.
fn row_length(side: u32, depth: usize) -> usize {
    1 + (side as usize * depth).div_ceil(8)
}

impl Rendition {
    /// The sizes worth keeping, from the sharpest down to one that any screen can afford.
    pub fn all_of(tile: &Pixmap) -> Vec<Self> {
        let mut kept = Vec::new();
        let mut is_last = |census: &Census, side, shades| {
            let rendition = Self::new(census, side, shades);
            let size = rendition.png_size();
            kept.extend((size <= LARGEST_USEFUL).then_some(rendition));
            size <= ALWAYS_AFFORDABLE
        };
        let census = Census::of(tile);
        if is_last(&census, tile.width(), RICH) || is_last(&census, tile.width(), PLAIN) {
            return kept;
        }
        // Each is half of the one before last.
        let mut sizes = vec![two_thirds(tile), halved(tile)];
        for (step, shades) in [PLAIN, PLAIN, PLAIN, BARE, BARE, BARE].into_iter().enumerate() {
            if is_last(&Census::of(&sizes[step]), sizes[step].width(), shades) {
                break;
            }
            sizes.push(halved(&sizes[step]));
        }
        kept
    }

    /// With all the shades that a rendition can have.
    pub(super) fn of(tile: &Pixmap) -> Self {
        Self::new(&Census::of(tile), tile.width(), RICH)
    }

    fn new(census: &Census, side: u32, (colors, opacities): Shades) -> Self {
        let (palette, indexes) = census.indexed(colors, opacities);
        Self::packed(side, palette, indexes)
    }

    /// Takes the column, the row and the index of each pixel that isn't clear.
    pub(super) fn packed(
        side: u32,
        palette: Vec<u32>,
        indexes: impl Iterator<Item = (usize, usize, u8)>,
    ) -> Self {
        let depth = depth_of(&palette);
        let length = row_length(side, depth);
        let mut rows = vec![0; length * side as usize];
        for (x, y, index) in indexes {
            let bit = x * depth;
            rows[y * length + 1 + bit / 8] |= index << (8 - depth - bit % 8);
        }
        let mut packer = ZlibEncoder::new(Vec::new(), EFFORT);
        let rows = packer.write_all(&rows).and_then(|()| packer.finish());
        Self { side, palette, rows: rows.expect("memory takes any write") }
    }

    /// Visits the column, the row and the index of each pixel of an area that isn't clear.
    pub(super) fn each_inked(
        &self,
        columns: Range<usize>,
        rows: Range<usize>,
        mut visit: impl FnMut(usize, usize, u8),
    ) -> io::Result<()> {
        let depth = depth_of(&self.palette);
        let (length, per_byte) = (row_length(self.side, depth), 8 / depth);
        let mut bytes = vec![0; length * rows.end];
        ZlibDecoder::new(&self.rows[..]).read_exact(&mut bytes)?;
        for (y, row) in bytes.chunks_exact(length).enumerate().skip(rows.start) {
            let within = row[1..].iter().enumerate().take(columns.end.div_ceil(per_byte));
            for (at, byte) in within.skip(columns.start / per_byte).filter(|it| *it.1 != 0) {
                for place in 0..per_byte {
                    let (x, index) =
                        (at * per_byte + place, (byte << (place * depth)) >> (8 - depth));
                    if index != 0 && columns.contains(&x) {
                        visit(x, y, index);
                    }
                }
            }
        }
        Ok(())
    }

    pub fn png_size(&self) -> usize {
        8 + 5 * 12 + 13 + 4 * self.palette.len() + self.rows.len()
    }

    pub fn to_png(&self, theme: Theme) -> Vec<u8> {
        let indexed = [depth_of(&self.palette) as u8, 3, 0, 0, 0];
        let shown: Vec<_> =
            self.palette.iter().map(|&stored| theme.color(Color(stored)).rgba()).collect();
        let side = self.side.to_be_bytes();
        let chunks: [(_, &[u8]); 5] = [
            (b"IHDR", &[&side[..], &side, &indexed].concat()),
            (b"PLTE", &shown.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect::<Vec<_>>()),
            (b"tRNS", &shown.iter().map(|color| color[3]).collect::<Vec<_>>()),
            (b"IDAT", &self.rows),
            (b"IEND", &[]),
        ];
        of_chunks(chunks)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::overview::SIDE;
    use crate::render::pixels::blank;
    use resvg::tiny_skia::ColorU8;

    #[test]
    fn even_noise_has_a_rendition_that_any_screen_can_afford() {
        let (mut tile, mut rng) = (blank(SIDE), fastrand::Rng::with_seed(1));
        tile.pixels_mut().fill_with(|| {
            ColorU8::from_rgba(rng.u8(..), rng.u8(..), rng.u8(..), rng.u8(..)).premultiply()
        });
        let smallest = Rendition::all_of(&tile).pop().unwrap();
        let png = smallest.to_png(Theme::Light);
        assert!(png.len() == smallest.png_size() && png.len() <= ALWAYS_AFFORDABLE);
        assert_eq!(Pixmap::decode_png(&png).unwrap().width(), smallest.side);
    }

    #[test]
    fn a_little_red_among_much_black_keeps_its_colour() {
        let (mut tile, red) = (blank(SIDE), ColorU8::from_rgba(224, 49, 49, 255).premultiply());
        tile.pixels_mut()[100..90_000].fill(ColorU8::from_rgba(30, 30, 30, 255).premultiply());
        tile.pixels_mut()[5] = red;
        let png = Rendition::all_of(&tile)[0].to_png(Theme::Light);
        assert!(Pixmap::decode_png(&png).unwrap() == tile);
    }
}
