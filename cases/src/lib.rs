//! Test cases as testers keep them. The written case is the source: its plan is derived from it, kept in step with it,
//! and its results are written back beside it.

mod answering;
mod case;
mod drafting;
mod import;
mod ledger;
mod limits;
mod outline;
mod queue;
mod read;
mod results;
mod shelf;

pub use case::{Case, Problem};
pub use drafting::Draft;
pub use import::{Asked, Choices, ImportError, Imported, Importer, State};
pub use ledger::{Ledger, Standing};
pub use limits::FILE_BYTES;
pub use queue::{Reason, Wait};
pub use read::{CaseFile, ReadOptions, read};
pub use results::{Results, Status};
pub use shelf::{Shelf, Shelved};
pub use skillflow_planner::{Round, Trial, Verdict};
