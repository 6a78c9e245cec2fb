//! What each step is called, and what a name elsewhere in the plan means.

use std::sync::Arc;

use serde_json::Value;
use skillflow_registry::{Lookup, Skill, SkillSpec};

use super::kind::Kind;
use super::object::Object;
use super::{Checker, keys};
use crate::diagnostic::{Place, either, suggest};
use crate::value::template::is_name;
use crate::{Code, Origin, RESERVED_NAMES};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Role {
    #[default]
    Skill,
    /// A hidden step that passes values into a sub-plan.
    Inputs,
    /// A hidden step that passes a sub-plan's outputs back. References to the sub-plan lead to it.
    Outputs,
}

/// What other steps need to know of a step.
#[derive(Clone, Default)]
pub(super) struct Head<'a> {
    pub object: Object<'a>,
    pub skill: Option<&'a Arc<dyn Skill>>,
    /// The skill as written, and the near one where that is unknown.
    pub skill_names: Vec<&'a str>,
    pub id: Option<&'a str>,
    pub outputs_as: Option<&'a str>,
    pub cleanup: bool,
    /// What `$item` is, once the step's `for_each` is checked.
    pub item: Option<Kind<'a>>,
    pub role: Role,
    /// What it passes, once that is checked.
    pub passes: Option<Kind<'a>>,
    /// The part of the plan that this belongs to, as in a [`Step`](crate::Step).
    pub part: usize,
    pub home: usize,
    pub origin: Origin,
}

impl<'a> Head<'a> {
    pub fn spec(&self) -> Option<&'a SkillSpec> {
        self.skill.map(|skill| skill.spec())
    }

    pub fn label(&self) -> &'a str {
        let name = if self.role == Role::Skill { self.spec().map(|spec| spec.name.as_str()) } else { self.outputs_as };
        self.id.or(name).or(self.skill_names.first().copied()).unwrap_or("?")
    }

    pub fn has(&self, key: &str) -> bool {
        self.object.get(key).is_some()
    }

    /// The names of the values that it captures.
    pub fn captures(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.object.get("capture").and_then(Value::as_object).into_iter().flat_map(|all| all.keys()).map(String::as_str)
    }

    /// Whether references read its output, or a value that it captures, as `name`.
    pub fn gives(&self, name: &str) -> bool {
        self.outputs_as == Some(name) || self.captures().any(|own| own == name)
    }

    /// The output of one call. The schema does not describe a refusal's body, or a format that the step's `Accept` asks for.
    pub fn output(&self) -> Kind<'a> {
        let headers = self.object.get("headers").and_then(Value::as_object).into_iter().flatten();
        let mut accepted =
            headers.filter(|(name, _)| name.eq_ignore_ascii_case("accept")).map(|(_, value)| value.to_string());
        let is_undescribed = self.has("expect_error") || accepted.any(|types| !types.contains("json"));
        let declared = if is_undescribed { None } else { self.spec().map(|spec| Kind::Shape(spec.output())) };
        self.passes.clone().or(declared).unwrap_or(Kind::ANY)
    }

    fn answers_to(&self, name: &str) -> bool {
        [self.id, self.outputs_as].contains(&Some(name))
            || self.skill_names.contains(&name)
            || self.spec().is_some_and(|spec| spec.answers_to(name))
    }
}

