//! The project that the chat works in. It is opened again whenever one of its files has changed, so that no change needs a
//! restart. Work that is under way goes on with the project that it began with.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant, SystemTime};

use skillflow_cases::Shelf;
use skillflow_planner::Planner;
use skillflow_project::{EnvFile, Options, Project, ProjectError};
use tokio::sync::Mutex;

use crate::error::{Code, Result};

/// A configuration that failed may name a file which is not watched yet, so it is tried again this often.
const RETRY_AFTER: Duration = Duration::from_secs(2);

/// When a file was last changed, and its size. A missing file has none.
type Mark = Option<(SystemTime, u64)>;

/// One opening of the project.
pub(crate) struct Opened {
    /// In the environment that the chat was started with, which is the one that plans.
    pub project: Arc<Project>,
    pub model_name: Option<String>,
    pub shelf: Shelf,
    other_environments: Mutex<HashMap<String, Arc<Project>>>,
}

struct Watched {
    marks: HashMap<PathBuf, Mark>,
    /// Why the files as they now are could not be opened, and when that was tried.
    failure: Option<(String, Instant)>,
}

pub(super) struct Projects {
    pub options: Options,
    latest: RwLock<Arc<Opened>>,
    watched: Mutex<Watched>,
    warn: fn(&str),
}

fn mark(path: &Path) -> Mark {
    path.metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len())))
}

impl Opened {
    fn new(project: Project) -> Result<Self, ProjectError> {
        // A mistake in [model] shows now, and not at the first sentence.
        let model_name = Planner::of(&project)?.model().map(|model| model.name.clone());
        Ok(Self {
            project: Arc::new(project),
            model_name,
            shelf: Shelf::default(),
            other_environments: Mutex::default(),
        })
    }
}

impl Projects {
    pub fn new(project: Project, options: Options, warn: fn(&str)) -> Result<Self> {
        let marks = project.source_files().into_iter().map(|path| (path.clone(), mark(&path))).collect();
        let latest = RwLock::new(Arc::new(Opened::new(project)?));
        Ok(Self { options, latest, watched: Mutex::new(Watched { marks, failure: None }), warn })
    }

    /// The last one that could be opened, which is good enough to look at.
    pub fn latest(&self) -> Arc<Opened> {
        Arc::clone(&self.latest.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Opens the project again if its files have changed. Gives the reason if they cannot be opened as they are.
    pub async fn refresh(&self) -> Option<String> {
        let mut watched = self.watched.lock().await;
        // The marks are taken first, so that a change during the opening is seen next time.
        let marks: HashMap<_, _> = watched.marks.keys().map(|path| (path.clone(), mark(path))).collect();
        if marks != watched.marks || watched.failure.as_ref().is_some_and(|(_, tried)| tried.elapsed() > RETRY_AFTER) {
            let env_file = EnvFile::read(self.options.config.as_deref());
            // A retry with the same files would only repeat the warnings.
            if marks != watched.marks {
                env_file.warnings.iter().for_each(|warning| (self.warn)(warning));
            }
            *watched = match Project::open(self.options.clone()).await.and_then(Opened::new) {
                Ok(opened) => {
                    let marked =
                        |path: PathBuf| (path.clone(), marks.get(&path).copied().unwrap_or_else(|| mark(&path)));
                    let marks = opened.project.source_files().into_iter().map(marked).collect();
                    *self.latest.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(opened);
                    Watched { marks, failure: None }
                }
                Err(error) => Watched { marks, failure: Some((error.to_string(), Instant::now())) },
            };
        }
        watched.failure.as_ref().map(|(message, _)| message.clone())
    }

    /// The project for work that plans or sends something. Such work must not go on with settings that have been replaced.
    pub async fn current(&self) -> Result<Arc<Opened>> {
        match self.refresh().await {
            Some(failure) => Err(Code::BadRequest.because(failure)),
            None => Ok(self.latest()),
        }
    }

    /// With no name, it is the environment that the chat was started with.
    pub fn environment_name(&self, name: Option<String>) -> Option<String> {
        name.filter(|name| !name.is_empty()).or(self.options.env.clone())
    }

    /// Another environment is opened on first use, because its variables may not be set.
    pub async fn environment(&self, name: &Option<String>) -> Result<Arc<Project>> {
        let opened = self.current().await?;
        let name = match name {
            Some(other) if *name != self.options.env => other,
            _ => return Ok(Arc::clone(&opened.project)),
        };
        let mut others = opened.other_environments.lock().await;
        if !others.contains_key(name) {
            let options = Options { env: Some(name.clone()), ..self.options.clone() };
            others.insert(name.clone(), Arc::new(Project::open(options).await?));
        }
        Ok(Arc::clone(&others[name]))
    }
}
