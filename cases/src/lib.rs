//! Test cases as testers keep them, in Excel, CSV, Gherkin or Markdown.
//!
//! [`read`] turns files into [`Case`]s. An [`Importer`] plans each case and saves its plan, and the [`Ledger`] knows which
//! plan belongs to which case and whether either has changed since. [`Results`] writes a run's verdicts into a copy of the
//! file. The written case is always the source, and its plan is derived from it.

mod answering;
mod case;
mod drafting;
mod import;
mod importer;
mod ledger;
mod limits;
mod outline;
mod queue;
mod read;
mod results;
mod shelf;

pub use case::{Case, Problem};
pub use drafting::Draft;
pub use import::{Imported, State};
pub use importer::{Asked, Choices, ImportError, Importer};
pub use ledger::{Ledger, Standing};
pub use limits::FILE_BYTES;
pub use queue::{Reason, Wait};
pub use read::{CaseFile, ReadOptions, read};
pub use results::{Results, Status};
pub use shelf::{Shelf, Shelved};
pub use skillflow_planner::{Round, Trial, Verdict};
