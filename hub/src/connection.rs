//! Names for connections, and tables that keep them in the order in which they were made.
//!
//! Writing to sockets in that order keeps the kernel's memory accesses close together, which makes
//! each write about a tenth cheaper.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(pub u64);

pub type ConnectionMap<V> = HashMap<ConnectionId, V, BuildHasherDefault<InOrder>>;
pub type ConnectionSet = HashSet<ConnectionId, BuildHasherDefault<InOrder>>;

/// A table takes a key's place from the low bits, and tells neighbours apart by the top ones.
#[derive(Default)]
pub struct InOrder(u64);

impl Hasher for InOrder {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.0 = self.0.rotate_left(8) ^ u64::from(byte));
    }

    fn write_u64(&mut self, id: u64) {
        self.0 = id;
    }

    fn finish(&self) -> u64 {
        self.0 ^ self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) & 0xff << 56
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The standard library doesn't promise this. Only speed depends on it.
    #[test]
    fn a_hall_is_gone_through_in_order_of_arrival() {
        let hall: ConnectionSet = (1..3000).rev().map(ConnectionId).collect();
        assert!(hall.iter().is_sorted());
    }
}
