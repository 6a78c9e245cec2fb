//! `pages capture`: a plan that ends on the page, and the library's entry from what that run saw.

use std::path::PathBuf;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::json;
use skillflow_plan::{Assert, Op, Plan, Step};
use skillflow_registry::page::{Control, Page, Snapshot, WEB_OPEN, WEB_READ};
use skillflow_registry::{SkillSpec, is_slot, plain};
use skillflow_runner::Recording;
use skillflow_validator::{Invalid, Path, ValidPlan};

use super::{VERSION, read};
use crate::{Project, ProjectError, output_file};

const STEP: &str = "captured_page";

/// What to capture. A page's file keeps it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Capture {
    /// The path to open. If it is `None`, the page on which the plan `after` ends is captured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// A plan that runs first, from the project's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<PathBuf>,
    #[serde(rename = "as", skip_serializing_if = "Option::is_none")]
    pub identity: Option<String>,
    #[serde(skip)]
    pub name: Option<String>,
    #[serde(skip)]
    pub service: Option<String>,
    #[serde(skip)]
    pub description: Option<String>,
    #[serde(skip)]
    pub needs_login: bool,
}

pub struct Capturing<'p> {
    project: &'p Project,
    capture: Capture,
    service: String,
    plan: Plan,
}

impl Capture {
    /// What captures a page of the library again, if its file says.
    pub fn of(page: &Page) -> Option<Self> {
        let own: Self = serde_json::from_value(page.captured_with.clone()).ok()?;
        Some(Self { name: Some(page.name.clone()), service: Some(page.service.clone()), ..own })
    }
}

impl Project {
    pub fn capturing(&self, capture: Capture) -> Result<Capturing<'_>, ProjectError> {
        let sites = self.sites();
        let service = match (&capture.service, &sites[..]) {
            (Some(name), _) if sites.contains(&name.as_str()) => name.clone(),
            (None, [only]) => only.to_string(),
            (_, []) => {
                return Err(ProjectError::Usage(
                    "no service has pages; add `browser = true` under [services.NAME]".into(),
                ));
            }
            _ => return Err(ProjectError::Usage(format!("choose the service with --service: {}", sites.join(", ")))),
        };
        let after = capture.after.as_ref().map(|file| crate::read_plan(&self.folder().join(file)));
        let mut plan = after.transpose()?.unwrap_or_default();
        if !plan.matrix.is_empty() {
            return Err(ProjectError::Usage("--after takes a plan with no matrix".into()));
        }
        let skill = format!("{service}.{}", if capture.path.is_some() { WEB_OPEN } else { WEB_READ });
        let takes_a_token = self.validator().catalogue.spec(&skill).is_some_and(|spec| spec.input("token").is_some());
        let identity = capture.identity.clone();
        let mut step = Step { id: Some(STEP.into()), skill: Some(skill), identity, ..Step::default() };
        if let Some(path) = &capture.path {
            let is_guest = capture.after.is_none() && capture.identity.is_none() && !capture.needs_login;
            step.set_input("path", json!(path));
            step.set_input("guest", is_guest.into());
            // The outputs of a group's steps cannot be read after the group.
            let mut outputs = plan.steps.iter().rev().filter_map(|step| self.named(step));
            let token = outputs.find_map(|(name, spec)| Some(format!("${name}{}", Path::of(&spec.token()?))));
            if takes_a_token && let Some(token) = token {
                step.set_input("token", token.into());
            }
        }
        plan.steps.push(step);
        let (step, field) = (Some(STEP.into()), Some("url".into()));
        plan.asserts.push(Assert { step, field, op: Some(Op::Exists), ..Assert::default() });
        Ok(Capturing { project: self, capture, service, plan })
    }

    /// The step's `outputs_as` and its skill.
    fn named<'s>(&'s self, step: &'s Step) -> Option<(&'s str, &'s SkillSpec)> {
        Some((step.outputs_as.as_deref()?, self.validator().catalogue.spec(step.skill.as_deref()?)?))
    }
}

