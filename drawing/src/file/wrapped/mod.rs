//! Excalidraw drawings inside other files: its own PNG and SVG with "Embed scene", and Obsidian's
//! notes. What is packed small may be huge, so all unpacking stops at a bound.

mod lz_string;
mod obsidian;

use super::{ImportError, excalidraw, media_type};
use catalogue::tr;
use flate2::read::ZlibDecoder;
use serde_json::Value;
use std::io::{ErrorKind, Read};

const MAX_UNPACKED_BYTES: usize = 128 << 20;
const PNG_KEYWORD: &[u8] = b"application/vnd.excalidraw+json\0";
const SVG_MARK: &str = "payload-type:application/vnd.excalidraw+json";

pub enum Wrapped<'a> {
    /// The text of its chunk, unless the file ends first.
    Png(Option<&'a [u8]>),
    /// What follows the mark.
    Svg(&'a str),
    Note(obsidian::Note<'a>),
}

pub fn find(bytes: &[u8]) -> Option<Wrapped<'_>> {
    if bytes.starts_with(b"\x89PNG") {
        return in_png(bytes);
    }
    let text = str::from_utf8(bytes).ok()?.trim_start_matches('\u{feff}').trim_start();
    if text.starts_with('<') && media_type(bytes) == Some("image/svg+xml") {
        return Some(Wrapped::Svg(text.split_once(SVG_MARK)?.1));
    }
    (!text.starts_with('{')).then(|| obsidian::Note::find(text))?.map(Wrapped::Note)
}

fn in_png(bytes: &[u8]) -> Option<Wrapped<'_>> {
    let mut rest = bytes.get(8..)?;
    loop {
        let (length, chunk) = rest.split_first_chunk()?;
        let (name, body) = chunk.split_at_checked(4)?;
        let length = u32::from_be_bytes(*length) as usize;
        if name == b"tEXt" && body.starts_with(PNG_KEYWORD) {
            return Some(Wrapped::Png(body.get(PNG_KEYWORD.len()..length)));
        }
        rest = body.get(length.checked_add(4)?..)?;
    }
}

impl Wrapped<'_> {
    /// The drawing, as [`excalidraw::parse`] gives it.
    pub fn open(self) -> Result<Value, ImportError> {
        match self {
            Self::Png(text) => unpack(&latin1(text.ok_or_else(cut_short)?)),
            Self::Svg(rest) => {
                let (head, rest) = rest.split_once("payload-start").ok_or_else(cut_short)?;
                let (payload, _) = rest.split_once("payload-end").ok_or_else(cut_short)?;
                let digits = payload.trim_matches([' ', '<', '!', '-', '>']);
                let bytes = data_url::forgiving_base64::decode_to_vec(digits.as_bytes());
                let bytes = bytes.map_err(|_| damaged())?;
                // The first version held UTF-8, and later ones a character for each byte.
                match head.contains("payload-version:") && !head.contains("payload-version:1") {
                    true => unpack(&latin1(&bytes)),
                    false => unpack(&String::from_utf8_lossy(&bytes)),
                }
            }
            Self::Note(note) => note.open(),
        }
    }
}

fn latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

/// Takes a drawing out of Excalidraw's envelope. The oldest files have none.
fn unpack(text: &str) -> Result<Value, ImportError> {
    let envelope: Value = serde_json::from_str(text).map_err(|_| damaged())?;
    let Some(encoded) = envelope["encoded"].as_str() else {
        return excalidraw::parse(text.as_bytes());
    };
    let packed: Result<Vec<u8>, _> = encoded.chars().map(u8::try_from).collect();
    let packed = packed.map_err(|_| damaged())?;
    if envelope["compressed"] != true {
        return excalidraw::parse(&packed);
    }
    let mut json = Vec::new();
    match ZlibDecoder::new(&packed[..]).take(MAX_UNPACKED_BYTES as u64 + 1).read_to_end(&mut json) {
        Ok(length) if length > MAX_UNPACKED_BYTES => Err(too_large()),
        Ok(_) => excalidraw::parse(&json),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(cut_short()),
        Err(_) => Err(damaged()),
    }
}

fn cut_short() -> ImportError {
    ImportError::Truncated(tr!("file-inner-cut-short"))
}

fn damaged() -> ImportError {
    ImportError::Damaged(tr!("file-inner-damaged"))
}

fn too_large() -> ImportError {
    let limit = MAX_UNPACKED_BYTES >> 20;
    ImportError::TooLarge(tr!("file-inner-too-large", limit))
}
