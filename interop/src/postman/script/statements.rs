//! Statements other than loops.

use std::rc::Rc;

use super::Script;
use super::guards::Exit;
use super::syntax::Syntax;
use super::value::{Js, Scope};
use crate::term::Term;

impl Script<'_> {
    pub(super) fn function_body(&mut self, body: &Rc<Syntax>, scope: &Rc<Scope>) {
        self.hoist(body, scope);
        self.block(&body.children, scope);
    }

    /// A `var` belongs to the whole function, wherever it is declared.
    pub(super) fn hoist(&mut self, node: &Syntax, scope: &Rc<Scope>) {
        for child in node.children.iter().filter(|child| !child.is_a_function()) {
            if child.kind == "variable_declaration" {
                for name in
                    child.children.iter().filter_map(|own| own.field("name")).filter(|own| own.kind == "identifier")
                {
                    let cell = self.cell(Js::undefined());
                    scope.names.borrow_mut().entry(name.text().to_owned()).or_insert(cell);
                }
            } else if child.kind.ends_with("statement")
                || ["statement_block", "else_clause", "catch_clause"].contains(&&*child.kind)
                || child.kind.starts_with("switch_")
            {
                self.hoist(child, scope);
            }
        }
    }

    pub(super) fn block(&mut self, statements: &[Rc<Syntax>], scope: &Rc<Scope>) {
        for function in statements.iter().filter(|own| own.kind == "function_declaration") {
            self.declare(function.field_text("name"), Js::Function(Rc::clone(function), Rc::clone(scope)), scope);
        }
        statements.iter().for_each(|statement| self.statement(statement, scope));
    }

    pub(super) fn optional_statement(&mut self, node: Option<&Rc<Syntax>>, scope: &Rc<Scope>) {
        node.into_iter().for_each(|node| self.statement(node, scope));
    }

    pub(super) fn statement(&mut self, node: &Rc<Syntax>, scope: &Rc<Scope>) {
        if self.is_dead() || !self.spend(1) {
            return;
        }
        let outer = self.statement.replace(Rc::clone(node));
        match node.kind.as_str() {
            "expression_statement" => drop(self.optional(node.children.first(), scope)),
            "variable_declaration" | "lexical_declaration" => self.declaration(node, scope),
            "statement_block" | "else_clause" | "finally_clause" => self.block(&node.children, &Scope::inside(scope)),
            "if_statement" => {
                let condition = self.condition(node.field("condition"), scope);
                self.branches(condition, |script, is_true| {
                    script.optional_statement(node.field(if is_true { "consequence" } else { "alternative" }), scope);
                });
            }
            "switch_statement" => self.switch(node, scope),
            "try_statement" => self.try_statement(node, scope),
            "for_statement" | "while_statement" | "do_statement" => self.counting_loop(node, &Scope::inside(scope)),
            "for_in_statement" => self.loop_over(node, scope),
            "return_statement" => {
                let value = self.optional(node.children.first(), scope);
                let from = self.calls.last().map_or(0, |(_, guards)| *guards);
                self.returned = Js::either(self.guards[from..].to_vec(), value, self.returned.clone()).bounded();
                self.exit(Exit::Return);
            }
            "throw_statement" => {
                self.check(false.into());
            }
            "break_statement" if node.children.is_empty() => self.exit(Exit::Break),
            "continue_statement" if node.children.is_empty() => self.exit(Exit::Continue),
            "function_declaration" | "empty_statement" | "debugger_statement" => {}
            other => self.leave_all(node.text(), &format!("a {} is not translated", other.replace('_', " "))),
        }
        self.statement = outer;
    }

    pub(super) fn condition(&mut self, node: Option<&Rc<Syntax>>, scope: &Rc<Scope>) -> Term {
        let value = self.optional(node, scope);
        self.truthy(&value)
    }

    fn declaration(&mut self, node: &Syntax, scope: &Rc<Scope>) {
        for declarator in node.children.iter().filter(|own| own.kind == "variable_declarator") {
            let (Some(name), value) = (declarator.field("name"), declarator.field("value")) else { continue };
            if node.kind == "lexical_declaration" || name.kind != "identifier" {
                let value = self.optional(value, scope);
                self.bind(name, value, scope);
            } else if value.is_some() {
                let value = self.optional(value, scope);
                self.assign(name, value, scope);
            }
        }
    }

    fn switch(&mut self, node: &Syntax, scope: &Rc<Scope>) {
        let (subject, cases) = (self.optional(node.field("value"), scope), node.field("body"));
        let cases = cases.map_or(&[][..], |body| &body.children);
        let tests = Vec::from_iter(cases.iter().map(|case| {
            let value = self.expression(case.field("value")?, scope);
            Some(self.strictly_equal(&subject, &value))
        }));
        let is_default = Term::any_of(tests.iter().flatten().cloned()).not();
        // A case also runs if the one before it did and has no `break`.
        self.within(&[Exit::Break], |script| {
            let mut is_reached = Term::from(false);
            for (case, test) in cases.iter().zip(tests) {
                is_reached = is_reached.or(test.unwrap_or(is_default.clone()));
                let statements = Vec::from_iter(case.children_but("value").cloned());
                let ends = statements.last().is_some_and(|last| last.kind == "break_statement");
                script.branches(is_reached.clone(), |script, runs| {
                    if runs {
                        script.block(&statements[..statements.len() - usize::from(ends)], scope);
                    }
                });
                is_reached = if ends { false.into() } else { is_reached };
            }
        });
    }

    fn try_statement(&mut self, node: &Syntax, scope: &Rc<Scope>) {
        let handler = node.field("handler");
        let (was_in_try, guards) = (self.is_in_try, self.guards.len());
        self.is_in_try |= handler.is_some();
        let thrown = self.within(if handler.is_some() { &[Exit::Throw] } else { &[] }, |script| {
            let first = script.exits.len();
            script.optional_statement(node.field("body"), scope);
            let throws = script.exits[first..].iter().filter(|(exit, _)| *exit == Exit::Throw);
            // The last guard of a throw is its cause, and the earlier ones often only rule out the earlier throws.
            throws.fold(Term::from(false), |earlier, (_, taken)| {
                let ruled_out = earlier.clone().not().conjuncts();
                earlier.or(Term::all(taken.iter().skip(guards).filter(|own| !ruled_out.contains(own)).cloned()))
            })
        });
        self.is_in_try = was_in_try;
        if let Some(handler) = handler {
            self.branches(thrown, |script, is_thrown| {
                if is_thrown {
                    let scope = Scope::inside(scope);
                    script.declare(
                        handler.field_text("parameter"),
                        Js::unknown("it uses an error that it caught"),
                        &scope,
                    );
                    script.optional_statement(handler.field("body"), &scope);
                }
            });
        }
        // `finally` also runs after an exit, which the guards from here on rule out.
        if let Some(finalizer) = node.field("finalizer") {
            let later = self.guards.split_off(guards);
            self.within(&[], |script| script.statement(finalizer, scope));
            later.into_iter().for_each(|guard| self.add_guard(guard));
        }
    }
}
