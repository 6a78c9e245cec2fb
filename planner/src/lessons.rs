//! What a service's refusal in a trial run says is wrong with a plan. No lesson touches an expectation.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use skillflow_registry::page::{Control, Locator, Page, Wording};
use skillflow_validator::plain;

use crate::link::status_of;
use crate::text::{MAX_SPAN_TOKENS, marks};
use crate::vocabulary::{SkillId, Vocabulary};

static LACKS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = "(?i)requir|missing|mandatory|empty|blank|not (be )?null|must (be )?(provide|specif|set|give)|必填|必须|为空|缺少|缺失";
    Regex::new(pattern).expect("a valid pattern")
});
static NOT_YET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(only|must|first|not|before|until|yet)\b|只有|仅|才能|先|未|必须").expect("a valid pattern")
});
static TOO_LATE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i)already|no longer|重复|已经").expect("a valid pattern"));

#[derive(Clone, PartialEq)]
pub(crate) enum Lesson {
    /// The skill needs a value in this slot.
    Needs(SkillId, usize),
    /// The skill needs its thing in this state.
    State(SkillId, Value),
    /// The page at this path has not that control, and has these.
    Page(String, Locator, Vec<Control>),
}

impl Lesson {
    /// What `message` may mean for a step of the skill `id` that had these inputs.
    pub fn all(words: &Vocabulary, id: SkillId, inputs: &Value, message: &str) -> Vec<Self> {
        let spaced = message.replace(|mark: char| !mark.is_alphanumeric() && mark != '_', " ");
        let mut tokens = words.tokens(&spaced, 0..spaced.len());
        tokens.retain(|token| !token.role().is_glue());
        tokens.truncate(MAX_SPAN_TOKENS);
        let (skill, all) = (&words[id], marks(&tokens, |_| true));
        let lacked = skill.slots.iter().enumerate().filter(|(_, slot)| {
            slot.within.map_or(inputs, |object| &inputs[object]).get(slot.field.name).is_none()
                && slot.words.names.iter().any(|name| name.whole(&tokens, all).is_some())
                && LACKS.is_match(message)
        });
        let mut lessons: Vec<_> = lacked.map(|(at, _)| Self::Needs(id, at)).collect();
        let status = skill.subject().and_then(|thing| status_of(words, thing));
        if let Some(status) = status.filter(|_| NOT_YET.is_match(message) && !TOO_LATE.is_match(message)) {
            let own = crate::link::brought_by(words, id, status);
            let states = status.chosen(&tokens, all).filter(|(state, _)| Some(*state) != own);
            let first = states.min_by_key(|(_, said)| said.marks.trailing_zeros());
            lessons.extend(first.map(|(state, _)| Self::State(id, state.clone())));
        }
        lessons
    }

    pub fn correct(&self, page: &mut Page) {
        let Self::Page(path, missed, seen) = self else { return };
        let Some(at) = page.controls.iter().position(|control| missed.fits(control)).filter(|_| page.is_at(path))
        else {
            return;
        };
        let (neighbours, old) = (Control::neighbours(&page.controls, at), page.controls.remove(at));
        let is_new = |(_, control): &(usize, &Control)| {
            page.controls.iter().all(|own| (&own.role, &own.name) != (&control.role, &control.name))
        };
        // What stands between the same neighbours answers to the old names.
        let aliases = |at: usize, control: &Control| {
            let is_it = Control::neighbours(seen, at) == neighbours && !control.is_contrary_to(&old.name);
            old.aliases.iter().chain([&old.name]).filter(|_| is_it).cloned().collect()
        };
        let new = seen.iter().enumerate().filter(is_new).filter(|(_, control)| !control.has_a_broken_name());
        let new = new.map(|(at, control)| match control.role == old.role {
            true => Control {
                form: old.form,
                default: old.default.clone(),
                unique: old.unique,
                aliases: aliases(at, control),
                ..control.clone()
            },
            false => control.clone(),
        });
        let words = Wording::of(&old.name.to_lowercase());
        let new: Vec<_> =
            new.filter(|control| !(words.is_in(&control.name) && control.is_contrary_to(&old.name))).collect();
        // What stood beside it is not it, however like its name.
        page.controls.retain(|own| own.role != old.role || !words.is_in(&own.name) || words.is(&own.name));
        let at = at.min(page.controls.len());
        page.controls.splice(at..at, new);
    }

    pub fn state_for(&self, skill: SkillId) -> Option<&Value> {
        match self {
            Self::State(own, state) if *own == skill => Some(state),
            _ => None,
        }
    }

    pub fn describe(&self, words: &Vocabulary) -> String {
        match self {
            Self::Needs(skill, slot) => {
                format!("`{}` is now given `{}`", words.name(*skill), words[*skill].slots[*slot].name())
            }
            Self::State(skill, state) => {
                format!("`{}` now comes after a step that leads to {}", words.name(*skill), plain(state))
            }
            Self::Page(path, missed, _) => {
                format!("the step now names what {path} has in place of the {missed}; capture the page again")
            }
        }
    }
}
