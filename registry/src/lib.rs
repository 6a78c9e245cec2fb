//! What a skill is: the trait, its schemas, the [`Context`] it calls through, and the [`Catalogue`] of them all.
//!
//! ```
//! use skillflow_registry::{Context, Result, data, entity, skill, testing};
//!
//! /// The number of an order.
//! #[entity]
//! struct OrderId(u64);
//!
//! #[data]
//! struct Order {
//!     status: String,
//! }
//!
//! /// Look up an order.
//! #[skill(service = "orders", read)]
//! async fn get_order(cx: &Context, order_id: OrderId) -> Result<Order> {
//!     cx.get("/orders/{id}").path("id", &order_id).fetch().await
//! }
//!
//! let service = testing::FakeService::new().reply(200, skillflow_registry::json!({"status": "PAID"}));
//! let order = testing::block_on(get_order(&service.context(), OrderId(7))).unwrap();
//! assert_eq!(order.status, "PAID");
//! assert_eq!(service.requests()[0].url.path(), "/orders/7");
//! ```

mod abilities;
mod adapter;
mod catalogue;
mod charset;
mod collect;
mod computed;
mod conformance;
mod context;
mod cookies;
mod credentials;
mod definitions;
mod entities;
mod envelope;
mod error;
mod exchange;
pub mod foreign;
pub mod formats;
mod function;
mod gate;
mod jars;
pub mod json;
mod kept;
pub mod light_thread;
pub mod page;
mod paging;
mod parameters;
mod path;
mod plain;
mod redirect;
mod request;
mod rule;
mod secrets;
mod service;
mod session;
mod shape;
mod skill;
mod spellings;
mod suggest;
mod terms;
pub mod testing;
mod transport;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use abilities::{Abilities, NAMED_STATUSES, Order, refusal_named};
pub use adapter::{Adapter, Change, EVERY_ROUTE, Move, is_slot, route_key, route_pattern, without_slot_names};
pub use catalogue::{Catalogue, CatalogueError, Lookup};
pub use collect::{registered_rules, registered_skills};
pub use computed::REQUEST_FIELDS;
pub use conformance::{Conformance, schema_breaks, schema_mistake};
pub use context::{Context, Notes};
pub use credentials::{Credentials, Grant, Grants, OAuth, says_caller_is_unknown, stated_lifetime};
pub use entities::{EACH_ITEM, Source, bare_type_name, thing_of};
pub use envelope::{HANDLES, envelope_content, naming_metadata, open_content};
pub use error::{Error, ErrorKind, Result};
pub use exchange::{Exchange, Reply};
pub use function::FunctionSkill;
pub use gate::Gate;
pub use jars::Cookies;
pub use json::SharedValue;
pub use kept::Kept;
pub use paging::{Asked, Paging, Unfinished, main_list, unfinished_lists};
pub use path::{path_value, percent_encode};
pub use plain::plain;
pub use request::RequestBuilder;
pub use rule::{Rule, RuleStep, Violation};
pub use secrets::{
    FOUND_ANYWHERE_CHARS, Learnt, MASK, Masker, is_secret_name, is_secret_pair, may_be_ordinary, says_who_logs_in,
};
pub use serde_json::{Value, json};
pub use service::{Formula, Identity, Service};
pub use session::Session;
pub use shape::{Choice, Field, JsonType, Shape};
pub use skill::{Effect, PlacedInput, RequestLayout, RetryRule, Skill, SkillSpec, SourceLine, Success};
pub use skillflow_macros::{data, entity, rule, skill};
pub use spellings::Spellings;
pub use suggest::{folded, is_a_slip, is_in, nearest};
pub use terms::{Terms, frames_a_request, header_map};
pub use transport::{Carrier, Request, Response, Transport, TransportError};

/// What the attributes expand to. Not a stable interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::collect::*;
    pub use crate::function::{Arguments, InputDecl, InputsBuilder, SkillInput, SkillOutput, SkillReturn};
    pub use crate::{FunctionSkill, Rule, SkillSpec, SourceLine, Success};
    pub use {schemars, serde, serde_json};
}

/// A skill that panics must not take the record of its requests with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
