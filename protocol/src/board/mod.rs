//! What a board is made of: objects, each a set of last-writer-wins registers.
//!
//! Any two copies of an object merge to the same result, in any order and any number of times.
//! This module knows what the registers hold, but not how objects look or who may write them.

mod change;
mod common;
mod deletion;
pub mod grid;
mod id;
mod object;
mod page;
mod path;
mod placement;
mod register;
mod slide;
mod stamp;
pub mod style;
mod table;
mod text;

pub use change::{Change, MAX_EDIT_BYTES};
pub use common::{
    Binding, Deleted, EndBinding, Foreign, Groups, Hyperlink, Image, Kind, Locked, ParentFrame,
    Piece, PlacedCrop, Purged, StartBinding, ZOrder,
};
pub use deletion::Deletion;
pub use id::{BlobId, BoardId, Key, ObjectId, PersonId, SessionId, derive};
pub use object::{Merged, Object, Write};
pub use page::{DarkGround, PdfPage, WordBoxes};
pub use path::{MAX_PATH_POINTS, Path, PathPoint};
pub use placement::Placement;
pub use register::{Listed, Register, Tag, flag_register, packed_register};
pub use slide::{Clips, NotASlide, OwnerLocked, Paper, Rank, Ruling, Skipped};
pub use stamp::{Millis, Stamp};
pub use table::{Remap, Target, is_content};
pub use text::{MAX_TEXT_BYTES, Text, markup};
