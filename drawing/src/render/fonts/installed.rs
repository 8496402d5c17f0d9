//! This machine's fonts. Only which characters each has is kept in memory: its file is mapped
//! while it is read, so there is no limit on how many are used.

use super::FILES;
use resvg::usvg::fontdb::{self, Database, FaceInfo};
use rustybuzz::ttf_parser::cmap::{Format, Subtable};
use rustybuzz::ttf_parser::{Face, GlyphId};
use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock, OnceLock};

/// What browsers fall back on first where these are installed, so that an export matches the page.
const PREFERRED: [&str; 2] = ["Noto Sans", "DejaVu Sans"];

static DATABASE: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut all = Database::new();
    for file in FILES {
        all.load_font_source(fontdb::Source::Binary(Arc::new(file)));
    }
    all.load_system_fonts();
    all.set_serif_family("Inter");
    all.set_sans_serif_family("Inter");
    all.set_cursive_family("Playpen Sans");
    all.set_monospace_family("JetBrains Mono");
    Arc::new(all)
});

static RANKED: LazyLock<Vec<Installed>> = LazyLock::new(|| {
    // A hidden font, such as macOS's last resort, has a box for every character.
    let is_usable = |info: &&FaceInfo| {
        let is_regular =
            info.style == fontdb::Style::Normal && (300..=500).contains(&info.weight.0);
        is_regular
            && !matches!(info.source, fontdb::Source::Binary(_))
            && !family(info).starts_with('.')
    };
    let mut faces: Vec<_> = DATABASE.faces().filter(is_usable).collect();
    faces.sort_by_key(|&info| {
        let name = family(info);
        let preference = PREFERRED.iter().position(|&it| it == name).unwrap_or(PREFERRED.len());
        let boldness = info.weight.0.abs_diff(fontdb::Weight::NORMAL.0);
        (
            info.stretch != fontdb::Stretch::Normal,
            boldness,
            preference,
            !name.starts_with("Noto Sans"),
            name,
        )
    });
    let of = |info: &FaceInfo| Installed {
        id: info.id,
        is_emoji: family(info).contains("Emoji"),
        characters: OnceLock::new(),
    };
    faces.into_iter().map(of).collect()
});

fn family(info: &FaceInfo) -> &str {
    info.families.first().map_or("", |family| &family.0)
}

/// With our own fonts too, for the text in SVG pictures.
pub fn database() -> Arc<Database> {
    DATABASE.clone()
}

/// From the best choice to the worst.
pub fn all() -> &'static [Installed] {
    &RANKED
}

pub struct Installed {
    id: fontdb::ID,
    pub is_emoji: bool,
    characters: OnceLock<Vec<RangeInclusive<u32>>>,
}

impl Installed {
    /// `None` if the file has gone, or is no font.
    pub fn open<T>(&self, read: impl FnOnce(Face) -> T) -> Option<T> {
        DATABASE.with_face_data(self.id, |file, index| Face::parse(file, index).ok().map(read))?
    }

    pub fn has(&self, character: char) -> bool {
        let ranges = self.characters.get_or_init(|| self.open(characters_in).unwrap_or_default());
        let code = u32::from(character);
        let first = ranges.partition_point(|range| *range.end() < code);
        ranges.get(first).is_some_and(|range| range.contains(&code))
    }
}

/// Those that we can draw: from an outline or a bitmap, but not from layers of colour alone.
fn characters_in(face: Face) -> Vec<RangeInclusive<u32>> {
    let tables = face.tables().cmap.into_iter().flat_map(|map| map.subtables);
    let is_full = |table: &Subtable| matches!(table.format, Format::SegmentedCoverage(_));
    let Some(table) = tables.filter(Subtable::is_unicode).max_by_key(is_full) else {
        return Vec::new();
    };
    // The full kind of table lists no character without a glyph, which saves looking each up.
    let needs_check = !is_full(&table) || face.tables().colr.is_some();
    let is_drawn = |id: GlyphId| {
        id.0 != 0 && (!face.is_color_glyph(id) || face.glyph_bounding_box(id).is_some())
    };
    let mut ranges: Vec<RangeInclusive<u32>> = Vec::new();
    table.codepoints(|code| match ranges.last_mut() {
        _ if needs_check && !table.glyph_index(code).is_some_and(is_drawn) => {}
        Some(last) if code.checked_sub(1) == Some(*last.end()) => *last = *last.start()..=code,
        _ => ranges.push(code..=code),
    });
    ranges
}
