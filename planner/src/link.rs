//! Connects a sketch by rule: each input to the latest fitting entity, with missing producers added.

use heck::ToSnakeCase;
use serde_json::{Map, Value, json};
use skillflow_registry::{Effect, Field, thing_of};
use skillflow_validator::{Op, Path, RESERVED_NAMES, Validator};

use crate::placeholders::{entities_given, placeholder_of, placeholders};
use crate::sketch::{Action, Expectation, Question, QuestionKind, Sketch, choice_names};

/// Bounds the search where producers need each other.
const MAX_ADDED: usize = 12;

pub(crate) struct Linked {
    pub steps: Vec<Value>,
    pub asserts: Vec<Value>,
    pub finally: Vec<Value>,
    /// The positions of the steps that the sentence does not name.
    pub added: Vec<usize>,
    pub questions: Vec<Question>,
}

/// The step that made the latest one, or gave it a new name. A step that only hands an entity back is the last resort.
fn latest(entity: &str, before: &[Action]) -> Option<usize> {
    let made = before.iter().rposition(|action| action.skill.produces(entity) || action.renames(entity));
    made.or_else(|| before.iter().rposition(|action| action.skill.path_to(entity).is_some()))
}

/// The step that gives the latest `entity`, and the reference to it.
fn reference(entity: &str, before: &[Action], names: &[String]) -> Option<(usize, Value)> {
    let step = latest(entity, before)?;
    Some((step, format!("${}{}", names[step], Path::of(&before[step].skill.path_to(entity)?)).into()))
}

pub(crate) fn is_available(entity: &str, before: &[Action]) -> bool {
    latest(entity, before).is_some() || named(entity, before).is_some()
}

/// After "close ticket 7", "it" is 7, whichever ticket was made before.
fn named<'v>(entity: &str, before: &'v [Action]) -> Option<&'v Value> {
    let is_newer =
        |action: &&Action| action.skill.produces(entity) || action.renames(entity) || action.names(entity).is_some();
    before.iter().rfind(is_newer).filter(|action| !action.renames(entity))?.names(entity)
}

pub(crate) fn link(sketch: Sketch, validator: &Validator, sentence: &str) -> Linked {
    let variables = validator.variables.resolved();
    let mut linker = Linker { validator, variables, sentence, actions: sketch.actions, questions: sketch.questions };
    for _ in 0..MAX_ADDED {
        if !linker.add_a_producer() {
            break;
        }
    }
    let mut is_read_by_another = vec![false; linker.actions.len()];
    let names = output_names(&linker.actions);
    let inputs: Vec<_> = (0..names.len()).map(|at| linker.inputs(at, &names, &mut is_read_by_another)).collect();
    linker.settle_expectations(&is_read_by_another);
    let finally = (0..names.len()).rev().filter_map(|at| linker.cleanup(at, &names, &mut is_read_by_another)).collect();

    let (mut steps, mut asserts) = (Vec::new(), Vec::new());
    for (at, (action, inputs)) in linker.actions.iter().zip(inputs).enumerate() {
        let skill = validator.catalogue.canonical_name(action.skill);
        let is_unique = linker.actions.iter().filter(|other| other.skill.answers_to(&skill)).count() == 1;
        let mut step = json!({"skill": skill, "inputs": inputs});
        if is_read_by_another[at] || (!is_unique && !action.expectations.is_empty()) {
            step["outputs_as"] = names[at].as_str().into();
        }
        for Expectation { field, op, value } in &action.expectations {
            let mut assert = json!({"step": if is_unique { &skill } else { &names[at] }, "field": field});
            if *op != Op::Eq {
                assert["op"] = op.name().into();
            }
            assert["expected"] = value.clone();
            asserts.push(assert);
        }
        steps.push(step);
    }
    let added = (0..steps.len()).filter(|&at| linker.actions[at].span.is_none()).collect();
    Linked { steps, asserts, finally, added, questions: linker.questions }
}

