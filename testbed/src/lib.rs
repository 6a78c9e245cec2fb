//! Skills as a user would write them, for what the demo shop is too well-behaved to show.

pub mod desk;
pub mod gateway;
pub mod probes;
