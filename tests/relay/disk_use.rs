//! No operation needs disk out of proportion, or holds up other boards.
