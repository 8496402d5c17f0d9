//! GIF and SVG. No camera writes them, so the page leaves them to the relay.

use crate::file::media_type;
use base64::{Engine, engine::general_purpose::STANDARD};

/// Copies the frames, still compressed, and nothing else.
pub fn gif(bytes: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let mut options = gif::DecodeOptions::new();
    options.skip_frame_decoding(true);
    let mut decoder = options.read_info(bytes).ok()?;
    let palette = decoder.global_palette().unwrap_or_default();
    let mut encoder = gif::Encoder::new(out, decoder.width(), decoder.height(), palette).ok()?;
    encoder.set_repeat(decoder.repeat()).ok()?;
    while let Some(frame) = decoder.read_next_frame().ok()? {
        encoder.write_lzw_pre_encoded_frame(frame).ok()?;
    }
    encoder.into_inner().ok().map(drop)
}

/// Strips each photograph that the SVG holds.
pub fn svg(mut rest: &[u8], out: &mut Vec<u8>) {
    const BEFORE_DATA: &[u8] = b";base64,";
    while let Some(at) = rest.windows(BEFORE_DATA.len()).position(|text| text == BEFORE_DATA) {
        let (markup, after) = rest.split_at(at + BEFORE_DATA.len());
        let length = after.iter().take_while(|byte| !b"\"')<".contains(byte)).count();
        let data;
        (data, rest) = after.split_at(length);
        out.extend_from_slice(markup);
        out.extend_from_slice(stripped_data(data).as_ref().map_or(data, String::as_bytes));
    }
    out.extend_from_slice(rest);
}

fn stripped_data(data: &[u8]) -> Option<String> {
    // Drawing programs break the lines, often with a character reference such as `&#10;`.
    let pieces = data.split_inclusive(|&byte| byte == b';');
    let digits = pieces.flat_map(|piece| piece.iter().take_while(|&&byte| byte != b'&'));
    let digits: Vec<u8> = digits.copied().collect();
    let file = data_url::forgiving_base64::decode_to_vec(&digits).ok()?;
    let stripped = match media_type(&file)? {
        "image/svg+xml" => return None,
        _ => super::strip(&file)?.bytes,
    };
    (stripped != file).then(|| STANDARD.encode(stripped))
}
