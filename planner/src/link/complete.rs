//! Gives every needed input a value, or asks for one.

use serde_json::Value;
use skillflow_validator::{Path, plain};

use super::Linking;
use super::placeholders::{placeholder_of, placeholders};
use crate::job::Job;
use crate::lessons::Lesson;
use crate::questions::{Question, QuestionKind};
use crate::sketch::{Datum, Given, Step, Target, What};
use crate::sources::{Origin, Source};
use crate::text::sense;
use crate::vocabulary::{Kind, SkillId, Slot};

/// The project's variable of the input's name.
pub(crate) fn variable_for(job: &Job, slot: &Slot) -> Option<Value> {
    let variables = &job.validator.variables;
    let is_set = |name: &&str| variables.values.contains_key(*name) || variables.overrides.contains_key(*name);
    [slot.field.name]
        .into_iter()
        .chain(slot.field.shape.aliases())
        .find(is_set)
        .map(|name| format!("$vars.{name}").into())
}

impl Linking<'_, '_> {
    /// Gives the order of the steps.
    pub(super) fn complete(&mut self) -> Vec<usize> {
        let mut order = self.hoist_logins();
        self.add_steps_for_states(&mut order);
        for at in self.kept..self.sketch.steps.len() {
            let skill = &self.job.words[self.sketch.steps[at].skill];
            for slot in 0..skill.slots.len() {
                if self.sketch.steps[at].value(slot).is_none() {
                    let given =
                        self.wired(at, slot).or_else(|| self.bindings(at, slot)).or_else(|| self.fill(at, slot));
                    self.sketch.step_mut(at).values.extend(given.map(|given| (slot, given)));
                }
            }
            self.settle_refusal(at);
        }
        self.settle_expectations();
        order
    }

    /// An earlier step that can do without a login has it too, as it would if the sentence began with one.
    fn hoist_logins(&mut self) -> Vec<usize> {
        let (words, mut order) = (self.job.words, (0..self.sketch.steps.len()).collect::<Vec<_>>());
        for at in self.kept..self.sketch.steps.len() {
            let added = std::sync::Arc::clone(&self.sketch.steps[at]);
            for thing in words[added.skill]
                .makes
                .iter()
                .filter(|_| added.is_added && added.operands.is_empty() && words[added.skill].is(sense::LOG_IN))
            {
                for earlier in (self.kept..at).rev() {
                    let step = &self.sketch.steps[earlier];
                    let takes = (0..)
                        .zip(&words[step.skill].slots)
                        .any(|(slot, own)| own.thing == Some(*thing) && !step.omitted.contains(&slot));
                    if takes && step.operand(*thing).is_none() && !step.ruled_out.contains(&added.skill) {
                        self.sketch.step_mut(earlier).operands.push((*thing, Target::Step(at)));
                        order.retain(|other| *other != at);
                        // Before what was added for that step, too.
                        let place = self.sketch.steps[earlier].place.clone();
                        order.insert(
                            order.iter().position(|other| self.sketch.steps[*other].place == place).unwrap_or(0),
                            at,
                        );
                    }
                }
            }
        }
        order
    }

    fn wired(&self, at: usize, slot: usize) -> Option<Given> {
        let step = &self.sketch.steps[at];
        self.key_of(step.operand(self.job.words[step.skill].slots[slot].thing?)?, step.skill, slot, at)
            .filter(|_| !step.omitted.contains(&slot))
    }

