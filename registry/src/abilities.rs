//! What a skill needs and can do, beside its inputs and outputs. The validator, the runner and Temporal read these
//! declarations, so none of them has to know the skill's protocol.

use std::time::Duration;

#[derive(Clone, Copy, Debug, Default)]
pub struct Abilities {
    /// Whether it uses something that stays open between the steps of a case, such as a page or a stream. All such steps of
    /// a case must run in one process.
    pub keeps_state: bool,
    pub order: Order,
    /// Whether it can have effects that no recorded exchange shows.
    pub acts_unseen: bool,
    /// Whether a step can choose an identity for it although it is no plain request.
    pub takes_identity: bool,
    /// For how long the runner calls it again while it answers "not yet" or an assert on its output does not hold.
    pub looks_again_for: Option<Duration>,
    /// Whether its step counts as an assert, because it fails unless what the step describes happens.
    pub is_a_check: bool,
    /// Whether it works on web pages, so that the page library and screenshots apply to it.
    pub drives_pages: bool,
    /// Whether its refusals have names such as `NOT_FOUND`. See [`NAMED_STATUSES`].
    pub names_statuses: bool,
}

/// Which earlier steps a step waits for, when its plan does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Order {
    /// A write waits for every earlier step, and a read waits for every earlier write.
    #[default]
    ByEffect,
    /// The step also waits for the earlier steps that have this order.
    InTurn,
    /// The step is ordered like a write, even if it only reads.
    Alone,
}

/// gRPC's statuses in the order of their numbers, each with the HTTP status that stands for it. Retries, logins and
/// clean-up decide by the HTTP status, so they treat every protocol alike.
pub const NAMED_STATUSES: [(&str, u16); 17] = [
    ("OK", 200),
    ("CANCELLED", 499),
    ("UNKNOWN", 500),
    ("INVALID_ARGUMENT", 400),
    ("DEADLINE_EXCEEDED", 504),
    ("NOT_FOUND", 404),
    ("ALREADY_EXISTS", 409),
    ("PERMISSION_DENIED", 403),
    ("RESOURCE_EXHAUSTED", 429),
    ("FAILED_PRECONDITION", 400),
    ("ABORTED", 409),
    ("OUT_OF_RANGE", 400),
    ("UNIMPLEMENTED", 501),
    ("INTERNAL", 500),
    ("UNAVAILABLE", 503),
    ("DATA_LOSS", 500),
    ("UNAUTHENTICATED", 401),
];

/// The HTTP status that stands for the refusal of this name.
pub fn refusal_named(name: &str) -> Option<u16> {
    NAMED_STATUSES[1..].iter().find(|(own, _)| *own == name).map(|(_, status)| *status)
}
