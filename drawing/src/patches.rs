//! An image may lie on a patch of the other theme's paper, and whatever is on that patch takes that
//! theme's colours: most images in the dark theme, and a dark slide in the light one.
//!
//! An image keeps its own colours in both themes. So this is the one way for ink on a worksheet, and
//! a black formula on a clear ground, to be as readable in the dark as they were when drawn.

use crate::item::Item;
use crate::picture::Picture;
use crate::sheets::Sheets;
use crate::theme::Theme;
use crate::{geometry, kinds, slides};
use kurbo::{Affine, BezPath, Point, Rect};
use protocol::board::{DarkGround, Image, Object, Placement};

/// Overlapping images make several pieces each. Any more images lie on the board's own paper.
const MAX_PIECES: usize = 8192;
const MAX_PIECES_OF_ONE: usize = 256;

/// The patches of some part of a board.
#[derive(Clone, Debug, Default)]
pub struct Patches {
    theme: Theme,
    /// No two overlap.
    pieces: Vec<Convex>,
    /// The frames there, whose paper lies under the patches and whose edges cut coats.
    pub sheets: Sheets,
}

/// One pass of painting a picture.
pub struct Coat {
    pub theme: Theme,
    /// By the non-zero rule, in the coordinates of the picture's items.
    pub clip: Option<BezPath>,
}

impl Patches {
    pub fn new(theme: Theme) -> Self {
        Self { theme, ..Self::default() }
    }

    pub fn of<'a>(theme: Theme, objects: impl IntoIterator<Item = &'a Object>) -> Self {
        Self::on(Sheets::default(), theme, objects)
    }

    pub fn on<'a>(
        sheets: Sheets,
        theme: Theme,
        objects: impl IntoIterator<Item = &'a Object>,
    ) -> Self {
        let mut patches = Self { sheets, ..Self::new(theme) };
        objects.into_iter().for_each(|object| patches.add(object));
        patches
    }

    pub fn has_one(object: &Object) -> bool {
        let traits = kinds::of(object);
        (traits.shows_image || traits.shows_page) && object.get::<Image>().is_some()
    }

    /// Whether an object lies on a patch in a theme.
    pub fn is_needed(theme: Theme, object: &Object) -> bool {
        object.get::<DarkGround>().is_some() == (theme == Theme::Light) && Self::has_one(object)
    }

    /// Of whatever is on a patch.
    pub fn own_theme(&self) -> Theme {
        self.theme.other()
    }

    pub fn add(&mut self, object: &Object) {
        if self.pieces.len() >= MAX_PIECES || !Self::is_needed(self.theme, object) {
            return;
        }
        let placement = object.get_or_default::<Placement>();
        let own = corners(geometry::local_box(&placement));
        let mut whole = Convex::new(own.map(|at| geometry::to_board(&placement) * at).into());
        let frame = slides::frame_that_may_cut(object).zip(whole.as_ref());
        if let Some(cut) = frame.and_then(|(frame, whole)| self.sheets.cut_of(frame, whole.extent))
        {
            whole = whole.and_then(|whole| whole.within(cut));
        }
        let Some(whole) = whole else { return };
        let (extent, mut new) = (whole.extent, vec![whole]);
        for old in self.pieces.iter().filter(|old| old.extent.overlaps(extent)) {
            new = new.into_iter().flat_map(|piece| piece.without(old)).collect();
            if new.len() > MAX_PIECES_OF_ONE {
                return;
            }
        }
        self.pieces.extend(new);
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    pub fn theme_at(&self, point: Point) -> Theme {
        let holds = |piece: &Convex| piece.edges().all(|edge| depth(edge, point) >= 0.0);
        if self.pieces.iter().any(holds) { self.own_theme() } else { self.theme }
    }

    /// The patches within an area, measured from its corner. Fill it with their own theme's paper.
    pub fn outline_in(&self, area: Rect) -> BezPath {
        let rings = self.within(area).into_iter().map(|piece| piece.corners);
        path_of(rings, area.origin(), Affine::IDENTITY)
    }

    /// How to paint a picture: twice if it crosses a patch's edge, and otherwise once.
    pub fn coats(&self, picture: &Picture) -> Vec<Coat> {
        let cut = self.sheets.cut(picture);
        let clip = |rings: Vec<_>| path_of(rings, picture.origin, picture.turn.inverse());
        let once =
            |theme| vec![Coat { theme, clip: cut.map(|cut| clip(vec![corners(cut).into()])) }];
        let Some(extent) = (!self.is_empty()).then(|| picture.extent()).flatten() else {
            return once(self.theme);
        };
        let lit: f64 = self.within(extent).iter().map(Convex::area).sum();
        if lit > 0.999_999 * extent.area() || matches!(picture.items[..], [Item::Image(_)]) {
            return once(self.own_theme());
        } else if lit == 0.0 {
            return once(self.theme);
        }
        // Letters and smoothing reach a little past the extent.
        let around = cut.unwrap_or(extent.inset(extent.size().min_side() + 2.0));
        let inside: Vec<_> = self.within(around).into_iter().map(|piece| piece.corners).collect();
        let holes = inside.iter().map(|ring| ring.iter().rev().copied().collect());
        let outside = [corners(around).to_vec()].into_iter().chain(holes).collect();
        let coat = |(theme, rings)| Coat { theme, clip: Some(clip(rings)) };
        [(self.theme, outside), (self.own_theme(), inside)].map(coat).into()
    }

    fn within(&self, area: Rect) -> Vec<Convex> {
        let near = self.pieces.iter().filter(|piece| piece.extent.overlaps(area));
        near.filter_map(|piece| piece.clone().within(area)).collect()
    }
}

