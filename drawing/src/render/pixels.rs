//! Quick arithmetic on premultiplied pixels, for overview tiles: blending and shrinking.

use super::Pixmap;

/// Red, green, blue and alpha.
pub type Pixel = [u8; 4];

pub fn blank(side: u32) -> Pixmap {
    Pixmap::new(side, side).expect("a tile's size is fixed")
}

pub fn of(pixmap: &Pixmap) -> &[Pixel] {
    pixmap.data().as_chunks().0
}

pub fn of_mut(pixmap: &mut Pixmap) -> &mut [Pixel] {
    pixmap.data_mut().as_chunks_mut().0
}

pub fn are_clear(pixels: &[Pixel]) -> bool {
    pixels.iter().fold(0, |any, &pixel| any | u32::from_le_bytes(pixel)) == 0
}

/// A mean, by weights that add up to 256. It works on two channels at a time.
fn mix<const N: usize>(weighted: [(u32, u32); N]) -> Pixel {
    const ALTERNATE: u32 = 0x00ff_00ff;
    let (mut even, mut odd) = (0x0080_0080, 0x0080_0080);
    for (pixel, weight) in weighted {
        even += (pixel & ALTERNATE) * weight;
        odd += ((pixel >> 8) & ALTERNATE) * weight;
    }
    (((even >> 8) & ALTERNATE) | (odd & !ALTERNATE)).to_le_bytes()
}

/// Lays a colour over a pixel. Unlike the pixel, it is not premultiplied.
pub fn blend(under: &mut Pixel, [red, green, blue, alpha]: [u8; 4]) {
    let share = u32::from(alpha) + u32::from(alpha >> 7);
    let opaque = u32::from_le_bytes([red, green, blue, 255]);
    *under = mix([(opaque, share), (u32::from_le_bytes(*under), 256 - share)]);
}

/// Each pixel leans towards the strongest of its four, as a map keeps its roads. By their mean
/// alone, a page of writing would fade to nothing within a few levels.
pub fn halved(full: &Pixmap) -> Pixmap {
    let (side, mut half) = (full.width() as usize, blank(full.width() / 2));
    let rows = of(full).chunks_exact(2 * side).zip(of_mut(&mut half).chunks_exact_mut(side / 2));
    for (pair, out) in rows.filter(|(pair, _)| !are_clear(pair)) {
        let (upper, lower) = pair.split_at(side);
        let squares = upper.as_chunks::<2>().0.iter().zip(lower.as_chunks::<2>().0);
        for ((upper, lower), out) in squares.zip(out) {
            let [a, b, c, d] = [upper[0], upper[1], lower[0], lower[1]].map(u32::from_le_bytes);
            // Alpha is the highest byte.
            let strongest = a.max(b).max(c.max(d));
            *out = mix([(a, 48), (b, 48), (c, 48), (d, 48), (strongest, 64)]);
        }
    }
    half
}

/// Bilinear. The side must be a multiple of three.
pub fn two_thirds(full: &Pixmap) -> Pixmap {
    let (side, mut small) = (full.width() as usize, blank(full.width() / 3 * 2));
    let small_side = side / 3 * 2;
    let bands = of_mut(&mut small).chunks_exact_mut(2 * small_side);
    for (three, two) in of(full).chunks_exact(3 * side).zip(bands) {
        if are_clear(three) {
            continue;
        }
        let middle = three[side..2 * side].as_chunks::<3>().0;
        let outer = [&three[..side], &three[2 * side..]];
        for (near, out) in outer.into_iter().zip(two.chunks_exact_mut(small_side)) {
            let columns = near.as_chunks::<3>().0.iter().zip(middle);
            for ((near, far), out) in columns.zip(out.as_chunks_mut::<2>().0) {
                let (near, far) = (near.map(u32::from_le_bytes), far.map(u32::from_le_bytes));
                let at =
                    |x: usize| mix([(near[x], 144), (near[1], 48), (far[x], 48), (far[1], 16)]);
                *out = [at(0), at(2)];
            }
        }
    }
    small
}
