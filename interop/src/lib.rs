//! Moves tests into skillflow and out of it.
//!
//! Each importer (`postman`, `traffic` for HAR, curl and recordings, and `arazzo`) reads its files into a `Draft` of
//! requests and checks, whose values are `Term`s. The module [`import`] then gives a draft its services, skills and
//! variables, validates its plans, and writes them. The module [`export`] goes the other way, from validated plans.

mod address;
mod arazzo;
mod body;
mod draft;
pub mod export;
mod files;
pub mod import;
mod limit;
mod names;
mod postman;
pub mod record;
mod term;
mod traffic;