    /// What identifies `target` to a slot, as it is called just before the step `before`.
    pub(super) fn key_of(&self, target: &Target, user: SkillId, slot: usize, before: usize) -> Option<Given> {
        let (words, slots) = (self.job.words, &self.job.words[user].slots);
        let (input, entity) = (&slots[slot], slots[slot].entity?);
        let key = entity.rsplit('.').next().unwrap_or(entity);
        let at = match target {
            Target::Key(name) => {
                // "ada/notes" is an owner and a name.
                let siblings: Vec<_> = (0..slots.len()).filter(|other| slots[*other].thing == input.thing).collect();
                let own = siblings.iter().rev().position(|other| *other == slot)?;
                let part = name.rsplitn(siblings.len(), '/').nth(own)?;
                return Some(Given::new(input.value(part)?, Origin::follows("the sentence names it")));
            }
            Target::Step(at) => *at,
        };
        let reference = |at: usize| {
            let sources = words[self.sketch.steps[at].skill].spec.output().sources();
            let source = sources
                .iter()
                .find(|source| source.entity == entity)
                .or_else(|| sources.iter().find(|source| source.path.last() == Some(&key)))?;
            let path: String =
                source
                    .path
                    .iter()
                    .map(|name| {
                        if *name == skillflow_registry::EACH_ITEM {
                            "[0]".into()
                        } else {
                            Path::of(&[name]).to_string()
                        }
                    })
                    .collect();
            Some(Datum::Of { step: at, path })
        };
        // After a rename, only the new name finds it.
        for (edit, step) in self
            .sketch
            .writes_to(target, words)
            .filter(|(edit, _)| *edit < before && *edit != at && !key.to_lowercase().ends_with("id"))
        {
            let skill = &words[step.skill];
            let renames = |slot: &Slot| {
                slot.thing.is_none()
                    && (slot.field.name.ends_with(key)
                        || slot.field.name.starts_with("new_") && skill.makes.is_empty() && !skill.is(sense::CREATE)
                        || key == "slug" && slot.words.is(sense::TITLE))
            };
            if let Some((_, given)) = step.values.iter().find(|(slot, _)| renames(&skill.slots[*slot])) {
                let datum = reference(edit).filter(|_| skill.returns == input.thing).unwrap_or(given.datum.clone());
                return Some(Given { datum, origin: Origin::follows("its name since it was changed") });
            }
        }
        Some(Given { datum: reference(at)?, origin: Origin::follows("the thing that an earlier step gives") })
    }

    /// A value for each placeholder in the step's query.
    fn bindings(&mut self, at: usize, slot: usize) -> Option<Given> {
        let (words, step) = (self.job.words, std::sync::Arc::clone(&self.sketch.steps[at]));
        let query = words[step.skill].slots[slot].field.shape.keyword("x-binds")?.as_str()?;
        let query = plain(step.value(words[step.skill].slot(query)?)?.json()?);
        let mut bound = Vec::new();
        for name in placeholders(&query) {
            let source = |earlier: usize| {
                let sources = words[self.sketch.steps[earlier].skill].spec.output().sources();
                let source =
                    sources.iter().find(|source| !source.is_listed() && placeholder_of(source.entity) == name)?;
                Some(Datum::Of { step: earlier, path: Path::of(&source.path).to_string() })
            };
            match (0..at).rev().find_map(source) {
                Some(datum) => bound.push((name.to_owned(), datum)),
                None => self.sketch.doubt(
                    &step.place,
                    What::Reword(format!("What is `:{name}` in the query? No earlier step gives it.")),
                ),
            }
        }
        (!bound.is_empty()).then(|| Given {
            datum: Datum::Object(bound),
            origin: Origin::follows("the things that earlier steps give"),
        })
    }

    /// The id of a question about a step: its skill, numbered from its second use, and a part of it.
    pub(super) fn id(&self, at: usize, part: &str) -> String {
        let skill = self.sketch.steps[at].skill;
        let number = self.sketch.steps[..=at].iter().filter(|step| step.skill == skill).count();
        format!(
            "{}{}.{part}",
            self.job.words.name(skill),
            if number > 1 { format!(".{number}") } else { String::new() }
        )
    }