/// Clockwise on a screen.
fn corners(Rect { x0, y0, x1, y1 }: Rect) -> [Point; 4] {
    [(x0, y0), (x1, y0), (x1, y1), (x0, y1)].map(Point::from)
}

fn path_of(rings: impl IntoIterator<Item = Vec<Point>>, origin: Point, turn: Affine) -> BezPath {
    let mut path = BezPath::new();
    for ring in rings {
        let mut points = ring.into_iter().map(|at| turn * (at - origin).to_point());
        path.move_to(points.next().unwrap_or_default());
        points.for_each(|at| path.line_to(at));
        path.close_path();
    }
    path
}

type Edge = (Point, Point);

/// Positive on the inner side of an edge.
fn depth((from, to): Edge, point: Point) -> f64 {
    (to - from).cross(point - from)
}

/// A polygon with an area, whose corners go clockwise.
#[derive(Clone, Debug)]
struct Convex {
    corners: Vec<Point>,
    extent: Rect,
}

impl Convex {
    fn new(mut corners: Vec<Point>) -> Option<Self> {
        let start = Rect::from_points(*corners.first()?, corners[0]);
        let extent = corners.iter().fold(start, |extent, &at| extent.union_pt(at));
        // An edge that rounding alone has made points anywhere.
        let least = 1e-7 * extent.size().max_side();
        corners.dedup_by(|a, b| a.distance(*b) <= least);
        if corners[0].distance(corners[corners.len() - 1]) <= least {
            corners.pop();
        }
        Some(Self { corners, extent }).filter(|it| it.area() > least * extent.size().max_side())
    }

    fn edges(&self) -> impl Iterator<Item = Edge> {
        self.corners.iter().copied().zip(self.corners.iter().copied().cycle().skip(1))
    }

    fn area(&self) -> f64 {
        self.edges().map(|edge| depth(edge, self.corners[0]) / 2.0).sum()
    }

    /// What is on the inner side of a line.
    fn inside(self, line: Edge) -> Option<Self> {
        let mut kept = Vec::new();
        for (from, to) in self.edges() {
            let (here, there) = (depth(line, from), depth(line, to));
            kept.extend((here >= 0.0).then_some(from));
            kept.extend((here * there < 0.0).then(|| from.lerp(to, here / (here - there))));
        }
        Self::new(kept)
    }

    fn within(self, area: Rect) -> Option<Self> {
        let [a, b, c, d] = corners(area);
        [(a, b), (b, c), (c, d), (d, a)].into_iter().try_fold(self, Self::inside)
    }

    fn without(self, other: &Self) -> Vec<Self> {
        if other.edges().try_fold(self.clone(), Self::inside).is_none() {
            return vec![self];
        }
        let (mut pieces, mut rest) = (Vec::new(), Some(self));
        for (from, to) in other.edges() {
            pieces.extend(rest.clone().and_then(|rest| rest.inside((to, from))));
            rest = rest.and_then(|rest| rest.inside((from, to)));
        }
        pieces
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use kurbo::{Shape, Vec2};
    use protocol::board::{BlobId, Change, Kind, ObjectId};

    #[test]
    fn each_point_gets_one_coat_which_is_light_just_where_an_image_is() {
        let mut rng = fastrand::Rng::with_seed(1);
        for far in [0.0, 1e9].repeat(20) {
            let mut image = |number| {
                let [x, y, width, height] = [(); 4].map(|()| f64::from(rng.u8(1..6)) * 20.0);
                let angle = rng.choice([0.0, 0.0, 0.7, 2.0]).unwrap();
                let at = Placement { angle, ..Placement::upright(far + x, y, width, height, 0.0) };
                let new = Change::create(ObjectId::nth(b"", number), Kind::Image, &at);
                new.set(&Image { blob: BlobId::of(b""), crop: None }).preview()
            };
            let images: Vec<_> = (0..6).map(&mut image).collect();
            let path = Rect::new(-50.0, -50.0, 300.0, 300.0).to_path(1.0);
            let items = vec![Item::Fill { path, color: Default::default() }];
            let picture = Picture { origin: Point::new(far, 0.0), items, ..Picture::default() };
            let coats = Patches::of(Theme::Dark, &images).coats(&picture);
            for _ in 0..200 {
                let at = Point::new(rng.f64() * 250.0, rng.f64() * 250.0);
                let is_lit = images.iter().map(Object::get_or_default).any(|placement| {
                    let local = geometry::to_local(&placement, at + Vec2::new(far, 0.0));
                    geometry::local_box(&placement).contains(local)
                });
                let over = coats.iter().filter(|coat| coat.clip.as_ref().unwrap().contains(at));
                let themes: Vec<_> = over.map(|coat| coat.theme).collect();
                assert_eq!(themes, [if is_lit { Theme::Light } else { Theme::Dark }]);
            }
        }
    }
}
