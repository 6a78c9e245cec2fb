//! The checks of a plan. [`Validator`] is the only maker of a [`ValidPlan`].

mod check;
mod diagnostic;
mod documents;
pub mod limits;
mod matrix;
mod plan;
mod portable;
mod source;
pub mod table;
mod value;
mod variables;

pub use check::{Identities, Validator, is_sub_plan};
pub use diagnostic::{Code, Diagnostic, Invalid};
pub use documents::Files;
pub use matrix::Sampling;
pub use plan::{Assert, Check, Claim, ExpectError, Group, Origin, Plan, Refusal, Retry, Step, Until, ValidPlan};
pub use portable::Portable;
pub use skillflow_plan::{Of, Op, Pages, Status};
pub use skillflow_registry::plain;
pub use value::compare::{Difference, compare_numbers, difference, even_null, missing_from};
pub use value::expression::Expression;
pub use value::filters::{Probe, Question};
pub use value::order::{order, order_to_written};
pub use value::path::Path;
pub use value::pointless::holds_for_anything;
pub use value::template::{RESERVED_NAMES, ROUND, Scope, Template};
pub use variables::{TYPED_SECRET, Variables};
