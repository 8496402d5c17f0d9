//! What the load generator needs to know about a server, ours or a peer's.

use crate::ink::Point;
use crate::plan::Plan;
use crate::socket::Address;
use anyhow::Result;
use protocol::region::Bounds;
use serde::Deserialize;
use std::time::Duration;

/// Gives the frames that a writer sends at a tick. It is called for each tick in turn.
pub type Pen<'a> = Box<dyn FnMut(usize) -> Vec<u8> + 'a>;
/// Is shown a newcomer's messages in turn, and says when the board is open.
pub type Welcome = Box<dyn FnMut(&[u8]) -> Result<bool>>;
/// The messages that a probe received, each with its time.
pub type Recording = Vec<(Duration, Vec<u8>)>;

/// Points of a stroke, from number `first` on, that came in one of a recording's messages.
#[derive(Deserialize)]
pub struct Sighting {
    pub message: usize,
    pub writer: usize,
    pub stroke: usize,
    pub first: usize,
    pub points: Vec<Point>,
    /// It came as the stroke to keep, and not as live ink.
    pub finished: bool,
}

/// What it took to open a board, and the strokes that start in the first screen.
#[derive(Deserialize)]
pub struct Opening {
    pub bytes: u64,
    pub ms: f64,
    /// Each as x, y, x, y...
    pub strokes: Vec<Vec<f64>>,
}

pub trait Server {
    fn pid(&self) -> u32;

    /// Where its WebSocket is.
    fn address(&self) -> Address;

    /// The frames that open the board for one person.
    fn greeting(&self, person: usize, screen: Bounds) -> (Vec<u8>, Welcome);

    fn pens<'a>(&self, plan: &'a Plan) -> Result<Vec<Pen<'a>>>;

    fn read(&self, plan: &Plan, recordings: &[Recording]) -> Result<Vec<Vec<Sighting>>>;

    fn open(&self, screen: Bounds) -> Result<Opening>;

    /// How many bytes of ink it chose not to send.
    fn dropped_bytes(&self) -> Result<u64> {
        Ok(0)
    }

    /// How many of a run's finished strokes it failed to store, if it stores any.
    fn lost_strokes(&self, _: &Plan) -> Result<usize> {
        Ok(0)
    }
}
