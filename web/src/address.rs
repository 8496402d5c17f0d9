//! Links to boards: `BASE/b/BOARD#key=KEY`, optionally with `&at=X,Y,ZOOM`.
//!
//! The key is in the fragment, which browsers never send, so it stays out of every access log.

use kurbo::Point;
use protocol::board::{BoardId, Key};

/// A board point for the window's centre, and a zoom.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub centre: Point,
    pub zoom: f64,
}

impl Place {
    pub fn parse(text: &str) -> Option<Self> {
        // Some mail and chat programs escape the commas.
        let text = text.replace("%2C", ",").replace("%2c", ",");
        let number = |part: &str| part.parse().ok().filter(|number: &f64| number.is_finite());
        let numbers: Vec<f64> = text.split(',').map(number).collect::<Option<_>>()?;
        let [x, y, zoom] = numbers.try_into().ok()?;
        (zoom > 0.0).then_some(Self { centre: Point::new(x, y), zoom })
    }
}

/// With as few digits as put it within a pixel.
impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let rounded = |number: f64, digits: f64| {
            let steps = 10f64.powf(digits.max(0.0));
            (number * steps).round() / steps + 0.0
        };
        let magnitude = self.zoom.log10().ceil();
        let (x, y) = (rounded(self.centre.x, magnitude), rounded(self.centre.y, magnitude));
        write!(f, "{x},{y},{}", rounded(self.zoom, 4.0 - magnitude))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    /// Where the relay serves its home page. It ends with a slash.
    pub base: String,
    pub board: BoardId,
    pub key: Key,
    pub place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Route {
    Home,
    Board(Address),
    /// A board's link with its key missing or cut short.
    Keyless,
    Unknown,
}

impl Route {
    pub fn parse(url: &str) -> Self {
        let (url, fragment) = url.split_once('#').unwrap_or((url, ""));
        let path = url.split('?').next().unwrap_or(url);
        let Some((base, board)) = path.rsplit_once("/b/").filter(|(_, board)| !board.is_empty())
        else {
            return Self::Home;
        };
        let Ok(board) = board.trim_end_matches('/').parse() else { return Self::Unknown };
        let parameter = |name: &str| fragment.split('&').find_map(|part| part.strip_prefix(name));
        let Some(key) = parameter("key=").and_then(|key| key.parse().ok()) else {
            return Self::Keyless;
        };
        let place = parameter("at=").and_then(Place::parse);
        Self::Board(Address { base: format!("{base}/"), board, key, place })
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}b/{}#key={}", self.base, self.board, self.key)?;
        self.place.map_or(Ok(()), |place| write!(f, "&at={place}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(place: Option<Place>) -> Address {
        let base = "http://campus.test/b/boards/".into();
        Address { base, board: BoardId([1; 12]), key: Key([2; 16]), place }
    }

    #[test]
    fn a_link_under_a_sub_path_reads_back() {
        let place = Place { centre: Point::new(-1e9, 12.5), zoom: 8.0 };
        for address in [address(None), address(Some(place))] {
            assert_eq!(Route::parse(&address.to_string()), Route::Board(address));
        }
    }

    #[test]
    fn a_place_is_written_within_a_pixel_and_no_longer() {
        let at = |zoom| Place { centre: Point::new(1_000_000_000.123_456, -0.001), zoom };
        assert_eq!(at(1.0).to_string(), "1000000000,0,1");
        assert_eq!(at(31.123_456).to_string(), "1000000000.12,0,31.12");
        assert_eq!(at(0.000_012_345_67).to_string(), "1000000000,0,0.00001235");
    }

    #[test]
    fn a_link_survives_what_mail_programs_do_to_it() {
        let link = address(None).to_string().replace('#', "/?source=mail#") + "&at=5%2C6%2C2";
        let place = Place { centre: Point::new(5.0, 6.0), zoom: 2.0 };
        assert_eq!(Route::parse(&link), Route::Board(address(Some(place))));
    }

    #[test]
    fn a_bad_place_is_ignored_and_a_bad_key_is_not() {
        let link = address(None).to_string();
        for place in ["1,2", "1,2,0", "NaN,0,1", "1,2,3,4", ""] {
            assert_eq!(Route::parse(&format!("{link}&at={place}")), Route::Board(address(None)));
        }
        assert_eq!(Route::parse(&link[..link.len() - 3]), Route::Keyless);
        assert_eq!(Route::parse("http://campus.test/b/short"), Route::Unknown);
        assert_eq!(Route::parse("http://campus.test/"), Route::Home);
    }
}
