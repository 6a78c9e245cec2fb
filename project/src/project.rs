use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillflow_connectors::protocols::StreamSkill;
use skillflow_connectors::{FollowLink, HttpTransport};
use skillflow_registry::{
    Catalogue, FunctionSkill, Masker, Service, Skill, Transport, registered_rules, registered_skills,
};
use skillflow_runner::Runner;
use skillflow_validator::{ValidPlan, Validator, Variables};
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::config::Config;
use crate::databases::Databases;
use crate::environment::{Taken, unset_among};
use crate::formula::{did_you_mean, reads_variable};
use crate::journal::Journal;
use crate::skills::{self, Draft};
use crate::suite::Library;
use crate::{ChatSettings, ModelChoice, ProjectError, browsers, model, output_file, services};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The nearest `skillflow.toml` when `None`.
    pub config: Option<PathBuf>,
    /// Stands in for the text of that file, so that a change can be checked before it is written.
    pub config_text: Option<String>,
    pub env: Option<String>,
    pub vars: BTreeMap<String, String>,
    /// Wins over `SKILLFLOW_MODEL` and `[model]`.
    pub model: Option<ModelChoice>,
    pub demo: bool,
    /// The address of a demo shop that is already running.
    pub demo_url: Option<String>,
    /// Whether `query_database` is described with its tables, which takes a connection.
    pub with_tables: bool,
    /// Whether credentials may be unset, because no plan runs here.
    pub without_secrets: bool,
    /// Whether the command runs no plan, so that a stored schema is used without asking its server.
    pub is_offline: bool,
}

pub struct Project {
    pub(crate) config: Config,
    pub(crate) services: HashMap<String, Service>,
    pub(crate) databases: Databases,
    /// Where each command skill's program is, or why it is nowhere.
    pub(crate) programs: BTreeMap<String, Result<PathBuf, String>>,
    pub(crate) transport: Arc<dyn Transport>,
    pub(crate) last_model_request: Arc<Mutex<Option<Instant>>>,
    /// Whether the program has Rust skills beside those of the demo.
    pub(crate) has_rust_skills: bool,
    pub(crate) journal: Option<Arc<Journal>>,
    pub(crate) logins: Vec<ValidPlan>,
    /// The sub-plans that those use.
    pub(crate) login_files: Library,
    validator: Validator,
    warnings: Vec<String>,
}

impl Project {
    pub async fn open(options: Options) -> Result<Self, ProjectError> {
        let config = Config::load(&options)?;
        let (mut credentials, mut warnings) = (Masker::default(), Vec::new());
        let mistake = |message| config.mistake(message);
        config.from_environment.iter().for_each(|taken| taken.teach(&mut credentials));
        model::hide_keys(&config, &mut credentials);
        let mut services = services::services(&config, &mut credentials).map_err(mistake)?;
        let databases = Databases::new(&config, &mut credentials).map_err(mistake)?;

        let (own, guests) = functions(&options, &mut services).await?;
        let has_rust_skills = !own.is_empty();
        refuse_unset_variables(&config, &options, has_rust_skills)?;
        let mut drafts: Vec<_> = own.into_iter().map(|skill| Draft::Function(skill.into())).collect();
        drafts.extend(databases.open_ended(&config, options.with_tables, &mut warnings).await);
        let described = skills::described(&config, &services, options.is_offline, &mut warnings).await;
        drafts.extend(described.map_err(|error| error.masked(&credentials))?);
        let drafts = skills::assemble(&config, drafts, &databases, &mut warnings).map_err(mistake)?;
        let programs = programs_of(&drafts);
        if !programs.is_empty() {
            crate::environment::teach_inherited(&mut credentials);
        }
        let [of_pages, of_demo_pages] = browsers::skills(&config, &services).map_err(mistake)?;
        let has_streams = drafts.iter().any(Draft::opens_a_stream);
        let own = drafts.into_iter().map(Draft::finish).chain(of_pages).collect();
        let catalogue = catalogue(own, guests.into_iter().chain(of_demo_pages).collect(), &services, has_streams)?;
        refuse_idle_additions(&config, &catalogue)?;
        let identities = config.settings.services.iter();
        let validator = Validator {
            variables: variables(&config, options.vars, credentials)?,
            group_limits: group_limits(&config, &catalogue)?,
            identities: identities
                .map(|(name, service)| (name.clone(), services::identities(service, &services[name])))
                .collect(),
            rules: registered_rules(),
            read_only: config.settings.read_only,
            catalogue,
        };
        let masker = validator.variables.masker();
        warnings.iter_mut().for_each(|warning| masker.mask_text(warning));
        let mut project = Self {
            // The demo shop of this process ends with it, and so does everything in that shop.
            journal: (!options.demo || options.demo_url.is_some() || !config.settings.services.is_empty())
                .then(|| Arc::new(Journal::of(&config, &validator.variables, &services))),
            config,
            validator,
            services,
            databases,
            programs,
            has_rust_skills,
            logins: Vec::new(),
            login_files: Library::default(),
            warnings,
            last_model_request: Arc::default(),
            transport: Arc::new(HttpTransport::default()),
        };
        project.load_typed_secrets()?;
        project.add_logins().map(|()| project)
    }

