//! A pen and a page: gathers the objects of one part of the demo.

use super::figures::Figure;
use super::handwriting;
use super::mark::{Line, Mark};
use drawing::render::fonts::FontFiles;
use drawing::{connector, fitted};
use kurbo::{Point, Rect, Vec2};
use protocol::board::style::{Arrowhead, Color, EndHead, Roughness, Route};
use protocol::board::{Change, EndBinding, Kind, Object, ObjectId, Placement, StartBinding};

const PALETTE: [u32; 7] =
    [0x1971_c2ff, 0x0c85_99ff, 0x2f9e_44ff, 0xf08c_00ff, 0xe031_31ff, 0xc225_5cff, 0x6741_d9ff];

pub struct Sheet {
    pub rng: fastrand::Rng,
    pub marks: Vec<Mark>,
    /// Shapes and text, which lie under the marks.
    pub objects: Vec<Change>,
    /// Starts every id, so that saving a sheet touches few pages of the relay's index.
    id_prefix: [u8; 4],
}

impl Sheet {
    pub fn new(seed: u64) -> Self {
        let (rng, id_prefix) = (fastrand::Rng::with_seed(seed), (seed as u32).to_be_bytes());
        Self { rng, marks: Vec::new(), objects: Vec::new(), id_prefix }
    }

    pub fn into_changes(mut self) -> Vec<Change> {
        let marks = std::mem::take(&mut self.marks);
        let strokes: Vec<_> = marks.iter().map(|mark| mark.to_change(self.new_id())).collect();
        self.objects.extend(strokes);
        self.objects
    }

    fn new_id(&mut self) -> ObjectId {
        let mut id = self.rng.u128(..).to_be_bytes();
        id[..4].copy_from_slice(&self.id_prefix);
        id[0] = id[0].max(1);
        ObjectId(id)
    }

    pub fn draw(&mut self, lines: &[Line], color: Color, width: f64) {
        self.marks.extend(lines.iter().map(|line| Mark::new(line, color, width)));
    }

    /// One line of handwriting, whose small letters are `size` tall.
    pub fn write(&mut self, text: &str, start: Point, size: f64, color: Color) {
        let lines = handwriting::write(text, start, size, &mut self.rng);
        self.draw(&lines, color, size / 6.5);
    }

    pub fn write_centred(&mut self, text: &str, middle: Point, size: f64, color: Color) {
        self.write(
            text,
            middle - Vec2::new(handwriting::width(text, size) / 2.0, 0.0),
            size,
            color,
        );
    }

    /// Handwriting wrapped at `width`. Gives where the next line would start.
    pub fn write_wrapped(&mut self, text: &str, mut start: Point, width: f64, size: f64) -> Point {
        for line in drawing::text::wrap(text, Some(width), &|text| handwriting::width(text, size)) {
            self.write(&line.text, start, size, Color::INK);
            start.y += 3.0 * size;
        }
        start
    }

    /// A figure that passes through `hues` neighbouring colours as it is drawn.
    pub fn figure(&mut self, figure: Figure, centre: Point, radius: f64, from: Color, hues: usize) {
        let lines = figure(&mut self.rng);
        let first = PALETTE.iter().position(|&color| color == from.0).unwrap_or(3);
        for (index, line) in lines.iter().enumerate() {
            let placed: Line = line.iter().map(|at| centre + at.to_vec2() * radius).collect();
            let color = Color(PALETTE[(first + index * hues / lines.len()) % PALETTE.len()]);
            self.marks.push(Mark::new(&placed, color, radius / 110.0));
        }
    }

    /// Adds anything but a stroke, with more registers from `style`.
    pub fn add(&mut self, kind: Kind, area: Rect, style: impl FnOnce(Change) -> Change) -> Object {
        let placement = Placement::upright(area.x0, area.y0, area.width(), area.height(), 0.0);
        let change =
            fitted(None, style(Change::create(self.new_id(), kind, &placement)), &FontFiles);
        self.objects.push(change.clone());
        change.preview()
    }

    /// An arrow that is bound to two shapes.
    pub fn join(&mut self, from: &Object, to: &Object) {
        let centre =
            |shape: &Object| drawing::geometry::upright_box(&shape.get_or_default()).center();
        let [Some(start), Some(end)] =
            [from, to].map(|shape| connector::bind(shape, centre(shape), 0.0))
        else {
            return;
        };
        let arrow = Change::create(self.new_id(), Kind::Arrow, &Placement::default())
            .set(&StartBinding(start))
            .set(&EndBinding(end))
            .set(&EndHead(Arrowhead::Arrow))
            .set(&Roughness(1));
        let points = connector::route(
            &[Point::ZERO; 2],
            Route::Straight,
            Some((start, from)),
            Some((end, to)),
        );
        let placed = connector::place(&arrow.preview(), &points, &FontFiles);
        self.objects.push(arrow.then(placed));
    }
}
