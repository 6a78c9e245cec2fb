//! A model's reading of the fragments that the rules leave open. It names pages and controls, and the rules take only
//! those that the library has.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skillflow_registry::page::{Locator, Page};

use super::controls::{Bound, spelt};
use super::fragments::Fragment;
use super::naming::Phrase;
use super::walk::{Doubt, Reading, Walk, asks};
use crate::job::Job;
use crate::model::{REPAIRS, message};
use crate::{Model, PlanError, Question, Usage};

const PAGES_SHOWN: usize = 3;
const CONTROLS_SHOWN: usize = 120;
const ACTIONS: [&str; 12] = [
    "open",
    "click",
    "fill",
    "select",
    "check",
    "uncheck",
    "hover",
    "press",
    "expect_page",
    "expect_shown",
    "expect_not_shown",
    "expect_value",
];
const INSTRUCTIONS: &str = "You turn parts of a test case into atomic browser steps. For each part, give one step or more, in order; \
    for a part that the pages cannot do or that states nothing definite, give none. Use only the pages and controls listed, with \
    their role, name and within exactly as listed; leave what does not apply empty. `value` is the text to type, the option, the \
    key, or the expected text. expect_shown and expect_not_shown take a control or a `value`. Answer with one JSON object: \
    {\"steps\": [{\"part\", \"action\", \"page\", \"role\", \"name\", \"within\", \"value\"}]}";

/// Conversations store it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Advice {
    pub name: String,
    /// By the id of the fragment's question.
    parts: BTreeMap<String, Vec<Step>>,
    /// Its last mistake, when it never gave a usable answer.
    pub mistake: Option<String>,
    pub usage: Usage,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Step {
    part: String,
    action: String,
    page: String,
    role: String,
    name: String,
    within: String,
    value: String,
}

#[derive(Deserialize)]
struct Reply {
    steps: Vec<Step>,
}

impl Advice {
    /// `None` where no question is one that a model could settle.
    pub async fn ask(model: &Model, job: &Job<'_, '_>, open: &[Question]) -> Result<Option<Self>, PlanError> {
        let parts: Vec<_> = open
            .iter()
            .filter(|one| one.id.starts_with("clause-web"))
            .filter_map(|one| Some((one.id.as_str(), one.quote.as_deref()?)))
            .collect();
        let (library, sentence) = (super::library(job), &job.text[job.sentence.clone()]);
        let pages = candidates(job, &library, sentence, &parts);
        if parts.is_empty() || pages.is_empty() {
            return Ok(None);
        }
        let mut system = format!("{INSTRUCTIONS}\n{}", pages.iter().map(|page| described(page)).collect::<String>());
        job.validator.variables.masker().mask_text(&mut system);
        let listed: String = parts.iter().map(|(id, words)| format!("\n{id}: {words}")).collect();
        let pictures = pages
            .iter()
            .filter(|_| model.takes_images)
            .filter_map(|page| Some((&page.name, BASE64_STANDARD.encode(page.screenshot.as_ref()?))));
        let pictures: Vec<_> = pictures.map(|(name, jpeg)| (format!("The page `{name}`:"), jpeg)).collect();
        let request = model.provider.with_pictures(&format!("Case: {sentence}\n\nParts:{listed}"), &pictures);
        let (mut messages, schema) = (vec![message("system", &system), request], schema(&parts, &pages));

        let check = |content: &str| {
            let mut all: BTreeMap<String, Vec<Step>> = BTreeMap::new();
            for step in Model::object_in::<Reply>(content)?.steps {
                let words =
                    parts.iter().find(|(id, _)| *id == step.part).ok_or(format!("there is no part `{}`", step.part))?.1;
                step.check(&library, words, sentence, !pictures.is_empty())?;
                all.entry(step.part.clone()).or_default().push(step);
            }
            Ok::<_, String>(all)
        };
        let (key, mut advice) = (
            model.cache_key(&messages, &schema),
            Self { name: model.name.clone(), parts: BTreeMap::new(), mistake: None, usage: Usage::default() },
        );
        if let Some(parts) = model.cache.as_ref().and_then(|cache| check(&cache.get(&key)?).ok()) {
            return Ok(Some(Self { parts, ..advice }));
        }
        for _ in 0..REPAIRS {
            let content = model.complete(&messages, &schema, &mut advice.usage).await?.map_err(str::to_owned);
            match content.and_then(|content| Ok((check(&content)?, content))) {
                Ok((parts, content)) => {
                    model.cache.iter().for_each(|cache| cache.put(&key, &content));
                    return Ok(Some(Self { parts, mistake: None, ..advice }));
                }
                Err(mistake) => {
                    messages.truncate(2);
                    messages.push(message(
                        "user",
                        &format!("An earlier answer was wrong: {mistake}. Answer again, in full."),
                    ));
                    advice.mistake = Some(mistake);
                }
            }
        }
        Ok(Some(advice))
    }

