//! Quadboard's page.
