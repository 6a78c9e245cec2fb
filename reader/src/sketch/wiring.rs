//! Turns a match into a step: finds or makes each thing that its skill takes, and records what it makes.

use std::rc::Rc;

use heck::ToSnakeCase;
use serde_json::Value;
use skillflow_plan::{FromMatrix, Source, Step};
use skillflow_registry::plain;

use super::{Call, Sketch, Thing, follows, guessed, said};
use crate::actions::{Match, Which};
use crate::vocabulary::{Field, Operand};
use crate::words::{Label, Role, Token, Words};
use crate::{DoubtKind, EXISTS, Lesson, YES};

/// The most steps that one clause may add before its own. It ends a circle of things that need each other.
const MOST_ADDED: usize = 6;

/// Why a step is in the plan.
#[derive(Clone)]
pub(crate) enum Why {
    Said,
    /// With its source, and the number of added steps that it is needed for.
    Added(Source, usize),
}

impl<'r> Sketch<'r> {
    /// Adds the step for one round of a match, after the steps that make what it lacks.
    pub fn call(&mut self, found: &Match, round: usize, why: Why) -> usize {
        let (skill, depth) = (&self.words[found.skill], if let Why::Added(_, depth) = why { depth + 1 } else { 0 });
        let mut step = Step {
            skill: Some(skill.name.clone()),
            inputs: Some(FromMatrix::Written(Default::default())),
            ..Step::default()
        };
        let things = self.operands(found, depth);
        let mut taken = Vec::new();
        for (operand, thing) in skill.operands.iter().zip(things).filter_map(|(own, thing)| Some((own, thing?))) {
            for (input, entity) in &operand.inputs {
                let Some(value) = self.key(thing, entity) else { continue };
                let source = if plain(&value).starts_with('$') {
                    follows("the thing that an earlier step gives")
                } else {
                    said(plain(&value), "the words give this key")
                };
                step.set_input(input, value);
                step.sources.insert(format!("inputs.{input}"), source);
            }
            taken.extend((!operand.is_login).then_some(thing));
        }
        if skill.is_write()
            && let Some(&subject) = taken.last()
        {
            self.reach_state(found.skill, subject, depth);
        }
        // What a step does in passing, it does as whoever made the thing.
        let maker = if depth > 0 { taken.last().and_then(|thing| self.things[*thing].giver) } else { None };
        step.identity = found.identity.clone().or_else(|| self.calls[maker?].step.identity.clone());
        let marks = self.fill(&mut step, found, round, &taken);
        let source = match why {
            Why::Added(source, _) => source,
            Why::Said if found.words.guesses.is_empty() => said(self.quote(), "a name of the skill"),
            Why::Said => Source { quote: Some(self.quote().into()), ..guessed("a loose reading") },
        };
        step.sources.insert("skill".into(), source);
        let call = self.push(Call { skill: found.skill, step, is_added: depth > 0, things: taken, ..Call::default() });
        self.record(call, marks, found.count.clone());
        if skill.spec.success.is_some() {
            self.output_name(call);
        }
        call
    }

    /// Notes what a call has made or changed, and what "it" means after it.
    pub fn record(&mut self, at: usize, mut marks: Vec<Label>, count: Option<Token>) {
        let call = self.calls[at].clone();
        let skill = &self.words[call.skill];
        if skill.makes
            && call.step.expect_error.is_none()
            && let Some(kind) = skill.returns
        {
            // An order is "the VIP order" after its product, but an issue is not named after its repository.
            let is_only_picked = |thing: &&usize| {
                self.things[**thing].giver.is_some_and(|giver| !self.words[self.calls[giver].skill].is_write())
            };
            marks.extend(call.things.iter().filter(is_only_picked).flat_map(|thing| self.things[*thing].marks.clone()));
            let is_its_key =
                |field: &&Field| field.entity.as_ref().is_some_and(|entity| self.words.is_of_kind(entity, kind));
            let keys = self
                .words
                .inputs(call.skill)
                .iter()
                .filter(is_its_key)
                .filter_map(|field| Some((field.entity.clone()?, call.step.input(field.name())?.clone())));
            self.things.push(Rc::new(Thing {
                kind,
                keys: keys.collect(),
                giver: Some(at),
                marks: std::mem::take(&mut marks),
                parents: call.things.clone(),
                count,
                ..Thing::default()
            }));
            Rc::make_mut(&mut self.calls[at]).made = Some(self.things.len() - 1);
        }
        let made = self.calls[at].made;
        let login = if skill.verb == Role::LogIn { made } else { None };
        if skill.is_write()
            && let Some(thing) = login.or(call.things.last().copied())
        {
            let own = Rc::make_mut(&mut self.things[thing]);
            own.marks
                .extend(skill.names.iter().map(|name| Label { terms: name.terms[..1].to_vec(), ..Label::default() }));
            if skill.verb == Role::Update {
                own.marks.extend(marks);
            }
            // After a rename, only the newest response has the right key.
            let is_changed = |source: &skillflow_registry::Source| {
                source
                    .path
                    .last()
                    .is_some_and(|name| call.step.input(name).is_some_and(|value| !plain(value).starts_with('$')))
            };
            if skill.verb == Role::Update
                && skill.returns == Some(own.kind)
                && skill.spec.output().sources().iter().any(is_changed)
            {
                (own.giver, own.keys) = (Some(at), Vec::new());
            }
        }
        if skill.verb != Role::LogIn && (made.is_some() || !call.things.is_empty()) {
            self.focus = made.into_iter().chain(call.things.iter().rev().copied()).collect();
        }
    }

