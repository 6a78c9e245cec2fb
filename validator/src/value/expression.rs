//! CEL expressions over the names that references read.

use std::sync::Arc;

use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedExpr, ListExpr, LiteralValue, operators};
use cel::objects::Key;
use cel::{ExecutionError, Value as Cel};
use serde_json::{Number, Value};

use super::cel_functions::{self, EACH, EACH_OF_SOME, OWN_OPERATORS, TELLING, text_operator};
use super::cel_input::{Copier, Need};
use super::cel_library::{self, LIBRARY};
use super::claims::Claims;
use super::template::Scope;
use crate::{Path, limits};

/// Unoptimised, cel's parser overflows a thread's usual stack on a dozen nested brackets.
const STACK_BYTES: usize = 128 << 20;
const TYPE_NAMES: [&str; 10] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];

#[derive(Clone, Debug)]
pub struct Expression {
    source: String,
    tree: Arc<IdedExpr>,
    uses: Uses,
    claims: Arc<Claims>,
}

/// A name followed by the fields that are selected in it. [`EVERY_ITEM`] stands for a loop's variable.
pub(super) type Chain = Vec<String>;

pub(crate) const EVERY_ITEM: &str = "*";

/// What an expression does that can be checked before it runs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Uses {
    pub reads: Vec<Chain>,
    /// The positions in `reads` of those that are only counted or looped over.
    pub shallow: Vec<usize>,
    /// The names that it uses and that are not among `reads`. A bare `list` may mean the type, or an output of that name.
    pub other_names: Vec<String>,
    /// The two sides of each `==`, `!=` and `in`, where both are plain.
    pub equations: Vec<(Chain, Operand)>,
    pub functions: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum Operand {
    Read(Chain),
    Literal(Value),
}

/// Loop variables, and what each goes through where that is plain.
pub(super) type Bound = Vec<(String, Option<Chain>)>;

impl Expression {
    pub fn parse(source: &str) -> Result<Self, String> {
        super::check_size(source, limits::EXPRESSION_NESTING)?;
        stacker::grow(STACK_BYTES, || {
            let program = LIBRARY.compile(source).map_err(|errors| match errors.errors.first() {
                Some(error) if error.msg.to_lowercase().contains("recursion") => {
                    "it has too many operators in a row".to_owned()
                }
                first => format!("it cannot be read at character {}", first.map_or(1, |error| error.pos.1)),
            })?;
            let (mut tree, mut uses) = (program.expression().clone(), Uses::default());
            let claims = Arc::new(Claims::of(&tree));
            adapt(&mut tree, &mut Vec::new(), &mut uses);
            match uses.functions.iter().find_map(|name| cel_library::unknown(name)) {
                Some(unknown) => Err(unknown),
                None => Ok(Self { source: source.to_owned(), tree: Arc::new(tree), uses, claims }),
            }
        })
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// Each name that it reads, followed by the fields that it selects there.
    pub fn reads(&self) -> &[Vec<String>] {
        &self.uses.reads
    }

    pub fn claims(&self) -> &Claims {
        &self.claims
    }

    /// Each value that it compares with a literal by `==`, `!=` or `in`, with that literal.
    pub fn compared_literals(&self) -> impl Iterator<Item = (&[String], &Value)> {
        self.uses.equations.iter().filter_map(|(chain, other)| match other {
            Operand::Literal(value) => Some((chain.as_slice(), value)),
            Operand::Read(_) => None,
        })
    }

    /// Each pair of values that it reads and compares by `==`, `!=` or `in`.
    pub fn compared_reads(&self) -> impl Iterator<Item = [&[String]; 2]> {
        self.uses.equations.iter().filter_map(|(chain, other)| match other {
            Operand::Read(other) => Some([chain.as_slice(), other]),
            Operand::Literal(_) => None,
        })
    }

    /// The path that one of its [`reads`](Self::reads) follows after its first name.
    pub fn path_of(chain: &[String]) -> Path {
        let hop = |path: Path, name: &String| if name == EVERY_ITEM { path.every_item() } else { path.join(name) };
        chain[1..].iter().fold(Path::root(), hop)
    }

    pub(crate) fn equations(&self) -> &[(Chain, Operand)] {
        &self.uses.equations
    }

    pub fn evaluate(&self, scope: &dyn Scope) -> Result<Value, String> {
        stacker::grow(STACK_BYTES, || {
            let mut context = cel_functions::context();
            let mut names: Vec<_> = self.uses.reads.iter().map(|chain| &chain[0]).collect();
            names.sort_unstable();
            names.dedup();
            let (mut copier, failed) = (Copier::default(), |cause| format!("`{}` failed: {cause}", self.source));
            for name in names {
                let reads = self.uses.reads.iter().enumerate().filter(|(_, chain)| chain[0] == *name);
                let mut needs: Vec<_> = reads
                    .map(|(at, chain)| Need { names: &chain[1..], is_shallow: self.uses.shallow.contains(&at) })
                    .collect();
                needs.extend(self.uses.other_names.contains(name).then_some(Need { names: &[], is_shallow: false }));
                context.add_variable_from_value(name, copier.copy(scope.get(name)?, &needs).map_err(failed)?);
            }
            let result = context.resolve(&self.tree).map_err(|error| explain(&error));
            result.and_then(|value| to_json(&value)).map_err(failed)
        })
    }
}

/// cel's own messages quote values, which may be secrets.
fn explain(error: &ExecutionError) -> String {
    match error {
        ExecutionError::FunctionError { function, message } if function.starts_with('@') => message.clone(),
        ExecutionError::FunctionError { function, .. } => format!("`{function}` cannot take that value"),
        ExecutionError::NoSuchKey(name) => format!("`{name}` is missing"),
        ExecutionError::UndeclaredReference(name) => format!("there is no function `{name}`"),
        ExecutionError::IndexOutOfBounds(_) => "an index is past the end of its list".into(),
        ExecutionError::NoSuchOverload(_) | ExecutionError::UnexpectedType { .. } => error.to_string(),
        _ => "an operator was given types that it cannot take".into(),
    }
}

/// Routes operators and loops through our functions, and notes what is read.
fn adapt(node: &mut IdedExpr, bound: &mut Bound, uses: &mut Uses) {
    if let Some(mut names) = selection(node) {
        return match read(node, bound) {
            Some(chain) => uses.reads.push(chain),
            None => uses.other_names.push(names.remove(0)),
        };
    }
    match &mut node.expr {
        Expr::Call(call) => adapt_call(call, node.id, bound, uses),
        Expr::Comprehension(each) => adapt_loop(each, bound, uses),
        Expr::Select(select) => adapt(&mut select.operand, bound, uses),
        Expr::List(list) => list.elements.iter_mut().for_each(|item| adapt(item, bound, uses)),
        Expr::Map(map) => {
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    adapt(&mut entry.key, bound, uses);
                    adapt(&mut entry.value, bound, uses);
                }
            }
        }
        _ => {}
    }
}

