//! Shows what the planner is waiting for while a model works.

use std::cell::{Cell, RefCell};
use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use skillflow_planner::Stage;

use crate::output;

const TICK: Duration = Duration::from_millis(120);

/// A spinner with the time so far on a terminal, and one line for each stage in a log.
pub(crate) struct Waiting {
    model: String,
    spinner: RefCell<Option<ProgressBar>>,
    last: Cell<Option<Stage>>,
}

impl Waiting {
    pub fn on(model: Option<&str>) -> Self {
        Self {
            model: model.unwrap_or_default().escape_debug().to_string(),
            spinner: RefCell::default(),
            last: Cell::default(),
        }
    }

    pub fn show(&self, stage: Stage) {
        let text = if stage == Stage::Trying { format!("{stage}…") } else { format!("{stage} ({})…", self.model) };
        if std::io::stderr().is_terminal() {
            self.spinner.borrow_mut().get_or_insert_with(spinner).set_message(text);
        } else if self.last.replace(Some(stage)) != Some(stage) {
            output::err(&format!("{text}\n"));
        }
    }

    /// Makes room for other output.
    pub fn clear(&self) {
        self.spinner.take().iter().for_each(ProgressBar::finish_and_clear);
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.clear();
    }
}

fn spinner() -> ProgressBar {
    let style =
        ProgressStyle::with_template("{spinner} {msg} {elapsed}").unwrap_or_else(|_| ProgressStyle::default_spinner());
    let spinner = ProgressBar::new_spinner().with_style(style);
    spinner.enable_steady_tick(TICK);
    spinner
}
