//! Pulls what is being placed onto the grid, or into line with its neighbours.

use drawing::geometry::extent;
use drawing::kinds;
use kurbo::{Line, Point, Rect, Vec2};
use protocol::board::Object;

/// In board units.
pub const GRID_SIZE: f64 = 20.0;

/// How many pixels away a line attracts.
const PULL: f64 = 6.0;

/// With more neighbours than this, everything is in line with something.
const MAX_NEIGHBOURS: usize = 60;

pub enum Snapper {
    Grid(f64),
    Neighbours { boxes: Vec<Rect>, reach: f64 },
}

#[derive(Default)]
pub struct Snap {
    pub offset: Vec2,
    /// Lines through what now lines up, on the board.
    pub guides: Vec<Line>,
}

impl Snapper {
    /// Lines things up with those of `objects` that are nearest to `near`.
    pub fn neighbours<'a>(
        objects: impl Iterator<Item = &'a Object>,
        near: Point,
        zoom: f64,
    ) -> Self {
        let mut boxes: Vec<_> =
            objects.filter(|it| kinds::of(it).is_snap_target).map(extent).collect();
        boxes.sort_by(|a, b| a.center().distance(near).total_cmp(&b.center().distance(near)));
        boxes.truncate(MAX_NEIGHBOURS);
        Self::Neighbours { boxes, reach: PULL / zoom }
    }

    /// How to move `moving` so that an edge or its centre lines up, along the axes where `free`
    /// isn't zero. A point is a box of no size.
    pub fn snap(&self, moving: Rect, free: Vec2) -> Snap {
        let only_free = |offset: Vec2| {
            let keep = |offset: f64, free: f64| if free == 0.0 { 0.0 } else { offset };
            Vec2::new(keep(offset.x, free.x), keep(offset.y, free.y))
        };
        match self {
            Self::Grid(size) => {
                let corner = moving.origin().to_vec2();
                Snap {
                    offset: only_free((corner / *size).round() * *size - corner),
                    guides: vec![],
                }
            }
            Self::Neighbours { boxes, reach } => {
                let turned: Vec<_> = boxes.iter().copied().map(transposed).collect();
                let across = pull(moving, boxes, *reach);
                let offset =
                    only_free(Vec2::new(across, pull(transposed(moving), &turned, *reach)));
                let (placed, slack) = (moving + offset, reach / 100.0);
                let mut guides = upright_guides(placed, boxes, slack);
                let level = upright_guides(transposed(placed), &turned, slack);
                guides.extend(level.iter().map(|l| Line::new((l.p0.y, l.p0.x), (l.p1.y, l.p1.x))));
                Snap { offset, guides }
            }
        }
    }
}

fn transposed(rect: Rect) -> Rect {
    Rect::new(rect.y0, rect.x0, rect.y1, rect.x1)
}

fn stops(rect: Rect) -> [f64; 3] {
    [rect.center().x, rect.x0, rect.x1]
}

/// The least horizontal move that lines `moving` up with a box, or evens out the gaps in its row.
fn pull(moving: Rect, boxes: &[Rect], reach: f64) -> f64 {
    let theirs = boxes.iter().flat_map(|&other| stops(other));
    let aligning = theirs.flat_map(|to| stops(moving).map(|from| to - from));
    let mut row: Vec<_> = boxes.iter().filter(|b| b.y0 < moving.y1 && moving.y0 < b.y1).collect();
    row.sort_by(|a, b| a.x0.total_cmp(&b.x0));
    let spaced = row.windows(2).filter(|pair| pair[0].x1 < pair[1].x0 && moving.width() > 0.0);
    let spacing = spaced.flat_map(|pair| {
        let gap = pair[1].x0 - pair[0].x1;
        let between = pair[0].x1.midpoint(pair[1].x0) - moving.center().x;
        [pair[1].x1 + gap - moving.x0, pair[0].x0 - gap - moving.x1, between]
    });
    let near = aligning.chain(spacing).filter(|offset| offset.abs() <= reach);
    near.min_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0)
}

fn upright_guides(placed: Rect, boxes: &[Rect], slack: f64) -> Vec<Line> {
    let guide = |x: f64| {
        let on_it = boxes.iter().filter(|b| stops(**b).iter().any(|stop| (stop - x).abs() < slack));
        let span = on_it.copied().reduce(|a, b| a.union(b))?.union(placed);
        Some(Line::new((x, span.y0), (x, span.y1)))
    };
    stops(placed).into_iter().filter_map(guide).collect()
}
