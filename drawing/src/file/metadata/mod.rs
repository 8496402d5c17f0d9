//! Takes all but the picture out of an image file: its position, camera, comments and thumbnails,
//! and whatever follows its end. Pixels are copied as they are, with their colours and orientation.
//!
//! Only what is known to be part of the picture is kept. The page runs this too and has no room
//! for a library of containers, so the three kinds that cameras write are walked here.

#[cfg(feature = "render")]
mod avif;
#[cfg(feature = "render")]
mod other;

use super::media_type;

pub struct Stripped {
    pub bytes: Vec<u8>,
    /// From 1 to 8, as Exif has it.
    pub orientation: u8,
}

/// `None` if the file is malformed, or of a kind that can't be taken apart.
pub fn strip(bytes: &[u8]) -> Option<Stripped> {
    let mut out = Stripped { bytes: Vec::with_capacity(bytes.len()), orientation: UPRIGHT };
    match media_type(bytes)? {
        "image/jpeg" => jpeg(bytes, &mut out)?,
        "image/png" => png(bytes, &mut out)?,
        "image/webp" => webp(bytes, &mut out.bytes)?,
        #[cfg(feature = "render")]
        "image/avif" => out.bytes = avif::strip(bytes)?,
        #[cfg(feature = "render")]
        "image/gif" => other::gif(bytes, &mut out.bytes)?,
        #[cfg(feature = "render")]
        "image/svg+xml" => other::svg(bytes, &mut out.bytes),
        _ => return None,
    }
    Some(out)
}

/// Browsers disagree on whether a PNG's orientation counts, so such a file is redrawn when added.
pub fn is_turned_png(bytes: &[u8]) -> bool {
    media_type(bytes) == Some("image/png")
        && strip(bytes).is_some_and(|it| it.orientation != UPRIGHT)
}

const UPRIGHT: u8 = 1;

/// An Exif block that holds an orientation alone.
pub(crate) fn exif_of(orientation: u8) -> [u8; 26] {
    let mut exif = *b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\0\0\0\0\0\0\0";
    exif[19] = orientation;
    exif
}

/// An orientation other than upright.
fn turn_in(exif: &[u8]) -> Option<u8> {
    let is_little = exif.starts_with(b"II");
    let number = |at: usize, length: usize| {
        let field = exif.get(at..)?.get(..length)?;
        Some(if is_little { little_endian(field) } else { big_endian(field) })
    };
    let table = number(4, 4)?;
    let mut entries = (0..number(table, 2)?).map(|index| table + 2 + 12 * index);
    let entry = entries.find(|&entry| number(entry, 2) == Some(0x112))?;
    number(entry + 8, 2).filter(|turn| (2..=8).contains(turn)).map(|turn| turn as u8)
}

