//! Asserts, polled values and expected refusals in words.

use serde_json::Value;

use super::{ReadBack, values};
use crate::{Assert, FromMatrix, Of, Op, Status, Step};

impl ReadBack<'_> {
    /// The `expect_error` and the `until` of a step.
    pub(super) fn own_checks(&self, step: &Step) -> Vec<String> {
        let refusal = step.expect_error.as_ref().map(|expected| {
            let (status, message, is_optional) = match expected {
                FromMatrix::Reference(reference) => (self.text(reference), None, false),
                FromMatrix::Written(own) => (
                    own.status.as_ref().map_or("?".into(), |status| self.status(status)),
                    own.message.as_ref(),
                    own.optional,
                ),
            };
            let saying =
                message.map(|message| format!("{}{}", self.say(", saying ", "，提示 "), self.value("", message)));
            let claim = self.say(format!("it must be refused with {status}"), format!("必须被拒绝，状态码为 {status}"));
            self.sentence(claim + &saying.unwrap_or_default(), is_optional)
        });
        let until = step.until.as_ref().map(|until| {
            let claim = self.comparison(&until.to_assert(), self.say("it", "它"));
            let stop = until.fail_on.as_ref().map(|value| self.value("", value));
            let stop = stop.map(|value| {
                self.say(format!(", and it fails at once on {value}"), format!("，一旦为 {value} 立即失败"))
            });
            let (claim, within) = (claim + &stop.unwrap_or_default(), until.within.as_deref().unwrap_or("30s"));
            self.sentence(
                self.say(format!("within {within}, {claim}"), format!("在 {within} 内，{claim}")),
                until.optional,
            )
        });
        refusal.into_iter().chain(until).collect()
    }

    pub(super) fn assert(&self, assert: &Assert) -> String {
        let claim = match (&assert.expr, assert.step.as_deref().unwrap_or_default()) {
            (Some(source), _) => format!("{}{}", self.say("it must hold that ", "必须满足："), self.expression(source)),
            (None, name) => {
                let step = self.position_of(name).map_or_else(|| self.text(name), |at| self.step_name(at));
                self.comparison(assert, &step)
            }
        };
        self.sentence(claim, assert.optional)
    }

    pub(super) fn status(&self, status: &Status) -> String {
        match status {
            Status::Code(code) => code.to_string(),
            Status::Text(reference) if reference.starts_with('$') => self.text(reference),
            Status::Text(name) if status.class().is_none() => name.clone(),
            Status::Text(class) => self.say(format!("any {class} status"), format!("任意 {class}")),
            Status::AnyOf(all) => {
                all.iter().map(|one| self.status(one)).collect::<Vec<_>>().join(self.say(" or ", " 或 "))
            }
        }
    }

    fn sentence(&self, claim: String, is_optional: bool) -> String {
        let unless = if is_optional {
            self.say(", unless the step does not run", "（该步骤未运行时不检查）")
        } else {
            ""
        };
        format!("{}{unless}{}", values::capitalised(&claim), self.say(".", "。"))
    }

    fn comparison(&self, assert: &Assert, step: &str) -> String {
        let (op, field) = (assert.op.unwrap_or_default(), assert.field.as_deref().unwrap_or_default());
        if assert.is_of_success() {
            return self.say(format!("{step} must succeed"), format!("{step}必须成功"));
        }
        let subject = match assert.of.unwrap_or_default() {
            Of::Output => self.part_of(step, field),
            Of::Status => self.say(format!("the HTTP status of {step}"), format!("{step}的 HTTP 状态码")),
            Of::Headers => self.say(format!("the header {field} of {step}"), format!("{step}的响应头 {field}")),
            Of::DurationMs => self.say(format!("the milliseconds that {step} takes"), format!("{step}的耗时（毫秒）")),
        };
        // A length or a type says nothing of a secret's value.
        let name = if matches!(op, Op::Length | Op::Type) { "" } else { field.rsplit('.').next().unwrap_or_default() };
        let shown = |value: &Value| {
            if op == Op::Schema && value.is_object() { value.to_string() } else { self.value(name, value) }
        };
        let expected = assert.expected.as_ref().map(|value| format!(" {}", shown(value))).unwrap_or_default();
        let tolerance = assert.tolerance.map(|tolerance| format!(" ± {}", Value::from(tolerance))).unwrap_or_default();
        let (english, chinese) = verb(op);
        format!("{subject} {}{expected}{tolerance}", self.say(english, chinese))
    }
}

fn verb(op: Op) -> (&'static str, &'static str) {
    match op {
        Op::Eq => ("must be", "必须等于"),
        Op::Ne => ("must differ from", "必须不等于"),
        Op::Lt => ("must be less than", "必须小于"),
        Op::Le => ("must be at most", "不得大于"),
        Op::Gt => ("must be more than", "必须大于"),
        Op::Ge => ("must be at least", "不得小于"),
        Op::Approx => ("must be very near", "必须约等于"),
        Op::Contains => ("must contain", "必须包含"),
        Op::NotContains => ("must not contain", "不得包含"),
        Op::Matches => ("must match the pattern", "必须匹配正则"),
        Op::StartsWith => ("must start with", "的开头必须是"),
        Op::EndsWith => ("must end with", "的结尾必须是"),
        Op::OneOf => ("must be one of", "必须是其中之一："),
        Op::Length => ("must have the length", "的数量必须是"),
        Op::Exists => ("must exist, with any value", "必须存在，值不限"),
        Op::Absent => ("must be absent", "必须不存在"),
        Op::Type => ("must have the type", "的类型必须是"),
        Op::Subset => ("must include all of", "必须包含全部："),
        Op::Schema => ("must fit the schema", "必须符合 JSON Schema"),
    }
}
