//! Images cost bounded memory, and a view link gets only what the board shows.