/// Adapts a call and its arguments. `id` is the id of the call's node.
fn adapt_call(call: &mut CallExpr, id: u64, bound: &mut Bound, uses: &mut Uses) {
    note_call(call, bound, uses);
    let accumulates =
        matches!(call.args.first(), Some(IdedExpr { expr: Expr::Ident(name), .. }) if name.starts_with('@'));
    if OWN_OPERATORS.contains(&call.func_name.as_str()) && !accumulates {
        call.func_name.insert(0, '@');
    }
    let adapt_inner = if call.func_name == "size" { adapt_shallow } else { adapt };
    call.target.as_deref_mut().into_iter().chain(&mut call.args).for_each(|inner| adapt_inner(inner, bound, uses));
    if call.func_name == cel_library::SORT_BY_KEYS {
        call.func_name = "sort".into();
    }
    if cel_library::OWN.contains(&call.func_name.as_str()) {
        // The arguments go as one list, so that a function can take any number of them.
        let target = call.target.take().map(|target| *target);
        let elements = target.into_iter().chain(std::mem::take(&mut call.args)).collect();
        call.args.push(IdedExpr { id, expr: Expr::List(ListExpr::new(elements)) });
        call.func_name.insert(0, '@');
    }
    if let (Some(_), Some(pattern)) = (text_operator(&call.func_name), call.args.last_mut()) {
        let function =
            IdedExpr { id: pattern.id, expr: Expr::Literal(LiteralValue::String(call.func_name.clone().into())) };
        let args = vec![function, std::mem::take(pattern)];
        pattern.expr = Expr::Call(CallExpr { func_name: TELLING.into(), target: None, args });
    }
}

