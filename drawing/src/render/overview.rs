//! Overview tiles as pixels: the four quarters of one shrink into it, and it packs into small PNGs.
//!
//! A tile's PNG has a palette of a few colours, each at a few opacities. That suits ink, and lets
//! the dark theme be served by changing the palette alone.

use super::{Canvas, Pixmap};
use crate::{Theme, geometry};
use flate2::{Compression, Crc, read::ZlibDecoder, write::ZlibEncoder};
use protocol::board::style::Color;
use protocol::region::Cell;
use resvg::tiny_skia::{FilterQuality, PixmapPaint, Transform};
use std::io::{Read, Write};

/// Pixels across a cell's reach, which is one and a half times its side.
pub const SIDE: u32 = 768;
const PART_SIDE: u32 = SIDE / 2;

/// The renditions to try, from the sharpest: pixels across, colours and opacities.
const LADDER: [(u32, usize, usize); 7] =
    [(768, 36, 7), (768, 12, 3), (512, 12, 3), (384, 12, 3), (256, 12, 3), (192, 8, 3), (96, 8, 3)];

/// No screen can afford a tile larger than the first, and every screen one of the second.
const LARGEST_USEFUL: usize = 80_000;
const ALWAYS_AFFORDABLE: usize = 8000;

/// A clear canvas over a cell's reach.
pub fn canvas(cell: Cell) -> Canvas {
    let reach = geometry::rect_of(cell.reach());
    Canvas::new(blank(SIDE), reach.origin(), f64::from(SIDE) / reach.width(), Theme::Light)
}

fn blank(side: u32) -> Pixmap {
    Pixmap::new(side, side).expect("a tile's size is fixed")
}

/// A tile at half size and compressed, to go into its parent's.
pub fn to_part(tile: &Pixmap) -> Vec<u8> {
    deflate(halved(tile).data(), Compression::fast())
}

/// Paints what [`to_part`] gave for `child` onto its parent's canvas.
pub fn paint_part(canvas: &mut Canvas, child: Cell, part: &[u8]) -> std::io::Result<()> {
    let mut pixels = blank(PART_SIDE);
    ZlibDecoder::new(part).read_exact(pixels.data_mut())?;
    let at = ((geometry::rect_of(child.reach()).origin() - canvas.corner) * canvas.scale).round();
    let (paint, as_is) = (PixmapPaint::default(), Transform::identity());
    canvas.pixmap.draw_pixmap(at.x as i32, at.y as i32, pixels.as_ref(), &paint, as_is, None);
    Ok(())
}

/// Each pixel leans towards the strongest of its four, as a map keeps its roads. By their mean
/// alone, a page of writing would fade to nothing within a few levels.
fn halved(full: &Pixmap) -> Pixmap {
    let mut half = blank(full.width() / 2);
    let row_length = 4 * full.width() as usize;
    let rows = full
        .data()
        .chunks_exact(2 * row_length)
        .zip(half.data_mut().chunks_exact_mut(row_length / 2));
    for (pair, out) in rows {
        let (upper, lower) = pair.split_at(row_length);
        for ((a, b), out) in
            upper.chunks_exact(8).zip(lower.chunks_exact(8)).zip(out.chunks_exact_mut(4))
        {
            if a[3] | a[7] | b[3] | b[7] == 0 {
                continue;
            }
            let four = [&a[..4], &a[4..], &b[..4], &b[4..]];
            let strongest = four.into_iter().max_by_key(|pixel| pixel[3]).unwrap_or(a);
            for (channel, out) in out.iter_mut().enumerate() {
                let sum: u16 = four.iter().map(|pixel| u16::from(pixel[channel])).sum();
                *out = ((3 * sum + 4 * u16::from(strongest[channel]) + 8) / 16) as u8;
            }
        }
    }
    half
}

fn resized(full: &Pixmap, side: u32) -> Pixmap {
    if full.width() >= 2 * side {
        return resized(&halved(full), side);
    }
    if full.width() == side {
        return full.clone();
    }
    let (mut small, scale) = (blank(side), side as f32 / full.width() as f32);
    let paint = PixmapPaint { quality: FilterQuality::Bilinear, ..PixmapPaint::default() };
    small.draw_pixmap(0, 0, full.as_ref(), &paint, Transform::from_scale(scale, scale), None);
    small
}

/// A tile at one quality.
pub struct Rendition {
    pub side: u32,
    /// Light-theme colours.
    pub palette: Vec<u32>,
    /// As PNG holds them: each row's filter byte and palette indexes, compressed.
    pub rows: Vec<u8>,
}

impl Rendition {
    /// The sizes worth keeping, from the sharpest down to one that any screen can afford.
    pub fn all_of(tile: &Pixmap) -> Vec<Self> {
        let mut kept: Vec<Self> = Vec::new();
        for (side, colors, opacities) in LADDER {
            let rendition = Self::new(&resized(tile, side), colors, opacities);
            let size = rendition.png_size();
            if size <= LARGEST_USEFUL {
                kept.push(rendition);
            }
            if size <= ALWAYS_AFFORDABLE {
                break;
            }
        }
        kept
    }

    fn new(tile: &Pixmap, most_colors: usize, opacities: usize) -> Self {
        let census = Census::of(tile);
        let (colors, nearest_color) = census.colors(most_colors);
        let (alphas, nearest_alpha) = census.alphas(opacities);
        let shades = colors
            .iter()
            .flat_map(|&[r, g, b]| alphas.iter().map(move |&a| u32::from_be_bytes([r, g, b, a])));

        let side = tile.width() as usize;
        let mut rows = vec![0; (side + 1) * side];
        for (row, pixels) in rows.chunks_exact_mut(side + 1).zip(tile.data().chunks_exact(4 * side))
        {
            for (index, pixel) in row[1..].iter_mut().zip(pixels.chunks_exact(4)) {
                let level = nearest_alpha[usize::from(pixel[3])];
                if level > 0 {
                    *index = nearest_color[bin_of(pixel)] * opacities as u8 + level;
                }
            }
        }
        let palette = [0].into_iter().chain(shades).collect();
        Self { side: tile.width(), palette, rows: deflate(&rows, Compression::new(4)) }
    }

