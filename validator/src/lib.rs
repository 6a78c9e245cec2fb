//! Checks a plan before it runs.
//!
//! A [`Validator`] reads a plan and gives either a [`ValidPlan`] for each of its cases, or [`Diagnostic`]s for all its
//! mistakes. Nothing else can make a `ValidPlan`, and the runner accepts nothing else. `check/` has the checks, and `value/`
//! has the references, paths and expressions, which the runner later resolves.

mod capture;
mod check;
mod diagnostic;
mod documents;
mod headers;
pub mod limits;
mod matrix;
mod plan;
mod portable;
mod source;
pub mod table;
mod value;
mod variables;

pub use capture::Capture;
pub use check::{Identities, IdentityFacts, Purpose, Validator, is_sub_plan};
pub use diagnostic::{Code, Diagnostic, Invalid};
pub use documents::Files;
pub use headers::{Headers, PlanIdentity};
pub use matrix::Sampling;
pub use plan::{
    Assert, Check, Claim, ExpectError, ExpectedRefusal, Group, Origin, Plan, Retry, Step, Until, ValidPlan,
};
pub use portable::Portable;
pub use skillflow_plan::{Of, Op, Pages, REDIRECTS, ReplyPart, Status};
pub use skillflow_registry::plain;
pub use value::compare::{Difference, compare_numbers, difference, even_null, missing_from};
pub use value::expression::Expression;
pub use value::filters::{Probe, Question};
pub use value::loose::{is_truthy, loosely_equal, to_number, to_text};
pub use value::order::{order, order_to_written};
pub use value::path::Path;
pub use value::pointless::holds_for_anything;
pub use value::random::{RANDOM, random_value};
pub use value::schema::flaw as schema_flaw;
pub use value::template::{RESERVED_NAMES, ROUND, Scope, Template};
pub use variables::{TYPED_SECRET, Variables};
