//! What an expression claims, as far as it matters for whether the expression could be false.

use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, IdedExpr, LiteralValue, operators};

use super::cel_functions::text_operator;
use super::expression::{Bound, Chain, EVERY_ITEM, is_all, read, selection};
use super::pointless::holds_for_anything;

#[derive(Clone, Debug, Default)]
pub struct Claims {
    /// The lists of which one more item could make the expression false, apart from those that it only counts.
    pub whole_lists: Vec<Chain>,
    /// The lists whose size it limits from above.
    pub counted_lists: Vec<Chain>,
    /// The fields that it tests with `has` or `in`.
    pub presence_tests: Vec<Chain>,
    /// The text between its quotes.
    pub(crate) texts: Vec<String>,
    /// Describes a part of it that is true whatever the service answers.
    pub(crate) always_true: Option<&'static str>,
}

impl Claims {
    pub(super) fn of(tree: &IdedExpr) -> Self {
        let mut claims = Self::default();
        claims.walk(tree, true, &mut Vec::new());
        claims
    }

    /// `more_is_safe` says that further items in a list could only help the whole expression to be true.
    fn walk(&mut self, node: &IdedExpr, more_is_safe: bool, bound: &mut Bound) {
        match &node.expr {
            Expr::Literal(LiteralValue::String(text)) => self.texts.push(text.to_string()),
            Expr::Select(select) if select.test && selection(node).is_some() => {
                self.presence_tests.extend(read(node, bound))
            }
            // A field of one item that was found does not depend on the later items.
            Expr::Select(select) => self.walk(&select.operand, true, bound),
            Expr::List(list) => list.elements.iter().for_each(|item| self.walk(item, false, bound)),
            Expr::Call(call) => self.call(call, more_is_safe, bound),
            Expr::Comprehension(each) => self.each(each, more_is_safe, bound),
            _ => {}
        }
    }

    fn call(&mut self, call: &CallExpr, more_is_safe: bool, bound: &mut Bound) {
        let operands: Vec<_> = call.target.as_deref().into_iter().chain(&call.args).collect();
        self.always_true = self.always_true.or_else(|| always_true(&call.func_name, &operands));
        if let (operators::IN, [name, holder]) = (call.func_name.as_str(), &operands[..])
            && let Expr::Literal(LiteralValue::String(name)) = &name.expr
        {
            self.presence_tests.extend(read(holder, bound).map(|chain| [chain, vec![name.to_string()]].concat()));
        }
        match (call.func_name.as_str(), &operands[..]) {
            (operators::IN, [_, list]) if !more_is_safe => self.whole_lists.extend(source(list, bound)),
            ("sum" | "min" | "max" | "join" | "sort" | "distinct" | "reverse" | "flatten", [list, ..]) => {
                self.whole_lists.extend(source(list, bound))
            }
            ("size", [list]) if !more_is_safe => self.counted_lists.extend(source(list, bound)),
            _ => {}
        }
        for (at, operand) in operands.into_iter().enumerate() {
            let is_safe = match call.func_name.as_str() {
                operators::LOGICAL_AND | operators::LOGICAL_OR | operators::IN | "size" => more_is_safe,
                operators::GREATER | operators::GREATER_EQUALS => more_is_safe && at == 0,
                operators::LESS | operators::LESS_EQUALS => more_is_safe && at == 1,
                name => name == operators::INDEX,
            };
            self.walk(operand, is_safe, bound);
        }
    }

    fn each(&mut self, each: &ComprehensionExpr, more_is_safe: bool, bound: &mut Bound) {
        let is_a_map = matches!(&each.loop_step.expr, Expr::Call(step) if step.func_name == operators::ADD);
        let is_exists_one = matches!(each.accu_init.expr, Expr::Literal(LiteralValue::Int(_)));
        if is_all(each) || is_exists_one || !more_is_safe && !is_a_map {
            self.whole_lists.extend(source(&each.iter_range, bound));
        }
        // Only `sortBy` starts from a list that was read.
        self.whole_lists.extend(source(&each.accu_init, bound));
        self.walk(&each.accu_init, false, bound);
        self.walk(&each.iter_range, more_is_safe, bound);
        let items = read(&each.iter_range, bound).map(|list| [list, vec![EVERY_ITEM.into()]].concat());
        bound.extend([(each.iter_var.clone(), items), (each.accu_var.clone(), None)]);
        self.walk(&each.loop_step, more_is_safe, bound);
        bound.truncate(bound.len() - 2);
    }
}

/// The list that a node is, or that it filters or maps.
fn source(node: &IdedExpr, bound: &Bound) -> Option<Chain> {
    if let Expr::Comprehension(each) = &node.expr { source(&each.iter_range, bound) } else { read(node, bound) }
}

/// For `a.b != 1`, gives the names and the literal.
fn unequal(node: &IdedExpr) -> Option<(Chain, &LiteralValue)> {
    let Expr::Call(call) = &node.expr else { return None };
    match (call.func_name.as_str(), &call.args[..]) {
        (operators::NOT_EQUALS, [left, IdedExpr { expr: Expr::Literal(literal), .. }]) => {
            Some((selection(left)?, literal))
        }
        _ => None,
    }
}

fn always_true(function: &str, operands: &[&IdedExpr]) -> Option<&'static str> {
    let is_a_size = |node: &IdedExpr| matches!(&node.expr, Expr::Call(call) if call.func_name == "size");
    let integer =
        |node: &IdedExpr| if let Expr::Literal(LiteralValue::Int(number)) = &node.expr { Some(**number) } else { None };
    let is_true = |node: &IdedExpr| matches!(&node.expr, Expr::Literal(LiteralValue::Boolean(flag)) if **flag);
    let is_at_least = |size, least, slack: i64| is_a_size(size) && integer(least).is_some_and(|least| least <= -slack);
    match (function, operands) {
        (operators::LOGICAL_OR, [left, right]) if is_true(left) || is_true(right) => Some("`|| true` always holds"),
        (operators::LOGICAL_OR, [left, right])
            if unequal(left).zip(unequal(right)).is_some_and(|(one, other)| one.0 == other.0 && one.1 != other.1) =>
        {
            Some("any value differs from one of two others, so `||` should be `&&`")
        }
        (operators::GREATER_EQUALS, [size, least]) | (operators::LESS_EQUALS, [least, size])
            if is_at_least(size, least, 0) =>
        {
            Some("a size is never negative")
        }
        (operators::GREATER, [size, least]) | (operators::LESS, [least, size]) if is_at_least(size, least, 1) => {
            Some("a size is never negative")
        }
        (_, [_, IdedExpr { expr: Expr::Literal(LiteralValue::String(text)), .. }]) => {
            holds_for_anything(text_operator(function)?, &text.to_string().into())
                .then_some("any text meets this pattern")
        }
        _ => None,
    }
}
