//! Chooses a few colours, each at a few opacities, to stand for a picture's pixels.

use super::Pixmap;
use super::pixels::{self, Pixel};

/// Colours are counted in a cube of sixteen steps a side.
const BINS: usize = 4096;
/// Clear pixels are passed over so many at a time.
const STRETCH: usize = 16;

/// For each alpha, what turns a premultiplied channel into its step, in 65,536ths.
const TO_STEP: [u32; 256] = {
    let (mut table, mut alpha) = ([0; 256], 1);
    while alpha < 256 {
        table[alpha] = ((16 << 16) - 1) / alpha as u32;
        alpha += 1;
    }
    table
};

/// A pixel that isn't clear.
#[derive(Clone, Copy, Default)]
struct Inked {
    x: u16,
    y: u16,
    bin: u16,
    alpha: u8,
}

#[derive(Clone, Copy, Default)]
struct Bin {
    /// Of premultiplied pixels.
    sums: [u32; 4],
    strongest: u8,
}

/// How much there is of each colour and each opacity, and where.
pub struct Census {
    inked: Vec<Inked>,
    bins: Vec<Bin>,
    alphas: [u32; 256],
}

fn bin_of(pixel: Pixel) -> usize {
    let step = |at: usize| (u32::from(pixel[at]) * TO_STEP[usize::from(pixel[3])]) >> 16;
    ((step(0) << 8) | (step(1) << 4) | step(2)) as usize % BINS
}

impl Census {
    pub fn of(tile: &Pixmap) -> Self {
        let mut census =
            Self { inked: Vec::new(), bins: vec![Bin::default(); BINS], alphas: [0; 256] };
        for (y, row) in pixels::of(tile).chunks_exact(tile.width() as usize).enumerate() {
            for (number, stretch) in row.chunks(STRETCH).enumerate() {
                if pixels::are_clear(stretch) {
                    continue;
                }
                // A bit for each pixel, since a branch on each would often be mispredicted.
                let mut marks =
                    stretch.iter().rfold(0u32, |marks, it| (marks << 1) | u32::from(it[3] > 0));
                while marks != 0 {
                    let at = marks.trailing_zeros() as usize;
                    census.count(number * STRETCH + at, y, stretch[at]);
                    marks &= marks - 1;
                }
            }
        }
        census
    }

    fn count(&mut self, x: usize, y: usize, pixel: Pixel) {
        let (bin, alpha) = (bin_of(pixel), pixel[3]);
        self.inked.push(Inked { x: x as u16, y: y as u16, bin: bin as u16, alpha });
        let Bin { sums, strongest } = &mut self.bins[bin];
        *sums = std::array::from_fn(|channel| sums[channel] + u32::from(pixel[channel]));
        *strongest = alpha.max(*strongest);
        self.alphas[usize::from(alpha)] += 1;
    }

    /// A palette that starts with clear, and the place in it of each pixel that had any ink.
    pub fn indexed(
        &self,
        most_colors: usize,
        opacities: usize,
    ) -> (Vec<u32>, impl Iterator<Item = (usize, usize, u8)>) {
        let (colors, nearest_color) = self.colors(most_colors);
        let (alphas, nearest_alpha) = self.alphas(opacities);
        let shades = colors
            .iter()
            .flat_map(|&[r, g, b]| alphas.iter().map(move |&a| u32::from_be_bytes([r, g, b, a])));
        let indexes = self.inked.iter().map(move |pixel| {
            let level = nearest_alpha[usize::from(pixel.alpha)];
            let index = nearest_color[usize::from(pixel.bin)] * opacities as u8 + level;
            (usize::from(pixel.x), usize::from(pixel.y), index * u8::from(level > 0))
        });
        ([0].into_iter().chain(shades).collect(), indexes)
    }

    /// The colours to use, and each bin's nearest. Each next one is whichever is worst served.
    fn colors(&self, most: usize) -> (Vec<[u8; 3]>, Vec<u8>) {
        let mean = |sums: [u32; 4]| {
            [0, 1, 2].map(|at| (255 * u64::from(sums[at]) / u64::from(sums[3])) as u8)
        };
        // A faint pixel's colour is mostly rounding error, and must differ more to earn a place.
        let telling = |bin: usize| (16 + 768 / u64::from(self.bins[bin].strongest)).pow(2);
        let used = (0..BINS).filter(|&bin| self.bins[bin].strongest > 0);
        let mut used: Vec<_> =
            used.map(|bin| (bin, mean(self.bins[bin].sums), u64::from(u32::MAX))).collect();
        let (mut colors, mut nearest) = (Vec::new(), vec![0; BINS]);
        while colors.len() < most {
            let unserved = used.iter().filter(|entry| entry.2 > telling(entry.0));
            let Some(&(_, color, _)) =
                unserved.max_by_key(|entry| entry.2 * u64::from(self.bins[entry.0].sums[3]))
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
