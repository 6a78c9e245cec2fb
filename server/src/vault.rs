//! Secrets that people type. They stay in memory, and all that is stored or shown has a stand-in for them.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use regex::Captures;
use serde_json::{Value, json};
use skillflow_planner::STAND_IN;
use skillflow_project::Project;
use skillflow_registry::{MASK, Masker};
use skillflow_validator::Template;

use crate::error::{Code, Result};

/// By conversation: each stand-in, and its secret as a plan writes it.
type Kept = HashMap<String, Vec<(String, Value)>>;

/// Ends the name under which [`Secrets::of_invalid_text`] are kept.
const OF_TEXT: &str = " text";

#[derive(Clone, Default)]
pub(crate) struct Vault(Arc<Mutex<Kept>>);

/// The secrets of one conversation.
#[derive(Clone)]
pub(crate) struct Secrets {
    vault: Vault,
    conversation: String,
}

/// Replaces each stand-in with `***`, for text that people read.
pub(crate) fn masked(text: &str) -> String {
    STAND_IN.replace_all(text, MASK).into_owned()
}

fn is_stand_in(text: &str) -> bool {
    STAND_IN.find(text).is_some_and(|found| found.len() == text.len())
}

fn is_variable(secret: &Value) -> bool {
    secret.as_str().is_some_and(|text| text.starts_with("$vars."))
}

impl Vault {
    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn of(&self, conversation: &str) -> Secrets {
        Secrets { vault: self.clone(), conversation: conversation.to_owned() }
    }

    pub fn forget(&self, conversation: &str) {
        self.kept().retain(|scope, _| scope.strip_suffix(OF_TEXT).unwrap_or(scope) != conversation);
    }
}

impl Secrets {
    fn all(&self) -> Vec<(String, Value)> {
        self.vault.kept().get(&self.conversation).cloned().unwrap_or_default()
    }

    /// The values that are hidden in the text of an invalid file. Many are no secrets, so they are put back once the text is
    /// mended, and the real ones are then found as in any plan.
    pub fn of_invalid_text(&self) -> Self {
        self.vault.of(&format!("{}{OF_TEXT}", self.conversation))
    }

    pub fn stand_in(&self, secret: Value) -> String {
        if let Some(text) = secret.as_str().filter(|text| is_stand_in(text)) {
            return text.to_owned();
        }
        let mut kept = self.vault.kept();
        let own = kept.entry(self.conversation.clone()).or_default();
        let at = own.iter().position(|(_, known)| *known == secret).unwrap_or_else(|| {
            own.push((format!("HIDDEN{:09}X", fastrand::u32(..1_000_000_000)), secret));
            own.len() - 1
        });
        own[at].0.clone()
    }

    /// The stand-ins whose secrets went with an earlier process.
    pub fn forgotten(&self, text: &str) -> BTreeSet<String> {
        let (known, found) = (self.all(), STAND_IN.find_iter(text).map(|found| found.as_str().to_owned()));
        found.filter(|found| known.iter().all(|(stand_in, _)| stand_in != found)).collect()
    }

    /// JSON text with the secrets that are known, each on the line of its stand-in.
    pub fn reveal(&self, json: &str) -> String {
        put_back(json, &self.all())
    }

    /// Puts all the secrets back into a plan, so that it can run.
    pub fn reveal_all(&self, plan: &Value) -> Result<Value> {
        let text = plan.to_string();
        if !self.forgotten(&text).is_empty() {
            return Err(
                Code::WrongState.because("a typed secret is not kept over a restart; edit its value and type it again")
            );
        }
        Ok(serde_json::from_str(&self.reveal(&text)).unwrap_or_default())
    }

    /// Prepares a plan for saving. A secret becomes a variable that the project keeps, unless the `original` file already holds
    /// it.
    pub fn for_a_file(&self, plan: &Value, project: &Project, original: &str) -> Result<Value> {
        self.reveal_all(plan)?;
        let (text, mut known) = (plan.to_string(), self.all());
        for (_, secret) in known.iter_mut().filter(|(stand_in, _)| text.contains(stand_in)) {
            if let Ok(Template::Literal(value)) = Template::of(secret)
                && !original.contains(&secret.to_string())
            {
                *secret = project.keep_typed_secret(&value)?.into();
            }
        }
        Ok(serde_json::from_str(&put_back(&text, &known)).unwrap_or_default())
    }

    /// A typed secret that the project has is a reference to its variable, which may be shown.
    pub fn with_references(&self, plan: &Value) -> Value {
        let variables: Vec<_> = self.all().into_iter().filter(|(_, secret)| is_variable(secret)).collect();
        serde_json::from_str(&put_back(&plan.to_string(), &variables)).unwrap_or_default()
    }

    /// A plan may hold a typed secret where no field's name gives it away. False where there is none.
    pub fn teach(&self, masker: &mut Masker) -> bool {
        let typed: Vec<_> = self.all().into_iter().filter(|(_, secret)| !is_variable(secret)).collect();
        typed.iter().for_each(|(_, secret)| masker.add_all(secret));
        !typed.is_empty()
    }

    /// Tells plans apart by their secrets without giving one away. Its key lasts as long as the process.
    pub fn fingerprinted(&self, text: &str) -> String {
        static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        let print = |found: &Captures| KEY.hash_one(self.reveal(&found[0])).to_string();
        STAND_IN.replace_all(text, print).into_owned()
    }
}

/// Writes each of the `known` secrets into JSON text, in the place of its stand-in.
fn put_back(json: &str, known: &[(String, Value)]) -> String {
    let whole = known.iter().fold(json.to_owned(), |json, (stand_in, secret)| {
        let mut replaced = String::new();
        for (at, piece) in json.split(&format!("\"{stand_in}\"")).enumerate() {
            // After a backslash, the quote is part of a longer text.
            let quoted = if replaced.ends_with('\\') { format!("\"{stand_in}\"") } else { secret.to_string() };
            replaced.extend([if at > 0 { quoted.as_str() } else { "" }, piece]);
        }
        replaced
    });
    let within_text = |found: &Captures| match known.iter().find(|(stand_in, _)| *stand_in == found[0]) {
        Some((_, reference @ Value::String(secret))) if is_variable(reference) => format!("${{{}}}", &secret[1..]),
        Some((_, secret)) => {
            let quoted = json!(skillflow_registry::plain(secret)).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        }
        None => found[0].to_owned(),
    };
    STAND_IN.replace_all(&whole, within_text).into_owned()
}
