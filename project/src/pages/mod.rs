//! The page library: `pages/NAME.json` and `pages/NAME.jpg`, beside the configuration.

mod capture;

use std::path::PathBuf;
use std::{fs, io};

use skillflow_registry::page::{Page, WEB_OPEN};

pub use self::capture::{Capture, Capturing};
use crate::config::typed;
use crate::{Project, ProjectError};

const VERSION: u64 = 1;
const PAGES: usize = 2_000;
const SCREENSHOT_BYTES: u64 = 4 << 20;

impl Project {
    pub fn pages_folder(&self) -> PathBuf {
        self.config.path.with_file_name("pages")
    }

    /// The services that have browser skills.
    fn sites(&self) -> Vec<&str> {
        let openers =
            self.validator().catalogue.specs().filter(|spec| spec.name == WEB_OPEN && spec.abilities.drives_pages);
        openers.filter_map(|spec| spec.service.as_deref()).collect()
    }

    /// Those of its services that have `browser = true`, by name. A project with none may have a `pages` folder for
    /// something else.
    pub fn pages(&self) -> Result<Vec<Page>, ProjectError> {
        let (mut pages, folder) = (Vec::new(), self.pages_folder());
        let is_configured = self.config.settings.services.values().any(|service| service.browser);
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut paths: Vec<_> = entries
            .filter(|path| path.extension().is_some_and(|own| own == "json") && !self.sites().is_empty())
            .collect();
        if paths.len() > PAGES {
            return Err(ProjectError::Read {
                path: folder,
                cause: io::Error::other(format!("it has more than the limit of {PAGES} pages")),
            });
        }
        paths.sort();
        for path in paths {
            match read(path) {
                Ok(page) => pages.extend(self.sites().contains(&page.service.as_str()).then_some(page)),
                Err(error) if is_configured => return Err(error),
                Err(_) => {}
            }
        }
        #[cfg(feature = "demo")]
        for service in self.sites().into_iter().filter(|name| !self.config.settings.services.contains_key(*name)) {
            let built_in: Vec<_> =
                crate::demo::pages(service).filter(|page| pages.iter().all(|own| own.name != page.name)).collect();
            pages.extend(built_in);
        }
        Ok(pages)
    }
}

fn read(path: PathBuf) -> Result<Page, ProjectError> {
    let (written, mistake) = (crate::read_json(&path)?, |message| ProjectError::Config { path: path.clone(), message });
    if written["version"] != VERSION {
        return Err(mistake(format!(
            "this skillflow reads pages of `\"version\": {VERSION}`; upgrade it, or capture the page again"
        )));
    }
    let page: Page = typed(&written, "").map_err(mistake)?;
    if [&page.name, &page.service, &page.path].iter().any(|text| text.is_empty()) {
        return Err(mistake("a page needs a `name`, a `service` and a `path`".into()));
    }
    let picture = path.with_extension("jpg");
    let fits = picture.metadata().is_ok_and(|facts| facts.len() <= SCREENSHOT_BYTES);
    Ok(Page { screenshot: fits.then(|| fs::read(picture).ok()).flatten().map(Into::into), ..page })
}
