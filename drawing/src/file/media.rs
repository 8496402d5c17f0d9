use base64::{Engine, engine::general_purpose::STANDARD};
use imagesize::ImageType;
use protocol::board::BlobId;

pub const MAX_IMAGE_BYTES: usize = 20 << 20;

/// An image file and its name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    pub id: BlobId,
    pub bytes: Vec<u8>,
}

impl Blob {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { id: BlobId::of(&bytes), bytes }
    }

    /// An image that someone is adding to a board, less the place where it was taken and the like.
    pub fn added(bytes: Vec<u8>) -> Self {
        Self::new(super::metadata::strip(&bytes).map_or(bytes, |stripped| stripped.bytes))
    }
}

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
        _ => head.windows(4).any(|tag| tag == b"<svg").then_some("image/svg+xml"),
    }
}

pub fn bytes_in_data_url(url: &str) -> Option<Vec<u8>> {
    Some(data_url::DataUrl::process(url).ok()?.decode_to_vec().ok()?.0)
}

impl Blob {
    pub(crate) fn data_url(bytes: &[u8]) -> Option<String> {
        Some(format!("data:{};base64,{}", media_type(bytes)?, STANDARD.encode(bytes)))
    }
}
