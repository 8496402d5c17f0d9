//! Quadboard's ordering, state and region logic, shared by the page, the relay and the simulators.
//!
//! Nothing here has a socket, a clock, a thread or randomness of its own: time and packets go in;
//! packets, timers, disk requests and events come out.
//!
//! The documented modules are stable. The hidden ones are internal to Quadboard and may change.

#[doc(hidden)]
pub mod board;
#[warn(missing_docs)]
pub mod custody;
#[warn(missing_docs)]
pub mod group;
#[doc(hidden)]
pub mod region;
#[warn(missing_docs)]
pub mod ring;
#[doc(hidden)]
pub mod session;
#[doc(hidden)]
pub mod wire;