    /// What could not be imported or looked up.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub fn validator(&self) -> &Validator {
        &self.validator
    }

    /// The names of its `[env.NAME]` tables.
    pub fn environments(&self) -> &[String] {
        &self.config.environments
    }

    /// Sentences to suggest to someone who uses `--demo`.
    pub fn demo_sentences() -> &'static [&'static str] {
        #[cfg(feature = "demo")]
        return &skillflow_skills::shop::SENTENCES;
        #[cfg(not(feature = "demo"))]
        &[]
    }

    /// So is a demo shop of its own, where it has no other service.
    pub fn is_disposable(&self) -> bool {
        let settings = &self.config.settings;
        settings.disposable
            || settings.services.is_empty()
                && settings.databases.is_empty()
                && settings.skills.is_empty()
                && !self.services.is_empty()
    }

    /// The configuration with the chosen environment applied, before `${NAME}` is filled in.
    pub fn written_settings(&self) -> serde_json::Value {
        serde_json::json!(self.config.written)
    }

    pub fn services(&self) -> &HashMap<String, Service> {
        &self.services
    }

    /// The way to a service, with its certificates and its proxy.
    pub fn transport_to(&self, service: &Service) -> Arc<dyn Transport> {
        Arc::clone(service.transport.as_ref().unwrap_or(&self.transport))
    }

    pub fn folder(&self) -> PathBuf {
        self.config.folder()
    }

    pub fn config_file(&self) -> &Path {
        &self.config.path
    }

    pub fn chat_settings(&self) -> &ChatSettings {
        &self.config.settings.chat
    }

    /// Makes the folder for the chat's state, which git passes over.
    pub fn chat_folder(&self) -> Result<PathBuf, ProjectError> {
        let folder = self.config.stored("chat");
        output_file::ignore(&folder).map(|()| folder)
    }

    /// Makes a runner with the adapters that the project has now. [`Suite::runner`](crate::Suite::runner) also checks that its
    /// cases have what they need.
    pub fn runner(&self) -> Result<Runner, ProjectError> {
        let runner =
            Runner::new(Arc::clone(&self.transport), self.adapted_services()?, self.config.settings.disposable);
        Ok(runner.with_journal(self.journal.clone().map(|journal| journal as _)))
    }

    pub(crate) fn has_service(&self, name: &str) -> bool {
        self.services.contains_key(name) || self.config.settings.databases.contains_key(name)
    }

    /// The environment variables that the variables of these names lack.
    pub(crate) fn lack_among(&self, names: &BTreeSet<String>) -> Option<String> {
        let overrides = &self.validator.variables.overrides;
        let is_needed = |name: &String| names.contains(name) && !overrides.contains_key(name);
        unset_among(unset_variables(&self.config).filter(|taken| taken.variable().is_some_and(is_needed)))
    }

    /// The credential or the program that a step needs and would not find.
    pub fn lack(&self, skill: &dyn Skill, identity: Option<&String>) -> Option<String> {
        if let Some(lack) = skill.lack() {
            return Some(lack);
        }
        let service = skill.spec().service.as_ref()?;
        let identity = identity.or(self.services.get(service)?.default_identity.as_ref())?;
        services::unset(&self.config, service, identity)
    }
}

/// Adds the built-in skills. Those for open streams are listed only if the project's own skills can open one.
fn catalogue(
    own: Vec<Arc<dyn Skill>>,
    mut guests: Vec<Arc<dyn Skill>>,
    services: &HashMap<String, Service>,
    has_streams: bool,
) -> Result<Catalogue, ProjectError> {
    let names = BTreeSet::from_iter(services.keys());
    let mut unlisted: Vec<_> = names.into_iter().map(|name| Arc::new(FollowLink::new(name)) as _).collect();
    let is_free = |skill: &StreamSkill| {
        own.iter().all(|own| own.spec().service.is_some() || own.spec().name != skill.spec().name)
    };
    let for_streams = StreamSkill::all().into_iter().filter(is_free).map(|skill| Arc::new(skill) as Arc<dyn Skill>);
    if has_streams { &mut guests } else { &mut unlisted }.extend(for_streams);
    Ok(Catalogue::with_guests(own, guests)?.with_unlisted(unlisted))
}

