//! The demo's board: a campus with something to see at every zoom.
//!
//! Departments spiral out from a welcome at the origin. Each is a huge emblem in a ring of lecture
//! boards, and each board ends in a full stop that turns out to be a drawing.

use super::figures;
use super::sheet::Sheet;
use super::subjects::{SUBJECTS, Subject};
use kurbo::{Point, Rect, Size, Vec2};
use protocol::board::style::{
    Color, CornerRadius, Corners, FillColor, FontSize, Roughness, StrokeColor, StrokeWidth,
};
use protocol::board::{Change, Kind, Locked, Text};
use std::f64::consts::TAU;

const BOARD: Size = Size::new(1920.0, 1080.0);
const BOARD_PITCH: Vec2 = Vec2::new(2080.0, 1260.0);
const DEPARTMENT: Size = Size::new(11_200.0, 7200.0);
const DEPARTMENT_PITCH: Vec2 = Vec2::new(13_200.0, 9800.0);
const EASEL: Size = Size::new(340.0, 170.0);
const NOTE_COLORS: [u32; 4] = [0xffec_99ff, 0xb2f2_bbff, 0xa5d8_ffff, 0xffc9_c9ff];

/// A generous guess, so that easels stand only by departments that exist.
const STROKES_A_DEPARTMENT: usize = 11_000;

/// The whole board, which has exactly `strokes` strokes and some shapes and text.
pub fn changes(strokes: usize) -> impl Iterator<Item = Change> {
    let mut left = strokes;
    let sheets = (0..).flat_map(|index| {
        let middle =
            std::iter::once_with(move || if index == 0 { welcome() } else { emblem(index) });
        middle.chain((0..16).map(move |place| lecture(index, place)))
    });
    sheets.flat_map(Sheet::into_changes).take_while(move |change| {
        let has_room = left > 0;
        left -= usize::from(has_room && change.get() == Some(Kind::Stroke));
        has_room
    })
}

/// Where an artist works. The first three are on the first screen.
pub fn easel(artist: usize, strokes: usize) -> Rect {
    let pitch = EASEL.to_vec2() + Vec2::new(40.0, 50.0);
    let in_rows = |slot: usize, across: usize| {
        let (column, row) =
            ((slot % across) as f64 - (across - 1) as f64 / 2.0, (slot / across) as f64);
        Vec2::new(column * pitch.x, row * pitch.y)
    };
    let departments = (strokes / STROKES_A_DEPARTMENT).max(1);
    let centre = match artist {
        ..3 => Point::new(0.0, 190.0) + in_rows(artist, 3),
        ..150 if artist.is_multiple_of(3) => Point::new(0.0, 700.0) + in_rows(artist / 3 - 1, 13),
        _ => {
            let below =
                centre_of(artist % departments) + Vec2::new(0.0, DEPARTMENT.height / 2.0 + 300.0);
            below + in_rows(artist / departments, 27)
        }
    };
    Rect::from_center_size(centre, EASEL)
}

/// Departments fill a honeycomb, ring by ring.
fn centre_of(department: usize) -> Point {
    let ring = (0..).find(|ring| 3 * ring * (ring + 1) >= department).unwrap_or(0);
    if ring == 0 {
        return Point::ZERO;
    }
    let along = department - 3 * ring * (ring - 1) - 1;
    let corner = |side: usize| Vec2::from_angle(side as f64 * TAU / 6.0) * ring as f64;
    let at =
        corner(along / ring).lerp(corner(along / ring + 1), (along % ring) as f64 / ring as f64);
    Point::new(
        (at.x * DEPARTMENT_PITCH.x).round(),
        (at.y / 0.75f64.sqrt() * DEPARTMENT_PITCH.y).round(),
    )
}

fn subject_of(department: usize) -> &'static Subject {
    &SUBJECTS[department % SUBJECTS.len()]
}

fn grounds(sheet: &mut Sheet, centre: Point, color: Color) {
    sheet.add(Kind::Rectangle, Rect::from_center_size(centre, DEPARTMENT), |grounds| {
        let round = CornerRadius(700.0);
        let faint = FillColor(Color(color.0 & !0xff | 0x0c));
        grounds
            .set(&StrokeColor(color))
            .set(&StrokeWidth(50.0))
            .set(&faint)
            .set(&Corners::Round)
            .set(&round)
            .set(&Locked)
    });
}

fn welcome() -> Sheet {
    let (mut sheet, [blue, green, violet, red, ..]) =
        (Sheet::new(0), SUBJECTS.each_ref().map(|subject| subject.color));
    sheet.write_centred("welcome to a very large board", Point::new(0.0, -200.0), 36.0, blue);
    sheet.write_centred(
        "your browser holds only what you can see.",
        Point::new(0.0, -120.0),
        19.0,
        Color::INK,
    );
    sheet.write_centred(
        "press x to watch it fetch the rest as you move.",
        Point::new(0.0, -64.0),
        19.0,
        Color::INK,
    );
    sheet.write("zoom far out for the campus,", Point::new(-480.0, 10.0), 16.0, green);
    sheet.write("or far into this dot:", Point::new(70.0, 10.0), 16.0, red);
    sheet.figure(figures::sunflower, Point::new(440.0, 0.0), 13.0, red, 7);
    sheet.write_centred("still sharp!", Point::new(440.0, 17.0), 1.2, Color::INK);
    sheet.write_centred("quadboard", Point::new(0.0, -950.0), 460.0, violet);
    for (x, figure) in [(-2050.0, figures::ALL[0]), (2050.0, figures::ALL[1])] {
        sheet.figure(figure, Point::new(x, -20.0), 560.0, blue, 5);
    }
    grounds(&mut sheet, Point::ZERO, Color(0x868e_96ff));
    sheet
}

