//! Diagnoses a browser step whose control has been renamed, moved or removed. Only a control that is new on the page can be
//! its replacement.

use skillflow_project::{Surroundings, page_pattern};
use skillflow_registry::page::{Control, Locator, Retarget, Sighting, Snapshot, WEB_ACTION, Wording};
use skillflow_registry::{Change, plain};
use skillflow_runner::StepReport;
use skillflow_validator::Template;

use super::{Diagnosis, Proposal, Scene};
use crate::Kind;
use crate::names::Subject;

/// Each line has labels that mean the same.
const SYNONYMS: [&str; 12] = [
    "log in|login|sign in|signin|log on|登录|登陆",
    "log out|logout|sign out|signout|退出|退出登录|注销",
    "register|sign up|create account|注册",
    "username|user name|account|login|用户名|账号",
    "search|find|搜索|查找|查询",
    "save|save changes|update|保存",
    "submit|send|提交|发送",
    "delete|remove|删除|移除",
    "create|add|new|新建|创建|添加",
    "edit|modify|编辑|修改",
    "ok|confirm|确定|确认",
    "next|continue|下一步|继续",
];
/// A page may change a control's role within one of these groups.
const FAMILIES: [&[&str]; 3] = [
    &["button", "link", "menuitem", "tab"],
    &["textbox", "searchbox", "spinbutton", "combobox"],
    &["checkbox", "switch"],
];
const LANDMARKS: [&str; 6] = ["main", "navigation", "banner", "contentinfo", "complementary", "search"];

/// How much a control resembles the missing one, from the strongest evidence to the weakest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// It has the same name, with another role or in another place.
    SameName,
    Synonym,
    /// Only a live run can confirm this and the next one.
    SharedWords,
    SamePlace,
    /// Only a person can confirm it.
    Doubtful,
}

/// The most controls that a person is offered.
const CHOICES: usize = 8;

/// A control that a step did not find.
struct Miss<'m> {
    locator: &'m Locator,
    page: &'m Snapshot,
    /// The controls that were around it, in a passing run or on a captured page.
    known: Option<Surroundings>,
    is_an_action: bool,
}

pub(super) fn diagnose(scene: &Scene, step: &StepReport) -> Diagnosis {
    let (failure, verdict) = (scene.failure, |kind, why: String| Diagnosis::new(kind, Some(why)));
    let mut pages = failure.recording.report().into_iter().flat_map(|report| &report.pages);
    let page = pages.rfind(|page| {
        page.service == failure.service() && (step.id.identity.is_none() || page.identity == step.id.identity)
    });
    let (sighting, page) = match (step.element.as_deref(), page) {
        _ if failure.assert.is_some() || failure.text.contains("status 5") => return Diagnosis::new(Kind::Bug, None),
        (Some(sighting), Some(page)) if sighting.matches == 0 && !sighting.locator.is_empty() => (sighting, page),
        (Some(sighting), _) if sighting.matches == 1 => return Diagnosis::new(Kind::Bug, None),
        _ => return Diagnosis::new(Kind::Undecided, None),
    };
    let (locator, pattern) =
        (&sighting.locator, page_pattern(&sighting.path, failure.recording.run_id().unwrap_or("\0")));
    let passed = scene.history.pages_with(failure.service(), locator);
    if let Some(elsewhere) = passed.filter(|pages| !pages.contains_key(&pattern)).and_then(|pages| pages.keys().next())
    {
        return verdict(
            Kind::Bug,
            format!("the case is on {pattern}, and in passing runs the {locator} was on {elsewhere}"),
        );
    } else if locator.name.is_empty() || !locator.text.is_empty() || names_data(scene, step, locator) {
        return verdict(Kind::Bug, format!("the {locator} is what the page should show, and no control's name"));
    }
    let known = passed.and_then(|pages| pages.get(&pattern).cloned()).or_else(|| from_the_library(scene, sighting));
    let miss = Miss { locator, page, known, is_an_action: step.id.skill == WEB_ACTION };
    let mut found: Vec<_> = (0..page.controls.len()).filter_map(|at| Some((miss.likeness(at)?, at))).collect();
    found.sort();
    let Some(&(best, _)) = found.first() else {
        return match miss.known {
            Some(_) => {
                verdict(Kind::Bug, format!("the {locator} is gone from {pattern}, and no new control is like it"))
            }
            None => verdict(
                Kind::Undecided,
                format!("no control is like the {locator}, and no passing run or captured page has it"),
            ),
        };
    };
    let proposal =
        |&(likeness, at): &(Likeness, usize)| miss.proposal(&page.controls[at], likeness, failure.service(), &pattern);
    let mut diagnosis = Diagnosis::new(Kind::Undecided, None);
    if best != Likeness::Doubtful && found.iter().filter(|(own, _)| *own == best).count() == 1 {
        diagnosis.proposals.extend(proposal(&found[0]).map(|(_, proposal)| proposal));
    }
    if diagnosis.proposals.iter().all(|proposal| proposal.is_a_guess) {
        // A fix that a person chooses needs no live run.
        let chosen = |(name, proposal)| (name, Proposal { is_a_guess: false, ..proposal });
        diagnosis.choices.extend(found.iter().filter_map(proposal).map(chosen).take(CHOICES));
    }
    diagnosis
}

