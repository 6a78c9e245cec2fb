//! Web pages as data: their controls, how a step names one, and what a page looked like.

mod control;
mod handover;
mod library;
mod snapshot;
mod wording;

pub use self::control::{Control, Locator, Retarget, Sighting};
pub use self::handover::{Cookie, Login};
pub use self::library::Page;
pub use self::snapshot::{PageRequest, Snapshot, Witness};
pub use self::wording::Wording;

pub const WEB_OPEN: &str = "web_open";
pub const WEB_ACTION: &str = "web_action";
pub const WEB_READ: &str = "web_read";
