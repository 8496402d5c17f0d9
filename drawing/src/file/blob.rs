use super::media::media_type;
use super::metadata;
use base64::{Engine, engine::general_purpose::STANDARD};
use protocol::board::BlobId;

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
        #[cfg(feature = "render")]
        if metadata::is_turned_png(&bytes)
            && let Some(upright) = super::decoded::upright_png(&bytes)
        {
            return Self::new(upright);
        }
        Self::new(metadata::strip(&bytes).map_or(bytes, |stripped| stripped.bytes))
    }

    pub fn data_url(bytes: &[u8]) -> Option<String> {
        Some(format!("data:{};base64,{}", media_type(bytes)?, STANDARD.encode(bytes)))
    }
}