    pub fn png_size(&self) -> usize {
        8 + 5 * 12 + 13 + 4 * self.palette.len() + self.rows.len()
    }

    pub fn to_png(&self, theme: Theme) -> Vec<u8> {
        const INDEXED: [u8; 5] = [8, 3, 0, 0, 0];
        let shown: Vec<_> =
            self.palette.iter().map(|&stored| theme.color(Color(stored)).rgba()).collect();
        let side = self.side.to_be_bytes();
        let chunks: [(&[u8], &[u8]); 5] = [
            (b"IHDR", &[&side[..], &side, &INDEXED].concat()),
            (b"PLTE", &shown.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect::<Vec<_>>()),
            (b"tRNS", &shown.iter().map(|color| color[3]).collect::<Vec<_>>()),
            (b"IDAT", &self.rows),
            (b"IEND", &[]),
        ];
        let mut png = b"\x89PNG\r\n\x1a\n".to_vec();
        for (name, data) in chunks {
            let mut check = Crc::new();
            check.update(name);
            check.update(data);
            png.extend(
                [&(data.len() as u32).to_be_bytes(), name, data, &check.sum().to_be_bytes()]
                    .concat(),
            );
        }
        png
    }
}

fn deflate(bytes: &[u8], effort: Compression) -> Vec<u8> {
    let mut packer = ZlibEncoder::new(Vec::new(), effort);
    packer.write_all(bytes).and_then(|()| packer.finish()).expect("memory takes any write")
}

/// Colours are counted in a cube of sixteen steps a side. The pixel is premultiplied, and not clear.
fn bin_of(pixel: &[u8]) -> usize {
    let step = |channel: u8| (usize::from(channel) * 16 / usize::from(pixel[3])).min(15);
    step(pixel[0]) << 8 | step(pixel[1]) << 4 | step(pixel[2])
}

/// How much there is of each colour and each opacity.
struct Census {
    /// Sums of premultiplied pixels.
    bins: Vec<[u32; 4]>,
    alphas: [u32; 256],
}

impl Census {
    fn of(tile: &Pixmap) -> Self {
        let mut census = Self { bins: vec![[0; 4]; 4096], alphas: [0; 256] };
        for pixel in tile.data().chunks_exact(4).filter(|pixel| pixel[3] > 0) {
            let sums = &mut census.bins[bin_of(pixel)];
            (0..4).for_each(|channel| sums[channel] += u32::from(pixel[channel]));
            census.alphas[usize::from(pixel[3])] += 1;
        }
        census
    }

    /// The colours to use, and each bin's nearest. Each next one is whichever is worst served.
    fn colors(&self, most: usize) -> (Vec<[u8; 3]>, Vec<u8>) {
        const TELLING_DISTANCE: u64 = 20 * 20;
        let mean = |sums: [u32; 4]| {
            [0, 1, 2].map(|at| (255 * u64::from(sums[at]) / u64::from(sums[3])) as u8)
        };
        let used = (0..self.bins.len()).filter(|&bin| self.bins[bin][3] > 0);
        let mut used: Vec<_> =
            used.map(|bin| (bin, mean(self.bins[bin]), u64::from(u32::MAX))).collect();
        let (mut colors, mut nearest) = (Vec::new(), vec![0; self.bins.len()]);
        while colors.len() < most {
            let unserved = used.iter().filter(|entry| entry.2 > TELLING_DISTANCE);
            let Some(&(_, color, _)) =
                unserved.max_by_key(|entry| entry.2 * u64::from(self.bins[entry.0][3]))
            else {
                break;
            };
            for (bin, own, distance) in &mut used {
                let to_new = (0..3).map(|at| u64::from(own[at].abs_diff(color[at])).pow(2)).sum();
                if to_new < *distance {
                    (*distance, nearest[*bin]) = (to_new, colors.len() as u8);
                }
            }
            colors.push(color);
        }
        (colors, nearest)
    }

    /// The opacities to use, by Lloyd's method, and each one's nearest: from one, or zero for clear.
    fn alphas(&self, count: usize) -> (Vec<u8>, [u8; 256]) {
        let strongest = self.alphas.iter().rposition(|&pixels| pixels > 0).unwrap_or(255) as f64;
        let mut levels: Vec<f64> =
            (0..=count).map(|at| strongest * (at as f64 / count as f64).powi(2)).collect();
        let mut nearest = [0; 256];
        for _ in 0..4 {
            let mut sums = vec![(0.0, 0.0); count + 1];
            for (alpha, &pixels) in self.alphas.iter().enumerate().skip(1) {
                let level = levels
                    .windows(2)
                    .filter(|pair| pair[0].midpoint(pair[1]) < alpha as f64)
                    .count();
                nearest[alpha] = level as u8;
                sums[level] = (
                    sums[level].0 + alpha as f64 * f64::from(pixels),
                    sums[level].1 + f64::from(pixels),
                );
            }
            for (level, (total, pixels)) in
                levels.iter_mut().zip(sums).skip(1).filter(|(_, sum)| sum.1 > 0.0)
            {
                *level = total / pixels;
            }
        }
        (levels[1..].iter().map(|level| level.round() as u8).collect(), nearest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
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
