//! What an admin does naturally works, or says why not.
