//! Writes a board, or a part of it, as a file. Memory doesn't grow with the number of strokes.

mod gather;
mod keyless;
mod sorted;

pub use keyless::without_keys;

use crate::storage::Reader;
use crate::transfer::Folder;
use anyhow::{Context, Result, ensure};
use drawing::file::{Source, excalidraw, pdfs::Pictured, quadboard};
use drawing::geometry::{bounds_of, upright_box};
use drawing::render::{Options, fonts::FontFiles, pdf, png, redact::Redacted, svg};
use gather::Gathering;
use hub::{BOARD_RECORD, Store};
use kurbo::Rect;
use protocol::board::{BoardId, Object, ObjectId};
use protocol::region::{Bounds, COORDINATE_LIMIT};
use serde::Deserialize;
use sorted::{Gathered, Sorted};
use std::collections::BTreeSet;
use std::io::Write;

const NEVER_STILL: &str =
    "The board was changing fast, so what was added or moved during the export may be missing.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Excalidraw,
    Svg,
    Png,
    Pdf,
    Quadboard,
}

impl Format {
    pub const ALL: [Self; 5] = [Self::Excalidraw, Self::Svg, Self::Png, Self::Pdf, Self::Quadboard];

    pub fn extension(self) -> &'static str {
        match self {
            Self::Excalidraw => "excalidraw",
            Self::Svg => "svg",
            Self::Png => "png",
            Self::Pdf => "pdf",
            Self::Quadboard => "quadboard",
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Excalidraw => "application/vnd.excalidraw+json",
            Self::Svg => "image/svg+xml",
            Self::Png => "image/png",
            Self::Pdf => "application/pdf",
            Self::Quadboard => "application/octet-stream",
        }
    }

    fn is_picture(self) -> bool {
        matches!(self, Self::Svg | Self::Png | Self::Pdf)
    }
}

/// What to export. A picture is cut to a region or a frame; a drawing holds whatever touches it.
pub enum Part {
    Board,
    Region(Rect),
    Frame(Object),
    Selection(BTreeSet<ObjectId>),
}

/// Reads `X,Y,W,H`.
pub fn parse_region(text: &str) -> Result<Rect> {
    let numbers: Option<Vec<f64>> =
        text.split(',').map(|number| number.trim().parse().ok()).collect();
    let numbers = numbers.and_then(|numbers| <[f64; 4]>::try_from(numbers).ok());
    let [x, y, width, height] = numbers.context("a region is four numbers: X,Y,W,H")?;
    ensure!(width >= 1.0 && height >= 1.0, "a region's width and height are at least 1");
    let is_on_board = |edge: &f64| edge.abs() <= COORDINATE_LIMIT as f64;
    ensure!([x, y, x + width, y + height].iter().all(is_on_board), "the region is off the board");
    Ok(Rect::new(x, y, x + width, y + height))
}

pub struct Export {
    pub board: BoardId,
    pub format: Format,
    pub part: Part,
    pub options: Options,
}

impl Export {
    /// Gives sentences on whatever didn't come through as it is on the board.
    pub fn write(
        mut self,
        reader: &Reader,
        folder: Folder,
        is_abandoned: &dyn Fn() -> bool,
        out: &mut dyn Write,
    ) -> Result<Vec<String>> {
        self.options.area = match &self.part {
            Part::Region(area) => Some(*area),
            Part::Frame(frame) => Some(upright_box(&frame.get_or_default())),
            Part::Board | Part::Selection(_) => None,
        };
        let border = match &self.part {
            Part::Frame(frame) if self.format.is_picture() => Some(frame.id()),
            _ => None,
        };
        let mut objects = Gathered::new(folder, self.board, border)?;
        let mut notes = Vec::from_iter(reader.losses_of(self.board)?);
        if !self.gather(reader, &mut objects, is_abandoned)? {
            notes.push(NEVER_STILL.to_owned());
        }

        let pdfs = crate::pdf::Stored { reader, board: self.board };
        let paper = reader.object(self.board, BOARD_RECORD)?.and_then(|record| record.get());
        let sorted =
            Sorted { objects, reader, pdfs, paper: paper.unwrap_or_default(), is_abandoned };
        let source: &dyn Source = match self.options.is_for_viewer && !self.format.is_picture() {
            true => &Redacted::new(&sorted)?,
            false => &sorted,
        };
        // Excalidraw can't show a PDF, and a view link mustn't have one.
        let source: &dyn Source = match (self.format, self.options.is_for_viewer) {
            (Format::Excalidraw, _) | (Format::Quadboard, true) => &Pictured::new(source)?,
            _ => source,
        };
        let (options, title) = (&self.options, &self.options.title);
        let report = match self.format {
            Format::Excalidraw => excalidraw::write(source, title, &FontFiles, out),
            Format::Quadboard => quadboard::write(source, title, out),
            Format::Svg => svg::write(source, options, out),
            Format::Png => png::write(source, options, out),
            Format::Pdf => pdf::write(source, options, out),
        }?;
        notes.extend(report.notes());
        Ok(notes)
    }

    /// Says whether the objects are as they stood at one moment.
    fn gather(
        &self,
        reader: &Reader,
        into: &mut Gathered,
        is_abandoned: &dyn Fn() -> bool,
    ) -> Result<bool> {
        if let Part::Selection(ids) = &self.part {
            for &id in ids {
                reader.object(self.board, id)?.map_or(Ok(()), |object| into.add(object))?;
            }
            return Ok(true);
        }
        let area = self.options.area.map_or(Bounds::EVERYWHERE, bounds_of);
        Gathering { board: self.board, area, into, is_abandoned }.run(reader)
    }
}
