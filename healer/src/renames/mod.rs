//! Plans that name a skill or an input which the catalogue now calls something else.

mod text;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use skillflow_project::{History, ProjectError, Selection, Suite};
use skillflow_registry::{Catalogue, route_key};
use skillflow_validator::{Code, Diagnostic};

use crate::names::{Likeness, Subject, words};
use crate::trial::Case;
use crate::{Cause, FileChange, Fix, Healer, Kind, State};

/// A plan's inputs can only be checked once its skill is known, so renaming takes several passes.
const PASSES: usize = 4;

struct Rename {
    /// The skill whose input it is. `None` for a skill's own name.
    owner: Option<String>,
    old: String,
    new: Option<String>,
    /// Each file that has the old name, with the JSON Pointer to it.
    places: Vec<(PathBuf, String)>,
    cause: Cause,
}

#[derive(Default)]
pub(crate) struct Renamed {
    renames: Vec<Rename>,
    /// The mistakes that no rename mends.
    others: Vec<Cause>,
}

/// Finds the renames, and loads the suite as it would be with them.
pub(crate) fn settle<'p>(healer: &Healer<'p>, selection: &Selection) -> Result<(Renamed, Suite<'p>), ProjectError> {
    let (mut renamed, history, mut suite) =
        (Renamed::default(), healer.project.history(), healer.project.suite(selection)?);
    for _ in 0..PASSES {
        let mistakes = suite.invalid.iter().flat_map(|invalid| &invalid.diagnostics);
        let added = mistakes.map(|mistake| renamed.add(mistake, healer, &history)).collect::<Result<Vec<_>, _>>()?;
        if !added.contains(&true) {
            break;
        }
        suite = healer.project.suite(&Selection { drafts: renamed.drafts(|_| true)?, ..selection.clone() })?;
    }
    for invalid in &suite.invalid {
        let is_known = |mistake: &&Diagnostic| {
            renamed.renames.iter().any(|one| one.new.is_none() && one.cause.summary == mistake.message)
        };
        let Some(first) = invalid.diagnostics.first() else { continue };
        if invalid.diagnostics.iter().any(|one| is_known(&one)) {
            continue;
        }
        let at = renamed.others.iter().position(|own| own.summary == first.message).unwrap_or(renamed.others.len());
        let cause = Cause {
            evidence: vec![format!("the plan is invalid; {}", first.help)],
            ..Cause::new(&first.message, Kind::Undecided, first.message.clone())
        };
        renamed.others.extend((at == renamed.others.len()).then_some(cause));
        renamed.others[at].cases.push(format!("{}:{}", first.file, first.line));
    }
    Ok((renamed, suite))
}

/// The skills, or the inputs of `owner`, whose names are most like the old name.
fn candidates(catalogue: &Catalogue, history: &History, owner: Option<&str>, old: &str) -> Vec<(String, Likeness)> {
    let all: Vec<_> = match owner.and_then(|owner| catalogue.spec(owner)) {
        Some(spec) => spec
            .inputs()
            .iter()
            .map(|input| (input.name.to_owned(), Subject(words(&spec.name)).likeness(old, input.name)))
            .collect(),
        None => {
            let bare = old.rsplit('.').next().unwrap_or(old);
            let routes: Vec<_> = history
                .all()
                .filter(|(.., passed)| passed.skills.contains(bare))
                .map(|(service, route, _)| (service, route))
                .collect();
            // A skill that already existed in passing runs cannot be the new name.
            let is_new = |name: &str| history.all().all(|(.., passed)| !passed.skills.contains(name));
            let skills = catalogue.skills().iter().filter(|skill| is_new(&skill.spec().name) || routes.is_empty());
            let likeness = skills.map(|skill| {
                let (spec, route) = (skill.spec(), skill.operation().map(|route| route_key(&route)));
                let is_its_route =
                    routes.len() == 1 && spec.service.as_deref().zip(route.as_deref()) == Some(routes[0]);
                (
                    catalogue.canonical_name(spec),
                    if is_its_route { Likeness::Same } else { Subject::default().likeness(bare, &spec.name) },
                )
            });
            likeness.collect()
        }
    };
    let least = if all.iter().any(|(_, own)| *own == Likeness::Same) {
        Likeness::Same
    } else if all.iter().any(|(_, own)| own.is_enough()) {
        Likeness::Synonym
    } else {
        Likeness::Related
    };
    all.into_iter().filter(|(_, own)| *own >= least).take(8).collect()
}

