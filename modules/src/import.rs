//! Reads a drawing from a file or from the clipboard's text, in any format that `drawing` knows.

use crate::Module;
use catalogue::tr;
use drawing::file::{self, ImportError, Imported, delimited};
use protocol::board::{Change, Millis, Paper};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

pub struct Import;

#[derive(Serialize, Deserialize)]
pub struct File {
    /// What to call it in a sentence.
    pub name: String,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Random, since the new ids follow from it.
    pub seed: [u8; 16],
    /// The objects stack above all made before this.
    pub now: Millis,
}

#[derive(Serialize, Deserialize)]
pub struct Drawing {
    /// At least one new object, from the bottom up.
    pub changes: Vec<Change>,
    /// The files of the images that they show.
    pub images: Vec<ByteBuf>,
    pub title: Option<String>,
    pub paper: Option<Paper>,
    pub report: Report,
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    /// As in "3 elements (1 arrow, 2 text)".
    pub contents: String,
    /// A sentence for each thing that didn't come through as it was.
    pub notes: Vec<String>,
}

impl Module for Import {
    const NAME: &str = "import";
    type Question = File;
    /// Or a sentence that says why there is none.
    type Answer = Result<Drawing, String>;

    fn answer(File { name, bytes, seed, now }: File) -> Self::Answer {
        let read = if delimited::is_named(&name) { delimited::read } else { file::read };
        let Imported { changes, blobs, title, paper, report } =
            read(&bytes, &seed, now).map_err(|error| explain(&name, error))?;
        if changes.is_empty() {
            return Err(tr!("drawing-empty", name));
        }
        let images = blobs.into_iter().map(|blob| blob.bytes.into()).collect();
        let report = Report { contents: report.to_string(), notes: report.notes() };
        Ok(Drawing { changes, images, title, paper, report })
    }
}

pub(crate) fn explain(name: &str, error: ImportError) -> String {
    match error {
        ImportError::Empty => tr!("drawing-file-empty", name),
        ImportError::Truncated(cause) => tr!("drawing-cut-short", name, cause),
        ImportError::Damaged(cause) => tr!("drawing-damaged", name, cause),
        ImportError::NotADrawing(cause) => tr!("drawing-unknown-format", name, cause),
        ImportError::TooLarge(cause) => tr!("drawing-too-large", name, cause),
        ImportError::Newer(version) => tr!("drawing-newer", name, version = u32::from(version)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use protocol::wire;

    #[test]
    fn every_kind_of_object_reaches_the_page_as_it_was_read() {
        let bytes = include_bytes!("../../drawing/tests/drawing/fixtures/every-kind.excalidraw");
        let (seed, now) = ([7; 16], 1000);
        let mut buffer = wire::encode(&File { name: "a".into(), bytes: bytes.into(), seed, now });
        crate::answer_in_place::<Import>(&mut buffer);
        let drawing = wire::decode::<Result<Drawing, String>>(&buffer).unwrap().unwrap();
        assert_eq!(drawing.changes, file::read(bytes, &seed, now).unwrap().changes);
    }
}
