//! A request that is wrong on purpose: a step's `invalid` and `raw_body`.

use serde_json::Value;

use super::Checker;
use super::kind::Kind;
use super::names::Head;
use super::values::{Site, Want};
use crate::diagnostic::{Place, suggest};
use crate::{Code, Template};

impl<'a> Checker<'a> {
    /// Gives the inputs that `invalid` names, and tells `site` the places at which any value will do.
    pub(super) fn invalid_inputs(&mut self, head: &Head<'a>, site: &mut Site<'a>) -> Vec<String> {
        for key in ["invalid", "raw_body"].into_iter().filter(|key| head.has(key) && !head.has("expect_error")) {
            let message = format!("`{key}` is for a request that the service must refuse");
            self.findings.add(
                Code::MissingKey,
                &head.object.key(key),
                message,
                r#"add "expect_error": {"status": 400}"#,
            );
        }
        // A cell of a file holds a list as JSON, or one name, or nothing.
        let cell = head.object.get("invalid").and_then(Value::as_str);
        let listed: Vec<(String, Place)> = match cell {
            Some(cell) if !self.documents.rows.is_empty() => {
                let names = serde_json::from_str(cell)
                    .unwrap_or_else(|_| Vec::from_iter((!cell.is_empty()).then(|| cell.to_owned())));
                names.into_iter().map(|name| (name, head.object.place("invalid"))).collect()
            }
            _ => head
                .object
                .texts("invalid", self.findings)
                .into_iter()
                .map(|(name, place)| (name.to_owned(), place))
                .collect(),
        };
        let mut inputs = Vec::new();
        for (written, place) in listed {
            let written =
                self.pick_written(&written.as_str().into()).and_then(|(value, _)| value.as_str()).unwrap_or(&written);
            inputs.extend(self.invalid_input(head, written, &place, site).filter(|input| !inputs.contains(input)));
        }
        inputs
    }

    fn invalid_input(&mut self, head: &Head<'a>, written: &str, place: &Place, site: &mut Site<'a>) -> Option<String> {
        let (skill, given) = (head.skill?, head.object.get("inputs").unwrap_or(&Value::Null));
        let is_an_input = given.get(written).is_some() || skill.spec().input(written).is_some();
        let hops: Vec<_> = if is_an_input {
            vec![written]
        } else {
            written.split(['.', '[', ']']).filter(|hop| !hop.is_empty()).collect()
        };
        let (first, inner) = hops.split_first().unwrap_or((&"", &[]));
        let input = skill.spec().input(first);
        let name = input.map_or(*first, |input| input.name);
        let is_its_key = |key: &&String| *key == first || skill.spec().input(key).is_some_and(|own| own.name == name);
        let key =
            given.as_object().into_iter().flat_map(|all| all.keys()).find(is_its_key).map_or(name, String::as_str);
        let path = [&[key], inner].concat();
        let is_given = |path: &[&str]| {
            given.pointer(&path.iter().fold(Place::default(), |place, hop| place.join(hop)).pointer()).is_some()
        };
        let is_declared = input.is_some_and(|input| {
            let hop = |kind: Kind<'a>, hop: &&str| {
                if hop.parse::<usize>().is_ok() { kind.item() } else { kind.member(hop).ok() }
            };
            inner.iter().try_fold(Kind::Shape(input.shape), hop).is_some()
        });
        // What is left out must be left out of something that is written.
        if !(is_given(&path) || is_declared && (inner.is_empty() || is_given(&path[..inner.len()]))) {
            let holder = if inner.is_empty() { None } else { input.map(|input| input.shape) };
            let start = holder.map(|_| format!("{name}.")).unwrap_or_default();
            let fields = holder.map_or_else(|| skill.spec().inputs(), |shape| shape.fields());
            let names: Vec<_> = fields.iter().map(|field| format!("{start}{}", field.name)).collect();
            let message = format!("`{written}` is neither given here nor left out, so nothing would be invalid");
            self.findings.add(Code::UnknownInput, place, message, suggest(written, &names));
            return None;
        }
        skill.objection_to_invalid(name, given.get(key)).inspect(|objection| self.refuse(objection, place));
        site.invalid.push(path.iter().fold(head.object.place("inputs"), |place, hop| place.join(hop)).pointer());
        Some(name.to_owned())
    }

    pub(super) fn raw_body(&mut self, head: &Head<'a>, site: &mut Site<'a>) -> Option<Template> {
        let text = head.object.text("raw_body", self.findings)?;
        for (name, _) in head.object.get("inputs").and_then(Value::as_object).into_iter().flatten() {
            if head.skill.is_some_and(|skill| skill.has_in_its_body(name)) {
                let message = format!("`raw_body` is the whole body, so `{name}` would not be sent");
                self.findings.add(Code::BadValue, &head.object.place("inputs").key(name), message, "remove this input");
            }
        }
        Some(self.value(
            &text.into(),
            &head.object.place("raw_body"),
            &Want::new(Kind::named("string"), "raw_body"),
            site,
        ))
    }

    /// In a step that expects a refusal, a mistake in an input may be what it tests. This adds that to the findings from `first` on.
    pub(super) fn point_to_invalid(&mut self, head: &Head<'a>, first: usize) {
        let (inputs, depth) = (head.object.place("inputs"), head.object.place("inputs").segments().len());
        for finding in self.findings.0[first..].iter_mut() {
            let is_inside =
                head.has("inputs") && finding.place.pointer().starts_with(&format!("{}/", inputs.pointer()));
            let mut path = if is_inside { finding.place.segments().split_off(depth) } else { Vec::new() };
            match finding.code {
                // The message ends with the name of what is missing.
                Code::MissingInput => path.extend(finding.message.rsplit('`').nth(1)),
                Code::WrongType | Code::WrongEnumValue | Code::WrongEntity | Code::UnknownInput if is_inside => {}
                Code::UnknownField if is_inside && finding.place.on_key => {}
                Code::BadValue if finding.place.pointer() == inputs.pointer() => {
                    finding.help += "; to send a malformed body, give it as `raw_body`";
                    continue;
                }
                _ => continue,
            }
            let hop = |hop: &&str| if hop.parse::<usize>().is_ok() { format!("[{hop}]") } else { format!(".{hop}") };
            let name = String::from_iter(path.iter().map(hop));
            let is_in_the_body =
                head.skill.zip(path.first()).is_some_and(|(skill, input)| skill.has_in_its_body(input));
            finding.help = format!(
                "{}; if the service must refuse just this, add \"invalid\": [\"{}\"] to the step{}",
                finding.help.trim_end_matches('?').replace("did you mean", "you may mean"),
                name.trim_start_matches('.'),
                if is_in_the_body && !head.has("raw_body") { ", or give the whole body as `raw_body`" } else { "" }
            );
        }
    }
}
