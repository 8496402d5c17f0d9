//! The demo's board: a campus with something to see at every zoom.
//!
//! Departments spiral out from a welcome at the origin. Each is a huge emblem in a ring of lecture
//! boards, and each board ends in a full stop that turns out to be a drawing. The emblems come before
//! most of the boards, so the campus has its shape while it is still being filled.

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
const BOARDS_A_DEPARTMENT: usize = 16;
const WELCOME: Rect = Rect::new(-330.0, -250.0, 330.0, 260.0);
const EASEL: Size = Size::new(290.0, 160.0);
/// The bots that draw in the welcome. All the others are elsewhere.
const HOSTS: usize = 2;
/// The middle department's board that the tour stops at.
const TOURED_BOARD: usize = 2;
/// From a board's corner to its full stop.
const FULL_STOP: Vec2 = Vec2::new(1850.0, 1033.0);
pub const EDGE: Color = Color(0x868e_96ff);
const NOTE_COLORS: [u32; 4] = [0xffec_99ff, 0xb2f2_bbff, 0xa5d8_ffff, 0xffc9_c9ff];

/// A little over the mean, so that every department that is planned gets its boards.
const STROKES_A_DEPARTMENT: usize = 9000;

fn planned_departments(strokes: usize) -> usize {
    (strokes / STROKES_A_DEPARTMENT).max(1)
}

/// The whole board, which has exactly `strokes` strokes and some shapes and text.
pub fn changes(strokes: usize) -> impl Iterator<Item = Change> {
    let (mut left, planned) = (strokes, planned_departments(strokes));
    let boards = |department| (0..BOARDS_A_DEPARTMENT).map(move |place| lecture(department, place));
    let rest = (1..).flat_map(move |department| {
        (department >= planned).then(|| emblem(department)).into_iter().chain(boards(department))
    });
    let sheets = [welcome()].into_iter().chain(boards(0)).chain((1..planned).map(emblem));
    sheets.chain(rest).flat_map(Sheet::into_changes).take_while(move |change| {
        let has_room = left > 0;
        left -= usize::from(has_room && change.get() == Some(Kind::Stroke));
        has_room
    })
}

/// Where the tour stops: at the whole campus, one board, its full stop, and the welcome.
pub fn tour(strokes: usize) -> [Rect; 4] {
    let grounds = |department| Rect::from_center_size(centre_of(department), DEPARTMENT);
    // The strokes that are left over make a few more.
    let at_most = (strokes + strokes / 16).div_ceil(STROKES_A_DEPARTMENT);
    let campus = (1..at_most).map(grounds).fold(grounds(0), |all, one| all.union(one));
    let board = board_area(0, TOURED_BOARD);
    let full_stop = Rect::from_center_size(board.origin() + FULL_STOP, (30.0, 24.0));
    [campus.inset(1000.0), board.inset(60.0), full_stop + Vec2::new(0.0, 2.0), WELCOME]
}

/// Where an artist works, and the name of that department unless it is the welcome.
pub fn easel(artist: usize, strokes: usize) -> (Rect, Option<&'static str>) {
    let side = |index: usize| if index.is_multiple_of(2) { -1.0 } else { 1.0 };
    let Some(elsewhere) = artist.checked_sub(HOSTS) else {
        return (Rect::from_center_size((side(artist) * 162.0, 160.0), EASEL), None);
    };
    let others = planned_departments(strokes) - 1;
    let (department, slot) = match others {
        0 => (0, elsewhere),
        _ => {
            // Even a few bots then reach the edge of a large campus.
            let stride = (others / 22).max(1);
            (1 + elsewhere % (others / stride) * stride, elsewhere / (others / stride))
        }
    };
    // The first two stand beside the department's emblem, and the rest in rows below its grounds.
    let offset = match slot.checked_sub(2) {
        None => Vec2::new(side(slot) * 2200.0, -1300.0),
        Some(slot) => Vec2::new(
            ((slot % 27) as f64 - 13.0) * (EASEL.width + 60.0),
            DEPARTMENT.height / 2.0 + 300.0 + (slot / 27) as f64 * (EASEL.height + 60.0),
        ),
    };
    let name = Some(subject_of(department).name).filter(|_| department > 0);
    (Rect::from_center_size(centre_of(department) + offset, EASEL), name)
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
    let (mut sheet, [blue, green, violet, ..]) =
        (Sheet::new(0), SUBJECTS.each_ref().map(|subject| subject.color));
    for (words, y, size, color) in [
        ("welcome to a", -185.0, 34.0, blue),
        ("very large board", -105.0, 34.0, blue),
        ("you are sent only what you look at.", -30.0, 16.0, Color::INK),
        ("drag, zoom, or take a pen and draw.", 22.0, 16.0, green),
    ] {
        sheet.write_centred(words, Point::new(0.0, y), size, color);
    }
    sheet.write_centred("quadboard", Point::new(0.0, -950.0), 460.0, violet);
    for (x, figure) in [(-2050.0, figures::ALL[0]), (2050.0, figures::ALL[1])] {
        sheet.figure(figure, Point::new(x, -20.0), 560.0, blue, 5);
    }
    grounds(&mut sheet, Point::ZERO, EDGE);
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

/// One of the sixteen places round the edge of a five-by-five grid.
fn board_area(department: usize, place: usize) -> Rect {
    let mut rim = (0..25)
        .map(|cell| (cell % 5 - 2, cell / 5 - 2))
        .filter(|&(x, y): &(i32, i32)| x.abs().max(y.abs()) == 2);
    let (column, row) = rim.nth(place).unwrap_or_default();
    let offset = Vec2::new(f64::from(column) * BOARD_PITCH.x, f64::from(row) * BOARD_PITCH.y);
    Rect::from_center_size(centre_of(department) + offset, BOARD)
}

fn lecture(department: usize, place: usize) -> Sheet {
    let mut sheet = Sheet::new((100 * department + place + 1) as u64);
    let area = board_area(department, place);
    let at = |x: f64, y: f64| area.origin() + Vec2::new(x, y);
    let subject = subject_of(if department == 0 { place } else { department });
    let topic = subject.topics[place % subject.topics.len()];

    let name = format!("{} {}, week {}: {topic}", subject.name, 101 + department, place + 1);
    // Frames would make the campus a deck, with a pager over every view of it.
    sheet.add(Kind::Rectangle, area, |edge| {
        edge.set(&StrokeColor(EDGE)).set(&StrokeWidth(4.0)).set(&Locked)
    });
    sheet.add(Kind::Text, Rect::from_origin_size(at(0.0, -46.0), (900.0, 36.0)), |label| {
        label.set(&Text::new(name)).set(&FontSize(28.0)).set(&StrokeColor(EDGE))
    });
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
    let full_stop = area.origin() + FULL_STOP;
    if (department, place) == (0, TOURED_BOARD) {
        let line: Vec<_> = figures::flourish().map(|at| full_stop + at.to_vec2() * 8.5).collect();
        sheet.draw(&[line], subject.color, 0.2);
        sheet.write_centred("one stroke", full_stop + Vec2::new(0.0, 12.0), 1.3, Color::INK);
    } else {
        sheet.figure(tiny, full_stop, 10.0, subject.color, 3);
    }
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
