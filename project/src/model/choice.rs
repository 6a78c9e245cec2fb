//! A model chosen in one line, by `--model` or `SKILLFLOW_MODEL`.

use skillflow_llm::Provider;

use super::variable;
use crate::ProjectError;
use crate::formula::did_you_mean;

const VARIABLE: &str = "SKILLFLOW_MODEL";

#[derive(Clone, Debug)]
pub enum ModelChoice {
    /// `none`: the built-in reader plans.
    BuiltIn,
    Named(Provider, String),
}

impl ModelChoice {
    /// Reads `PROVIDER/NAME` or `none`. An error names `source`, and does not quote the text, which may be a pasted key.
    pub fn parse(text: &str, source: &str) -> Result<Self, ProjectError> {
        if text == "none" {
            return Ok(Self::BuiltIn);
        }
        let (written, name) = text.split_once('/').unwrap_or((text, ""));
        let Some(provider) = Provider::ALL.into_iter().find(|provider| provider.name() == written) else {
            let names = Provider::ALL.map(Provider::name);
            let (all, guess) = (names.join(", "), did_you_mean(written, names.iter().map(String::as_str)));
            return Err(ProjectError::Usage(format!(
                "{source} takes PROVIDER/NAME or `none`, and the providers are {all}{guess}"
            )));
        };
        if name.is_empty() {
            return Err(ProjectError::Usage(format!("{source} needs a name too, as in {written}/NAME")));
        }
        Ok(Self::Named(provider, name.to_owned()))
    }

    pub(crate) fn from_environment() -> Result<Option<Self>, ProjectError> {
        variable(VARIABLE).map(|text| Self::parse(&text, VARIABLE)).transpose()
    }
}

/// Tells a user who has a provider's key how to choose that provider. A key alone never chooses one.
pub(crate) fn suggestion() -> Option<String> {
    let offer = |provider: Provider| {
        let key = provider.key_variable().filter(|key| variable(key).is_some())?;
        Some(format!("`--model {}/NAME` ({key} is set)", provider.name()))
    };
    let offers: Vec<_> = Provider::ALL.into_iter().filter_map(offer).collect();
    let offers = Some(offers.join(" or ")).filter(|offers| !offers.is_empty())?;
    Some(format!("To plan everyday sentences with a model, pass {offers}, or put the same value in {VARIABLE}"))
}
