//! A relay that is behind, full or out of reach never passes for current.