    pub fn is_used(&self) -> bool {
        !self.parts.is_empty()
    }
}

/// The pages that the case names, and those whose words the open parts share.
fn candidates<'l>(job: &Job, library: &'l [Page], sentence: &str, parts: &[(&str, &str)]) -> Vec<&'l Page> {
    let phrase = |text: &str| Phrase::new(job.words, text);
    let (whole, open) =
        (phrase(sentence), phrase(&parts.iter().map(|(_, words)| *words).collect::<Vec<_>>().join(" ")));
    let score = |page: &Page| {
        let is_named =
            std::iter::once(&page.name).chain(&page.aliases).any(|name| whole.take(&phrase(name), false).is_some());
        let is_its_own = |name: &&String| {
            library.iter().filter(|other| other.controls.iter().any(|one| one.name == **name)).count() <= 2
        };
        let names = page.controls.iter().map(|one| &one.name).filter(is_its_own).chain([&page.description]);
        let shared =
            names.map(|name| [&open, &whole].iter().filter(|words| words.take(&phrase(name), true).is_some()).count());
        4 * usize::from(is_named) + shared.sum::<usize>().min(6)
    };
    let mut scored: Vec<_> = library
        .iter()
        .map(|page| (score(page), page))
        .filter(|(score, _)| *score > 0 || library.len() <= PAGES_SHOWN)
        .collect();
    scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    scored.into_iter().take(PAGES_SHOWN).map(|(_, page)| page).collect()
}

fn described(page: &Page) -> String {
    let line = |one: &skillflow_registry::page::Control| {
        let options = if one.options.is_empty() {
            String::new()
        } else {
            format!(", options {:?}", &one.options[..one.options.len().min(20)])
        };
        format!("- {}{options}\n", one.locator())
    };
    format!(
        "\nPage `{}`: {}\n{}",
        page.name,
        page.description,
        page.controls.iter().take(CONTROLS_SHOWN).map(line).collect::<String>()
    )
}

fn schema(parts: &[(&str, &str)], pages: &[&Page]) -> Value {
    let (text, one_of) = (json!({"type": "string"}), |all: Vec<&str>| json!({"type": "string", "enum": all}));
    let properties = json!({
        "part": one_of(parts.iter().map(|(id, _)| *id).collect()),
        "action": one_of(ACTIONS.into()),
        "page": one_of(pages.iter().map(|page| page.name.as_str()).collect()),
        "role": text, "name": text, "within": text, "value": text,
    });
    let closed = |properties: Value| {
        let required: Vec<_> = properties.as_object().into_iter().flat_map(|all| all.keys()).collect();
        json!({"type": "object", "required": required, "additionalProperties": false, "properties": properties})
    };
    closed(json!({"steps": {"type": "array", "items": closed(properties)}}))
}

impl Step {
    fn locator(&self) -> Locator {
        Locator { role: self.role.clone(), name: self.name.clone(), within: self.within.clone(), ..Locator::default() }
    }

