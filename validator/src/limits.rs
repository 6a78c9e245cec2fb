//! How large a plan may be. Each is far above real use; past it, a plan is refused before any work.

use std::time::Duration;

pub const PLAN_BYTES: usize = 4 << 20;
pub const STEPS: usize = 1_000;
pub const ASSERTS: usize = 10_000;
/// The most rounds that one group with `repeat` may have.
pub const ROUNDS: usize = 100;
pub const NESTING: usize = 64;
/// The longest path or expression.
pub const FORMULA_CHARS: usize = 2_000;
/// The JSONPath parser takes exponential time on nested brackets that it goes on to refuse.
pub const PATH_NESTING: usize = 6;
pub const EXPRESSION_NESTING: usize = 32;
/// The list items that one evaluation of an expression may visit.
pub const EXPRESSION_ITEMS: usize = 100_000;
/// The values that one evaluation of an expression may read. It needs a copy of each.
pub const EXPRESSION_VALUES: usize = 1_000_000;
pub const FOR_EACH_ITEMS: usize = 10_000;
/// The most cases of one matrix.
pub const CASES: usize = 20_000;
/// The steps and asserts of all its cases.
pub const MATRIX_STEPS: usize = 400_000;
pub const AXES: usize = 20;
pub const EXCLUSIONS: usize = 1_000;
pub const SUB_PLAN_DEPTH: usize = 8;
pub const DURATION: Duration = Duration::from_secs(30 * 24 * 3600);
