//! Two things that need no person: [`suite`] writes first plans from a catalogue, and [`strength`] measures what the checks
//! of any plan would miss.

mod fields;
pub mod strength;
pub mod suite;