struct Linker<'a, 'v> {
    validator: &'a Validator,
    variables: Map<String, Value>,
    sentence: &'v str,
    actions: Vec<Action<'a>>,
    questions: Vec<Question>,
}

impl<'a> Linker<'a, '_> {
    fn ask(&mut self, question: Question, at: usize) {
        // What seems to be missing may be in the clause that was not understood.
        if self.questions.iter().all(|asked| asked.kind != QuestionKind::NotUnderstood) {
            self.questions.push(question.about(self.sentence, self.actions[at].span.as_ref()));
        }
    }

    /// The inputs that the action must have, and has no value for.
    fn needs(&self, at: usize) -> Vec<Field<'a>> {
        let action = &self.actions[at];
        let chosen = self.one_of(at);
        let is_needed = |input: &Field| (input.required || chosen == Some(input.name)) && !action.has_value(input.name);
        action.skill.inputs().into_iter().filter(is_needed).collect()
    }

    /// The member of the skill's `one_of` to use.
    fn one_of(&self, at: usize) -> Option<&'a str> {
        let (action, before) = (&self.actions[at], &self.actions[..at]);
        let members: Vec<_> = action.skill.one_of.iter().filter_map(|name| action.skill.input(name)).collect();
        let made_by = |member: &Field| latest(member.shape.entity()?, before);
        let at_hand = members.iter().filter(|member| made_by(member).is_some()).max_by_key(|member| made_by(member));
        if let Some((given, value)) = members.iter().find_map(|member| Some((member, action.values.get(member.name)?)))
        {
            // "Pick a red one, then send the red one" means the one that was picked.
            let since_last_time = before.rsplit(|earlier| earlier.is(action.skill)).next().unwrap_or_default();
            let was_picked = !given.shape.choices().is_empty()
                && since_last_time.iter().any(|earlier| earlier.values.values().any(|own| own == value));
            return Some(at_hand.filter(|_| was_picked).unwrap_or(given).name);
        }
        let preference = |member: &&Field| (!action.mentioned.contains(&member.name), member.shape.entity().is_some());
        at_hand.or(members.iter().min_by_key(preference)).map(|member| member.name)
    }

    fn is_ruled_out(&self, entity: &str, at: usize) -> bool {
        let producers = self.validator.catalogue.producers(entity);
        !producers.is_empty() && producers.iter().all(|producer| self.actions[at].rules_out(producer))
    }

    fn leaves_out(&self, input: &Field, at: usize) -> bool {
        self.actions[at].omitted.contains(&input.name)
            || input.shape.entity().is_some_and(|entity| self.is_ruled_out(entity, at))
    }

    fn variable_for(&self, input: &Field) -> Option<Value> {
        let name =
            [input.name].into_iter().chain(input.shape.aliases()).find(|name| self.variables.contains_key(*name))?;
        Some(format!("$vars.{name}").into())
    }

    fn add_a_producer(&mut self) -> bool {
        let catalogue = &self.validator.catalogue;
        for at in 0..self.actions.len() {
            for input in self.needs(at) {
                let Some(entity) = input.shape.entity().filter(|entity| !is_available(entity, &self.actions[..at]))
                else {
                    continue;
                };
                let mut producers = catalogue.producers(entity);
                producers.retain(|producer| !self.actions[at].is(producer) && !self.actions[at].rules_out(producer));
                let Some(&producer) = producers.first().filter(|_| self.variable_for(&input).is_none()) else {
                    continue;
                };
                if producers.len() > 1 {
                    let text = format!(
                        "`{}` needs `{}`. Which skill should give it?",
                        self.actions[at].skill.name, input.name
                    );
                    self.ask(
                        Question::new(QuestionKind::Skill, text)
                            .offering(producers.iter().map(|one| catalogue.canonical_name(one))),
                        at,
                    );
                }
                // An earlier step that can do without it should have it too, as it would if the sentence began with it.
                let could_use = |earlier: &usize| {
                    let takes = |one: &Field| one.shape.entity() == Some(entity) && !self.leaves_out(one, *earlier);
                    let skill = self.actions[*earlier].skill;
                    skill.inputs().iter().any(|one| takes(one) && !skill.one_of.iter().any(|member| member == one.name))
                };
                let added = Action { ruled_out: self.actions[at].ruled_out.clone(), ..Action::new(producer, None) };
                self.actions.insert((0..at).find(could_use).unwrap_or(at), added);
                return true;
            }
        }
        false
    }

    fn inputs(&mut self, at: usize, names: &[String], is_read: &mut [bool]) -> Map<String, Value> {
        let (skill, chosen, needs) = (self.actions[at].skill, self.one_of(at), self.needs(at));
        let mut inputs = Map::new();
        for input in skill.inputs() {
            // Where the sentence gives two members, both stay for the validator to refuse.
            let given = |member: &&String| self.actions[at].values.contains_key(*member);
            let is_one_of_two =
                skill.one_of.iter().filter(given).count() > 1 && self.actions[at].values.contains_key(input.name);
            if skill.one_of.iter().any(|member| member == input.name) && chosen != Some(input.name) && !is_one_of_two {
                continue;
            }
            if let Some(query) = input.shape.keyword("x-binds").and_then(Value::as_str) {
                inputs.extend(self.bindings(at, query, names, is_read).map(|bound| (input.name.to_owned(), bound)));
                continue;
            }
            let is_needed = needs.iter().any(|need| need.name == input.name);
            let value = self.actions[at].values.get(input.name).cloned().or_else(|| {
                let entity = input.shape.entity().filter(|_| !self.leaves_out(&input, at))?;
                if let Some(value) = named(entity, &self.actions[..at]) {
                    return Some(value.clone());
                }
                let (step, reference) = reference(entity, &self.actions[..at], names)?;
                is_read[step] = true;
                Some(reference)
            });
            match value.or_else(|| self.variable_for(&input).filter(|_| is_needed && !self.leaves_out(&input, at))) {
                Some(value) => drop(inputs.insert(input.name.to_owned(), value)),
                None if is_needed => {
                    let choices = choice_names(input.shape);
                    let text = match (self.leaves_out(&input, at), choices.is_empty()) {
                        (true, _) => format!(
                            "`{}` needs `{}`, which the sentence rules out. What should it use?",
                            skill.name, input.name
                        ),
                        (_, true) => format!("What `{}` should `{}` use?", input.name, skill.name),
                        (_, false) => format!("Which `{}` should `{}` use?", input.name, skill.name),
                    };
                    self.ask(Question::new(QuestionKind::Value, text).offering(choices), at);
                }
                None => {}
            }
        }
        inputs
    }

    /// A value for each placeholder in the action's input `query`.
    fn bindings(&mut self, at: usize, query: &str, names: &[String], is_read: &mut [bool]) -> Option<Value> {
        let query = self.actions[at].values.get(query)?.as_str()?.to_owned();
        let (given, mut bound) = (entities_given(&self.actions[..at]), Map::new());
        for name in placeholders(&query) {
            let entity = given.iter().find(|entity| placeholder_of(entity) == name);
            if let Some((step, value)) = entity.and_then(|entity| reference(entity, &self.actions[..at], names)) {
                is_read[step] = true;
                bound.insert(name.to_owned(), value);
            } else {
                let question = Question::new(QuestionKind::Value, format!("What is `:{name}` in the query?"));
                self.ask(question.offering(given.iter().map(|entity| placeholder_of(entity))), at);
            }
        }
        (!bound.is_empty()).then(|| bound.into())
    }

    /// The step that removes what the action made, unless the sentence does.
    fn cleanup(&mut self, at: usize, names: &[String], is_read: &mut [bool]) -> Option<Value> {
        let (catalogue, maker) = (&self.validator.catalogue, self.actions[at].skill);
        let skill = catalogue.spec(maker.cleanup.as_ref()?)?;
        let makes_another = |action: &Action| action.skill.cleanup == maker.cleanup;
        let end = (at + 1..names.len()).find(|&later| makes_another(&self.actions[later])).unwrap_or(names.len());
        if self.actions[at..end].iter().any(|action| action.is(skill) && action.values.is_empty()) {
            return None;
        }
        let mut inputs = Map::new();
        for input in skill.inputs().iter().filter(|input| input.required && !skill.defaults.contains_key(input.name)) {
            // Its own thing, under its latest name; never another of the same kind.
            let source = input.shape.entity().and_then(|entity| {
                let is_about_another =
                    |action: &Action| action.skill.produces(entity) || action.names(entity).is_some();
                let own = (at + 1..end).find(|&later| is_about_another(&self.actions[later])).unwrap_or(end);
                reference(entity, &self.actions[..own], names)
            });
            let Some((step, reference)) = source else {
                let text = format!("What `{}` should the clean-up step `{}` use?", input.name, skill.name);
                self.ask(Question::new(QuestionKind::Value, text), at);
                continue;
            };
            is_read[step] = true;
            inputs.insert(input.name.to_owned(), reference);
        }
        Some(json!({"skill": catalogue.canonical_name(skill), "inputs": inputs}))
    }

    /// A read that nothing looks at is a check that the sentence left unfinished.
    fn settle_expectations(&mut self, is_read_by_another: &[bool]) {
        let nothing_expected = self.actions.iter().all(|action| action.expectations.is_empty());
        let is_asked = self.questions.iter().any(|question| question.kind == QuestionKind::Expectation);
        for (at, is_used) in is_read_by_another.iter().enumerate() {
            let (is_last, action) = (at + 1 == is_read_by_another.len(), &mut self.actions[at]);
            let is_idle_read = action.skill.effect == Effect::Read && !is_used;
            match &action.skill.success {
                _ if !action.expectations.is_empty() || !(is_last || is_idle_read) => {}
                Some(success) => action.expectations.push(Expectation {
                    field: success.field.clone(),
                    op: Op::Eq,
                    value: success.expected.clone(),
                }),
                None if !is_asked && (is_idle_read || nothing_expected) => {
                    let fields =
                        action.skill.output_fields().into_iter().filter(|(_, field)| field.shape.entity().is_none());
                    let choices = fields.flat_map(|(_, field)| {
                        let values = Some(choice_names(field.shape))
                            .filter(|names| !names.is_empty())
                            .unwrap_or(vec!["…".into()]);
                        values.into_iter().map(move |value| format!("{} is {value}", field.name))
                    });
                    let text = format!("What should be true after `{}`?", action.skill.name);
                    self.ask(Question::new(QuestionKind::Expectation, text).offering(choices), at);
                }
                None => {}
            }
        }
    }
}

/// After the skill's group, the thing that it makes, or its name without the verb.
fn output_names(actions: &[Action]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for Action { skill, .. } in actions {
        let mut entities = skill.output().sources().into_iter().map(|source| source.entity);
        let thing = entities.find(|entity| skill.produces(entity)).map(thing_of);
        let object = skill.name.split_once('_').map(|(_, object)| object);
        let base = skill.group.as_deref().or(thing).or(object).filter(|base| base.starts_with(char::is_alphabetic));
        let base = base.unwrap_or("result").to_snake_case();
        let is_free = |name: &String| {
            !names.contains(name)
                && !RESERVED_NAMES.contains(&name.as_str())
                && !actions.iter().any(|action| action.skill.answers_to(name))
        };
        let numbered = (2..).map(|number| format!("{base}_{number}"));
        names.extend([base.clone()].into_iter().chain(numbered).find(is_free));
    }
    names
}
