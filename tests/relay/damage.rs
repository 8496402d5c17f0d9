//! Damage is noticed, never served or copied, and mended from a healthy keeper.