impl Rename {
    /// Chooses the new name for an unknown skill, or for an unknown input of `owner`, or else prepares a question.
    fn new(
        owner: Option<&str>,
        old: &str,
        mistake: &Diagnostic,
        healer: &Healer,
        history: &History,
    ) -> Result<Self, ProjectError> {
        let mut cause = Cause::new(&mistake.message, Kind::Undecided, mistake.message.clone());
        let mut choices = candidates(&healer.project.validator().catalogue, history, owner, old);
        let is_given = |name: &str| {
            let pointer = format!("{}/{name}", crate::names::parent(&mistake.pointer));
            skillflow_project::read_json(Path::new(&mistake.file)).is_ok_and(|plan| plan.pointer(&pointer).is_some())
        };
        choices.retain(|(name, _)| owner.is_none() || !is_given(name));
        let named: Vec<_> = choices.iter().map(|(name, _)| (name.clone(), name.clone())).collect();
        let chosen = match (healer.answer(&cause, &named)?, &choices[..]) {
            (Some(name), _) => Some((name.clone(), 1.0, "answer")),
            (None, [(name, likeness)]) if likeness.is_enough() => Some((name.clone(), likeness.confidence(), "rule")),
            _ => None,
        };
        if let Some((new, confidence, by)) = &chosen {
            cause.evidence.push(match owner {
                _ if *by == "answer" => format!("`{new}` was chosen"),
                Some(owner) => format!("of the inputs of `{owner}`, only `{new}` has a name of the same meaning"),
                None if Subject::default().likeness(old, new).is_enough() => {
                    format!("only `{new}` has a name of the same meaning")
                }
                None => format!("`{new}` has the route that `{old}` had in passing runs"),
            });
            let description = format!("in the plans, `{old}` becomes `{new}`");
            cause.kind = Kind::Drift;
            cause.fix = Some(Fix { description, adapter: None, confidence: *confidence, by: by.to_string() });
        } else if !choices.is_empty() {
            cause.state = State::Question;
            cause.choices = choices.into_iter().map(|(name, _)| name).collect();
        }
        let (owner, new) = (owner.map(str::to_owned), chosen.map(|(name, ..)| name));
        Ok(Self { owner, old: old.into(), new, places: Vec::new(), cause })
    }
}

impl Renamed {
    /// Records a mistake that a rename may mend. Gives true if that changes a plan.
    fn add(&mut self, mistake: &Diagnostic, healer: &Healer, history: &History) -> Result<bool, ProjectError> {
        let quoted: Vec<_> = mistake.message.split('`').skip(1).step_by(2).collect();
        let (owner, old) = match (mistake.code, &quoted[..]) {
            (Code::UnknownSkill, [old]) => (None, *old),
            // An input that comes from a matrix or a variable is not written at this place.
            (Code::UnknownInput, [owner, old]) if crate::names::last(&mistake.pointer) == *old => (Some(*owner), *old),
            _ => return Ok(false),
        };
        let at = self
            .renames
            .iter()
            .position(|own| (own.owner.as_deref(), own.old.as_str()) == (owner, old))
            .unwrap_or(self.renames.len());
        if at == self.renames.len() {
            self.renames.push(Rename::new(owner, old, mistake, healer, history)?);
        }
        let (rename, place) = (&mut self.renames[at], (PathBuf::from(&mistake.file), mistake.pointer.clone()));
        let is_new = !rename.places.contains(&place);
        rename.places.extend(is_new.then_some(place));
        rename.cause.cases.extend((!rename.cause.cases.contains(&mistake.file)).then(|| mistake.file.clone()));
        Ok(is_new && rename.new.is_some())
    }

    /// The text of each plan with the wanted renames applied, by its canonical path.
    fn drafts(&self, is_wanted: impl Fn(&Rename) -> bool) -> Result<HashMap<PathBuf, String>, ProjectError> {
        let mut drafts = HashMap::new();
        for (rename, new) in
            self.renames.iter().filter(|own| is_wanted(own)).filter_map(|own| Some((own, own.new.as_ref()?)))
        {
            for (path, pointer) in &rename.places {
                let unread = |cause| ProjectError::Read { path: path.clone(), cause };
                let real = path.canonicalize().map_err(unread)?;
                let text = drafts.remove(&real).map_or_else(|| std::fs::read_to_string(&real).map_err(unread), Ok)?;
                drafts.insert(
                    real,
                    if rename.owner.is_some() {
                        text::with_input(&text, pointer, new)
                    } else {
                        text::with_skill(&text, &rename.old, new)
                    },
                );
            }
        }
        Ok(drafts)
    }

    /// Sets each rename's state from the cases that now call its skill, and gives the changed files for the renames that work.
    pub fn verify(&mut self, cases: &[Case], is_live: bool) -> Result<Vec<FileChange>, ProjectError> {
        for rename in &mut self.renames {
            let Some(skill) = rename.new.as_ref().map(|new| rename.owner.as_ref().unwrap_or(new)) else { continue };
            let is_in = |file: &str| rename.places.iter().any(|(path, _)| path == Path::new(file));
            let is_affected = |case: &&Case| {
                case.plan
                    .steps
                    .iter()
                    .any(|step| step.skill.spec().answers_to(skill) && (is_in(case.plan.file()) || step.part > 0))
            };
            let stays_invalid = |file: &String| {
                self.others
                    .iter()
                    .flat_map(|other| &other.cases)
                    .any(|place| place.rsplit_once(':').is_some_and(|(own, _)| own == file))
            };
            rename.cause.state = match is_live {
                true if cases.iter().filter(is_affected).any(|case| case.failure().is_none()) => State::Verified,
                false if !rename.cause.cases.iter().all(stays_invalid) => State::VerifiedOffline,
                _ => State::HeldBack,
            };
        }
        let mut drafts: Vec<_> = self.drafts(|rename| rename.cause.state.is_fixed())?.into_iter().collect();
        drafts.sort();
        let here = Path::new(".").canonicalize().unwrap_or_default();
        drafts
            .into_iter()
            .map(|(real, text)| FileChange::new(real.strip_prefix(&here).unwrap_or(&real).to_owned(), text))
            .collect()
    }

    pub fn causes(self) -> impl Iterator<Item = Cause> {
        self.renames.into_iter().map(|rename| rename.cause).chain(self.others)
    }
}
