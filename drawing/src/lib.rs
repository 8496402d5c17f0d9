//! What board objects look like, and their file formats.