fn big_endian(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn little_endian(bytes: &[u8]) -> usize {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn jpeg(bytes: &[u8], out: &mut Stripped) -> Option<()> {
    const START: u8 = 0xd8;
    const END: u8 = 0xd9;
    const SCAN: u8 = 0xda;
    let (start, mut rest) = bytes.split_at_checked(2)?;
    out.bytes.extend_from_slice(start);
    let (mut is_in_scan, mut may_turn) = (false, true);
    loop {
        // A scan has no length. It runs to the next marker that isn't a restart.
        let is_marker = |pair: &[u8]| pair[0] == 0xff && !matches!(pair[1], 0 | 0xd0..=0xd7 | 0xff);
        let before;
        (before, rest) = rest.split_at(rest.windows(2).position(is_marker).unwrap_or(rest.len()));
        if is_in_scan {
            out.bytes.extend_from_slice(before);
        }
        let marker = rest.get(1).copied().unwrap_or(END);
        if matches!(marker, START | END) {
            out.bytes.extend_from_slice(&[0xff, END]);
            return Some(());
        }
        let segment;
        (segment, rest) = rest.split_at_checked(2 + big_endian(rest.get(2..4)?))?;
        let body = segment.get(4..)?;
        let is_kept = match marker {
            // A longer one holds a thumbnail.
            0xe0 => body.starts_with(b"JFIF\0") && body.len() == 14,
            0xe2 => body.starts_with(b"ICC_PROFILE\0"),
            0xee => body.starts_with(b"Adobe"),
            _ => marker < 0xe0,
        };
        if is_kept {
            out.bytes.extend_from_slice(segment);
        } else if may_turn && let Some(turn) = body.strip_prefix(b"Exif\0\0").and_then(turn_in) {
            (out.orientation, may_turn) = (turn, false);
            out.bytes.extend_from_slice(b"\xff\xe1\0\x22Exif\0\0");
            out.bytes.extend_from_slice(&exif_of(turn));
        }
        is_in_scan = marker == SCAN;
        may_turn &= !is_in_scan;
    }
}

fn png(bytes: &[u8], out: &mut Stripped) -> Option<()> {
    const KEPT: &[u8] = b"IHDRPLTEIDATIENDtRNSgAMAcHRMsRGBiCCPcICPmDCVcLLIsBITpHYsacTLfcTLfdAT";
    let (signature, mut rest) = bytes.split_at_checked(8)?;
    out.bytes.extend_from_slice(signature);
    let mut may_turn = true;
    while !rest.is_empty() {
        let chunk;
        (chunk, rest) = rest.split_at_checked(big_endian(rest.get(..4)?).checked_add(12)?)?;
        let (name, body) = chunk[4..].split_at(4);
        if is_listed(name, KEPT) {
            out.bytes.extend_from_slice(chunk);
        } else if name == b"eXIf"
            && may_turn
            && let Some(turn) = turn_in(body)
        {
            (out.orientation, may_turn) = (turn, false);
            out.bytes.extend_from_slice(b"\0\0\0\x1aeXIf");
            out.bytes.extend_from_slice(&exif_of(turn));
            out.bytes.extend_from_slice(&EXIF_CHECKSUMS[usize::from(turn) - 2].to_be_bytes());
        }
        // Browsers heed an orientation only before the pixels.
        may_turn &= name != b"IDAT";
        if name == b"IEND" {
            break;
        }
    }
    Some(())
}

/// The CRC of the PNG chunk for each orientation from 2 up.
const EXIF_CHECKSUMS: [u32; 7] =
    [0x2228_6f7a, 0x845f_64ce, 0x41f8_5a40, 0xe78f_51f4, 0xd667_4b69, 0x7010_40dd, 0x8658_3034];

/// Chromium takes no notice of a WebP's orientation, so it goes too, and all browsers agree.
fn webp(bytes: &[u8], out: &mut Vec<u8>) -> Option<()> {
    const HAS_EXIF_OR_XMP: u8 = 0b1100;
    let end = little_endian(bytes.get(4..8)?).saturating_add(8).min(bytes.len());
    let (head, mut rest) = bytes[..end].split_at_checked(12)?;
    out.extend_from_slice(head);
    while let Some(length) = rest.get(4..8).map(little_endian) {
        let chunk;
        (chunk, rest) = rest.split_at(length.saturating_add(8 + length % 2).min(rest.len()));
        let start = out.len();
        if is_listed(&chunk[..4], b"VP8XVP8 VP8LALPHICCPANIMANMF") {
            out.extend_from_slice(chunk);
        }
        if chunk.starts_with(b"VP8X") {
            *out.get_mut(start + 8)? &= !HAS_EXIF_OR_XMP;
        }
    }
    let length = out.len() as u32 - 8;
    out[4..8].copy_from_slice(&length.to_le_bytes());
    Some(())
}

/// `names` are four letters each.
fn is_listed(name: &[u8], names: &[u8]) -> bool {
    names.chunks(4).any(|listed| listed == name)
}
