//! The methods of texts, patterns and dates, and those that every value has.

use skillflow_registry::is_in;

use super::Script;
use super::calls::argument;
use super::patterns::translate;
use super::value::{Data, Js};
use crate::term::Term;

/// The other methods of JavaScript's own values. They make no check.
const HARMLESS: &str = "at charAt charCodeAt codePointAt concat entries exec findIndex findLast flat flatMap keys lastIndexOf \
    localeCompare match matchAll normalize padEnd padStart reduce reduceRight repeat replace replaceAll search slice split substr \
    substring toFixed toPrecision toLocaleString toString trimEnd trimStart values indexOf includes";

impl Script<'_> {
    pub(super) fn matches(&mut self, text: Term, pattern: &Js) -> Term {
        let translated = match pattern {
            Js::Regex(source, flags) => translate(source, flags),
            other => {
                self.known_text(other).ok_or("its pattern is not known".into()).and_then(|own| translate(&own, ""))
            }
        };
        translated.map_or_else(Term::unknown, |pattern| {
            match skillflow_validator::holds_for_anything(skillflow_plan::Op::Matches, &pattern.clone().into()) {
                true => true.into(),
                false => text.method("matches", vec![pattern.into()]),
            }
        })
    }

    pub(super) fn text_method(&mut self, holder: &Js, name: &str, arguments: &[Js]) -> Js {
        let first = argument(arguments, 0);
        match (holder, name) {
            (Js::Regex(..), "test") => {
                let (text, on_undefined) = (self.data(&first), self.matches("undefined".into(), holder));
                text.defined.clone().choose(self.matches(text.as_text(), holder), on_undefined).into()
            }
            (Js::Date(milliseconds), "getTime" | "valueOf") => milliseconds.clone().into(),
            (Js::Date(milliseconds), "toISOString" | "toJSON") => milliseconds.clone().apply("iso_time").into(),
            (Js::Date(milliseconds), "toUTCString") => milliseconds.clone().apply("http_time").into(),
            (Js::Regex(..) | Js::Date(_), _) => self.opaque(name, arguments),
            _ => {
                let data = self.data(holder);
                self.require(data.is_present());
                match self.data_method(&data, name, arguments) {
                    Some(result) => result,
                    None if is_in(HARMLESS, name) || data.value.obstacle().is_some() => self.opaque(name, arguments),
                    None => self.unseen(&format!("it calls `{name}`, which is not known"), arguments),
                }
            }
        }
    }

    fn data_method(&mut self, data: &Data, name: &str, arguments: &[Js]) -> Option<Js> {
        let value = data.value.clone();
        let terms = Vec::from_iter(arguments.iter().map(|own| self.term(own)));
        let on_either = match (name, &terms[..]) {
            ("hasOwnProperty", [key]) => Some(value.clone().has(key.clone())),
            ("includes" | "has", [_]) => {
                Some(self.data(&arguments[0]).meets(|part| Term::call("includes", vec![value.clone(), part])))
            }
            ("indexOf", [part]) => Some(Term::call("index_of", vec![value.clone(), part.clone()])),
            ("toString", []) => Some(data.as_text()),
            _ => None,
        };
        if let Some(result) = on_either {
            return Some(result.into());
        }
        let is_a_position = |own: &Term| own.value().is_some_and(|own| own.is_u64());
        let up_to = |own: &Term| Term::list(vec![own.clone(), value.clone().apply("size")]).method("min", Vec::new());
        let result = match (name, &terms[..]) {
            ("toLowerCase", []) => value.method("lowerAscii", terms),
            ("toUpperCase", []) => value.method("upperAscii", terms),
            ("trim", []) => value.method("trim", terms),
            ("startsWith", [part]) => value.method("startsWith", vec![Term::text([part.clone()])]),
            ("endsWith", [part]) => value.method("endsWith", vec![Term::text([part.clone()])]),
            ("split", [separator]) if separator.as_str().is_some() => value.method("split", terms),
            ("replace" | "replaceAll", [old, new])
                if old.as_str().is_some() && new.as_str().is_some_and(|own| !own.contains('$')) =>
            {
                value.method("replace", terms.iter().cloned().chain((name == "replace").then(|| 1.into())).collect())
            }
            ("substring" | "slice", [_] | [_, _])
                if terms.iter().all(is_a_position)
                    && terms.iter().map(|own| own.value().and_then(|own| own.as_u64())).is_sorted()
                    && (name == "substring" || value.known_type() == Some("string")) =>
            {
                value.clone().method("substring", terms.iter().map(up_to).collect())
            }
            ("match", [_]) => {
                self.require(value.is_of_type("string"));
                let groups = self.object(Vec::new());
                if let Js::Object(object) = &groups {
                    object.is_unknown.set(true);
                }
                return Some(Js::either(vec![self.matches(value, &arguments[0])], groups, Term::null().into()));
            }
            _ => return None,
        };
        self.require(data.value.is_of_type("string"));
        Some(result.into())
    }
}
