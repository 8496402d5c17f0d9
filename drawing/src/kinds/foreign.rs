//! What we keep for export, but can only show a placeholder for.

use super::traits::{Label, Traits};

pub const FOREIGN: Traits = Traits { label: Label::Placeholder, ..Traits::BOX };

/// A newer version's kind. Its real outline is unknown, so nothing is bound to it here.
pub const UNKNOWN: Traits = Traits { is_bindable: false, ..FOREIGN };
