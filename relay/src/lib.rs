//! A shared whiteboard for a lecture hall, a team or a campus, hosted with one binary.
