//! A step's inputs against its skill's.

use serde_json::Value;
use skillflow_registry::{Field, Skill, SkillSpec, folded, is_a_slip, nearest};

use super::Checker;
use super::kind::Kind;
use super::object::Object;
use super::values::{Site, Want};
use crate::diagnostic::{Place, either, suggest};
use crate::{Code, Path, Template};

impl<'a> Checker<'a> {
    /// With no `skill`, only the references are checked.
    pub(super) fn inputs(
        &mut self,
        step: &Object<'a>,
        skill: Option<&'a dyn Skill>,
        site: &mut Site<'a>,
    ) -> Vec<(String, Template)> {
        let (at, spec) = (step.place("inputs"), skill.map(Skill::spec));
        let entries = step.entries("inputs", self.findings);
        let mut inputs: Vec<(String, Template)> = Vec::with_capacity(entries.len());
        for (written, value) in entries {
            let field = match site.is_invalid(&at.join(written)) {
                true => spec.and_then(|spec| spec.input(written)),
                false => spec.and_then(|spec| self.find_input(spec, written, step)),
            };
            if field.is_some_and(|field| !field.required) && self.is_empty_cell(value) {
                continue;
            }
            let name = field.map_or(written.as_str(), |field| field.name);
            if inputs.iter().any(|(given, _)| given == name) && spec.is_some_and(|spec| spec.input(written).is_some()) {
                let message = format!("the input `{name}` is given twice, under two of its names");
                self.findings.add(Code::DuplicateKey, &at.key(written), message, "keep one");
            }
            let template = self.input(skill.zip(field), written, value, &at.join(written), site);
            inputs.push((name.to_owned(), template));
        }
        let has_raw_body = step.get("raw_body").is_some();
        let is_left_out = |name: &str, site: &Site| {
            site.is_invalid(&at.join(name)) || has_raw_body && skill.is_some_and(|skill| skill.has_in_its_body(name))
        };
        for (name, value) in spec.iter().flat_map(|spec| &spec.defaults) {
            if inputs.iter().all(|(given, _)| given != name) && !is_left_out(name, site) {
                let (field, found_before) = (spec.and_then(|spec| spec.input(name)), self.findings.0.len());
                inputs.push((name.clone(), self.input(skill.zip(field), name, value, &step.place("skill"), site)));
                for finding in &mut self.findings.0[found_before..] {
                    finding.message.insert_str(0, &format!("in the default of `{name}` in skillflow.toml, "));
                }
            }
        }
        if let Some(spec) = spec
            && step.get("inputs").is_none_or(|inputs| inputs.is_object())
        {
            self.missing_inputs(spec, &inputs, step, site.sees, |name| is_left_out(name, site));
        }
        if let Some(skill) = skill.filter(|skill| skill.spec().abilities.keeps_state) {
            let written = inputs.iter().map(|(name, value)| (name.clone(), value.written())).collect();
            skill.objection_to_all(&written).inspect(|objection| self.refuse(objection, &at));
        }
        inputs
    }

    pub(super) fn refuse(&mut self, objection: &str, place: &Place) {
        let (message, help) = objection.rsplit_once("; ").unwrap_or((objection, "change the value"));
        self.findings.add(Code::BadValue, place, message, help);
    }