impl<'a> Checker<'a> {
    pub(super) fn head(&mut self, value: &'a Value, place: Place, cleanup: bool) -> Head<'a> {
        let Some(mut object) = Object::open(value, place.clone(), "a step", &keys::SKILL_STEP, self.findings) else {
            let mut head = Head { cleanup, ..Head::default() };
            head.object.at = place;
            return head;
        };
        self.fill_from_matrix(&mut object, &["skill", "inputs", "as", "expect_error", "invalid", "raw_body"]);
        object.require("skill", "a name from `skillflow skills`", self.findings);
        let skill = object.text("skill", self.findings);
        let mut head = Head { object, skill_names: skill.into_iter().collect(), cleanup, ..Head::default() };
        if let Some(name) = skill {
            self.find_skill(name, &mut head);
        }
        self.named(head)
    }

    /// Gives the step its `id` and `outputs_as`, in the part in hand.
    pub(super) fn named(&mut self, head: Head<'a>) -> Head<'a> {
        let [id, outputs_as] = ["id", "outputs_as"].map(|key| head.object.text(key, self.findings));
        let mut head = Head { id, outputs_as, part: self.part, home: self.part, ..head };
        if let Some(name) = outputs_as.filter(|name| !is_name(name) || RESERVED_NAMES.contains(name)) {
            let help = format!("use letters, digits and `_`, and not {}", either(&RESERVED_NAMES));
            let message = format!("`{name}` cannot name a step's output");
            head.outputs_as =
                head.outputs_as.filter(|name| !RESERVED_NAMES.contains(name)).map(|name| name.trim_start_matches('$'));
            self.findings.add(Code::BadValue, &head.object.place("outputs_as"), message, help);
        }
        self.refuse_duplicate(&head, "outputs_as", |head| head.outputs_as);
        self.refuse_duplicate(&head, "id", |head| head.id);
        self.refuse_id_of_a_group(head.id, &head.object);
        self.refuse_taken_names(&head);
        head
    }

    /// Captured values and outputs share their names.
    fn refuse_taken_names(&mut self, head: &Head<'a>) {
        for name in head.captures() {
            let message = match self.producer(name) {
                _ if !is_name(name) || RESERVED_NAMES.contains(&name) => {
                    format!("`{name}` cannot name a captured value")
                }
                _ if head.outputs_as == Some(name) => format!("`{name}` is also the `outputs_as` of this step"),
                Some(first) => format!("`{name}` is already given by {}", self.describe_step(first)),
                None => continue,
            };
            let help = "give it another name, of letters, digits and `_`";
            self.findings.add(Code::DuplicateName, &head.object.place("capture").key(name), message, help);
        }
        let captor =
            head.outputs_as.and_then(|name| self.producer(name).filter(|&at| self.heads[at].outputs_as != Some(name)));
        if let Some(first) = captor {
            let message = format!("{} captures a value of this name", self.describe_step(first));
            self.findings.add(
                Code::DuplicateName,
                &head.object.place("outputs_as"),
                message,
                "give this one another name",
            );
        }
    }

    /// The steps that the part in hand can name.
    pub(super) fn visible(&self) -> impl DoubleEndedIterator<Item = (usize, &Head<'a>)> {
        self.heads.iter().enumerate().filter(|(_, head)| self.can_name(head.home))
    }

    /// The step whose output the part in hand reads as `name`.
    pub(super) fn producer(&self, name: &str) -> Option<usize> {
        self.heads.iter().position(|head| head.gives(name) && self.can_name(head.home))
    }

    fn find_skill(&mut self, name: &str, head: &mut Head<'a>) {
        let (catalogue, place) = (&self.validator.catalogue, head.object.place("skill"));
        match catalogue.find(name) {
            Lookup::Found(skill) => head.skill = Some(skill),
            Lookup::Ambiguous(names) => {
                let message = format!("several services have a skill `{name}`");
                self.findings.add(Code::AmbiguousSkill, &place, message, format!("write {}", either(&names)));
            }
            // With no skills at all, every step would say the same.
            Lookup::Unknown { .. } if catalogue.is_empty() && !self.heads.is_empty() => {}
            Lookup::Unknown { nearest } => {
                head.skill_names.extend(nearest);
                let help = match nearest {
                    _ if name.starts_with("$matrix") => "the matrix has no such axis or field".into(),
                    Some(near) => format!("did you mean `{near}`?"),
                    None if catalogue.is_empty() => {
                        "this project has no skills; pass --demo for the demo shop's".into()
                    }
                    None => "`skillflow skills` lists them".into(),
                };
                self.findings.add(Code::UnknownSkill, &place, format!("there is no skill `{name}`"), help);
            }
        }
    }

    pub(super) fn refuse_duplicate(&mut self, head: &Head<'a>, key: &str, name_of: fn(&Head<'a>) -> Option<&'a str>) {
        let Some(name) = name_of(head) else { return };
        let first = self.visible().find(|(_, earlier)| name_of(earlier) == Some(name));
        if let Some((first, _)) = first {
            let message = format!("`{name}` is already the `{key}` of {}", self.describe_step(first));
            self.findings.add(Code::DuplicateName, &head.object.place(key), message, "give this one another name");
        }
    }

    /// In a plan with a group, a step goes by its place in its own list. A mistake then reads the same in every round,
    /// and so is reported once.
    pub(super) fn describe_step(&self, index: usize) -> String {
        let head = &self.heads[index];
        let written = head.object.at.segments().last().and_then(|at| at.parse().ok());
        let position = if self.groups.is_empty() { index } else { written.unwrap_or(index) };
        let owner = if self.parts[head.home].round.is_some() { " of the group" } else { "" };
        format!("step {}{owner} (`{}`)", position + 1, head.label())
    }

    /// The one step that `name` means. Steps that are `eligible` come first; the caller refuses any other.
    pub(super) fn find_step(
        &mut self,
        name: &str,
        place: &Place,
        eligible: impl Fn(usize, &Head) -> bool,
    ) -> Option<usize> {
        let mut found: Vec<_> =
            self.visible().filter(|(_, head)| head.answers_to(name)).map(|(index, _)| index).collect();
        if found.iter().any(|&index| eligible(index, &self.heads[index])) {
            found.retain(|&index| eligible(index, &self.heads[index]));
        }
        // Inside a group, a skill's name means the round's own step before one outside the group.
        if self.parts[self.part].round.is_some() && found.iter().any(|&index| self.heads[index].home == self.part) {
            found.retain(|&index| {
                let head = &self.heads[index];
                head.home == self.part || [head.id, head.outputs_as].contains(&Some(name))
            });
        }
        match found[..] {
            [only] => return Some(only),
            [] if self.group_called(name).is_some() => {
                let message = format!("`{name}` is a group, which has no result of its own");
                self.findings.add(Code::UnknownStep, place, message, "name one of its steps");
            }
            [] => {
                let mut known: Vec<_> = self.visible().map(|(_, head)| head.label()).collect();
                known.extend(self.visible().filter_map(|(_, head)| head.outputs_as));
                self.findings.add(
                    Code::UnknownStep,
                    place,
                    format!("no step is called `{name}`"),
                    suggest(name, &known),
                );
            }
            [first, second, ..] => {
                let message =
                    format!("`{name}` could mean {} or {}", self.describe_step(first), self.describe_step(second));
                self.findings.add(Code::AmbiguousStep, place, message, "give the step an `id` of its own and use that");
            }
        }
        None
    }
}