    fn fill(&mut self, at: usize, slot: usize) -> Option<Given> {
        let step = std::sync::Arc::clone(&self.sketch.steps[at]);
        let (skill, input) = (&self.job.words[step.skill], &self.job.words[step.skill].slots[slot]);
        let is_left_out = step.omitted.contains(&slot);
        // A secret's default is not in its schema.
        let has_default = input.field.shape.keyword("default").is_some()
            || input.field.is_secret() && input.thing.is_none() && skill.spec.source.is_some()
            || skill.spec.defaults.contains_key(input.field.name);
        let is_the_alternative = skill.spec.one_of.last().is_some_and(|last| last == input.field.name)
            && !skill
                .spec
                .one_of
                .iter()
                .filter_map(|member| skill.slot(member))
                .any(|member| step.value(member).is_some());
        let is_demanded = self.job.lessons.contains(&Lesson::Needs(step.skill, slot));
        if !(skill.needs(input)
            || is_demanded
            || is_the_alternative
            || is_left_out && has_default && input.field.is_secret())
        {
            // A login with no name is for the account that was just made, where the skill has no account of its own.
            return self.carried(at, slot).filter(|_| skill.is(sense::LOG_IN) && !has_default && !is_left_out);
        }
        let known = self.carried(at, slot).or_else(|| {
            Some(Given::new(variable_for(self.job, input)?, Origin::follows("the project's variable of this name")))
        });
        let likely = known
            .or_else(|| self.in_an_output(at, input))
            .or_else(|| self.made_up(&step, slot))
            .filter(|_| !is_left_out);
        let likely = match likely {
            Some(given) if step.is_set_up && given.origin.source == Source::CommonSense || is_demanded => {
                Some(Given { origin: Origin { is_certain: true, ..given.origin }, ..given })
            }
            None if !is_left_out && self.job.answers.get(&self.id(at, &input.name())).is_none() => {
                self.any_value(&step, input, is_demanded)
            }
            likely => likely,
        };
        if likely.as_ref().is_some_and(|given| given.origin.is_certain) {
            return likely;
        }
        let (id, suggested) =
            (self.id(at, &input.name()), likely.as_ref().map(|given| plain(&self.render(&given.datum))));
        let mut text = match (is_left_out || input.thing.is_some(), &suggested) {
            (true, _) => format!(
                "`{}` needs `{}`, and the sentence leaves it none. What should it use?",
                skill.spec.name,
                input.name()
            ),
            (_, None) if !input.words.choices.is_empty() => {
                format!("Which `{}` should `{}` use?", input.name(), skill.spec.name)
            }
            _ => format!("What `{}` should `{}` use?", input.name(), skill.spec.name),
        };
        if let Some(answer) = self.job.answers.get(&id) {
            let origin = Origin::said(answer.span.clone(), "a person's answer");
            if suggested.as_deref() == Some(answer.text) {
                return likely.map(|given| if answer.is_by_person { Given { origin, ..given } } else { given });
            }
            let tokens = self.job.words.tokens(self.job.text, answer.span);
            let in_words = input
                .words
                .chosen(&tokens, crate::text::marks(&tokens, |_| true))
                .find(|(_, said)| said.marks.count_ones() as usize == tokens.len())
                .map(|(value, _)| value.clone());
            let structured = serde_json::from_str(answer.text).ok().filter(|value: &Value| {
                value.is_null() || value.is_array() && input.is_list || value.is_object() && input.kind == Kind::Object
            });
            let scalar = || {
                input
                    .value(answer.text)
                    .or(in_words)
                    .map(|value| if input.is_list { Value::Array(vec![value]) } else { value })
            };
            match structured.or_else(scalar) {
                Some(value) => return Some(Given::new(value, origin)),
                None => {
                    text = format!(
                        "`{}` of `{}` cannot be \"{}\". What should it be?",
                        input.name(),
                        skill.spec.name,
                        answer.text
                    )
                }
            }
        }
        let choices = input.words.choices.iter().map(|(value, _)| plain(value)).chain(suggested.clone());
        let question = Question::new(id, QuestionKind::Value, text)
            .about(self.job, &step.place)
            .offering(choices)
            .recommending(suggested);
        self.questions.push(Question { is_secret: input.field.is_secret(), ..question });
        likely
    }