    fn input(
        &mut self,
        of: Option<(&dyn Skill, Field<'a>)>,
        written: &str,
        value: &Value,
        place: &Place,
        site: &mut Site<'a>,
    ) -> Template {
        let (field, found_before) = (of.map(|(_, field)| field), self.findings.0.len());
        let name = field.map_or(written, |field| field.name);
        let want = Want { whole: true, ..Want::new(field.map_or(Kind::ANY, |field| Kind::Shape(field.shape)), name) };
        site.secret = field.is_some_and(|field| field.is_secret());
        let template = self.value(value, place, &want, site);
        if site.secret && !matches!(template, Template::Object(_)) {
            self.masker.add_field(name);
            self.masker.add_field(written);
        }
        // The other objections are to values that cannot be sent at all.
        let is_wrong_base64 = |field: &Field| site.is_invalid(place) && field.shape.keyword("x-base64").is_some();
        let Some((skill, field)) =
            of.filter(|(_, field)| self.findings.0.len() == found_before && !is_wrong_base64(field))
        else {
            return template;
        };
        match (&template, field.shape.keyword("x-literal").and_then(Value::as_str)) {
            (Template::Literal(value), _) => {
                drop(skill.objection(name, value).inspect(|objection| self.refuse(objection, place)))
            }
            (_, Some(help)) => {
                self.findings.add(Code::BadValue, place, format!("`{name}` cannot hold a reference"), help)
            }
            _ => {}
        }
        template
    }

    /// A misspelt input stands for the near one, so it is one mistake.
    fn find_input(&mut self, spec: &'a SkillSpec, written: &'a str, step: &Object<'a>) -> Option<Field<'a>> {
        let is_misspelt =
            || spec.inputs().iter().any(|own| folded(own.name) == folded(written) || is_a_slip(written, own.name));
        let further = || if is_misspelt() { None } else { spec.further_input(written) };
        spec.input(written).or_else(further).or_else(|| {
            let names: Vec<_> = spec.inputs().iter().map(|input| input.name).collect();
            let help = if names.is_empty() { "it takes none".into() } else { suggest(written, &names) };
            let message = format!("`{}` has no input `{written}`", spec.name);
            self.findings.add(Code::UnknownInput, &step.place("inputs").key(written), message, help);
            spec.input(nearest(written, names)?)
        })
    }

    fn missing_inputs(
        &mut self,
        spec: &SkillSpec,
        inputs: &[(String, Template)],
        step: &Object<'a>,
        index: usize,
        is_left_out: impl Fn(&str) -> bool,
    ) {
        let place = step.place("skill");
        let given = |name: &str| inputs.iter().find(|(given, _)| given == name).map(|(_, template)| template);
        let has_no_body = spec.inputs.get("x-optional-body").is_some()
            && inputs.iter().all(|(name, _)| spec.input(name).is_some_and(|input| !input.goes_in("body")));
        let is_needed =
            |input: &&Field| input.required && !is_left_out(input.name) && !(has_no_body && input.goes_in("body"));
        for input in spec.inputs().iter().filter(is_needed).filter(|input| given(input.name).is_none()) {
            let message = format!("`{}` needs the input `{}`", spec.name, input.name);
            self.findings.add(Code::MissingInput, &place, message, self.source_hint(input, index));
        }
        let is_set = |name: &&String| given(name).is_some_and(|template| !template.written().is_null());
        let set: Vec<_> = spec.one_of.iter().filter(is_set).collect();
        if spec.one_of.is_empty() || set.len() == 1 || spec.one_of.iter().any(|name| is_left_out(name)) {
            return;
        }
        let message = format!("`{}` takes exactly one of {}, and has {}", spec.name, either(&spec.one_of), set.len());
        let members = spec.one_of.iter().filter_map(|name| spec.input(name));
        let hints: Vec<_> = members.map(|input| self.source_hint(&input, index)).collect();
        let help = if set.is_empty() { hints.join("; or ") } else { format!("keep only {}", either(&set)) };
        self.findings.add(Code::OneOf, &place, message, help);
    }

    fn source_hint(&self, input: &Field, index: usize) -> String {
        let name = input.name;
        let Some(entity) = input.shape.entity() else {
            let choices: Vec<_> = input.shape.choices().iter().map(|choice| choice.value.to_string()).collect();
            let form = if choices.is_empty() { Kind::Shape(input.shape).describe() } else { choices.join(" | ") };
            return format!("add \"{name}\": {}", if form.is_empty() { "a value" } else { &form });
        };
        let at_hand = self.visible().rev().filter(|(earlier, _)| *earlier < index).find_map(|(_, head)| {
            let sources = head.output().shape().sources();
            let source = sources.iter().find(|source| source.entity == entity && !source.is_listed())?;
            Some(format!("add \"{name}\": \"${}{}\"", head.outputs_as?, Path::of(&source.path)))
        });
        format!("{} ({})", at_hand.unwrap_or(format!("add \"{name}\"")), self.producers_hint(entity))
    }
}
