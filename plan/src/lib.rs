//! The plan format as Rust types. A [`Plan`] has [`Step`]s and [`Assert`]s, exactly as they are written in its file.
//!
//! This crate reads and writes plans, edits a file without disturbing its layout (`text/`), gives the format's JSON Schema,
//! and says a plan in words (`read_back/`). It does not decide whether a plan is valid; the validator does.

mod check;
mod identity;
mod keys;
mod lenient;
mod op;
mod plan;
mod read_back;
mod schema;
mod secret_places;
mod source;
mod step;
mod text;
mod walk;

pub use check::{Assert, ExpectError, Of, REDIRECTS, Refusal, Retry, Status, Until};
pub use identity::{Basic, Identity};
pub use keys::keys_of;
pub use op::Op;
pub use plan::{Plan, Review};
pub use read_back::{Language, Line, LineKind, ReadBack};
pub use schema::plan_schema;
pub use secret_places::only_refers;
pub use source::{Source, SourceKind, Sources};
pub use step::{Capture, FromMatrix, Pages, ReplyPart, Step};
pub use text::document_text;
pub use walk::is_in_clean_up;