    /// The thing for each operand. Those that the words name come first, and the innermost one decides its parents.
    fn operands(&mut self, found: &Match, depth: usize) -> Vec<Option<usize>> {
        let (skill, mut things) = (&self.words[found.skill], vec![None; found.mentions.len()]);
        let is_given =
            |input: &str| found.given.iter().any(|given| self.words.inputs(found.skill)[given.input].path == [input]);
        let is_one_of = |operand: &Operand| skill.spec.one_of.contains(&operand.inputs[0].0);
        // Of alternatives such as a cart and a product, a step takes the one that is named, or else the latest, or else the last.
        let recency =
            |at: &usize| (found.mentions[*at].is_some(), self.known(skill.operands[*at].kind).last().copied());
        let alternative = (0..things.len()).filter(|at| is_one_of(&skill.operands[*at])).max_by_key(recency);
        let alternative = if skill.spec.one_of.iter().any(|input| is_given(input)) { None } else { alternative };
        let mut order: Vec<_> = (0..things.len()).collect();
        order.sort_by_key(|at| match &found.mentions[*at] {
            _ if skill.operands[*at].is_login => (0, 0),
            Some(Which::Known(_) | Which::Key(_) | Which::New(..)) => (1, *at as isize),
            _ => (2, -(*at as isize)),
        });
        for at in order {
            let (operand, which) = (&skill.operands[at], found.mentions[at].as_ref());
            let is_omitted = operand.inputs.iter().all(|(input, _)| is_given(input) || found.omitted.contains(input));
            let is_wanted = operand.is_required || which.is_some() || operand.is_login || alternative == Some(at);
            let resolved: Vec<usize> = things.iter().flatten().copied().collect();
            if !is_wanted
                && !is_omitted
                && !is_one_of(operand)
                && skill.creates()
                && !self.known(operand.kind).is_empty()
            {
                self.guess(format!("`{}` is given the latest {}", skill.name, self.words.kinds[operand.kind].name));
            } else if is_omitted || !is_wanted {
                continue;
            }
            things[at] = self.thing_for(found.skill, operand, which, &resolved, depth);
            // A thing that came by its key learns its parents from the step that first takes it.
            for (child, parent) in
                resolved.iter().flat_map(|other| things[at].map(|own| [(*other, own), (own, *other)])).flatten()
            {
                let [inner, outer] = [child, parent].map(|thing| things.iter().position(|own| *own == Some(thing)));
                if inner > outer && self.things[child].giver.is_none() && !self.things[child].parents.contains(&parent)
                {
                    Rc::make_mut(&mut self.things[child]).parents.push(parent);
                }
            }
        }
        things
    }

