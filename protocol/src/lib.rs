//! Quadboard's ordering, state and region logic, without I/O.
