//! A step in words: who does what, to which thing, with which values.

use serde_json::Value;
use skillflow_registry::page::{WEB_ACTION, WEB_OPEN, WEB_READ};
use skillflow_registry::{MASK, Masker, SkillSpec, is_secret_pair, thing_of};

use super::{Language, ReadBack, is_han, values};
use crate::{Capture, FromMatrix, Pages, ReplyPart, SourceKind, Step};

impl ReadBack<'_> {
    pub(super) fn step(&self, step: &Step) -> String {
        let spec = step.skill.as_deref().and_then(|name| self.catalogue.spec(name));
        let mut parts = Vec::new();
        if let Some(condition) = &step.when {
            let condition = condition.as_str().map_or_else(|| self.value("", condition), |text| self.expression(text));
            parts.push(self.say(format!("only if {condition}"), format!("仅当 {condition} 时")));
        }
        if let Some(list) = step.for_each.as_ref().map(|list| self.value("", list)) {
            parts.push(self.say(format!("for each <item> of {list}"), format!("对 {list} 中的每个 <item>")));
        }
        if let Some(name) = step.identity.as_deref().map(|name| self.text(name)) {
            parts.push(self.say(format!("as {name}"), format!("以 {name} 的身份")));
        }
        parts.push(self.action(step, spec));
        parts.extend(self.inputs(step, spec));
        parts.extend(self.request_and_reply(step));
        parts.extend(step.pages.map(|pages| match pages {
            Pages::All => self.say("through all its pages", "翻遍所有分页").to_owned(),
            Pages::First => self.say("only its first page", "仅第一页").to_owned(),
        }));
        if let Some(retry) = &step.retry {
            let status = self.status(&retry.on.status);
            parts.push(self.say(format!("trying again on {status}"), format!("遇到 {status} 时重试")));
        }
        if let Some(status) = step.tolerate.as_ref().map(|status| self.status(status)) {
            parts.push(self.say(format!("also accepting {status}"), format!("{status} 也可接受")));
        }
        let added = step.sources.get("skill").filter(|source| {
            source.source < SourceKind::ScreenshotBased
                && (source.source != SourceKind::CommonSense || source.quote.is_none())
        });
        let is_clean_up = self.numbered.iter().all(|(.., own)| !std::ptr::eq(*own, step));
        let note = match added {
            Some(source) if !is_clean_up => {
                self.say(format!(" (Added: {}.)", source.reason), format!("（自动补充：{}）", source.reason))
            }
            _ => String::new(),
        };
        values::capitalised(&parts.join(self.say(", ", "，"))) + self.say(".", "。") + &note
    }

    /// What the step adds to its request, and what it takes from the response.
    fn request_and_reply(&self, step: &Step) -> Vec<String> {
        let headers = step.headers.iter().map(|(name, value)| {
            let value = self.value(name, value);
            self.say(format!("with the header {name} = {value}"), format!("请求头 {name} 为 {value}"))
        });
        let invalid = step.invalid.iter().map(|names| {
            let names = match names {
                FromMatrix::Reference(reference) => self.text(reference),
                FromMatrix::Written(names) => self.listed(&Vec::from_iter(names.iter().map(|name| self.text(name)))),
            };
            self.say(format!("with {names} wrong or missing on purpose"), format!("故意让 {names} 无效或缺失"))
        });
        let body = step.raw_body.iter().map(|body| {
            let mut body = self.text(body);
            if self.masks_secrets {
                Masker::default().mask_text(&mut body);
            }
            self.say(format!("sending the text `{body}` as the body"), format!("请求体为文本 `{body}`"))
        });
        let captures = step.capture.iter().map(|(name, Capture { header, cookie, regex, of })| {
            let place = match (header, cookie) {
                _ if let Some(part) = of.map(ReplyPart::name) => {
                    self.say(format!("the response's {part}"), format!("响应的 {part} "))
                }
                (Some(header), _) => self.say(format!("the header {header}"), format!("响应头 {header}")),
                (_, Some(cookie)) => self.say(format!("the cookie {cookie}"), format!("Cookie {cookie}")),
                _ => self.say("the response", "响应").to_owned(),
            };
            let pattern =
                regex.as_ref().map(|own| self.say(format!(" by the pattern {own}"), format!("（正则 {own}）")));
            let pattern = pattern.unwrap_or_default();
            self.say(format!("taking {name} from {place}{pattern}"), format!("从{place}{pattern}中取出 {name}"))
        });
        headers.chain(invalid).chain(body).chain(captures).collect()
    }

    fn action(&self, step: &Step, spec: Option<&SkillSpec>) -> String {
        match (step.repeat, &step.sub_plan, step.skill.as_deref().unwrap_or_default()) {
            (Some(times), ..) => {
                self.say(format!("do the following {times} times"), format!("将以下步骤重复 {times} 次"))
            }
            (_, Some(file), _) => self.say(format!("run the sub-plan {file}"), format!("运行子计划 {file}")),
            (.., name) if name.starts_with('$') => format!("{}{}", self.say("call ", "调用 "), self.text(name)),
            (.., name) => spec.and_then(|spec| self.description(spec)).unwrap_or_else(|| name.replace('_', " ")),
        }
    }

    /// The first sentence of the skill's description in this language, or else in the other.
    fn description(&self, spec: &SkillSpec) -> Option<String> {
        let short = match spec.name.as_str() {
            WEB_OPEN => Some(self.say("open the page", "打开页面")),
            WEB_ACTION => Some(self.say("act on the page", "操作页面")),
            WEB_READ => Some(self.say("look at the page", "查看页面")),
            _ => None,
        };
        let line = spec.description.lines().next()?;
        let sentences =
            line.split('。').flat_map(|part| part.split(". ")).map(|part| part.trim().trim_end_matches('.'));
        // An operation with no summary is described by its method and path, which says less than its name.
        let is_a_route = |text: &str| {
            text.split_once(" /").is_some_and(|(verb, _)| verb.bytes().all(|one| one.is_ascii_uppercase()))
        };
        let sentences: Vec<_> = sentences.filter(|text| !text.is_empty() && !is_a_route(text)).collect();
        let in_language = sentences.iter().find(|text| text.contains(is_han) == (self.language == Language::Chinese));
        short.or(in_language.or(sentences.first()).copied()).map(values::uncapitalised)
    }

    /// The things that the step takes from earlier steps, and then its other values.
    fn inputs(&self, step: &Step, spec: Option<&SkillSpec>) -> Vec<String> {
        let (mut things, mut others) = (Vec::new(), Vec::new());
        if let Some(FromMatrix::Reference(all)) = &step.inputs {
            others.push(self.text(all));
        }
        let is_a_pair = step.inputs.as_ref().and_then(FromMatrix::written).is_some_and(is_secret_pair);
        for (name, value) in step.inputs() {
            if let Some(thing) = self.thing(spec, name, value) {
                things.extend((!things.contains(&thing)).then_some(thing));
                continue;
            }
            let is_secret = is_a_pair && name == "value" || spec.is_some_and(|spec| spec.is_secret_input(name));
            let shown = if is_secret && self.must_mask(value) { MASK.into() } else { self.value(name, value) };
            let is_made_up = |key: &str| step.sources.get(key).is_some_and(|own| own.source == SourceKind::CommonSense);
            let note = if is_made_up(&format!("inputs.{name}")) { self.say(" (made up)", "（自拟）") } else { "" };
            others.push(self.say(format!("{name} = {shown}{note}"), format!("{name} 为 {shown}{note}")));
        }
        let lists = [(self.say("using ", "使用"), things), (self.say("with ", ""), others)];
        lists
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(lead, list)| format!("{lead}{}", self.listed(&list)))
            .collect()
    }

    /// "The ticket of step 2", for an input that identifies something which that step gave.
    fn thing(&self, spec: Option<&SkillSpec>, input: &str, value: &Value) -> Option<String> {
        let entity = spec?.input(input)?.shape.entity()?;
        let (name, path) = values::reference(value.as_str()?)?;
        let position = self.position_of_output(name)?;
        let giver = self.catalogue.spec(self.numbered[position].2.skill.as_deref()?)?;
        let is_its_key = giver.path_to(entity).is_some_and(|own| path.is_empty() || path[1..] == own.join("."));
        let (thing, step) = (thing_of(entity).to_lowercase(), self.step_name(position));
        is_its_key.then(|| self.say(format!("the {thing} of {step}"), format!("{step}的 {thing}")))
    }

    fn listed(&self, items: &[String]) -> String {
        match (items.split_last(), self.language) {
            (Some((last, rest)), Language::English) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
            _ => items.join("，"),
        }
    }
}
