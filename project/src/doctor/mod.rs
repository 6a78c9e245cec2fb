//! `doctor`: whether everything that the configuration names is there. It only reads, and logs in.

mod credentials;
mod service;

use std::collections::BTreeSet;
use std::time::Duration;

use skillflow_llm::Availability;
use skillflow_registry::ErrorKind;

use crate::{Project, init, model};

const PATIENCE: Duration = Duration::from_secs(15);

/// The result of one check, ordered from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    Fine,
    Doubtful,
    Unreachable,
    Misconfigured,
}

pub struct Finding {
    pub subject: String,
    pub health: Health,
    pub message: String,
}

type Verdict = (Health, String);

impl Project {
    /// Gives each finding to `tell` as it is made.
    pub async fn examine(&self, mut tell: impl FnMut(Finding)) {
        let masker = self.validator().variables.masker();
        let mut tell = |subject: String, (health, mut message): Verdict| {
            masker.mask_text(&mut message);
            tell(Finding { subject, health, message });
        };
        self.configuration().into_iter().for_each(|verdict| tell("configuration".into(), verdict));
        for (name, settings) in &self.config.settings.services {
            if settings.identity.is_none() {
                tell(format!("service {name}"), self.probe(name, settings, None).await);
            }
            for identity in settings.identities.keys() {
                tell(format!("service {name} as {identity}"), self.probe(name, settings, Some(identity)).await);
            }
        }
        for (name, tables) in self.databases.tables().await {
            let verdict = match tables {
                Ok(tables) if tables.is_empty() => {
                    (Health::Doubtful, "it shows no tables; check its `url` and the account's rights".into())
                }
                Ok(tables) => (Health::Fine, format!("it answers, with {} of its tables readable", tables.len())),
                Err(error) if *error.kind() == ErrorKind::Unreachable => {
                    (Health::Unreachable, format!("{error}; start it, or correct its `url`"))
                }
                Err(error) => (Health::Misconfigured, error.to_string()),
            };
            tell(format!("database {name}"), verdict);
        }
        for (name, program) in &self.programs {
            let found = program.as_ref().map(|path| (Health::Fine, format!("it runs {}", path.display())));
            tell(format!("command {name}"), found.unwrap_or_else(|cause| (Health::Misconfigured, cause.clone())));
        }
        if self.config.settings.services.values().any(|service| service.browser) {
            let found =
                crate::browsers::program(&self.config).map(|path| (Health::Fine, format!("it is {}", path.display())));
            tell("browser".into(), found.unwrap_or_else(|cause| (Health::Misconfigured, cause)));
        }
        tell("model".into(), self.model_health().await);
    }

    fn configuration(&self) -> Vec<Verdict> {
        let (specs, path): (Vec<_>, _) = (self.validator().catalogue.specs().collect(), self.config.path.display());
        let mut verdicts = vec![match specs.len() {
            0 => (Health::Misconfigured, crate::ProjectError::NoSkills.to_string()),
            count if self.config.path.exists() => (Health::Fine, format!("{path} is valid; skills: {count}")),
            count => (Health::Fine, format!("there is no {path}; skills: {count}")),
        }];
        // The linker leaves out the rules of a crate that nothing names.
        let rules: Vec<_> = self.validator().rules.iter().map(|rule| rule.name).collect();
        verdicts.extend((!rules.is_empty()).then(|| (Health::Fine, format!("your own rules: {}", rules.join(", ")))));
        verdicts.extend(self.warnings().iter().map(|warning| (Health::Doubtful, warning.clone())));
        let missing: BTreeSet<_> =
            specs.iter().filter_map(|spec| spec.service.as_ref()).filter(|name| !self.has_service(name)).collect();
        let add = |name| {
            (Health::Misconfigured, format!("skills call the service `{name}`; add [services.{name}] with a base_url"))
        };
        verdicts.extend(missing.into_iter().map(add));
        let payer = specs.iter().find(|spec| init::takes_payment(spec, ""));
        if let Some(payer) = payer
            && specs.iter().all(|spec| spec.group.as_deref() != Some("payment"))
        {
            let help = format!("if `{0}` pays, add group = \"payment\" under [skills.{0}]", payer.name);
            verdicts.push((
                Health::Doubtful,
                format!("no skill is in the group `payment`, so nothing stops a second payment; {help}"),
            ));
        }
        verdicts
    }

    async fn model_health(&self) -> Verdict {
        let mut model = match self.model() {
            Ok(Some(model)) => model,
            Ok(None) => {
                let advice = model::suggestion().map(|line| format!(". {line}")).unwrap_or_default();
                return (Health::Fine, format!("none is chosen, so the built-in reader reads sentences{advice}"));
            }
            Err(error) => return (Health::Misconfigured, error.to_string()),
        };
        model.timeout = PATIENCE;
        let (place, name) = (model.place(), &model.name);
        match model.availability().await {
            Ok(Availability::Listed) => (Health::Fine, format!("{place} offers `{name}`")),
            Ok(Availability::Installed(path)) => (Health::Fine, format!("it runs {}", path.display())),
            Ok(Availability::KeyAccepted) => {
                (Health::Fine, format!("{place} accepts the key; `{name}` must be the name of a deployment there"))
            }
            Ok(Availability::NotListed) => (
                Health::Misconfigured,
                format!("{place} does not offer `{name}`; install it there, or correct the model's name"),
            ),
            Ok(Availability::NoList) => (
                Health::Doubtful,
                format!("{place} answers, but lists no models; if planning fails, check the address"),
            ),
            Err(error) => (Health::Unreachable, error.to_string()),
        }
    }
}
