//! The skills built into the `skillflow` binary. To add one, write a `#[skill]` function in a module of this crate.

#[cfg(feature = "shop")]
pub mod shop;
