//! Schemas that are fetched from the service itself, and stored so that `check` needs no server.

use std::sync::Arc;
use std::time::Duration;

use skillflow_connectors::HttpTransport;
use skillflow_registry::{Context, Error, ErrorKind, Session};

use super::described::Described;
use crate::{ProjectError, output_file, services};

const PATIENCE: Duration = Duration::from_secs(20);

impl Described<'_> {
    /// Fetches the schema and stores it, or falls back on the stored one with a warning. `instead` says how to do without.
    pub(super) async fn schema<T>(
        &self,
        (extension, instead): (&str, &str),
        fetch: impl Future<Output = Result<Vec<u8>, Error>>,
        parse: impl Fn(&[u8]) -> Result<T, String>,
        warnings: &mut Vec<String>,
    ) -> Result<T, ProjectError> {
        let (name, file) = (self.name, self.config.stored("schemas").join(format!("{}.{extension}", self.name)));
        let stored = std::fs::read(&file).ok();
        let parse_stored = || parse(stored.as_ref()?).ok();
        if self.prefers_stored
            && let Some(schema) = parse_stored()
        {
            return Ok(schema);
        }
        let too_slow = |_| Error::new(ErrorKind::Unreachable, format!("it took over {PATIENCE:?}"));
        let fetched = tokio::time::timeout(PATIENCE, fetch).await.map_err(too_slow).flatten();
        let error = match fetched.and_then(|bytes| Ok((parse(&bytes).map_err(Error::msg)?, bytes))) {
            Ok((schema, bytes)) => {
                if stored.as_ref() != Some(&bytes) {
                    warnings.extend(output_file::save(&file, &bytes).err().map(|error| error.to_string()));
                }
                return Ok(schema);
            }
            Err(error) => error,
        };
        let failure = format!("cannot get the schema of `{name}` from the service: {error}");
        match parse_stored() {
            Some(schema) => {
                warnings.push(format!("{failure}; the stored schema is used"));
                Ok(schema)
            }
            None if *error.kind() == ErrorKind::Unreachable => {
                Err(ProjectError::Unreachable(format!("{failure}; start it, or {instead}")))
            }
            None => Err(self.config.mistake(format!("{failure}; {instead}"))),
        }
    }

    /// Makes a context that sends the default identity's fixed headers. It cannot log in, because a login needs skills, which
    /// do not exist yet.
    pub(super) fn context(&self) -> Context {
        let settings = &self.config.settings;
        let vars = settings.vars.clone().into_iter().chain(settings.secrets.clone()).collect();
        let session = Session::new(Arc::new(HttpTransport::default()), Arc::new(self.services.clone()), vars);
        let mut cx = services::reading(&session, self.name, None);
        cx.terms.timeout = PATIENCE;
        cx
    }
}
