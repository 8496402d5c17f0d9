//! Finds a route of level and upright lines between two ends, round their shapes.
//!
//! It searches the small grid of lines that matter: through the ends, beside each shape and midway
//! between them. Length, bends and above all crossing a shape cost something, so there is always a
//! route, even when shapes overlap.

use kurbo::{Point, Rect, Vec2};

const HEADINGS: [(isize, isize); 4] = [(1, 0), (0, 1), (-1, 0), (0, -1)];

/// How far a route keeps from a shape of ordinary size: room for a head and a round bend.
const CLEARANCE: f64 = 40.0;

#[derive(Clone, Copy)]
pub struct Port {
    pub at: Point,
    /// The way out of its shape.
    pub heading: Option<Vec2>,
    pub shape: Option<Rect>,
}

impl Port {
    /// The cost, in bends, of leaving it along `HEADINGS[heading]`.
    fn misfit(&self, heading: usize) -> f64 {
        let (x, y) = HEADINGS[heading];
        if self.heading.is_none_or(|out| out == Vec2::new(x as f64, y as f64)) { 0.0 } else { 20.0 }
    }

    fn area(&self) -> Rect {
        self.shape.unwrap_or(Rect::from_points(self.at, self.at))
    }
}

pub fn route(start: Port, end: Port) -> Vec<Point> {
    let ports = [start, end];
    let (columns, middle_x) = grid_lines(ports, |at| at.x, |area| (area.x0, area.x1));
    let (rows, middle_y) = grid_lines(ports, |at| at.y, |area| (area.y0, area.y1));
    // A state is a crossing of the grid, and the heading that it was reached with.
    let point = |state: usize| {
        Point::new(columns[state / 4 % columns.len()], rows[state / 4 / columns.len()])
    };
    let step = |state: usize, heading: usize| {
        let column = (state / 4 % columns.len()).checked_add_signed(HEADINGS[heading].0)?;
        let row = (state / 4 / columns.len()).checked_add_signed(HEADINGS[heading].1)?;
        (column < columns.len() && row < rows.len())
            .then(|| (row * columns.len() + column) * 4 + heading)
    };
    let bend = start.at.distance(end.at) / 2.0 + 1e-3;
    let cost = |from: Point, to: Point| {
        let (middle, span) = (from.midpoint(to), Rect::from_points(from, to));
        let crosses = |shape: Rect| {
            span.x0 < shape.x1 && shape.x0 < span.x1 && span.y0 < shape.y1 && shape.y0 < span.y1
        };
        let crossed = ports.iter().filter_map(|port| port.shape).filter(|&s| crosses(s)).count();
        // Of routes that are otherwise equal, the one down the middle looks best.
        let discount = if middle.x == middle_x || middle.y == middle_y { 0.99 } else { 1.0 };
        from.distance(to) * discount + crossed as f64 * 8.0 * bend
    };

    let states = 4 * columns.len() * rows.len();
    let mut best = vec![(f64::INFINITY, None); states];
    let mut open: Vec<usize> = (0..states).filter(|&state| point(state) == start.at).collect();
    open.iter().for_each(|&state| best[state].0 = start.misfit(state % 4) * bend);
    while let Some(nearest) =
        (0..open.len()).min_by(|&a, &b| best[open[a]].0.total_cmp(&best[open[b]].0))
    {
        let state = open.swap_remove(nearest);
        let turns: &[usize] = if best[state].1.is_none() { &[0] } else { &[0, 1, 3] };
        for &turn in turns {
            let Some(next) = step(state, (state + turn) % 4) else { continue };
            let total = best[state].0 + cost(point(state), point(next)) + turn.min(1) as f64 * bend;
            if total < best[next].0 && point(next) != start.at {
                best[next] = (total, Some(state));
                open.push(next);
            }
        }
    }

    let arrival = |state: usize| best[state].0 + end.misfit((state + 2) % 4) * bend;
    let arrivals = (0..states).filter(|&state| point(state) == end.at);
    let last = arrivals.min_by(|&a, &b| arrival(a).total_cmp(&arrival(b)));
    let mut points = vec![end.at];
    for state in std::iter::successors(last, |&state| best[state].1) {
        points.extend(best[state].1.filter(|before| before % 4 != state % 4).map(point));
    }
    points.push(start.at);
    points.reverse();
    points
}

/// The grid's lines along one axis, in order, and which of them is midway between the shapes.
fn grid_lines(
    ports: [Port; 2],
    of_point: fn(Point) -> f64,
    of_area: fn(Rect) -> (f64, f64),
) -> (Vec<f64>, f64) {
    let [(low_a, high_a), (low_b, high_b)] = ports.map(|port| of_area(port.area()));
    let middle = high_a.min(high_b).midpoint(low_a.max(low_b));
    let mut lines = vec![of_point(ports[0].at), of_point(ports[1].at)];
    // A route may run between the shapes, but not where it would graze one of them.
    if high_a < low_b || high_b < low_a {
        lines.push(middle);
    }
    for shape in ports.iter().filter_map(|port| port.shape) {
        let side = shape.size().max_side();
        let (clearance, (low, high)) = (CLEARANCE.clamp(side / 20.0, side), of_area(shape));
        lines.extend([low - clearance, high + clearance]);
    }
    lines.sort_by(f64::total_cmp);
    lines.dedup();
    (lines, middle)
}
