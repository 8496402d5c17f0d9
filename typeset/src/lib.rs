//! The heavy parts of text, which only an author needs: the typesetter for LaTeX, and the readers of
//! Markdown files and of HTML. The page has them as modules, and `quadboard import` has them built in.

mod fractions;
pub mod html;
mod latex;
pub mod markdown;
mod spelling;
mod writer;

pub use latex::{Ratex, typeset};

/// Of a Markdown file or pasted HTML, either of which may have pictures inside it.
pub const MAX_DOCUMENT_BYTES: usize = 16 << 20;
