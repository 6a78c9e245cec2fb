//! A plan in words, for a tester to review. Rules make it from the plan alone, so it says what will really run.

mod checks;
mod steps;
mod values;

use serde::Serialize;
use skillflow_registry::Catalogue;

use crate::{Assert, Plan, Step, is_in_clean_up};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    English,
    Chinese,
}

impl Language {
    /// Chinese for a text with any Chinese character outside quotation marks, since testers mix in English names.
    pub fn of(text: &str) -> Self {
        let mut unquoted = text.split(['"', '“', '”']).step_by(2);
        if unquoted.any(|part| part.contains(is_han)) { Self::Chinese } else { Self::English }
    }
}

fn is_han(letter: char) -> bool {
    ('\u{4e00}'..='\u{9fff}').contains(&letter)
}

/// One sentence of a read-back.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Line {
    pub kind: LineKind,
    /// The part of the plan that it describes, as a JSON pointer.
    pub pointer: String,
    /// The step's number, such as "3", or "2.1" inside a group.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number: Option<String>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    /// The matrix, a variable or an assumption.
    Setting,
    Step,
    Check,
    CleanUp,
}

impl std::fmt::Display for Line {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.number, self.kind) {
            (Some(number), _) => write!(f, "{number}. {}", self.text),
            (None, LineKind::Check) => write!(f, "   {}", self.text),
            (None, _) => f.write_str(&self.text),
        }
    }
}

/// Writes the read-back of a plan.
pub struct ReadBack<'p> {
    plan: &'p Plan,
    catalogue: &'p Catalogue,
    language: Language,
    masks_secrets: bool,
    /// Each step but the clean-up, with its pointer and its number.
    numbered: Vec<(String, String, &'p Step)>,
}

impl<'p> ReadBack<'p> {
    pub fn new(plan: &'p Plan, catalogue: &'p Catalogue, language: Language) -> Self {
        let number = |pointer: &str| {
            let positions = pointer.split('/').filter_map(|part| part.parse::<usize>().ok());
            positions.map(|at| (at + 1).to_string()).collect::<Vec<_>>().join(".")
        };
        let numbered = plan.main_steps().map(|(pointer, step)| (pointer.clone(), number(&pointer), step)).collect();
        Self { plan, catalogue, language, masks_secrets: true, numbered }
    }

    /// Turns masking off, for a plan whose secrets have already been replaced by placeholders.
    pub fn unmasked(self) -> Self {
        Self { masks_secrets: false, ..self }
    }

    /// Each check follows the last step that it reads.
    pub fn lines(&self) -> Vec<Line> {
        let line = |kind, pointer: &str, text| Line { kind, pointer: pointer.to_owned(), number: None, text };
        let mut lines: Vec<_> =
            self.settings().into_iter().map(|(pointer, text)| line(LineKind::Setting, &pointer, text)).collect();
        let asserts = self.asserts();
        for (at, (pointer, number, step)) in self.numbered.iter().enumerate() {
            lines.push(Line { number: Some(number.clone()), ..line(LineKind::Step, pointer, self.step(step)) });
            lines.extend(self.own_checks(step).into_iter().map(|text| line(LineKind::Check, pointer, text)));
            let due = asserts.iter().filter(|(after, ..)| *after == at);
            lines.extend(due.map(|(_, pointer, assert)| line(LineKind::Check, pointer, self.assert(assert))));
        }
        for (pointer, step) in self.plan.located_steps().filter(|(pointer, _)| is_in_clean_up(pointer)) {
            let text = format!("{}{}", self.say("Clean-up: ", "清理："), self.step(step));
            lines.push(line(LineKind::CleanUp, &pointer, text));
        }
        lines
    }

    fn settings(&self) -> Vec<(String, String)> {
        let mut settings = Vec::new();
        for (axis, values) in &self.plan.matrix {
            let values = self.value(axis, values);
            let text = match (axis.as_str(), self.language) {
                ("exclude", Language::English) => format!("Leave out the cases with {values}."),
                ("exclude", Language::Chinese) => format!("排除这些组合：{values}。"),
                (_, Language::English) => format!("Run the whole test for each <{axis}> of {values}."),
                (_, Language::Chinese) => format!("对 {values} 中的每个 <{axis}> 各运行一次整个测试。"),
            };
            settings.push((format!("/matrix/{axis}"), text));
        }
        for (name, value) in &self.plan.vars {
            let value = self.value(name, value);
            let text = self.say(format!("The variable {name} is {value}."), format!("变量 {name} 为 {value}。"));
            settings.push((format!("/vars/{name}"), text));
        }
        for (name, identity) in &self.plan.identities {
            let credentials = self.value("", &serde_json::json!(identity));
            let text = self.say(
                format!("The identity {name} calls with {credentials}."),
                format!("身份 {name} 使用 {credentials} 调用。"),
            );
            settings.push((format!("/identities/{name}"), text));
        }
        if self.plan.keep_going {
            let text = self.say(
                "After a failure, the steps that do not depend on it still run.",
                "失败后，不依赖它的步骤继续运行。",
            );
            settings.push(("/keep_going".into(), text.into()));
        }
        if let Some(why) = &self.plan.skip {
            settings.push((
                "/skip".into(),
                self.say(format!("This test is skipped: {why}"), format!("此测试已跳过：{why}")),
            ));
        }
        for (at, fact) in self.plan.assumes.iter().enumerate() {
            let text = self.say(format!("Assumed, and not checked: {fact}"), format!("假定成立，不做检查：{fact}"));
            settings.push((format!("/assumes/{at}"), text));
        }
        settings
    }

