use serde::{Deserialize, Serialize};

/// A square of the world, by column and row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Region {
    /// Rises with x.
    pub column: i32,
    /// Rises with y.
    pub row: i32,
}

impl Region {
    /// The region whose corner is (0, 0), and the natural one for a world with only one.
    pub const ORIGIN: Self = Self { column: 0, row: 0 };

    /// The region that holds a point, where each is `cell_size` across.
    pub fn containing([x, y]: [i64; 2], cell_size: u32) -> Self {
        let index = |at: i64| {
            at.div_euclid(cell_size.max(1).into()).clamp(i32::MIN.into(), i32::MAX.into()) as i32
        };
        Self { column: index(x), row: index(y) }
    }

    /// How many levels up the quadtree the two share a cell.
    pub(super) fn levels_to(self, other: Self) -> u32 {
        i32::BITS - ((self.column ^ other.column) | (self.row ^ other.row)).leading_zeros()
    }

    pub(super) fn to_bytes(self) -> [u8; 8] {
        (u64::from(self.column as u32) << 32 | u64::from(self.row as u32)).to_be_bytes()
    }

    pub(super) fn from_bytes(bytes: [u8; 8]) -> Self {
        let both = u64::from_be_bytes(bytes);
        Self { column: (both >> 32) as i32, row: both as i32 }
    }
}
