use imagesize::ImageType;
use kurbo::Size;
use svgtypes::{Length, LengthUnit, ViewBox};

pub const MAX_IMAGE_BYTES: usize = 20 << 20;

/// The type of an image that browsers can show, by its content.
pub fn media_type(bytes: &[u8]) -> Option<&'static str> {
    let head = &bytes[..bytes.len().min(4096)];
    match imagesize::image_type(head) {
        Ok(ImageType::Png) => Some("image/png"),
        Ok(ImageType::Jpeg) => Some("image/jpeg"),
        Ok(ImageType::Gif) => Some("image/gif"),
        Ok(ImageType::Webp) => Some("image/webp"),
        Ok(ImageType::Bmp) => Some("image/bmp"),
        _ if head.get(4..12) == Some(b"ftypavif") => Some("image/avif"),
        _ if head.starts_with(&[0, 0, 1, 0]) => Some("image/x-icon"),
        // One may well have an SVG's tag somewhere inside it.
        _ if head.starts_with(b"%PDF-") => None,
        _ => head.windows(4).any(|tag| tag == b"<svg").then_some("image/svg+xml"),
    }
}

/// The size that an SVG gives itself: its width and height, or else those of its `viewBox`.
pub(crate) fn svg_size(bytes: &[u8]) -> Option<Size> {
    let markup =
        str::from_utf8(bytes).ok().filter(|_| media_type(bytes) == Some("image/svg+xml"))?;
    let tag = markup.split_once("<svg")?.1.split_once('>')?.0;
    let attribute = |name: &str| {
        let parts: Vec<_> = tag.split(['"', '\'']).collect();
        let is_named = |before: &str| {
            before.trim_end().trim_end_matches('=').split_whitespace().last() == Some(name)
        };
        parts.windows(2).find(|pair| is_named(pair[0])).map(|pair| pair[1])
    };
    let length = |name| {
        let Length { number, unit } = attribute(name)?.parse().ok()?;
        let pixels_in_unit = match unit {
            LengthUnit::None | LengthUnit::Px => 1.0,
            LengthUnit::Em => 16.0,
            LengthUnit::Ex => 8.0,
            LengthUnit::In => 96.0,
            LengthUnit::Cm => 96.0 / 2.54,
            LengthUnit::Mm => 96.0 / 25.4,
            LengthUnit::Pt => 96.0 / 72.0,
            LengthUnit::Pc => 16.0,
            LengthUnit::Percent => return None,
        };
        Some(number * pixels_in_unit)
    };
    let size = length("width").zip(length("height")).map(Size::from).or_else(|| {
        let ViewBox { w, h, .. } = attribute("viewBox")?.parse().ok()?;
        Some(Size::new(w, h))
    });
    size.filter(|size| size.is_finite() && size.min_side() > 0.0)
}

pub fn bytes_in_data_url(url: &str) -> Option<Vec<u8>> {
    Some(data_url::DataUrl::process(url).ok()?.decode_to_vec().ok()?.0)
}
