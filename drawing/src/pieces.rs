//! What is left of a stroke when parts of it are rubbed out.
//!
//! The stroke is deleted, and each stretch that is left becomes a stroke of its own. It records which
//! stretch it is, so that when two people rub at one stroke at once, both erasures can be kept.

use crate::geometry::point_of;
use crate::{Measure, fitted};
use kurbo::{Line, ParamCurveNearest, Point};
use protocol::board::style::{FillColor, StrokeWidth};
use protocol::board::{
    Change, Deleted, Foreign, Kind, Object, ObjectId, Path, PathPoint, Piece, Placement, Register,
    ZOrder,
};

/// A stretch of a stroke, in shares of its length.
pub type Span = [f64; 2];

/// Spans are stored in single precision.
const SLIVER: f64 = 1e-6;

/// A stroke's points on the board, each with the share of its length that lies before it.
fn measured(stroke: &Object) -> Vec<(f64, PathPoint)> {
    let points = stroke.get_or_default::<Path>().on_board(&stroke.get_or_default());
    let steps = points.windows(2).map(|pair| point_of(&pair[0]).distance(point_of(&pair[1])));
    let mut lengths = vec![0.0];
    steps.for_each(|step| lengths.push(lengths[lengths.len() - 1] + step));
    let total = lengths[lengths.len() - 1].max(f64::MIN_POSITIVE);
    lengths.into_iter().map(|length| length / total).zip(points).collect()
}

fn between(a: PathPoint, b: PathPoint, share: f64) -> PathPoint {
    let Point { x, y } = point_of(&a).lerp(point_of(&b), share);
    let pressure = a.pressure.zip(b.pressure).map(|(a, b)| a + (b - a) * share as f32);
    PathPoint { x, y, pressure }
}

fn within([start, end]: Span, share: f64) -> f64 {
    start + (end - start) * share
}

/// Adds to `gaps`, which stay sorted and apart, the stretches within `reach` of the eraser's line.
pub fn rub(stroke: &Object, eraser: Line, reach: f64, gaps: &mut Vec<Span>) {
    let clearance = |at: &PathPoint| eraser.nearest(point_of(at), 0.0).distance_sq.sqrt() - reach;
    let points = measured(stroke);
    if points.iter().all(|(_, point)| clearance(point) <= 0.0) {
        gaps.push([0.0, 1.0]);
    }
    for pair in points.windows(2) {
        let ((start, a), (end, b)) = (pair[0], pair[1]);
        if clearance(&a) <= point_of(&a).distance(point_of(&b)) {
            let part = rubbed_part(|share| clearance(&between(a, b, share)));
            gaps.extend(part.map(|part| part.map(|share| within([start, end], share))));
        }
    }
    join(gaps);
}

/// Where from 0 to 1 `clearance` isn't positive. It is convex, so that is one interval at most.
fn rubbed_part(clearance: impl Fn(f64) -> f64) -> Option<Span> {
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..32 {
        let third = (high - low) / 3.0;
        if clearance(low + third) < clearance(high - third) { high -= third } else { low += third }
    }
    let deepest = [0.0, 1.0, low].into_iter().find(|&share| clearance(share) <= 0.0)?;
    let edge = |mut outside: f64| {
        let mut inside = deepest;
        for _ in 0..if clearance(outside) > 0.0 { 24 } else { 0 } {
            let middle = inside.midpoint(outside);
            *(if clearance(middle) <= 0.0 { &mut inside } else { &mut outside }) = middle;
        }
        outside
    };
    Some([edge(0.0), edge(1.0)])
}

fn join(spans: &mut Vec<Span>) {
    spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
    spans.dedup_by(|next, last| {
        let meets = next[0] <= last[1] + SLIVER;
        last[1] = if meets { last[1].max(next[1]) } else { last[1] };
        meets
    });
}

/// What `gaps`, which are joined, leave of a span.
fn left_of([mut start, end]: Span, gaps: &[Span]) -> Vec<Span> {
    let mut left = Vec::new();
    let first = gaps.partition_point(|gap| gap[1] <= start);
    for gap in gaps[first..].iter().take_while(|gap| gap[0] < end).chain([&[end, end]]) {
        left.extend((gap[0] - start > SLIVER).then_some([start, gap[0]]));
        start = gap[1];
    }
    left
}

/// Which piece a stroke is, unless it has been moved or copied since and so is one no longer.
pub fn piece(stroke: &Object) -> Option<Piece> {
    let is_unmoved = stroke.stamp(Placement::TAG) == stroke.stamp(Kind::TAG);
    stroke.get::<Piece>().filter(|piece| is_unmoved && piece.id == stroke.id())
}

