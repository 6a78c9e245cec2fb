//! A user's project: its configuration, its catalogue and its plan files.
//!
//! [`Project::open`] reads `skillflow.toml` (`config.rs`), sets up its services, and assembles and corrects the catalogue
//! (`skills/`). [`Project::suite`] validates plan files and selects their cases, which gives a [`Suite`] that is ready to run.
//! This crate also owns the files under `.skillflow/`, and the logic of `init` and `doctor`.

mod adapters;
mod answers;
#[cfg_attr(not(feature = "browser"), path = "no_browsers.rs")]
mod browsers;
mod call;
mod config;
mod coverage;
#[cfg_attr(not(feature = "sql"), path = "no_databases.rs")]
mod databases;
#[cfg(feature = "demo")]
mod demo;
mod doctor;
mod env_file;
mod environment;
mod error;
mod files;
mod formula;
mod history;
mod identities;
pub mod init;
mod journal;
mod lock;
mod markup;
mod model;
mod output_file;
mod pages;
mod planning;
mod profile;
mod project;
mod replies;
mod safe_reads;
mod saved;
mod schemas;
mod services;
mod settings;
mod sheets;
mod skills;
mod sources;
mod suite;
mod temporal;
mod text_file;
mod typed_secrets;
mod waiting;
mod webhook;

pub use call::CALL_OUTPUT;
pub use coverage::{Coverage, Share, Untouched};
pub use doctor::{Finding, Health};
pub use env_file::{EnvFile, variable as environment_variable, with_env_file_ignored};
pub use error::ProjectError;
pub use files::{read_plan, read_plans, save_plan, save_plan_from};
pub use history::{History, Outline, Passed, RenamedSecrets, Surroundings, outline, page_pattern};
pub use journal::Unfinished;
pub use lock::Lock;
pub use model::ModelChoice;
pub use output_file::OutputFile;
pub use pages::{Capture, Capturing};
pub use profile::Profile;
pub use project::{Options, Project};
pub use schemas::config_schema;
pub use settings::ChatSettings;
pub use sheets::KnownSheet;
pub use suite::{Case, ListedPlan, LoggedRun, Notebook, RunLog, Selection, Suite};
pub use temporal::TemporalSettings;
pub use text_file::{read_json, read_text};
pub use waiting::Waiting;
pub use webhook::Webhook;

// Nothing names this crate when the demo is off, and the linker would drop its skills.
use skillflow_skills as _;