    /// The value that an earlier step gave to an input of this name: a file's path, an account's password.
    fn carried(&self, at: usize, slot: usize) -> Option<Given> {
        let (words, step) = (self.job.words, &self.sketch.steps[at]);
        let (skill, input) = (&words[step.skill], &words[step.skill].slots[slot]);
        let of = |earlier: &Step| {
            earlier
                .values
                .iter()
                .find(|(own, _)| words[earlier.skill].slots[*own].field.name == input.field.name)
                .map(|(_, given)| given.datum.clone())
        };
        if skill.creates() || skill.is(sense::CREATE) || input.thing.is_some() {
            return None;
        }
        let subject = skill.subject().and_then(|thing| step.operand(thing));
        if let Some(datum) = subject
            .and_then(|target| {
                self.sketch
                    .writes_to(target, words)
                    .filter(|(earlier, _)| *earlier < at)
                    .find_map(|(_, earlier)| of(earlier))
            })
            .filter(|_| skill.is(sense::UPDATE))
        {
            return Some(Given { datum, origin: Origin::follows("the value that it has") });
        }
        let is_common = [sense::NAME, sense::TITLE, sense::CONTENT]
            .iter()
            .any(|key| input.words.names[0].terms.len() == 1 && input.words.is(*key));
        let earlier: Vec<_> = self.sketch.steps[..at]
            .iter()
            .rev()
            .filter(|earlier| earlier.refusal.is_none() && !is_common && !input.kind.is_numeric())
            .filter_map(|earlier| of(earlier))
            .collect();
        let is_certain = earlier.iter().all(|other| Some(other) == earlier.first());
        Some(Given {
            datum: earlier.first()?.clone(),
            origin: Origin { is_certain, ..Origin::likely(None, "as an earlier step had it") },
        })
    }

    fn in_an_output(&self, at: usize, input: &Slot) -> Option<Given> {
        let words = self.job.words;
        let field_of = |earlier: usize| {
            let outputs = words.outputs(self.sketch.steps[earlier].skill).iter();
            let output = outputs
                .filter(|output| output.path.is_singular())
                .find(|output| output.field.name == input.field.name && output.kind == input.kind)?;
            Some(Given {
                datum: Datum::Of { step: earlier, path: output.path.to_string() },
                origin: Origin::likely(None, "an earlier output has this name"),
            })
        };
        (0..at)
            .rev()
            .find_map(field_of)
            .filter(|_| !words[self.sketch.steps[at].skill].creates() && input.words.choices.is_empty())
    }

    /// For a precondition, which any of an enum's values meets, and for an input that only the service says is needed.
    fn any_value(&self, step: &Step, input: &Slot, is_demanded: bool) -> Option<Given> {
        let title = &self.sketch.title;
        let named = input.words.chosen(title, crate::text::marks(title, |_| true)).map(|(value, _)| value).next();
        let chosen = named.or(input.words.choices.first().map(|(value, _)| value)).cloned();
        let (value, reason) = match chosen {
            Some(value) if step.is_set_up => (value, "the precondition leaves it open"),
            _ if !is_demanded || input.thing.is_some() => return None,
            chosen => {
                let plain = match input.kind {
                    Kind::Text if input.words.is(sense::EMAIL) => "test-${run.id}@example.com".into(),
                    Kind::Text if input.field.shape.keyword("format").is_none() => "test-${run.id}".into(),
                    Kind::Integer | Kind::Decimal if !input.words.is(sense::ID) => 1.into(),
                    _ => Value::Null,
                };
                (Some(chosen.unwrap_or(plain)).filter(|value| !value.is_null())?, "the service asked for a value")
            }
        };
        let value = if input.is_list { Value::Array(vec![value]) } else { value };
        Some(Given::new(value, Origin { is_certain: true, ..Origin::guessed(None, reason) }))
    }

    /// Any name does for something new.
    fn made_up(&self, step: &Step, slot: usize) -> Option<Given> {
        let skill = &self.job.words[step.skill];
        let input = &skill.slots[slot];
        let is_a_name = [sense::NAME, sense::TITLE, sense::USERNAME].iter().any(|key| input.words.is(*key));
        let number =
            self.sketch.steps.iter().filter(|other| other.skill == step.skill && other.value(slot).is_some()).count();
        let name = if number == 0 { "test-${run.id}".to_owned() } else { format!("test-${{run.id}}-{}", number + 1) };
        (skill.creates() && skill.handle == Some(slot) && is_a_name && step.refusal.is_none())
            .then(|| Given::new(name, Origin::guessed(None, "any name does for something new")))
    }
}
