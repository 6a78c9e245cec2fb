//! The demo shop's skills. They are in the catalogue only under `--demo`.

pub mod account;
pub mod order;
pub mod payment;
pub mod product;

/// The module that these skills are declared in.
pub const MODULE: &str = module_path!();