    fn thing_for(
        &mut self,
        skill: usize,
        operand: &Operand,
        which: Option<&Which>,
        resolved: &[usize],
        depth: usize,
    ) -> Option<usize> {
        let (kind, name) = (&self.words.kinds[operand.kind], &self.words[skill].name);
        let id = format!("{name}.{}", operand.inputs[operand.inputs.len() - 1].0);
        let answer = self
            .answers(&id)
            .next()
            .and_then(|(answer, _)| self.words.tokens(self.request.text, answer.span.clone()).pop());
        match (which, &answer) {
            (Some(Which::Known(thing)), _) => return Some(*thing),
            (Some(Which::Key(key)), _) => return Some(self.keyed(skill, operand, key)),
            (_, Some(key)) => return Some(self.keyed(skill, operand, key)),
            _ => {}
        }
        if let Some(thing) = self.earlier_thing(skill, operand, which, resolved) {
            return Some(thing);
        }
        let holds_a_keyed_thing =
            !operand.is_login && resolved.iter().any(|child| self.things[*child].giver.is_none()) && which.is_none();
        let exists = self.answers(&self.clause.id()).any(|(_, text)| text == EXISTS) && !operand.is_login;
        let makers: Vec<_> = kind.makers.iter().copied().filter(|maker| !self.left_out.contains(maker)).collect();
        if makers.is_empty()
            || exists
            || holds_a_keyed_thing
                && self.words[skill].subject_kind() != Some(operand.kind)
                && !self.words[skill].creates()
            || depth > MOST_ADDED
        {
            if operand.is_required || !operand.is_login {
                self.ask(id, DoubtKind::Value, format!("Which {} should `{name}` use? Give its key.", kind.name));
            }
            return None;
        }
        let (found, is_asked_for) = match which {
            Some(Which::New(found, is_asked_for)) => ((**found).clone(), *is_asked_for),
            _ => (Match::of(self.words, makers[0], Words::new(&[])), false),
        };
        let call = self.add_first(found, &makers, kind.name.to_snake_case(), is_asked_for, depth);
        self.calls[call].made
    }

    /// Chooses among the things that the sentence has already brought in. `resolved` has the step's other things.
    fn earlier_thing(
        &mut self,
        skill: usize,
        operand: &Operand,
        which: Option<&Which>,
        resolved: &[usize],
    ) -> Option<usize> {
        let (kind, name) = (&self.words.kinds[operand.kind].name, &self.words[skill].name);
        let mut among = if matches!(which, Some(Which::New(..))) { Vec::new() } else { self.known(operand.kind) };
        // If the words do not name the thing, it is the parent of the step's other things. "It" is whatever came up last.
        let is_a_pronoun = matches!(which, Some(Which::It));
        let is_a_parent = |own: &usize| resolved.iter().any(|child| self.things[*child].parents.contains(own));
        if !is_a_pronoun && let Some(parent) = among.iter().copied().find(is_a_parent) {
            if which.is_some() && among.last() != Some(&parent) {
                self.guess(format!("`{name}` is given the {kind} that the other thing is in, and not the newest one"));
            }
            return Some(parent);
        }
        let is_elsewhere = |own: &usize| {
            let is_rival = |parent: &usize| {
                resolved.iter().any(|named| named != parent && self.things[*named].kind == self.things[*parent].kind)
            };
            !is_a_pronoun && self.things[*own].parents.iter().any(is_rival) || resolved.contains(own)
        };
        among.retain(|own| !is_elsewhere(own));
        let (thing, is_sure) = self.latest(&among, is_a_pronoun)?;
        if operand.is_login {
            return among.last().copied();
        } else if !is_sure || !operand.cue.is_empty() && which.is_none() {
            self.guess(format!(
                "there are several of the kind {kind}, and `{name}` is given the one that was last used"
            ));
        }
        Some(thing)
    }

    /// Adds a step that a later one needs. A write that the words do not ask for is a question, and so is a choice of skill.
    fn add_first(&mut self, mut found: Match, skills: &[usize], id: String, is_asked_for: bool, depth: usize) -> usize {
        let names: Vec<_> = skills.iter().map(|skill| self.words[*skill].name.clone()).collect();
        let answer = self
            .answers(&id)
            .find_map(|(answer, text)| Some((answer, skills[names.iter().position(|own| own == text)?])));
        let mut source = guessed("a later step needs it");
        match answer {
            Some((answer, skill)) => {
                found = if skill == found.skill { found } else { Match::of(self.words, skill, Words::new(&[])) };
                source = if answer.is_by_person { follows("a person's answer") } else { source };
            }
            None if self.is_set_up || is_asked_for || !self.words[found.skill].is_write() => {
                source = follows("a later step needs it");
                self.ask(id, DoubtKind::Optional, "").choices = names;
            }
            None if names.len() > 1 => {
                self.ask(id, DoubtKind::SetUp, "A step must come first. Which skill should it use?").choices = names
            }
            None => {
                let text = format!("`{}` is added (answer `{EXISTS}` to use something that exists)", names[0]);
                self.doubt(DoubtKind::SetUp, text).choices = vec![YES.into(), EXISTS.into()];
            }
        }
        let focus = self.focus.clone();
        let call = self.call(&found, 0, Why::Added(source, depth));
        self.focus = focus;
        call
    }