/// The strokes that take the place of one with these gaps. `seed` names them.
pub fn pieces(stroke: &Object, gaps: &[Span], seed: &[u8], measure: &dyn Measure) -> Vec<Change> {
    let (id, whole) = (stroke.id(), [0.0, 1.0]);
    let own = piece(stroke).unwrap_or(Piece { id, of: id, span: whole, reach: whole });
    let in_the_first = |share| within(own.span.map(f64::from), share) as f32;
    let (points, left, seed) =
        (measured(stroke), left_of([0.0, 1.0], gaps), [seed, &id.0].concat());
    let width = f64::from(stroke.get_or_default::<StrokeWidth>().0);
    let make = |(index, &span): (usize, &Span)| {
        let id = ObjectId::nth(&seed, index as u64);
        let before = index.checked_sub(1).map_or(own.reach[0], |last| in_the_first(left[last][1]));
        let after = left.get(index + 1).map_or(own.reach[1], |next| in_the_first(next[0]));
        let piece = Piece { id, of: own.of, span: span.map(in_the_first), reach: [before, after] };
        let (path, placement) =
            Path::place(&stretch(&points, span), (width / 32.0).max(0.003), 0.0);
        let copy = Change::copy_of(stroke, id).without::<Foreign>().without::<FillColor>();
        let copy = copy.set(&stroke.get_or_default::<ZOrder>()).set(&path).set(&placement);
        fitted(None, copy.set(&piece), measure)
    };
    left.iter().enumerate().map(make).collect()
}

/// New strokes for what the eraser took of one, when it left these pieces. They are no pieces
/// themselves, or [`reconciled`] would rub them out again.
pub fn rubbed_out(
    stroke: &Object,
    left: &[Object],
    seed: &[u8],
    measure: &dyn Measure,
) -> Vec<Change> {
    let (of, whole) = piece(stroke).map_or((stroke.id(), [0.0, 1.0]), |own| (own.of, own.span));
    let [start, end] = whole.map(f64::from);
    let own_share = |at: f32| ((f64::from(at) - start) / (end - start)).clamp(0.0, 1.0);
    let left = left.iter().filter_map(Object::get::<Piece>).filter(|piece| piece.of == of);
    let mut left = Vec::from_iter(left.map(|piece| piece.span.map(own_share)));
    join(&mut left);
    pieces(stroke, &left, seed, measure).into_iter().map(Change::without::<Piece>).collect()
}

fn stretch(points: &[(f64, PathPoint)], [start, end]: Span) -> Vec<PathPoint> {
    let at = |share: f64| {
        let next =
            points.partition_point(|point| point.0 < share).min(points.len().checked_sub(1)?);
        let ((from, a), (to, b)) = (points[next.saturating_sub(1)], points[next]);
        Some(if to > from { between(a, b, (share - from) / (to - from)) } else { b })
    };
    let inner = points.iter().filter(|point| start < point.0 && point.0 < end).map(|point| point.1);
    at(start).into_iter().chain(inner).chain(at(end)).collect()
}

/// The patches that leave, of strokes that are pieces of one, only what nobody has rubbed out, and
/// that once. Every relay makes the same ones.
pub fn reconciled(mut strokes: Vec<Object>, measure: &dyn Measure) -> Vec<Object> {
    strokes.sort_by_key(|stroke| (stroke.stamp(Kind::TAG), stroke.id()));
    let strokes = Vec::from_iter(strokes.iter().filter_map(|it| Some((it, piece(it)?))));
    let gaps_of = |Piece { span, reach, .. }| [[reach[0], span[0]], [span[1], reach[1]]];
    let gaps = strokes.iter().flat_map(|(_, piece)| gaps_of(*piece)).map(|gap| gap.map(f64::from));
    let mut gaps = Vec::from_iter(gaps.filter(|gap| gap[1] - gap[0] > SLIVER));
    join(&mut gaps);

    let (mut patches, mut inked) = (Vec::new(), Vec::new());
    for (stroke, piece) in strokes {
        let span @ [start, end] = piece.span.map(f64::from);
        let mut left = left_of(span, &gaps);
        left.retain(|&part| !left_of(part, &inked).is_empty());
        inked.extend(&left);
        join(&mut inked);
        if end - start <= SLIVER || left_of(span, &left).is_empty() {
            continue;
        }
        let own_share = |part: Span| part.map(|at| (at - start) / (end - start));
        let own_gaps = Vec::from_iter(left_of(span, &left).into_iter().map(own_share));
        let made = stroke.stamp(Kind::TAG).unwrap_or_default();
        let deleted = stroke.stamp(Deleted::TAG).unwrap_or(made).next_repair();
        patches.push(Change::delete(stroke.id()).stamped(deleted));
        let seed = Vec::from_iter(own_gaps.iter().flatten().flat_map(|at| at.to_be_bytes()));
        patches.extend(pieces(stroke, &own_gaps, &seed, measure).iter().map(|it| it.stamped(made)));
    }
    patches
}
