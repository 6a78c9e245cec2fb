//! The stock binary, on the demo shop.
#![recursion_limit = "256"]

mod commands;
mod configuration;
mod diagnostics;
mod model;
mod sentences;
#[path = "../support/mod.rs"]
mod support;

use support::Sandbox;

const SNAPSHOTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/snapshots");
const HEADLINE: &str =
    "log in by email, pick a VIP product, add it to the cart, order, pay with balance, check the order status is PAID";

fn skillflow() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_skillflow"))
}
