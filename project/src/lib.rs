//! A user's project: its configuration, its catalogue and its plan files.

mod config;
#[cfg(feature = "demo")]
mod demo;
mod error;
mod files;
mod model;
mod project;
mod services;

pub use error::ProjectError;
pub use files::save_plan;
pub use project::{Checked, Options, Project};

// Nothing names this crate when the demo is off, and the linker would drop its skills.
use skillflow_skills as _;