impl Capturing<'_> {
    pub fn cases(&self) -> Result<Vec<ValidPlan>, Invalid> {
        let file = self.project.folder().join(self.capture.after.as_deref().unwrap_or("the page".as_ref()));
        self.project.validate_as(&file.to_string_lossy(), &self.plan.to_text())
    }

    /// Writes the page that a passing run ended on, with what people wrote into its last capture. Gives its file.
    pub fn save(self, run: &Recording) -> Result<(PathBuf, Page), ProjectError> {
        let identity =
            self.capture.identity.as_ref().or(self.project.services[&self.service].default_identity.as_ref());
        let mut pages = run.report().into_iter().flat_map(|report| &report.pages);
        let snapshot = pages.find(|page| {
            page.service == self.service && page.identity.as_ref() == identity && !page.screenshot.is_empty()
        });
        let snapshot =
            snapshot.ok_or_else(|| ProjectError::Usage("the browser gave no picture of the page; try again".into()))?;
        let path = self.path(run, snapshot)?;
        let fixed =
            path.split('?').next().unwrap_or_default().split('/').rfind(|part| !part.is_empty() && !is_slot(part));
        let name = self.capture.name.clone().unwrap_or(fixed.unwrap_or("home").replace(['_', '-'], " "));
        let file = self.project.pages_folder().join(Project::file_name(&name.replace(' ', "-"))?);
        let earlier = if file.exists() { read(file.clone())? } else { Page::default() };
        if file.exists() && self.capture.name.is_none() && earlier.path != path {
            return Err(ProjectError::Usage(format!(
                "the page `{name}` is that of {}; give this one a --name",
                earlier.path
            )));
        }

        let run_id = run.run_id().unwrap_or("\0");
        let controls = lasting_controls(snapshot, &earlier, run_id);
        let words = snapshot.title.split(' ').map(|word| if word.contains(run_id) { "…" } else { word });
        let title = words.collect::<Vec<_>>().join(" ");
        let described = self.capture.description.clone().or(Some(earlier.description).filter(|text| !text.is_empty()));
        let page = Page {
            version: VERSION,
            description: described.unwrap_or(title),
            needs_login: self.capture.needs_login || earlier.needs_login,
            captured_with: json!(self.capture),
            service: self.service,
            name,
            path,
            controls,
            ..earlier
        };
        output_file::save(
            &file.with_extension("jpg"),
            &BASE64_STANDARD.decode(&snapshot.screenshot).unwrap_or_default(),
        )?;
        output_file::save(&file, text_of(&page).as_bytes())?;
        Ok((file, page))
    }

    /// As the last `web_open` writes it, with the entity of each reference for a slot.
    fn path(&self, run: &Recording, snapshot: &Snapshot) -> Result<String, ProjectError> {
        static REFERENCE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$\{(\w+)([^}]*)\}").expect("a valid pattern"));
        let before_clean_up = self.plan.located_steps().filter(|(pointer, _)| !pointer.contains("/finally/"));
        let steps: Vec<_> = before_clean_up.map(|(_, step)| step).collect();
        let last_open = steps.iter().rfind(|step| step.skill.as_ref().is_some_and(|skill| skill.ends_with(WEB_OPEN)));
        let written = last_open.and_then(|step| step.input("path")).map(plain);
        let opened = run
            .steps()
            .rfind(|step| step.id.skill == WEB_OPEN)
            .map(|step| plain(&step.inputs["path"]))
            .unwrap_or_default();
        if !(Page { path: format!("/{}", opened.trim_start_matches('/')), ..Page::default() }).is_at(&snapshot.path) {
            return match self.capture.path {
                None => Ok(skillflow_registry::route_pattern(&snapshot.path)),
                Some(_) => Err(ProjectError::Usage(format!(
                    "{opened} leads to {}; capture that path, or log in first with --after PLAN",
                    snapshot.path
                ))),
            };
        }
        let slot = |parts: &Captures| {
            let mut outputs = steps.iter().filter_map(|step| self.project.named(step));
            let spec = outputs.find(|(name, _)| *name == &parts[1]).map(|(_, spec)| spec);
            let sources = spec.map(|spec| spec.output().sources()).unwrap_or_default();
            match sources.iter().find(|source| Path::of(&source.path).to_string() == parts[2]) {
                Some(source) => format!("{{{}}}", source.entity),
                None if spec.is_none() => parts[0].to_owned(),
                None => format!("{{{}}}", parts[2].rsplit('.').next().unwrap_or_default()),
            }
        };
        Ok(format!("/{}", REFERENCE.replace_all(written.unwrap_or_default().trim_start_matches('/'), slot)))
    }
}

/// Each control takes one line, so that a change of the page reads well in a diff.
fn text_of(page: &Page) -> String {
    let head = format!("{:#}", json!(Page { controls: Vec::new(), ..page.clone() }));
    let lines: Vec<_> = page.controls.iter().map(|control| format!("\n    {}", json!(control))).collect();
    format!("{}{}\n  ]\n}}\n", head.trim_end_matches("]\n}"), lines.join(","))
}

/// The page's controls without anything that is named after this run, and with what people wrote into the `earlier` capture.
fn lasting_controls(snapshot: &Snapshot, earlier: &Page, run_id: &str) -> Vec<Control> {
    let is_of_the_run = |text: &str| text.contains(run_id);
    let mut controls = snapshot.controls.clone();
    controls.retain(|control| !is_of_the_run(&control.name));
    for control in &mut controls {
        control.link = control
            .link
            .split('/')
            .map(|part| if is_of_the_run(part) { "{}" } else { part })
            .collect::<Vec<_>>()
            .join("/");
        control.within.truncate(if is_of_the_run(&control.within) { 0 } else { control.within.len() });
        if let Some(old) =
            earlier.controls.iter().find(|old| (&old.role, &old.name) == (&control.role, &control.name)).cloned()
        {
            *control = Control { aliases: old.aliases, default: old.default, unique: old.unique, ..control.clone() };
        }
    }
    controls
}
