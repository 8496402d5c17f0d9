//! The limits that an admin may change. docs/admin.md lists them beside those that are fixed.

use anyhow::{Result, anyhow, ensure};
use bytesize::ByteSize;
use drawing::file::MAX_IMAGE_BYTES;
use protocol::session::MAX_FRAME_BYTES;

/// Enough to take hold of an object and drag it, for a few times a second.
const LEAST_LIVE_RATE: ByteSize = ByteSize::kib(32);

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// Connections at once, from all addresses together
    #[arg(long, env = "QUADBOARD_MAX_CONNECTIONS", value_name = "N", default_value_t = 50_000,
          value_parser = clap::value_parser!(u32).range(1..))]
    pub max_connections: u32,
    /// New boards in a minute
    #[arg(long, env = "QUADBOARD_MAX_NEW_BOARDS", value_name = "N", default_value_t = 1000)]
    pub max_new_boards: u32,
    /// One WebSocket message; pages need the default, so that is also the least
    #[arg(long, env = "QUADBOARD_MAX_MESSAGE_SIZE", value_name = "SIZE", default_value = "256KiB",
          value_parser = message_size)]
    pub max_message_size: ByteSize,
    /// One session's live ink, cursors and drags in a second; a pen makes 2kB
    #[arg(long, env = "QUADBOARD_MAX_LIVE_RATE", value_name = "SIZE", default_value = "512KiB",
          value_parser = live_rate)]
    pub max_live_rate: ByteSize,
    /// One image; 20MiB is also the most
    #[arg(long, env = "QUADBOARD_MAX_IMAGE_SIZE", value_name = "SIZE", default_value = "20MiB",
          value_parser = image_size)]
    pub max_image_size: ByteSize,
    /// Reading a PDF, or drawing one of its pages
    #[arg(long, env = "QUADBOARD_MAX_PDF_SECONDS", value_name = "N", default_value_t = 30,
          value_parser = clap::value_parser!(u64).range(1..=300))]
    pub max_pdf_seconds: u64,
    /// The objects and images on one board, without its history
    #[arg(long, env = "QUADBOARD_MAX_BOARD_SIZE", value_name = "SIZE", default_value = "16GiB",
          value_parser = size)]
    pub max_board_size: ByteSize,
    /// The database of all boards [default: whatever the disk holds]
    #[arg(long, env = "QUADBOARD_MAX_DATA_SIZE", value_name = "SIZE", value_parser = size)]
    pub max_data_size: Option<ByteSize>,
    /// The overview tiles of all boards; past it, the finest are removed, and drawn again when needed
    #[arg(long, env = "QUADBOARD_MAX_TILE_CACHE", value_name = "SIZE", default_value = "2GiB",
          value_parser = tile_cache)]
    pub max_tile_cache: ByteSize,
}

impl Limits {
    pub fn for_hub(&self) -> hub::Limits {
        hub::Limits {
            board_bytes: self.max_board_size.0,
            live_bytes_per_second: self.max_live_rate.0 as usize,
            ..hub::Limits::default()
        }
    }
}

pub fn size(text: &str) -> Result<ByteSize> {
    let (text, example) = (text.trim(), "write a size such as 500MB or 2GiB");
    ensure!(!text.ends_with(|c: char| c.is_ascii_digit()), "it has no unit; {example}");
    text.parse().map_err(|_| anyhow!(example))
}

fn message_size(text: &str) -> Result<ByteSize> {
    at_least(text, ByteSize(MAX_FRAME_BYTES as u64))
}

fn live_rate(text: &str) -> Result<ByteSize> {
    at_least(text, LEAST_LIVE_RATE)
}

fn at_least(text: &str, least: ByteSize) -> Result<ByteSize> {
    let size = size(text)?;
    ensure!(size >= least, "pages don't work with less than {least}");
    Ok(size)
}

fn tile_cache(text: &str) -> Result<ByteSize> {
    let (size, least) = (size(text)?, ByteSize(crate::tiles::LEAST_BOUND));
    ensure!(size >= least, "a large board's tiles can't be drawn in less than {least}");
    Ok(size)
}

fn image_size(text: &str) -> Result<ByteSize> {
    let (size, most) = (size(text)?, ByteSize(MAX_IMAGE_BYTES as u64));
    ensure!(size <= most, "pages and exports handle no image over {most}");
    Ok(size)
}
