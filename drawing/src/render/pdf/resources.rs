//! The fonts, images and opacities that pages name, gathered as they are met and written last.
//!
//! Glyphs go into Type 3 fonts. Those hold just the outlines used, from whatever font they came,
//! and the text can still be selected and searched.

use super::file::{File, Reference, hex};
use super::forms::Embedded;
use super::write_path;
use crate::file::Source;
use crate::render::Decimal;
use crate::render::cut::{Cut, Cutter, Piece};
use crate::render::fonts::{FaceId, Glyph};
use image::{ExtendedColorType, RgbaImage, codecs::jpeg::JpegEncoder};
use kurbo::{Affine, BezPath, Rect, Shape};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;

const GLYPHS_PER_FONT: usize = 256;
const GLYPH_UNITS: f64 = 1000.0;

#[derive(Default)]
pub struct Resources {
    pub embedded: Embedded,
    numbers: HashMap<(FaceId, u16, String), usize>,
    glyphs: Vec<Letter>,
    /// Glyphs that are bitmaps. Each is an image, over a blank glyph that carries its text.
    emoji: Vec<(FaceId, u16)>,
    /// `None` for one that is missing or unreadable.
    images: BTreeMap<Cut, Option<Written>>,
    cutter: Cutter,
    alphas: BTreeSet<u8>,
}

/// An image, or a piece of one, that the file has.
#[derive(Clone, Copy)]
pub struct Written {
    pub number: usize,
    /// From shares of it to shares of the whole picture.
    pub place: Affine,
    pub is_simplified: bool,
    object: Reference,
}

struct Letter {
    outline: BezPath,
    advance: f64,
    text: String,
}

impl Resources {
    /// The number of its font, its code there, and how far showing it moves the pen.
    pub fn glyph(&mut self, glyph: &Glyph) -> (usize, usize, f64) {
        let ((face, id), text) = (glyph.key, glyph.text.to_owned());
        let number = *self.numbers.entry((face, id, text.clone())).or_insert_with(|| {
            let outline =
                Affine::scale_non_uniform(GLYPH_UNITS, -GLYPH_UNITS) * &glyph.form().outline;
            self.glyphs.push(Letter {
                outline,
                advance: (glyph.advance * GLYPH_UNITS).round(),
                text,
            });
            self.glyphs.len() - 1
        });
        (
            number / GLYPHS_PER_FONT,
            number % GLYPHS_PER_FONT,
            self.glyphs[number].advance / GLYPH_UNITS,
        )
    }

    /// The number of its image.
    pub fn emoji(&mut self, glyph: &Glyph) -> usize {
        self.emoji.iter().position(|&key| key == glyph.key).unwrap_or_else(|| {
            self.emoji.push(glyph.key);
            self.emoji.len() - 1
        })
    }

    /// The operator that sets an opacity.
    pub fn alpha(&mut self, alpha: u8) -> String {
        self.alphas.insert(alpha);
        format!("/A{alpha} gs")
    }

    pub fn image(&self, cut: Cut) -> Option<Written> {
        *self.images.get(&cut)?
    }

    pub fn add_image(
        &mut self,
        cut: Cut,
        side: u32,
        source: &dyn Source,
        file: &mut File,
    ) -> io::Result<()> {
        if !self.images.contains_key(&cut) {
            let number = self.images.len();
            let piece = self.cutter.cut(cut, side, &|id| source.blob(id), source.pdfs())?;
            let written = piece.map(|Piece { pixels, place, is_photo, is_simplified, .. }| {
                let object = write_image(&pixels, is_photo, file);
                object.map(|object| Written { number, place, is_simplified, object })
            });
            self.images.insert(cut, written.transpose()?);
        }
        Ok(())
    }

