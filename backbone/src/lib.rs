//! The UDP driver for Quadboard's token ring.
