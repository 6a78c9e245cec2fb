//! What a refusal in a trial run shows to be missing from a plan. No lesson touches an expectation.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use skillflow_plan::Step;
use skillflow_registry::page::{Control, Locator, Page, Wording};
use skillflow_registry::plain;

use crate::Vocabulary;
use crate::words::Words;

static LACKS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = "(?i)requir|missing|mandatory|empty|blank|not (be )?null|must (be )?(provide|specif|set|give)|必填|必须|为空|缺少|缺失";
    Regex::new(pattern).expect("a valid pattern")
});
static NOT_YET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(only|must|first|not|before|until|yet)\b|只有|仅|才能|先|未|必须").expect("a valid pattern")
});

#[derive(Clone, PartialEq)]
pub enum Lesson {
    /// The skill needs a value for the input at this position.
    Needs(usize, usize),
    /// The skill needs its thing in this state.
    State(usize, Value),
    /// The page at this path lacks that control, and has these.
    Page(String, Locator, Vec<Control>),
}

impl Lesson {
    /// What the service's `message` may mean for the step that it refused.
    pub fn all(words: &Vocabulary, step: &Step, message: &str) -> Vec<Self> {
        let Some(skill) = step.skill.as_ref().and_then(|name| words.find(name)) else { return Vec::new() };
        let spaced = message.replace(|mark: char| !mark.is_alphanumeric() && mark != '_', " ");
        let tokens = words.tokens(&spaced, 0..spaced.len());
        let is_lacked = |(_, field): &(usize, &crate::vocabulary::Field)| {
            field.value_in(step).is_none()
                && Words::new(&tokens).find(&field.labels[..1]).is_some()
                && LACKS.is_match(message)
        };
        let lacked = words.inputs(skill).iter().enumerate().filter(is_lacked).map(|(at, _)| Self::Needs(skill, at));
        let is_too_early = NOT_YET.is_match(message) && !message.contains("already");
        let reader =
            if is_too_early { words[skill].subject_kind().and_then(|kind| words.kinds[kind].reader) } else { None };
        let states = reader
            .into_iter()
            .flat_map(|reader| words.outputs(reader))
            .filter(|field| field.is_a_state())
            .flat_map(|field| &field.choices);
        lacked
            .chain(
                states
                    .filter(|(_, labels)| Words::new(&tokens).find(labels).is_some())
                    .map(|(state, _)| Self::State(skill, state.clone())),
            )
            .collect()
    }

    /// Puts the page's new controls in the place of the missing one. One between the same neighbours answers to its name.
    pub fn correct(&self, page: &mut Page) {
        let Self::Page(path, missed, seen) = self else { return };
        if !page.is_at(path) {
            return;
        }
        let Some(at) = page.controls.iter().position(|control| missed.fits(control)) else {
            return;
        };
        let (neighbours, old) = (Control::neighbours(&page.controls, at), page.controls.remove(at));
        let words = Wording::of(&old.name.to_lowercase());
        let is_new = |control: &Control| {
            page.controls.iter().all(|own| (&own.role, &own.name) != (&control.role, &control.name))
        };
        let heirs = seen.iter().enumerate().filter(|(at, own)| {
            let is_it = own.role == old.role && Control::neighbours(seen, *at) == neighbours || words.is_in(&own.name);
            is_it && is_new(own) && !own.has_a_broken_name() && !own.is_contrary_to(&old.name)
        });
        let aliases: Vec<_> = old.aliases.iter().chain([&old.name]).cloned().collect();
        let heirs: Vec<_> = heirs
            .map(|(_, own)| Control {
                role: own.role.clone(),
                name: own.name.clone(),
                aliases: aliases.clone(),
                ..old.clone()
            })
            .collect();
        // What stood beside it is not it, however like its name.
        page.controls.retain(|own| own.role != old.role || !words.is_in(&own.name) || words.is(&own.name));
        page.controls.extend(heirs);
    }

    pub fn describe(&self, words: &Vocabulary) -> String {
        match self {
            Self::Needs(skill, input) => {
                format!("`{}` is now given `{}`", words[*skill].name, words.inputs(*skill)[*input].name())
            }
            Self::State(skill, state) => {
                format!("`{}` now comes after a step that leads to {}", words[*skill].name, plain(state))
            }
            Self::Page(path, missed, _) => {
                format!("the step now names what {path} has in place of the {missed}; capture the page again")
            }
        }
    }
}