/// Whether the step looks for something that the case itself made or typed.
fn names_data(scene: &Scene, step: &StepReport, locator: &Locator) -> bool {
    let is_computed = |(name, value): &(String, Template)| {
        ["name", "within"].contains(&name.as_str()) && !matches!(value, Template::Literal(_))
    };
    let earlier = scene.failure.recording.steps().filter(|other| other.id.index < step.id.index);
    let mut values = earlier.flat_map(|other| {
        let inputs = other.inputs.as_object().into_iter().flatten();
        inputs.filter(move |(name, _)| other.element.is_none() || *name == "value").map(|(_, value)| plain(value))
    });
    scene.plan.steps[step.id.index].inputs.iter().any(is_computed)
        || values.any(|value| value == locator.name || value == locator.within && !value.is_empty())
}

fn from_the_library(scene: &Scene, sighting: &Sighting) -> Option<Surroundings> {
    let pages = scene.pages.iter().filter(|page| page.service == scene.failure.service() && page.is_at(&sighting.path));
    pages.into_iter().find_map(|page| {
        let at = page.controls.iter().position(|control| sighting.locator.fits(control))?;
        Surroundings::of(Sighting::default().among(&page.controls, at))
    })
}

impl Miss<'_> {
    /// Proposes to use this control instead, and gives the answer that chooses it.
    fn proposal(&self, control: &Control, likeness: Likeness, service: &str, path: &str) -> Option<(String, Proposal)> {
        let (from, mut to) = (self.locator.clone(), control.shortest_locator(&self.page.controls)?);
        if self.is_in_place(control) && !from.within.is_empty() {
            to.within.clone_from(&from.within);
        }
        let (confidence, why) = match likeness {
            Likeness::SameName => (0.9, "has its name"),
            Likeness::Synonym => (0.85, "has a name of the same meaning"),
            Likeness::SharedWords => (0.8, "has its words and a neighbour of its"),
            Likeness::SamePlace => (0.75, "stands between the same neighbours"),
            Likeness::Doubtful => (0.5, "may be it"),
        };
        let answer = to.to_string().replace('"', "").replace(' ', "_");
        let reason = format!("the {from} is missing, and the {to} {why}");
        let change = Change::Control(Retarget { from, to }.into());
        let proposal = Proposal::new(service, &format!("GET {path}"), change, confidence, reason);
        Some((answer, if likeness >= Likeness::SharedWords { proposal.guessed() } else { proposal }))
    }
    fn is_in_place(&self, control: &Control) -> bool {
        Locator { within: self.locator.within.clone(), ..Locator::default() }.fits(control)
    }

    fn likeness(&self, at: usize) -> Option<Likeness> {
        let (Locator { role, name, within, .. }, all) = (self.locator, &self.page.controls);
        let (control, old) = (&all[at], Wording::of(name));
        let is_of_its_kind = |roles: &[&str]| {
            roles.contains(&control.role.as_str())
                && (role.is_empty() && self.is_an_action || roles.contains(&role.as_str()))
        };
        let was_there = self.known.as_ref().is_some_and(|known| known.others.contains(&control.locator().to_string()));
        if was_there
            || control.has_a_broken_name()
            || !(control.role == *role || FAMILIES.into_iter().any(is_of_its_kind))
        {
            return None;
        }
        let neighbours = self.known.iter().flat_map(|known| known.neighbours.iter().zip(Control::neighbours(all, at)));
        let shared = neighbours.filter(|(was, is)| *was == is).count();
        let says = |text: &str, list: &str| list.split('|').any(|word| Wording::of(text).is(word));
        let is_a_synonym = SYNONYMS.iter().any(|list| says(name, list) && says(&control.name, list))
            || Subject::default().likeness(name, &control.name).is_enough();
        let shares_words = Wording::of(&name.to_lowercase()).is_in(&control.name)
            || Wording::of(&control.name.to_lowercase()).is_in(name);
        if !self.is_in_place(control) {
            // A control with the same name in another row belongs to another thing.
            let has_left = LANDMARKS.contains(&within.as_str()) || all.iter().any(|other| self.is_in_place(other));
            let is_alone = self.known.is_some()
                && all.iter().filter(|other| other.role == control.role && old.is(&other.name)).count() == 1;
            return old.is(&control.name).then_some(if has_left && is_alone {
                Likeness::SameName
            } else {
                Likeness::Doubtful
            });
        }
        // A control with another role may have been on the page all along.
        let is_comparable = control.role == *role || role.is_empty();
        Some(match () {
            _ if old.is(&control.name) && self.known.is_some() => Likeness::SameName,
            _ if is_a_synonym && is_comparable => Likeness::Synonym,
            _ if !self.is_an_action || control.is_contrary_to(name) || !is_comparable || self.known.is_none() => {
                (shared == 2 || shares_words).then_some(Likeness::Doubtful)?
            }
            _ if shares_words && shared > 0 => Likeness::SharedWords,
            _ if shared == 2 => Likeness::SamePlace,
            _ => (shares_words || shared == 1).then_some(Likeness::Doubtful)?,
        })
    }
}
