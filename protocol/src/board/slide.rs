//! The registers that make frames a deck, and the paper of a slide or a board.

use super::register::{flag_register, packed_register};
use super::style::Color;
use serde::{Deserialize, Serialize};

/// Slides go in rising order of this. Those without one come last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rank(pub u64);
packed_register!(Rank);

flag_register! {
    /// Paging passes over this slide.
    Skipped
}

flag_register! {
    /// This frame only holds things together.
    NotASlide
}

flag_register! {
    /// This frame cuts the pictures and shapes in it at its edge.
    Clips
}

flag_register! {
    /// Relays let only an owner write to the object. It goes with `Locked`, which older pages know.
    OwnerLocked
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "u8", into = "u8")]
pub enum Ruling {
    #[default]
    Plain = 0,
    Ruled = 1,
    Squared = 2,
    Dotted = 3,
}

/// A newer version's ruling shows as plain.
impl From<u8> for Ruling {
    fn from(number: u8) -> Self {
        match number {
            1 => Self::Ruled,
            2 => Self::Squared,
            3 => Self::Dotted,
            _ => Self::Plain,
        }
    }
}

impl From<Ruling> for u8 {
    fn from(ruling: Ruling) -> Self {
        ruling as Self
    }
}

/// On a frame, or on the board's own record. A frame without one shows the board's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Paper {
    pub ruling: Ruling,
    pub color: Color,
}
packed_register!(Paper, valid: |paper| paper.is_pale());

impl Default for Paper {
    fn default() -> Self {
        Self { ruling: Ruling::Plain, color: Color(0xffff_ffff) }
    }
}

impl Paper {
    /// Only pale paper is allowed, since any other could hide all that is written on it.
    pub fn is_pale(self) -> bool {
        let [red, green, blue, alpha] = self.color.rgba();
        alpha == 0xff && red.min(green).min(blue) >= 0xc0
    }
}
