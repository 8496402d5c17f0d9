//! AVIF. Its boxes name each other by offset, so metadata is zeroed where it lies.

use super::{big_endian, is_listed};
use std::collections::BTreeSet;
use std::ops::Range;

pub fn strip(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut out = bytes.to_vec();
    let mut end = 0;
    for (name, body) in boxes(bytes, 0..bytes.len()) {
        end = body.end;
        match name {
            b"meta" => erase_items(bytes, body.start + 4..body.end, &mut out)?,
            _ if is_listed(name, b"ftypmoovmdat") => {}
            _ => out[body].fill(0),
        }
    }
    out.truncate(end);
    Some(out)
}

/// Exif and XMP are items, which `iinf` gives a type and `iloc` a place.
fn erase_items(bytes: &[u8], meta: Range<usize>, out: &mut [u8]) -> Option<()> {
    let find = |wanted: &[u8]| boxes(bytes, meta.clone()).find(|found| found.0 == wanted);
    let (_, list) = find(b"iinf")?;
    let mut fields = Fields { bytes, at: list.start };
    let version = fields.version()?;
    fields.number(if version == 0 { 2 } else { 4 })?;
    let mut erased = BTreeSet::new();
    for (_, entry) in boxes(bytes, fields.at..list.end) {
        fields.at = entry.start;
        let version = fields.version()?;
        let id = fields.number(if version < 3 { 2 } else { 4 })?;
        let kind = out.get_mut(fields.at + 2..fields.at + 6)?;
        if is_listed(kind, b"Exifmime") {
            // Readers pass over an item of a type that they don't know.
            kind.copy_from_slice(b"free");
            erased.insert(id);
        }
    }

    fields.at = find(b"iloc")?.1.start;
    let (version, widths) = (fields.version()?, fields.number(2)?);
    let [offset_width, length_width, base_width, index_width] =
        [12, 8, 4, 0].map(|shift| widths >> shift & 15);
    let id_width = if version < 2 { 2 } else { 4 };
    let (own_data, mut left_to_erase) = (find(b"idat").map(|found| found.1.start), bytes.len());
    for _ in 0..fields.number(id_width)? {
        let id = fields.number(id_width)?;
        let is_in_meta = version > 0 && fields.number(2)? & 15 == 1;
        fields.number(2)?;
        let origin = if is_in_meta { own_data? } else { 0 };
        let base = origin.checked_add(fields.number(base_width)?)?;
        for _ in 0..fields.number(2)? {
            fields.number(if version > 0 { index_width } else { 0 })?;
            let start = base.checked_add(fields.number(offset_width)?)?;
            // No length means the rest of the file, which no encoder writes.
            let length = fields.number(length_width).filter(|_| length_width > 0)?;
            if erased.contains(&id) {
                // Extents that overlap could otherwise make this take hours.
                left_to_erase = left_to_erase.checked_sub(length)?;
                out.get_mut(start..)?.get_mut(..length)?.fill(0);
            }
        }
    }
    Some(())
}

/// The name and body of each whole box in a stretch of the file.
fn boxes(bytes: &[u8], within: Range<usize>) -> impl Iterator<Item = (&[u8], Range<usize>)> {
    let mut fields = Fields { bytes, at: within.start };
    std::iter::from_fn(move || {
        let (start, size) = (fields.at, fields.number(4)?);
        let name = fields.take(4)?;
        let end = match size {
            0 => within.end,
            1 => start.checked_add(fields.number(8)?)?,
            _ => start.checked_add(size)?,
        };
        let body = std::mem::replace(&mut fields.at, end)..end;
        (body.start <= end && end <= within.end).then_some((name, body))
    })
}

struct Fields<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Fields<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        let field = self.bytes.get(self.at..)?.get(..length)?;
        self.at += length;
        Some(field)
    }

    fn number(&mut self, width: usize) -> Option<usize> {
        self.take(width).map(big_endian)
    }

    /// Passes the flags too.
    fn version(&mut self) -> Option<u8> {
        Some(self.take(4)?[0])
    }
}
