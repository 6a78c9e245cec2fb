//! Calls of functions and methods.

use std::rc::Rc;

use skillflow_registry::is_in;

use super::Script;
use super::guards::Exit;
use super::syntax::Syntax;
use super::value::{Js, Scope};
use crate::draft::Role;
use crate::term::Term;

const MOST_NESTED_CALLS: usize = 24;
/// Methods that change the list or the date on which they are called.
const CHANGING_METHODS: &str = "push pop shift unshift splice sort reverse fill copyWithin setTime setDate setMonth setFullYear \
    setHours setMinutes setSeconds setMilliseconds setUTCDate setUTCMonth setUTCFullYear setUTCHours setUTCMinutes";

/// The argument at this position, or `undefined`.
pub(super) fn argument(arguments: &[Js], at: usize) -> Js {
    arguments.get(at).cloned().unwrap_or(Js::undefined())
}

impl Script<'_> {
    pub(super) fn call_expression(&mut self, node: &Syntax, scope: &Rc<Scope>) -> Js {
        let Some(callee) = node.field("function").or(node.field("constructor")) else { return Js::undefined() };
        let arguments = |script: &mut Self| {
            let nodes = node.field("arguments").map_or(&[][..], |own| &own.children);
            script.list(nodes, scope).unwrap_or(vec![Js::unknown("it spreads a response's list"); 3])
        };
        let Some(holder_node) = callee.field("object") else {
            let (function, arguments) = (self.expression(callee, scope), arguments(self));
            return match &function {
                Js::Host(name) if &**name == "eval" => self.eval(&argument(&arguments, 0), scope),
                Js::Function(..) if node.kind == "new_expression" => {
                    self.unseen("it constructs an object of its own", &arguments)
                }
                _ => self.call(&function, arguments),
            };
        };
        self.in_chain(callee, scope, &mut |script, holder| {
            let key = script.key_of(callee, scope);
            let (name, arguments) = (script.known_text(&key).unwrap_or_default(), arguments(script));
            if is_in(CHANGING_METHODS, &name) && !matches!(holder, Js::Array(_) | Js::Host(_) | Js::Object(_)) {
                script.forget(&holder, holder_node, scope);
                return script.opaque(&name, &arguments);
            }
            script.call_method(&holder, &name, arguments)
        })
    }

    fn call_method(&mut self, holder: &Js, name: &str, arguments: Vec<Js>) -> Js {
        match holder {
            Js::Assertion(assertion) => self.assertion_call(assertion, name, &arguments),
            Js::Response(step, path) => self.response_call(*step, path, name, &arguments),
            Js::Regex(..) | Js::Date(_) => self.text_method(holder, name, &arguments),
            Js::Host(path) if name == "hasOwnProperty" => self.host_call(&format!("{path}.has"), &arguments),
            Js::Host(_) | Js::Foreign(_) => {
                let function = self.member(holder, &Term::from(name).into());
                self.call(&function, arguments)
            }
            Js::Object(object) if object.fields.borrow().contains_key(name) => {
                let function = self.member(holder, &Term::from(name).into());
                self.call_on(&function, holder.clone(), arguments)
            }
            Js::Function(..) if name == "call" => {
                self.call_on(holder, argument(&arguments, 0), arguments.get(1..).unwrap_or_default().to_vec())
            }
            Js::Array(cell) if is_in(CHANGING_METHODS, name) => self.change_array(cell, name, &arguments),
            _ => self
                .array_method(holder, name, &arguments)
                .unwrap_or_else(|| self.text_method(holder, name, &arguments)),
        }
    }

    pub(super) fn call(&mut self, function: &Js, arguments: Vec<Js>) -> Js {
        self.call_on(function, Js::Foreign("this".into()), arguments)
    }

    fn call_on(&mut self, function: &Js, this: Js, arguments: Vec<Js>) -> Js {
        match function {
            _ if self.is_dead() => Js::undefined(),
            Js::Function(node, scope) => self.call_function(node, scope, this, &arguments),
            Js::Host(path) => self.host_call(path, &arguments),
            Js::Validator(schema) => self.fits(&argument(&arguments, 0), schema, true).into(),
            Js::Foreign(name) => {
                self.unseen(&format!("it calls `{name}`, which is not defined in these files"), &arguments)
            }
            Js::Either(choice) => self.choose(Term::all(choice.0.clone()), |script, is_first| {
                script.call_on(if is_first { &choice.1 } else { &choice.2 }, this.clone(), arguments.clone())
            }),
            _ => self.unseen("it calls a function that is not known", &arguments),
        }
    }

    fn call_function(&mut self, node: &Rc<Syntax>, outer: &Rc<Scope>, this: Js, arguments: &[Js]) -> Js {
        let earlier = self.calls.iter().find(|(own, _)| Rc::ptr_eq(own, node));
        if earlier.is_some_and(|(_, guards)| *guards < self.guards.len()) || self.calls.len() == MOST_NESTED_CALLS {
            return self.unseen("its function calls itself", &[]);
        }
        let scope = Scope::inside(outer);
        if node.kind != "arrow_function" {
            self.declare("this", this, &scope);
        }
        let parameters = node
            .field("parameters")
            .map_or(Vec::from_iter(node.field("parameter").cloned()), |own| own.children.clone());
        for (at, parameter) in parameters.iter().enumerate() {
            self.bind(parameter, argument(arguments, at), &scope);
        }
        let Some(body) = node.field("body") else { return Js::undefined() };
        self.calls.push((Rc::clone(node), self.guards.len()));
        let (outer_result, outer_statement) =
            (std::mem::replace(&mut self.returned, Js::undefined()), self.statement.clone());
        self.within(&[Exit::Return], |script| {
            if body.kind == "statement_block" {
                return script.function_body(body, &scope);
            }
            script.statement = Some(Rc::clone(body));
            script.returned = script.expression(body, &scope);
        });
        self.calls.pop();
        self.statement = outer_statement;
        std::mem::replace(&mut self.returned, outer_result).decided(&self.guard_facts(), &self.guards)
    }

    /// Collections share code by keeping it in a variable. It is read where it is evaluated, and not run.
    fn eval(&mut self, code: &Js, scope: &Rc<Scope>) -> Js {
        let program = match self.known_text(code) {
            Some(source) if self.calls.len() < MOST_NESTED_CALLS => self.run.syntax_of(&source).ok(),
            _ => None,
        };
        let Some(program) = program else {
            return self.unseen("it evaluates code that is not in these files", &[]);
        };
        let (last, earlier) = match program.children.split_last() {
            Some((last, earlier)) if last.kind == "expression_statement" => (Some(last), earlier),
            _ => (None, &program.children[..]),
        };
        self.calls.push((Rc::clone(&program), self.guards.len()));
        self.hoist(&program, scope);
        self.block(earlier, scope);
        let value = self.optional(last, scope);
        self.calls.pop();
        value
    }

    /// A call that may make checks, of which nothing can be seen. It counts as one that is not carried over.
    pub(super) fn unseen(&mut self, reason: &str, arguments: &[Js]) -> Js {
        self.claim(Term::unknown(reason), Role::Written, None);
        self.call_unfollowed(reason, arguments)
    }

    /// A call that makes no check itself, and whose result is not known.
    pub(super) fn opaque(&mut self, name: &str, arguments: &[Js]) -> Js {
        self.call_unfollowed(&format!("`{name}` is not translated"), arguments)
    }

    /// Reads the functions among the arguments, which are called at times and with values that are not known.
    pub(super) fn call_unfollowed(&mut self, reason: &str, arguments: &[Js]) -> Js {
        for function in arguments.iter().filter(|own| own.is_callable()) {
            self.unfollowed(reason, |script| drop(script.call(function, vec![Js::unknown(reason); 4])));
        }
        Js::unknown(reason)
    }
}
