//! A step's inputs against its skill's.

use skillflow_registry::{Field, SkillSpec, nearest};

use super::Checker;
use super::kind::Kind;
use super::object::Object;
use super::values::{Site, Want};
use crate::diagnostic::{either, suggest};
use crate::{Code, Template};

impl<'a> Checker<'a> {
    /// With no `spec`, only the references are checked.
    pub(super) fn inputs(
        &mut self,
        step: &Object<'a>,
        spec: Option<&'a SkillSpec>,
        site: &mut Site<'a>,
    ) -> Vec<(String, Template)> {
        let at = step.place("inputs");
        let entries = step.entries("inputs", self.findings);
        let mut inputs: Vec<(String, Template)> = Vec::new();
        for (written, value) in entries {
            let field = spec.and_then(|spec| self.find_input(spec, written, step));
            let name = field.map_or(written.as_str(), |field| field.name);
            if inputs.iter().any(|(given, _)| given == name) && spec.is_some_and(|spec| spec.input(written).is_some()) {
                let message = format!("the input `{name}` is given twice, under two of its names");
                self.findings.add(Code::DuplicateKey, &at.key(written), message, "keep one");
            }
            let want =
                Want { whole: true, ..Want::new(field.map_or(Kind::ANY, |field| Kind::Shape(field.shape)), name) };
            site.secret = field.is_some_and(|field| field.is_secret());
            let template = self.value(value, &at.join(written), &want, site);
            if site.secret && !matches!(template, Template::Object(_)) {
                self.masker.add_field(name);
                self.masker.add_field(written);
            }
            inputs.push((name.to_owned(), template));
        }
        if let Some(spec) = spec.filter(|_| step.get("inputs").is_none_or(|inputs| inputs.is_object())) {
            self.missing_inputs(spec, &inputs, step, site.sees);
        }
        inputs
    }

    /// A misspelt input stands for the near one, so it is one mistake.
    fn find_input(&mut self, spec: &'a SkillSpec, written: &str, step: &Object<'a>) -> Option<Field<'a>> {
        spec.input(written).or_else(|| {
            let names: Vec<_> = spec.inputs().iter().map(|input| input.name).collect();
            let help = if names.is_empty() { "it takes none".into() } else { suggest(written, &names) };
            let message = format!("`{}` has no input `{written}`", spec.name);
            self.findings.add(Code::UnknownInput, &step.place("inputs").key(written), message, help);
            spec.input(nearest(written, names)?)
        })
    }

    fn missing_inputs(&mut self, spec: &SkillSpec, inputs: &[(String, Template)], step: &Object<'a>, index: usize) {
        let place = step.place("skill");
        let given = |name: &str| inputs.iter().find(|(given, _)| given == name).map(|(_, template)| template);
        for input in spec.inputs().iter().filter(|input| input.required && given(input.name).is_none()) {
            let message = format!("`{}` needs the input `{}`", spec.name, input.name);
            self.findings.add(Code::MissingInput, &place, message, self.source_hint(input, index));
        }
        let is_set = |name: &&String| given(name).is_some_and(|template| !template.written().is_null());
        let set: Vec<_> = spec.one_of.iter().filter(is_set).collect();
        if spec.one_of.is_empty() || set.len() == 1 {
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
        let at_hand = self.heads[..index].iter().rev().find_map(|head| {
            let field =
                head.output().shape().fields().into_iter().find(|field| field.shape.entity() == Some(entity))?;
            Some(format!("add \"{name}\": \"${}.{}\"", head.outputs_as?, field.name))
        });
        format!("{} ({})", at_hand.unwrap_or(format!("add \"{name}\"")), self.producers_hint(entity))
    }
}