fn programs_of(drafts: &[Draft]) -> BTreeMap<String, Result<PathBuf, String>> {
    let program = |draft: &Draft| match draft {
        Draft::Command(skill) => Some((skill.spec.name.clone(), skill.locate())),
        _ => None,
    };
    drafts.iter().filter_map(program).collect()
}

/// The program's own Rust skills, and the demo's where it is asked for.
#[cfg(feature = "demo")]
async fn functions(
    options: &Options,
    services: &mut HashMap<String, Service>,
) -> Result<(Vec<FunctionSkill>, Vec<Arc<dyn Skill>>), ProjectError> {
    let (of_demo, own): (Vec<_>, Vec<_>) = registered_skills().into_iter().partition(crate::demo::is_demo_skill);
    if !options.demo {
        return Ok((own, Vec::new()));
    }
    let guests = crate::demo::start(of_demo, &own, options.demo_url.as_deref(), services).await?;
    Ok((own, guests))
}

#[cfg(not(feature = "demo"))]
async fn functions(
    options: &Options,
    _: &mut HashMap<String, Service>,
) -> Result<(Vec<FunctionSkill>, Vec<Arc<dyn Skill>>), ProjectError> {
    if options.demo {
        return Err(ProjectError::Demo("this program was built without skillflow's `demo` feature".into()));
    }
    Ok((registered_skills(), Vec::new()))
}

fn variables(
    config: &Config,
    overrides: BTreeMap<String, String>,
    credentials: Masker,
) -> Result<Variables, ProjectError> {
    let (mut values, secrets) = (config.settings.vars.clone(), &config.settings.secrets);
    if let Some(name) = secrets.keys().find(|name| values.contains_key(*name)) {
        return Err(config.mistake(format!("`{name}` is under both [vars] and [secrets]; keep one")));
    }
    values.extend(secrets.clone());
    let absent: BTreeSet<_> = unset_variables(config).filter_map(Taken::variable).cloned().collect();
    values.retain(|name, _| !absent.contains(name));
    Ok(Variables {
        values,
        secrets: secrets.keys().cloned().collect(),
        absent,
        overrides,
        credentials,
        typed: Arc::default(),
    })
}

fn unset_variables(config: &Config) -> impl Iterator<Item = &Taken> {
    config.from_environment.iter().filter(|taken| taken.value.is_none() && taken.variable().is_some())
}

/// A variable that only plans read may be unset until one of them runs. Skills can read a variable without any plan naming it.
fn refuse_unset_variables(config: &Config, options: &Options, has_rust_skills: bool) -> Result<(), ProjectError> {
    let settings = LazyCell::new(|| serde_json::json!(config.written).to_string());
    let is_needed = |taken: &&Taken| {
        let is_read = has_rust_skills || taken.variable().is_some_and(|name| reads_variable(&settings, name));
        is_read && !(options.without_secrets && taken.is_credential())
    };
    let unset = unset_among(unset_variables(config).filter(is_needed));
    unset.map_or(Ok(()), |unset| Err(config.mistake(format!("{unset}, or write $${{ for the text ${{"))))
}

/// Under a misspelt name, an environment's address would leave the plans at the default one.
fn refuse_idle_additions(config: &Config, catalogue: &Catalogue) -> Result<(), ProjectError> {
    let is_used = |name: &String| catalogue.specs().any(|spec| spec.service.as_ref() == Some(name));
    let Some((kind, name, shared)) = config.additions.iter().find(|(_, name, _)| !is_used(name)) else { return Ok(()) };
    let (env, shared) = (config.env.as_deref().unwrap_or_default(), shared.join(", "));
    Err(config.mistake(format!("no skill uses `env.{env}.{kind}.{name}`; the {kind} to override are {shared}")))
}

/// A limit on a misspelt group would guard nothing.
fn group_limits(config: &Config, catalogue: &Catalogue) -> Result<BTreeMap<String, usize>, ProjectError> {
    let known: Vec<_> = catalogue.specs().filter_map(|spec| spec.group.as_deref()).collect();
    for group in config.settings.groups.keys() {
        if group == "payment" {
            return Err(
                config.mistake(r#"the limit on `payment` is fixed; a plan waives it with "allow": ["single-payment"]"#)
            );
        }
        if !known.contains(&group.as_str()) {
            return Err(config.mistake(format!("no skill is in the group `{group}`{}", did_you_mean(group, known))));
        }
    }
    Ok(config.settings.groups.iter().map(|(group, settings)| (group.clone(), settings.max)).collect())
}
