//! A picture of a PDF's page, or of a screen, as a small file: exact if that is small enough, else in fewer colours,
//! else as a photograph.

use super::png::of_chunks;
use crate::file::pdfs::Pixels;
use flate2::{Compression, write::ZlibEncoder};
use image::{ExtendedColorType, codecs::jpeg::JpegEncoder};
use std::io::Write;

/// A follower may be sent 300 kB for a slide, and may pass a smaller scale on the way to this one.
const BUDGET_BYTES: usize = 220_000;
/// Above this, fewer colours save enough to be worth a step or two in a gradient.
const EXACT_BYTES: usize = 80_000;
const JPEG_QUALITIES: [u8; 4] = [85, 70, 55, 40];
/// With more of its pixels than one in this many outside a palette, a page is a photograph.
const STRAY_PIXELS: usize = 200;

/// The pixels must be opaque. Where nothing is within the budget, it gives the smallest.
pub fn encode(pixels: &Pixels) -> Option<Vec<u8>> {
    let rgb = without_alpha(pixels);
    let exact = png(pixels, &[], &rgb)?;
    if exact.len() <= EXACT_BYTES {
        return Some(exact);
    }
    let plain = std::iter::once_with(|| in_few_colours(pixels, &rgb, 5));
    let photos = JPEG_QUALITIES.into_iter().map(|quality| jpeg(pixels, &rgb, quality));
    let mut tried = Vec::new();
    for file in plain.chain([Some(exact)]).chain(photos).flatten() {
        if file.len() <= BUDGET_BYTES {
            return Some(file);
        }
        tried.push(file);
    }
    tried.into_iter().min_by_key(Vec::len)
}

/// As [`encode`], for a picture that is shown for a moment, and so must be small and soon ready.
pub fn encode_roughly(pixels: &Pixels) -> Option<Vec<u8>> {
    let rgb = without_alpha(pixels);
    in_few_colours(pixels, &rgb, 3).or_else(|| jpeg(pixels, &rgb, 40))
}

fn without_alpha(pixels: &Pixels) -> Vec<u8> {
    let rgb = pixels.rgba.as_chunks().0.iter().map(|&[red, green, blue, _]| [red, green, blue]);
    Vec::from_iter(rgb).into_flattened()
}

fn jpeg(&Pixels { width, height, .. }: &Pixels, rgb: &[u8], quality: u8) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut out, quality);
    encoder.encode(rgb, width, height, ExtendedColorType::Rgb8).ok()?;
    Some(out)
}

/// Colours that share so many bits of each channel become one.
fn in_few_colours(pixels: &Pixels, rgb: &[u8], bits: u8) -> Option<Vec<u8>> {
    let (palette, indexes) = in_palette(rgb.as_chunks().0, bits)?;
    png(pixels, &palette, &indexes)
}

/// The commonest colours, and each pixel's place among them.
fn in_palette(rgb: &[[u8; 3]], bits: u8) -> Option<(Vec<[u8; 3]>, Vec<u8>)> {
    let bin = |pixel: &[u8; 3]| {
        pixel.iter().fold(0, |bin, &it| (bin << bits) | usize::from(it >> (8 - bits)))
    };
    let bins = 1 << (3 * bits);
    let mut sums = vec![(0usize, [0usize; 3]); bins];
    for pixel in rgb {
        let (count, sum) = &mut sums[bin(pixel)];
        *count += 1;
        *sum = [0, 1, 2].map(|channel| sum[channel] + usize::from(pixel[channel]));
    }
    let mut used: Vec<_> = (0..bins).filter(|&bin| sums[bin].0 > 0).collect();
    used.sort_by_key(|&bin| std::cmp::Reverse(sums[bin].0));
    if used.iter().skip(256).map(|&bin| sums[bin].0).sum::<usize>() > rgb.len() / STRAY_PIXELS {
        return None;
    }
    let mean = |&bin: &usize| sums[bin].1.map(|sum| ((sum + sums[bin].0 / 2) / sums[bin].0) as u8);
    let palette: Vec<_> = used.iter().take(256).map(mean).collect();
    let mut places = vec![0; bins];
    for bin in &used {
        let own = mean(bin);
        let distance = |other: [u8; 3]| -> u32 {
            own.iter().zip(other).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
        };
        places[*bin] = (0..palette.len()).min_by_key(|&place| distance(palette[place]))? as u8;
    }
    Some((palette, rgb.iter().map(|pixel| places[bin(pixel)]).collect()))
}

/// `samples` are colours or, with a palette, places in that. Flat colours pack best unfiltered.
fn png(pixels: &Pixels, palette: &[[u8; 3]], samples: &[u8]) -> Option<Vec<u8>> {
    let mut packer = ZlibEncoder::new(Vec::new(), Compression::new(4));
    for row in samples.chunks(samples.len().checked_div(pixels.height as usize)?.max(1)) {
        packer.write_all(&[0]).and_then(|()| packer.write_all(row)).ok()?;
    }
    let colour_type = if palette.is_empty() { 2 } else { 3 };
    let size = [pixels.width, pixels.height].map(u32::to_be_bytes);
    let head = [size.as_flattened(), &[8, colour_type, 0, 0, 0]].concat();
    let data = packer.finish().ok()?;
    let chunks: [(_, &[u8]); 4] =
        [(b"IHDR", &head), (b"PLTE", palette.as_flattened()), (b"IDAT", &data), (b"IEND", &[])];
    Some(of_chunks(chunks.into_iter().filter(|it| it.0 != b"PLTE" || !it.1.is_empty())))
}