    /// The thing that the sentence names by its key, such as `7` or `ada/notes`.
    pub fn keyed(&mut self, skill: usize, operand: &Operand, key: &Token) -> usize {
        let parts: Vec<_> = key.text.splitn(operand.inputs.len(), '/').collect();
        let value = |((input, entity), part): (&(String, String), &&str)| {
            let field = self.words.inputs(skill).iter().find(|field| field.path == [input.as_str()])?;
            Some((
                entity.clone(),
                field.value_of(&Token { text: (*part).into(), ..key.clone() }).unwrap_or((*part).into()),
            ))
        };
        let keys: Vec<_> = operand.inputs.iter().rev().zip(parts.iter().rev()).filter_map(value).collect();
        self.things.iter().position(|own| own.kind == operand.kind && own.keys == keys).unwrap_or_else(|| {
            let marks = vec![Label { spelling: key.spelling.clone(), ..Label::default() }];
            self.things.push(Rc::new(Thing { kind: operand.kind, keys, marks, ..Thing::default() }));
            self.things.len() - 1
        })
    }

    /// The field that holds the state of a kind of thing.
    pub fn state_of(&self, kind: usize) -> Option<&'r Field> {
        self.words.outputs(self.words.kinds[kind].reader?).iter().find(|field| field.is_a_state())
    }

    /// The state in which a write leaves the thing that it acts on: the one that it declares, or that its verb names.
    pub fn state_after(&self, skill: usize) -> Option<&'r Value> {
        let own = Some(&self.words[skill]).filter(|own| own.is_write())?;
        let is_brought = |(value, labels): &&(Value, Vec<Label>)| {
            own.spec.success.as_ref().is_some_and(|success| success.expected == *value)
                || labels.iter().any(|label| matches!((&label.terms[..], own.names.first()), ([state], Some(name)) if name.terms[0].is(state) && !state.role.is_verb()))
        };
        self.state_of(own.subject_kind()?)?.choices.iter().find(is_brought).map(|(value, _)| value)
    }

    /// "Ship a paid order" needs a payment first, unless the sentence leaves it out or expects a refusal.
    fn reach_state(&mut self, skill: usize, thing: usize, depth: usize) {
        let (words, kind) = (self.words, self.things[thing].kind);
        if self.things[thing].giver.is_none() || depth >= MOST_ADDED {
            return;
        }
        let Some(state) = self.state_of(kind) else {
            return;
        };
        let description = &words[skill].spec.description;
        let tokens = words.tokens(description, 0..description.len());
        let is_an_adjective = |said: std::ops::Range<usize>| {
            tokens[said.start].text.ends_with('d')
                || tokens[..said.start].last().is_some_and(|last| last.role() == Role::Already)
        };
        let is_needed = |(value, labels): &&(Value, Vec<Label>)| {
            self.request.lessons.contains(&Lesson::State(skill, value.clone()))
                || Words::new(&tokens).find(labels).is_some_and(is_an_adjective)
        };
        let needed = state
            .choices
            .iter()
            .filter(is_needed)
            .map(|(value, _)| value)
            .find(|own| Some(*own) != self.state_after(skill));
        if let Some(needed) = needed
            && !self.expects_a_refusal()
        {
            self.bring(
                thing,
                needed,
                format!("{}.{}", words[skill].name, words.kinds[kind].name.to_snake_case()),
                depth,
            );
        }
    }

    /// Adds the step that leads to a state, unless an earlier step may have. `id` is that of the question for its skill.
    pub fn bring(&mut self, thing: usize, state: &Value, id: String, depth: usize) {
        let (words, kind) = (self.words, self.things[thing].kind);
        let bringers: Vec<_> = words
            .ids()
            .filter(|id| words[*id].subject_kind() == Some(kind) && self.state_after(*id) == Some(state))
            .collect();
        let is_there = self.calls.iter().any(|call| {
            call.things.contains(&thing) && (bringers.contains(&call.skill) || words[call.skill].verb == Role::Update)
        });
        if bringers.is_empty() || is_there || bringers.iter().any(|id| self.left_out.contains(id)) {
            return;
        }
        let mut found = Match::of(words, bringers[0], Words::new(&[]));
        found.act_on(words, Which::Known(thing));
        self.add_first(found, &bringers, id, false, depth);
    }

    /// Whether this clause or the next has the words of a refusal.
    fn expects_a_refusal(&self) -> bool {
        let line = &self.request.text[self.clause.span().start..].lines().next().unwrap_or_default();
        let own = self.words.tokens(line, 0..line.find([',', '，', ';', '；', '。']).unwrap_or(line.len()));
        own.iter().chain(self.ahead.first().iter().flat_map(|next| &next.tokens)).any(|token| {
            matches!(token.role(), Role::Refused | Role::StatusName)
                || token.value.as_u64().is_some_and(|status| (400..500).contains(&status))
        })
    }
}
