//! A wrong clock reorders nothing.
