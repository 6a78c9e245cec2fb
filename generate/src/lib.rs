//! Writes tests and measures them, with no model and no sentences.
//!
//! [`suite`] writes a first set of plans from the catalogue. It builds each plan as a `Flow`, and learns from the service's
//! refusals where it may send requests. [`strength`] replays a passing plan on changed responses, and reports the changes
//! that its asserts would miss.

mod fields;
pub mod strength;
pub mod suite;