    pub fn write(&self, number: Reference, file: &mut File) -> io::Result<()> {
        let mut fonts = String::new();
        for (index, letters) in self.glyphs.chunks(GLYPHS_PER_FONT).enumerate() {
            fonts += &format!("/F{index} {}", write_font(letters, file)?);
        }
        let images = self
            .images
            .values()
            .flatten()
            .map(|image| format!("/I{} {}", image.number, image.object));
        let alphas = self.alphas.iter().map(|&alpha| {
            let share = Decimal(f64::from(alpha) / 255.0, 3);
            format!("/A{alpha}<</ca {share}/CA {share}>>")
        });
        let (mut images, alphas): (String, String) = (images.collect(), alphas.collect());
        images += &self.embedded.names();
        for (index, &(face, id)) in self.emoji.iter().enumerate() {
            if let Some(bitmap) = &face.form(id).bitmap {
                images += &format!("/E{index} {}", write_image(&bitmap.pixels, false, file)?);
            }
        }
        file.object(
            number,
            format!("<</Font<<{fonts}>>/XObject<<{images}>>/ExtGState<<{alphas}>>>>"),
        )
    }
}

fn write_image(pixels: &RgbaImage, is_photo: bool, file: &mut File) -> io::Result<Reference> {
    let (width, height) = (pixels.width(), pixels.height());
    let entries = |space| {
        format!(
            "/Subtype/Image/Width {width}/Height {height}/BitsPerComponent 8/ColorSpace/{space}"
        )
    };
    let rgba = pixels.as_raw();
    let rgb: Vec<u8> = rgba.chunks_exact(4).flat_map(|pixel| &pixel[..3]).copied().collect();
    if is_photo {
        return file.stream(&(entries("DeviceRGB") + "/Filter/DCTDecode"), |out| {
            let mut encoder = JpegEncoder::new_with_quality(out, 90);
            encoder.encode(&rgb, width, height, ExtendedColorType::Rgb8).map_err(io::Error::other)
        });
    }
    let alpha: Vec<u8> = rgba.chunks_exact(4).map(|pixel| pixel[3]).collect();
    let mask = file.deflated(&entries("DeviceGray"), |out| out.write_all(&alpha))?;
    file.deflated(&format!("{}/SMask {mask}", entries("DeviceRGB")), |out| out.write_all(&rgb))
}

fn write_font(letters: &[Letter], file: &mut File) -> io::Result<Reference> {
    let (mut procedures, mut names, mut widths) = (String::new(), String::new(), String::new());
    for (code, Letter { outline, advance, .. }) in letters.iter().enumerate() {
        let procedure = file.stream("", |out| {
            let Rect { x0, y0, x1, y1 } = outline.bounding_box().expand();
            writeln!(out, "{advance} 0 {x0} {y0} {x1} {y1} d1")?;
            write_path(outline, 0, out)?;
            writeln!(out, "{}", if outline.elements().is_empty() { "" } else { "f" })
        })?;
        procedures += &format!("/g{code} {procedure}");
        names += &format!("/g{code}");
        widths += &format!("{advance} ");
    }
    let characters = file.deflated("", |out| {
        writeln!(out, "/CIDInit/ProcSet findresource begin 12 dict begin begincmap")?;
        writeln!(
            out,
            "/CMapName/Quadboard def/CMapType 2 def 1 begincodespacerange<00><ff>endcodespacerange"
        )?;
        for (code, letter) in letters.iter().enumerate() {
            writeln!(out, "1 beginbfchar <{code:02x}> <{}> endbfchar", hex(&letter.text))?;
        }
        writeln!(out, "endcmap CMapName currentdict/CMap defineresource pop end end")
    })?;
    file.add(format!(
        "<</Type/Font/Subtype/Type3/FontBBox[-1000 -500 2000 1200]/FontMatrix[0.001 0 0 0.001 0 0]\
        /CharProcs<<{procedures}>>/Encoding<</Differences[0{names}]>>/FirstChar 0/LastChar {}\
        /Widths[{widths}]/ToUnicode {characters}>>",
        letters.len() - 1
    ))
}
