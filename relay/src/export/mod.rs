//! Writes a board, or a part of it, as a file. Memory doesn't grow with the number of strokes.

mod sorted;

use crate::storage::Reader;
use anyhow::{Context, Result, ensure};
use drawing::file::{Report, excalidraw, quadboard};
use drawing::geometry::{bounds_of, upright_box};
use drawing::render::{Options, fonts::FontFiles, pdf, png, svg};
use kurbo::Rect;
use protocol::board::{BoardId, Object, ObjectId};
use protocol::region::{Bounds, COORDINATE_LIMIT, Region};
use protocol::session::hub::Store;
use serde::Deserialize;
use sorted::{Add, Sorted};
use std::collections::BTreeSet;
use std::io::Write;
use std::ops::ControlFlow;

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
    pub fn write(
        mut self,
        reader: &Reader,
        is_abandoned: &dyn Fn() -> bool,
        out: &mut dyn Write,
    ) -> Result<Report> {
        self.options.area = match &self.part {
            Part::Region(area) => Some(*area),
            Part::Frame(frame) => Some(upright_box(&frame.get_or_default())),
            Part::Board | Part::Selection(_) => None,
        };
        let gather = |add: Add| reader.snapshot(|reader| self.gather(reader, add));
        let source = &Sorted::new(reader, self.board, is_abandoned, gather)?;
        let (options, title) = (&self.options, &self.options.title);
        Ok(match self.format {
            Format::Excalidraw => excalidraw::write(source, title, &FontFiles, out),
            Format::Quadboard => quadboard::write(source, title, out),
            Format::Svg => svg::write(source, options, out),
            Format::Png => png::write(source, options, out),
            Format::Pdf => pdf::write(source, options, out),
        }?)
    }

    fn gather(&self, reader: &Reader, add: Add) -> Result<()> {
        let border = match &self.part {
            Part::Selection(ids) => {
                return ids.iter().try_for_each(|&id| {
                    reader.object(self.board, id)?.iter().try_for_each(&mut *add)
                });
            }
            Part::Frame(frame) if self.format.is_picture() => Some(frame.id()),
            _ => None,
        };
        let area = self.options.area.map_or(Bounds::EVERYWHERE, bounds_of);
        let mut result = Ok(());
        for region in Region::around(area) {
            reader.scan(self.board, region, &mut |object| {
                let is_wanted = object.bounds().is_some_and(|own| own.intersects(area));
                if result.is_ok() && is_wanted && Some(object.id()) != border {
                    result = add(&object);
                }
                if result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
        }
        result
    }
}
