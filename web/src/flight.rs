//! The stops that a link names for a tour, and the camera's path from one to the next.

use editor::Camera;
use protocol::region::Bounds;

const MAX_STOPS: usize = 12;

/// The value of `tour=` in an address's fragment.
pub fn tour_in(address: &str) -> Option<&str> {
    address.split_once('#')?.1.split('&').find_map(|field| field.strip_prefix("tour="))
}

/// Reads the left, top, right and bottom of each stop, with commas between all of them.
pub fn parse_stops(text: &str) -> Option<Vec<Bounds>> {
    let numbers: Option<Vec<i64>> =
        text.replace("%2C", ",").split(',').map(|number| number.parse().ok()).collect();
    let stop = |sides: &[i64]| match *sides {
        [left, top, right, bottom] if left < right && top < bottom => {
            Some(Bounds::new(left, top, right, bottom))
        }
        _ => None,
    };
    numbers.filter(|numbers| numbers.len() <= 4 * MAX_STOPS)?.chunks(4).map(stop).collect()
}

/// The camera at a share of the way, from 0 to 1. It starts and ends gently, and on a long way it
/// zooms out until both ends are near, so that it never races across the board.
pub fn between(from: Camera, to: Camera, share: f64) -> Camera {
    if share >= 1.0 {
        return to;
    }
    let eased = share * share * (3.0 - 2.0 * share);
    // Van Wijk and Nuij's smooth zooming and panning, with their rho at the square root of two.
    let [first, last] = [from, to].map(|camera| to.size().min_side() / camera.zoom());
    let distance = from.centre().distance(to.centre()).max(1e-6 * first.max(last));
    let angle = |width: f64, sign: f64| {
        let slope = last * last - first * first + sign * 4.0 * distance * distance;
        -(slope / (4.0 * width * distance)).asinh()
    };
    let (start, end) = (angle(first, 1.0), angle(last, -1.0));
    let now = start + (end - start) * eased;
    let along = first * (now - start).sinh() / (2.0 * distance * now.cosh());
    to.at(from.centre().lerp(to.centre(), along), from.zoom() * now.cosh() / start.cosh())
}

#[cfg(test)]
mod tests {
    use super::*;
    use kurbo::{Point, Size};

    fn camera(x: f64, zoom: f64) -> Camera {
        Camera::new(Size::new(1000.0, 800.0)).at(Point::new(x, 0.0), zoom)
    }

    #[test]
    fn a_tour_is_read_whole_or_not_at_all() {
        let read = |fragment| parse_stops(tour_in(&format!("http://lab/b/x#key=1&{fragment}"))?);
        let stops = vec![Bounds::new(-9, -9, 9, 9), Bounds::new(1, 2, 3, 4)];
        assert_eq!(read("at=0,0,1&tour=-9,-9,9,9%2C1,2,3,4"), Some(stops));
        for broken in ["at=0,0,1", "tour=", "tour=1,2,3", "tour=1,2,3,4,5", "tour=3,2,1,4"] {
            assert_eq!(read(broken), None, "{broken}");
        }
        assert_eq!(parse_stops(&["1,2,3,4"; MAX_STOPS + 1].join(",")), None);
    }

    #[test]
    fn a_flight_joins_its_ends_and_never_leaps() {
        for (from, to) in [
            (camera(0.0, 0.004), camera(2500.0, 32.0)),
            (camera(0.0, 32.0), camera(0.0, 0.01)),
            (camera(-90_000.0, 1.0), camera(90_000.0, 2.0)),
            (camera(5.0, 1.0), camera(5.0, 1.0)),
        ] {
            let mut before = from;
            for step in 0..=200 {
                let next = between(from, to, f64::from(step) / 200.0);
                let moved = next.screen_point(before.centre()).distance(next.screen_centre());
                let zoomed = (next.zoom() / before.zoom()).ln().abs();
                assert!(moved < 100.0 && zoomed < 0.15, "from {before:?} to {next:?}");
                before = next;
            }
            assert_eq!(before, to);
        }
    }
}