    fn bound<'w>(&self, library: &'w [Page]) -> Result<(&'w Page, Option<Bound<'w>>), String> {
        let page =
            library.iter().find(|page| page.name == self.page).ok_or(format!("there is no page `{}`", self.page))?;
        if self.name.is_empty() {
            return Ok((page, None));
        }
        let found: Vec<_> = page.controls.iter().filter(|control| self.locator().fits(control)).collect();
        let [control] = found[..] else {
            return Err(format!(
                "the page `{}` has {} of the {}",
                page.name,
                if found.is_empty() { "none" } else { "several" },
                self.locator()
            ));
        };
        Ok((
            page,
            Some(Bound {
                page,
                control,
                locator: control.shortest_locator(&page.controls).unwrap_or(control.locator()),
                count: None,
                cost: 0.0,
            }),
        ))
    }

    /// A value comes from the case, from the library, or from a picture that the model was shown.
    fn check(&self, library: &[Page], part: &str, sentence: &str, has_pictures: bool) -> Result<(), String> {
        let (page, bound) = self.bound(library)?;
        let is_in = |text: &str| text.to_lowercase().contains(&self.value.to_lowercase());
        let is_borne_out = has_pictures
            || self.action == "press"
            || is_in(sentence)
            || page.controls.iter().any(|one| is_in(&one.name) || one.options.iter().any(|option| is_in(option)));
        let needs_a_control =
            !["open", "press", "expect_page", "expect_shown", "expect_not_shown"].contains(&self.action.as_str());
        let needs_a_value = ["fill", "select", "press", "expect_value"].contains(&self.action.as_str())
            || self.action.ends_with("shown") && bound.is_none();
        match () {
            _ if !ACTIONS.contains(&self.action.as_str()) => Err(format!("there is no action `{}`", self.action)),
            _ if needs_a_control && bound.is_none() => {
                Err(format!("`{}` needs a control, for \"{part}\"", self.action))
            }
            _ if needs_a_value && self.value.is_empty() => {
                Err(format!("`{}` needs a value, for \"{part}\"", self.action))
            }
            _ if !is_borne_out => Err(format!("neither the case nor the page has the value {:?}", self.value)),
            _ => Ok(()),
        }
    }
}

impl<'w> Walk<'w, '_> {
    /// Takes the model's steps for a fragment, and says them in words.
    pub fn follow(&mut self, advice: &Advice, fragment: &Fragment) -> Option<String> {
        let steps = advice.parts.get(&fragment.id).filter(|_| fragment.span == fragment.asked)?;
        let is_expected = fragment.section == crate::text::Section::Expected;
        let taken = self.attempt(|walk| {
            walk.is_advised = true;
            let words = steps.iter().map(|step| walk.take(step, is_expected)).collect::<Reading<Vec<_>>>()?;
            walk.is_advised = false;
            Ok(words.join(", then "))
        });
        taken.ok()
    }

    fn take(&mut self, step: &Step, is_expected: bool) -> Reading<String> {
        let (page, bound) = step.bound(self.library).map_err(|_| Doubt::Unread)?;
        let (action, value) = (step.action.as_str(), &step.value);
        let is_a_claim = action.starts_with("expect");
        self.expectations += usize::from(is_a_claim);
        match (action, &bound) {
            // An expected result that acts would make itself true.
            _ if is_expected && !is_a_claim => return asks(""),
            ("open", _) => self.open(&format!("the {} page", page.name))?,
            ("expect_page", _) => self.arrive(&format!("the {} page", page.name))?,
            ("expect_value", Some(bound)) => {
                self.needs_a_page().map(|()| self.expect(&bound.locator, "value", "eq", self.written(value).into()))?
            }
            _ if is_a_claim => {
                self.needs_a_page()?;
                self.expect_no_detour();
                let locator = Locator {
                    text: self.written(value),
                    ..bound.clone().map(|bound| bound.locator).unwrap_or_default()
                };
                self.expect(&locator, "visible", "eq", (action == "expect_shown").into());
            }
            (_, None) => self.needs_a_page().map(|()| self.act(action, &Locator::default(), Some(value)))?,
            ("click", Some(bound)) => self.reach(bound).and_then(|()| self.press(bound))?,
            ("fill" | "select", Some(bound)) => self.reach(bound).and_then(|()| self.enter(bound, value))?,
            (_, Some(bound)) => {
                self.reach(bound).map(|()| self.act(action, &bound.locator, (action == "press").then_some(value)))?
            }
        }
        let target = bound
            .map(|bound| spelt(&bound.locator))
            .or(["open", "expect_page"].contains(&action).then(|| format!("`{}`", page.name)));
        Ok([Some(action.replace('_', " ")), target, (!value.is_empty()).then(|| format!("\"{value}\""))]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" "))
    }
}