/// Adapts the loop that a macro such as `all` or `map` expands to.
fn adapt_loop(each: &mut ComprehensionExpr, bound: &mut Bound, uses: &mut Uses) {
    let items = read(&each.iter_range, bound).map(|list| [list, vec![EVERY_ITEM.into()]].concat());
    adapt_shallow(&mut each.iter_range, bound, uses);
    // `sortBy` keeps its list in the accumulator, and sorts it in the result.
    adapt(&mut each.accu_init, bound, uses);

    let func_name = if is_all(each) { EACH_OF_SOME } else { EACH }.to_owned();
    let args = vec![std::mem::take(&mut each.iter_range)];
    each.iter_range.expr = Expr::Call(CallExpr { func_name, target: None, args });
    let outside = bound.len();
    bound.extend([(each.iter_var.clone(), items), (each.accu_var.clone(), None)]);
    adapt(&mut each.loop_step, bound, uses);
    adapt(&mut each.result, bound, uses);
    bound.truncate(outside);
}

/// Adapts a node whose items are only counted or looped over.
fn adapt_shallow(node: &mut IdedExpr, bound: &mut Bound, uses: &mut Uses) {
    uses.shallow.extend(read(node, bound).map(|_| uses.reads.len()));
    adapt(node, bound, uses);
}

/// Whether the loop is what the macro `all` expands to.
pub(super) fn is_all(each: &ComprehensionExpr) -> bool {
    matches!(&each.loop_step.expr, Expr::Call(step) if step.func_name == operators::LOGICAL_AND)
        && matches!(each.accu_init.expr, Expr::Literal(LiteralValue::Boolean(_)))
}

fn note_call(call: &CallExpr, bound: &Bound, uses: &mut Uses) {
    let sides: Vec<_> = match (call.func_name.as_str(), &call.args[..]) {
        (operators::EQUALS | operators::NOT_EQUALS, [left, right]) if selection(left).is_none() => vec![(right, left)],
        (operators::EQUALS | operators::NOT_EQUALS, [left, right]) => vec![(left, right)],
        (operators::IN, [left, IdedExpr { expr: Expr::List(list), .. }]) => {
            list.elements.iter().map(|item| (left, item)).collect()
        }
        (name, _) => return uses.functions.extend(name.starts_with(char::is_alphabetic).then(|| name.to_owned())),
    };
    let operand = |node: &IdedExpr| match &node.expr {
        Expr::Literal(LiteralValue::Null) => None,
        Expr::Literal(_) => to_json(&cel::Context::empty().resolve(node).ok()?).ok().map(Operand::Literal),
        _ => read(node, bound).map(Operand::Read),
    };
    let is_presence_test = |node: &IdedExpr| matches!(&node.expr, Expr::Select(select) if select.test);
    let plain = sides.into_iter().filter(|(left, right)| !is_presence_test(left) && !is_presence_test(right));
    uses.equations.extend(plain.filter_map(|(left, right)| read(left, bound).zip(operand(right))));
}

/// What the node reads from outside the expression, if it is only a selection.
pub(super) fn read(node: &IdedExpr, bound: &Bound) -> Option<Chain> {
    let chain = selection(node)?;
    match bound.iter().rfind(|(name, _)| *name == chain[0]) {
        Some((_, items)) => Some([items.as_deref()?, &chain[1..]].concat()),
        None => (chain.len() > 1 || !TYPE_NAMES.contains(&chain[0].as_str())).then_some(chain),
    }
}

/// `a.b.c` as its names.
pub(super) fn selection(node: &IdedExpr) -> Option<Chain> {
    match &node.expr {
        Expr::Ident(name) => Some(vec![name.clone()]),
        Expr::Select(select) => Some([selection(&select.operand)?, vec![select.field.clone()]].concat()),
        _ => None,
    }
}

pub(super) fn to_json(value: &Cel) -> Result<Value, String> {
    Ok(match value {
        Cel::Null => Value::Null,
        Cel::Bool(flag) => (*flag).into(),
        Cel::Int(number) => (*number).into(),
        Cel::UInt(number) => (*number).into(),
        Cel::Float(number) => Number::from_f64(*number).ok_or("the result is not a finite number")?.into(),
        Cel::String(text) => text.as_str().into(),
        Cel::Timestamp(time) => time.to_rfc3339().replace("+00:00", "Z").into(),
        Cel::List(items) => items.iter().map(to_json).collect::<Result<_, _>>()?,
        Cel::Map(fields) => {
            let field = |(key, field): (&Key, &Cel)| match key {
                Key::String(name) => Ok((name.to_string(), to_json(field)?)),
                _ => Err("the keys of an object are text".to_owned()),
            };
            let mut object: Value = fields.map.iter().map(field).collect::<Result<_, _>>()?;
            object.sort_all_objects();
            object
        }
        other => return Err(format!("a {} has no JSON form; convert it with string()", other.type_of())),
    })
}