fn emblem(department: usize) -> Sheet {
    let (mut sheet, centre) = (Sheet::new(100 * department as u64), centre_of(department));
    let Subject { name, color, figures, .. } = *subject_of(department);
    grounds(&mut sheet, centre, color);
    let figure = figures[department / SUBJECTS.len() % figures.len()];
    sheet.figure(figure, centre - Vec2::new(0.0, 600.0), 1150.0, color, 1);
    sheet.write_centred(&name.to_lowercase(), centre + Vec2::new(0.0, 1400.0), 380.0, color);
    sheet
}

/// One of the sixteen boards round the edge of a five-by-five grid.
fn lecture(department: usize, place: usize) -> Sheet {
    let mut sheet = Sheet::new((100 * department + place + 1) as u64);
    let mut rim = (0..25)
        .map(|cell| (cell % 5 - 2, cell / 5 - 2))
        .filter(|&(x, y): &(i32, i32)| x.abs().max(y.abs()) == 2);
    let (column, row) = rim.nth(place).unwrap_or_default();
    let offset = Vec2::new(f64::from(column) * BOARD_PITCH.x, f64::from(row) * BOARD_PITCH.y);
    let area = Rect::from_center_size(centre_of(department) + offset, BOARD);
    let at = |x: f64, y: f64| area.origin() + Vec2::new(x, y);
    let subject = subject_of(if department == 0 { place } else { department });
    let topic = subject.topics[place % subject.topics.len()];

    let name = format!("{} {}, week {}: {topic}", subject.name, 101 + department, place + 1);
    sheet.add(Kind::Frame, area, |frame| frame.set(&Text::new(name)).set(&FontSize(28.0)));
    sheet.write(&topic.to_lowercase(), at(90.0, 170.0), 58.0, subject.color);
    let mut facts = subject.facts;
    sheet.rng.shuffle(&mut facts);
    let mut pen = at(130.0, 310.0);
    for fact in facts {
        sheet.write("-", pen - Vec2::new(40.0, 0.0), 17.0, subject.color);
        pen = sheet.write_wrapped(fact, pen, 820.0, 17.0) + Vec2::new(0.0, 20.0);
    }

    match place % 8 {
        3 => notes(&mut sheet, at(1080.0, 200.0), &facts),
        6 => flowchart(&mut sheet, at(1120.0, 170.0), subject),
        _ => {
            let figure = subject.figures[sheet.rng.usize(..3)];
            sheet.figure(figure, at(1440.0, 540.0), 400.0, subject.color, 1 + place % 3);
        }
    }
    let tiny = figures::ALL[sheet.rng.usize(..figures::ALL.len())];
    sheet.write("look closer", at(1700.0, 1040.0), 10.0, Color::INK);
    sheet.figure(tiny, at(1850.0, 1033.0), 10.0, subject.color, 3);
    sheet
}

fn notes(sheet: &mut Sheet, corner: Point, facts: &[&str]) {
    for (index, fact) in facts.iter().enumerate() {
        let place = Vec2::new(
            (index % 3) as f64 * 260.0,
            (index / 3) as f64 * 320.0 + 50.0 * sheet.rng.f64(),
        );
        let color = FillColor(Color(NOTE_COLORS[sheet.rng.usize(..NOTE_COLORS.len())]));
        let area = Rect::from_origin_size(corner + place, (235.0, 235.0));
        sheet.add(Kind::Note, area, |note| {
            note.set(&Text::new(*fact)).set(&color).set(&FontSize(22.0))
        });
    }
}

fn flowchart(sheet: &mut Sheet, corner: Point, subject: &Subject) {
    let steps = [
        (Kind::Ellipse, "Wonder", 0.0, 0.0),
        (Kind::Rectangle, "Guess", 0.0, 1.0),
        (Kind::Rectangle, "Test it", 0.0, 2.0),
        (Kind::Diamond, "Holds?", 1.0, 2.0),
        (Kind::Ellipse, "Tell everyone", 1.0, 0.0),
    ];
    let tint = FillColor(Color(subject.color.0 & !0xff | 0x28));
    let shapes = steps.map(|(kind, label, column, row)| {
        let area =
            Rect::from_origin_size(corner + Vec2::new(420.0 * column, 290.0 * row), (260.0, 150.0));
        sheet.add(kind, area, |shape| {
            shape
                .set(&Text::new(label))
                .set(&FontSize(30.0))
                .set(&tint)
                .set(&Roughness(1))
                .set(&Corners::Round)
        })
    });
    for (from, to) in [(0, 1), (1, 2), (2, 3), (3, 1), (3, 4)] {
        sheet.join(&shapes[from], &shapes[to]);
    }
}
