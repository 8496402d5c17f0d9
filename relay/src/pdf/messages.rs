//! What the relay and its child say to each other: a length, and then so many bytes of MessagePack.

use bytesize::ByteSize;
use protocol::session::Cause;
use protocol::wire;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_bytes::ByteBuf;
use std::io::{self, Read, Write};

/// The argument that makes the program a child, as `Command::ReadPdf`.
pub const COMMAND: &str = "read-pdf";
/// Of a child's address space.
pub const MAX_MEMORY: ByteSize = ByteSize::gib(1);
/// The largest is the pixels of a whole PNG export.
const MAX_MESSAGE_BYTES: u32 = 80 << 20;

/// The first message. The file's bytes follow it.
#[derive(Serialize, Deserialize)]
pub struct Open {
    pub length: u64,
    pub password: String,
}

/// Pages are counted from 0, and `shares` are a left, top, right and bottom.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Gives a `u32`.
    Count,
    /// Gives a [`Part`], with as many of the first pages as fit in so many bytes.
    Part { pages: Vec<u32>, most_bytes: u64 },
    /// Gives [`Copied`].
    Forms { pages: Vec<u32> },
    /// Gives those of the pages that hold more than they show.
    Hiding { pages: Vec<u32> },
    /// Gives [`Drawn`].
    Pixels { page: u32, shares: [f64; 4], side: u32 },
    /// Gives the bytes of a PNG or a JPEG.
    Picture { page: u32, shares: [f64; 4], side: u32 },
}

pub type Reply<T> = Result<T, Cause>;

/// A PDF that has some pages of another.
#[derive(Serialize, Deserialize)]
pub struct Part {
    pub file: ByteBuf,
    pub pages: Vec<Summary>,
}

#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub size: [f32; 2],
    pub is_dark: bool,
    /// With one space or line break between each word and the next.
    pub text: String,
    pub boxes: Vec<[f32; 4]>,
}

/// The fields of `Forms`.
#[derive(Serialize, Deserialize)]
pub struct Copied {
    pub objects: Vec<(ByteBuf, Vec<(usize, usize)>)>,
    pub pages: Vec<(usize, [f64; 2])>,
    pub layers: Vec<(usize, bool)>,
}

/// The fields of `Pixels`.
#[derive(Serialize, Deserialize)]
pub struct Drawn {
    pub width: u32,
    pub height: u32,
    pub rgba: ByteBuf,
}

pub fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = wire::encode(message);
    to.write_all(&u32::try_from(bytes.len()).unwrap_or(u32::MAX).to_be_bytes())?;
    to.write_all(&bytes)?;
    to.flush()
}

pub fn receive(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    from.read_exact(&mut length)?;
    let length = Some(u32::from_be_bytes(length)).filter(|&length| length <= MAX_MESSAGE_BYTES);
    let mut bytes = vec![0; length.ok_or(io::ErrorKind::FileTooLarge)? as usize];
    from.read_exact(&mut bytes).map(|()| bytes)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    wire::decode(bytes).map_err(|error| io::Error::other(error.0))
}
