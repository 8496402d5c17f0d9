//! The editor, driven by synthetic input.
