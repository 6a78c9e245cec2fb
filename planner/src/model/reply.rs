//! A model's answer as a sketch. Its errors are written for the model to read.

use std::ops::Range;
use std::sync::Arc;

use regex::RegexBuilder;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skillflow_validator::{Op, Path, plain};

use crate::job::Job;
use crate::link::{Linker, Mention};
use crate::sketch::{Datum, Expectation, Given, Place, Sketch, Step, Target, Test, What};
use crate::sources::Origin;
use crate::text::{MAX_SPAN_TOKENS, Role, Token, marks, sense};
use crate::vocabulary::{FieldWords, Kind, SkillId};

const MAX_STEPS: usize = 60;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Reply {
    steps: Vec<Said>,
    #[serde(default)]
    unclear: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Said {
    quote: String,
    skill: String,
    #[serde(default)]
    inputs: Vec<Input>,
    #[serde(default)]
    on: Vec<i64>,
    #[serde(default)]
    without: Vec<String>,
    #[serde(default)]
    expect: Vec<Expect>,
    #[serde(default)]
    refused: Option<i64>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Input {
    name: String,
    value: Value,
}

#[derive(Clone, Serialize, Deserialize)]
struct Expect {
    field: String,
    op: String,
    value: Value,
}

pub(super) struct Reading {
    pub sketch: Sketch,
    pub quotes: Vec<Range<usize>>,
    pub unclear: Vec<Range<usize>>,
}

impl Reply {
    pub fn parse(content: &str) -> Result<Self, String> {
        let reply: Self = super::Model::object_in(content)?;
        match reply.steps.len() {
            0 if reply.unclear.is_empty() => Err("the answer has no steps".into()),
            count if count > MAX_STEPS => Err(format!("the answer has more than {MAX_STEPS} steps")),
            _ => Ok(reply),
        }
    }

    pub fn has_known_skills(&self, job: &Job) -> bool {
        self.steps.iter().all(|said| job.words.find(&said.skill).is_some())
    }

    /// `ours` is the built-in reader's sketch, which knows who acts and what is ruled out.
    pub fn read(&self, job: &Job, tokens: &[Token], ours: &Sketch) -> Result<Reading, String> {
        let mut builder = Builder { job, tokens, sketch: Sketch::default(), numbered: Vec::new() };
        let (mut from, mut quotes) = (job.sentence.start, Vec::new());
        for said in &self.steps {
            let span = locate(&said.quote, job, from)?;
            from = span.end;
            quotes.push(span.clone());
            let clause = tokens.iter().find(|token| span.contains(&token.span.start)).map_or(1, |token| token.clause);
            builder.add(said, Place { clause, span }, ours)?;
        }
        let unclear = self
            .unclear
            .iter()
            .filter(|quote| !quote.trim().is_empty())
            .map(|quote| locate(quote, job, job.sentence.start))
            .collect::<Result<_, _>>()?;
        Ok(Reading { sketch: builder.sketch, quotes, unclear })
    }
}

/// The quote's first place from `from` on, or else its first at all.
fn locate(quote: &str, job: &Job, from: usize) -> Result<Range<usize>, String> {
    let (words, sentence): (Vec<_>, _) =
        (quote.split_whitespace().map(regex::escape).collect(), &job.text[..job.sentence.end]);
    let pattern =
        RegexBuilder::new(&words.join(r"\s*")).case_insensitive(true).build().ok().filter(|_| !words.is_empty());
    let found = pattern.and_then(|pattern| pattern.find_at(sentence, from).or(pattern.find(sentence)));
    found.map(|found| found.range()).ok_or_else(|| format!("the quote {} is not in the sentence", brief(quote)))
}

fn brief(text: &str) -> String {
    Value::from(text.chars().take(60).collect::<String>()).to_string()
}

struct Builder<'b, 'a> {
    job: &'b Job<'b, 'a>,
    tokens: &'b [Token],
    sketch: Sketch,
    /// Where each of the model's steps is in the sketch.
    numbered: Vec<usize>,
}

impl Builder<'_, '_> {
    fn add(&mut self, said: &Said, place: Place, ours: &Sketch) -> Result<(), String> {
        let words = self.job.words;
        let id = words.find(&said.skill).ok_or_else(|| format!("there is no skill {}", brief(&said.skill)))?;
        let (skill, mut mentions) = (&words[id], Vec::new());
        let slot = |name: &str| {
            skill
                .slot(name.trim_end_matches('?'))
                .ok_or_else(|| format!("`{}` has no input {}", said.skill, brief(name)))
        };
        let mut step = Step::new(
            id,
            Origin::likely(Some(place.span.clone()), "the model's reading of these words"),
            place.clone(),
        );
        for Input { name, value } in &said.inputs {
            let (at, text) = (slot(name)?, plain(value));
            let input = &skill.slots[at];
            match input.thing {
                // Keys are passed by rule, unless the sentence spells one out.
                Some(thing) => mentions
                    .extend(self.spelt(&text).map(|span| Mention { name: Some((text, span)), ..Mention::of(thing) })),
                None if input.field.shape.keyword("default").is_some_and(|default| plain(default) == text)
                    && self.spelt(&text).is_none()
                    || text.is_empty() => {}
                None => self.input(id, at, value, &mut step)?,
            }
        }
        for at in said.on.iter().filter_map(|number| self.numbered.get(usize::try_from(number - 1).ok()?)) {
            let things = words[self.sketch.steps[*at].skill]
                .makes
                .iter()
                .filter(|thing| skill.takes.iter().any(|operand| operand.thing == **thing));
            mentions.extend(things.map(|thing| Mention { target: Some(Target::Step(*at)), ..Mention::of(*thing) }));
        }
        step.omitted = said.without.iter().map(|name| slot(name)).collect::<Result<_, _>>()?;
        step.expectations =
            said.expect.iter().map(|expect| self.expectation(id, expect, &place)).collect::<Result<_, _>>()?;
        if let Some(status) = said.refused.filter(|status| (400..600).contains(status)) {
            let is_gone = status == 404 && self.tokens.iter().any(|token| token.role() == Role::Gone);
            let span = self.spelt(&status.to_string()).or(is_gone.then(|| place.span.clone()));
            step.refusal =
                Some(span.map_or(Given::new(Value::Null, Origin::unknown("the sentence gives no status")), |span| {
                    Given::new(status, Origin::said(span, "the sentence expects it"))
                }));
        }
        if let Some(same) =
            ours.steps.iter().find(|own| own.place.span.start < place.span.end && place.span.start < own.place.span.end)
        {
            (step.identity, self.sketch.ruled_out) = (same.identity.clone(), same.ruled_out.clone());
        }
        if ours.steps.iter().any(|own| own.skill == id && own.origin.is_certain && own.place.clause == place.clause) {
            step.origin = Origin::said(place.span.clone(), "a name of the skill");
        }
        Linker { job: self.job, sketch: &mut self.sketch, mentions, place: &place, cost: 0.0 }.connect(&mut step);
        self.push(step);
        Ok(())
    }

    /// A model gives "and it succeeds" as the same write again; that is a claim about the first, not a second one.
    fn push(&mut self, step: Step) {
        let is_claim = !step.expectations.is_empty() && step.values.is_empty();
        let latest = self
            .sketch
            .steps
            .iter()
            .rposition(|earlier| earlier.skill == step.skill && earlier.operands == step.operands && is_claim);
        match latest.filter(|at| self.job.words[step.skill].is_write() || at + 1 == self.sketch.steps.len()) {
            Some(at) => {
                self.sketch.step_mut(at).expectations.extend(step.expectations);
                self.numbered.push(at);
            }
            None => {
                self.numbered.push(self.sketch.steps.len());
                self.sketch.steps.push(Arc::new(step));
            }
        }
    }

    /// Where the sentence has this value, in digits or in words.
    fn spelt(&self, text: &str) -> Option<Range<usize>> {
        let token =
            self.tokens.iter().find(|token| token.text.eq_ignore_ascii_case(text)).map(|token| token.span.clone());
        let is_whole = |span: &Range<usize>| {
            self.tokens.iter().any(|token| token.span.start == span.start)
                && self.tokens.iter().any(|token| token.span.end == span.end)
        };
        token.or_else(|| {
            self.job.text[..self.job.sentence.end].match_indices(text).map(|(at, _)| at..at + text.len()).find(is_whole)
        })
    }

    /// What the sentence does not bear out is only the model's guess.
    fn origin(&self, text: &str, value: &Value, field: &FieldWords, place: &Place) -> Origin {
        let own: Vec<_> = self
            .tokens
            .iter()
            .filter(|token| place.span.contains(&token.span.start))
            .take(MAX_SPAN_TOKENS)
            .cloned()
            .collect();
        let all = marks(&own, |_| true);
        let is_named = field.chosen(&own, all).any(|(chosen, _)| chosen == value)
            || value.is_boolean() && field.named(&own, all).is_some();
        let span = self.spelt(text).or(is_named.then(|| place.span.clone()));
        span.map_or(
            Origin::guessed(Some(place.span.clone()), "the model's reading; the sentence does not say it"),
            |span| Origin::said(span, "the sentence says it"),
        )
    }

    fn input(&mut self, skill: SkillId, at: usize, value: &Value, step: &mut Step) -> Result<(), String> {
        let (words, text) = (self.job.words, plain(value));
        let input = &words[skill].slots[at];
        let earlier = text
            .strip_prefix('#')
            .and_then(|number| self.numbered.get(number.parse::<usize>().ok()?.checked_sub(1)?))
            .filter(|_| self.spelt(&text).is_none());
        let day = self
            .tokens
            .iter()
            .find(|token| token.role() == Role::Date && self.job.text[token.span.clone()].eq_ignore_ascii_case(&text));
        let given = if let Some(datum) = earlier.and_then(|at| self.sketch.key_for(input, &Target::Step(*at), words)) {
            Given {
                datum,
                origin: Origin::likely(Some(step.place.span.clone()), "the thing that the model says is meant"),
            }
        } else if let Some(day) = day.filter(|_| input.has_format("date") || input.words.is(sense::DATE)) {
            Given::new(
                json!({"$expr": if input.has_format("date-time") { day.text.clone() } else { format!("date({})", day.text) }}),
                Origin::said(day.span.clone(), "the sentence says it"),
            )
        } else {
            let choices: Vec<_> = input.words.choices.iter().map(|(choice, _)| plain(choice)).collect();
            let unfit = || {
                if choices.is_empty() {
                    format!("cannot be {}", brief(&text))
                } else {
                    format!("is one of {}", choices.join(", "))
                }
            };
            let value = input
                .value(&text)
                .ok_or_else(|| format!("`{}` of `{}` {}", input.name(), words.name(skill), unfit()))?;
            Given::new(value.clone(), self.origin(&text, &value, &input.words, &step.place))
        };
        match step.values.iter_mut().find(|(slot, _)| *slot == at).map(|(_, own)| &mut own.datum) {
            Some(Datum::List(items)) => items.push(given.datum),
            Some(_) => return Err(format!("`{}` of `{}` is given twice", input.name(), words.name(skill))),
            None => step.values.push((
                at,
                if input.is_list { Given { datum: Datum::List(vec![given.datum]), ..given } } else { given },
            )),
        }
        Ok(())
    }

    fn expectation(&mut self, skill: SkillId, expect: &Expect, place: &Place) -> Result<Expectation, String> {
        let (words, Expect { field, op, value }) = (self.job.words, expect);
        let op = Op::parse(op)
            .filter(|op| super::prompt::OPS.contains(&op.name()))
            .ok_or_else(|| format!("there is no op {}", brief(op)))?;
        let outputs = words.outputs(skill);
        let output = outputs
            .iter()
            .find(|output| output.path.to_string().trim_start_matches('.') == field)
            .or_else(|| outputs.iter().find(|output| output.field.name == field));
        let is_open = outputs.is_empty() && words[skill].spec.output().member(field).is_some();
        let (path, kind, none) = (
            output.map_or(Path::of(&[field]), |output| output.path.clone()),
            output.map_or(Kind::Any, |output| output.kind),
            FieldWords::default(),
        );
        let known = output
            .map(|output| &*output.words)
            .or(is_open.then_some(&none))
            .ok_or_else(|| format!("`{}` has no output {}", words.name(skill), brief(field)))?;
        let text = plain(value);
        let chosen = known
            .choices
            .iter()
            .map(|(choice, _)| choice)
            .find(|choice| plain(choice).eq_ignore_ascii_case(&text))
            .cloned();
        let typed = if op == Op::Length {
            Kind::Integer.value(&text)
        } else {
            chosen.or(kind.value(&text).filter(|_| known.choices.is_empty()))
        };
        let expected =
            typed.ok_or_else(|| format!("`{field}` of `{}` cannot be {}", words.name(skill), brief(&text)))?;
        let origin = self.origin(&text, &expected, known, place);
        // A reading of what the sentence expects only needs confirming. One that nothing asks for is invented.
        let said = || self.tokens.iter().filter(|token| place.span.contains(&token.span.start)).map(Token::role);
        if !origin.is_certain
            && !said().any(|role| matches!(role, Role::Check | Role::Modal | Role::Compare(_) | Role::Success))
        {
            self.sketch.doubt(
                place,
                What::Unsure(format!(
                    "the model expects `{field}` {} {text}, which the sentence does not spell out",
                    op.name()
                )),
            );
        }
        let test = match op {
            Op::Length => Test::Size(Op::Eq),
            Op::Eq if !path.is_singular() => Test::Value(Op::Contains),
            op => Test::Value(op),
        };
        Ok(Expectation { field: path.to_string(), test, expected: Given::new(expected, origin) })
    }
}
