//! What this browser remembers: who its person is, their keys, their boards and their unsent work.

pub mod arrival;
pub mod database;
pub mod handover;
pub mod new_board;
pub mod person;
pub mod stored_keys;