    /// For each assert, the position of the last step that it reads, its pointer, and the assert itself.
    fn asserts(&self) -> Vec<(usize, String, &'p Assert)> {
        let place = |(pointer, assert): (String, &'p Assert)| {
            let written =
                format!("{} {}", assert.expr.as_deref().unwrap_or_default(), serde_json::json!(assert.expected));
            let read = values::names_in(&written).filter_map(|name| self.position_of_output(name));
            let last = assert.step.as_deref().and_then(|name| self.position_of(name)).into_iter().chain(read).max();
            (last.unwrap_or(self.numbered.len().saturating_sub(1)), pointer, assert)
        };
        self.plan.located_asserts().map(place).collect()
    }

    fn position_of_output(&self, name: &str) -> Option<usize> {
        self.numbered.iter().position(|(.., step)| step.gives(name))
    }

    fn position_of(&self, name: &str) -> Option<usize> {
        let has_that_skill = |step: &Step| {
            step.skill.as_deref().and_then(|skill| self.catalogue.spec(skill)).is_some_and(|spec| spec.answers_to(name))
        };
        self.numbered.iter().position(|(.., step)| step.answers_to(name) || has_that_skill(step))
    }

    fn step_name(&self, position: usize) -> String {
        let number = &self.numbered[position].1;
        self.say(format!("step {number}"), format!("第 {number} 步"))
    }

    fn say<T>(&self, english: T, chinese: T) -> T {
        match self.language {
            Language::English => english,
            Language::Chinese => chinese,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(plan: Value, language: Language) -> String {
        let (plan, catalogue) = (Plan::from_json(&plan).unwrap(), Catalogue::default());
        ReadBack::new(&plan, &catalogue, language).lines().iter().map(|line| format!("{line}\n")).collect()
    }

    fn example() -> Value {
        let made_up = json!({"inputs.title": {"source": "common_sense", "reason": ""}});
        json!({
            "plan": [
                {"skill": "open_ticket", "inputs": {"title": "a-${run.id}", "password": "hunter2"}, "outputs_as": "old", "sources": made_up},
                {"skill": "delete_ticket", "as": "bob", "inputs": {"id": "$old.id"}, "expect_error": {"status": 403}},
                {"repeat": 2, "steps": [{"skill": "list_tickets", "outputs_as": "list"}], "asserts": [{"expr": "size(list) == old.rank + 1"}]},
            ],
            "asserts": [{"step": "old", "field": "tags", "op": "not_contains", "expected": "ui"}],
            "finally": [{"skill": "delete_ticket", "inputs": {"id": "$old.id"}}],
        })
    }

    #[test]
    fn every_value_identity_and_check_is_said_and_no_secret() {
        assert_eq!(
            read(example(), Language::English),
            "1. Open ticket, with title = \"a-<run id>\" (made up) and password = ***.\n\
             \x20  The tags of step 1 must not contain \"ui\".\n\
             2. As bob, delete ticket, with id = the id of step 1.\n\
             \x20  It must be refused with 403.\n\
             3. Do the following 2 times.\n\
             3.1. List tickets.\n\
             \x20  It must hold that size(the result of step 3.1) equals the rank of step 1 plus 1.\n\
             Clean-up: Delete ticket, with id = the id of step 1.\n"
        );
    }

    #[test]
    fn chinese_says_the_same() {
        let text = read(example(), Language::Chinese);
        assert!(
            text.contains("2. 以 bob 的身份，delete ticket，id 为 第 1 步的 id。\n   必须被拒绝，状态码为 403。"),
            "{text}"
        );
        assert!(text.contains("不得包含 \"ui\"") && !text.contains("hunter2"), "{text}");
    }

    #[test]
    fn quoted_chinese_does_not_make_a_sentence_chinese() {
        assert_eq!(Language::of("the title is \"你好\""), Language::English);
        assert_eq!(Language::of("删掉 label ui"), Language::Chinese);
    }
}
