//! `init --openapi`: a service from its document.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use heck::ToSnakeCase;
use serde_json::json;
use skillflow_connectors::Endpoint;
use skillflow_connectors::openapi::Document;
use url::Url;

use super::download::download;
use super::payments::{may_take_payment, takes_payment};
use super::{Started, config_path, credentials, probe, quoted};
use crate::ProjectError;
use crate::env_file::keep_out_of_git;
use crate::safe_reads::{SafeRead, safe_reads};
use crate::services::{base_url, http_url};

/// Stands in where a document names no host. It is reserved, so nothing is sent anywhere by mistake.
pub const UNKNOWN_HOST: &str = "your-host.example";

pub struct Api {
    /// A file or a URL.
    pub document: String,
    pub service: Option<String>,
    pub base_url: Option<String>,
}

/// Adds a service to the configuration, and creates the configuration if there is none.
pub async fn openapi(config: Option<&Path>, api: Api) -> Result<Started, ProjectError> {
    let (config, mut started) = (config_path(config), Started::default());
    let url = api.document.contains("://").then(|| http_url(&api.document, "--openapi"));
    let url = url.transpose().map_err(ProjectError::Init)?;
    let downloaded = match &url {
        Some(url) => Some(download(url).await?),
        None => None,
    };
    let shown = url.as_ref().map_or(api.document.as_str(), Url::path);
    let document = downloaded.as_deref().map_or_else(|| Document::read(Path::new(&api.document)), Document::parse);
    let document = document.map_err(|cause| ProjectError::Init(format!("cannot read {shown}: {cause}")))?;
    let import = document.import("");
    started.warnings = import.warnings.into_iter().map(|warning| warning.message).collect();
    if import.endpoints.is_empty() {
        started.warnings.push(format!("{shown} has no operation under `paths`"));
    }

    let name = api.service.clone().unwrap_or_else(|| service_name(document.title()));
    let mut text = existing(config, &name)?;
    let file = match &downloaded {
        Some(bytes) => format!("{name}-openapi.{}", if bytes.trim_ascii().ends_with(b"}") { "json" } else { "yaml" }),
        None => relative(Path::new(&api.document), config),
    };
    let address = address(&document, api.base_url, url.as_ref())?;
    let mut reads = safe_reads(import.endpoints.iter().map(|one| one as _));
    reads.retain(SafeRead::needs_no_input);
    let (mut offered, mut first_read) = (document.credentials(), reads.first());
    // Many documents say nothing of credentials. The service that has just served this one can be asked.
    if offered.is_empty()
        && url.as_ref().is_some_and(|url| Url::parse(&address).is_ok_and(|own| own.origin() == url.origin()))
    {
        let challenge = probe::first_challenge(&address, &reads).await;
        (offered, first_read) =
            challenge.map_or((offered, first_read), |(credential, read)| (vec![credential], Some(read)));
    }
    started.notes.push(format!(
        "The service `{name}` is at {address}. Operations that became skills: {}.",
        import.endpoints.len()
    ));
    if address.contains(UNKNOWN_HOST) {
        started.next.push(format!("Set `base_url` in {}: the document names no host.", config.display()));
    }

    let _ = writeln!(text, "[services.{name}]\nbase_url = {}\nopenapi = {}", quoted(&address), quoted(&file));
    text.extend(
        first_read.map(|read| format!("health = {}  # what `skillflow doctor` asks for\n", quoted(&read.path))),
    );
    text += &credentials::identities(&document, &offered, &import.endpoints, (&name, &address), &mut started);
    text += &payments(&import.endpoints, &name, &mut started);

    if let Some(bytes) = downloaded {
        save_document(config.with_file_name(&file), bytes, &mut started)?;
    }
    write_project(config, text, &name, first_read, &mut started)?;
    Ok(started)
}

/// Writes the configuration and a first plan, and lists what the user should do next.
fn write_project(
    config: &Path,
    text: String,
    service: &str,
    first_read: Option<&SafeRead>,
    started: &mut Started,
) -> Result<(), ProjectError> {
    started.write(config.to_owned(), text)?;
    started.written.extend(keep_out_of_git(config)?);
    started.next.push("skillflow doctor".into());
    if let Some(read) = first_read {
        write_first_plan(config, service, read, started)?;
    }
    started.next.push("skillflow generate".into());
    started.next.push("skillflow skills, then skillflow ask \"…\"".into());
    Ok(())
}

fn save_document(path: PathBuf, bytes: Vec<u8>, started: &mut Started) -> Result<(), ProjectError> {
    if std::fs::read(&path).is_ok_and(|there| there != bytes) {
        let message = format!("{} exists with other content; move it, or choose another --service", path.display());
        return Err(ProjectError::Init(message));
    }
    started.write(path, bytes)
}

/// Writes a plan that checks that the service answers one read, unless that plan exists.
fn write_first_plan(config: &Path, service: &str, read: &SafeRead, started: &mut Started) -> Result<(), ProjectError> {
    let path = config.with_file_name("plans").join(format!("{service}-answers.json"));
    if path.exists() {
        return Ok(());
    }
    let step = json!({"skill": read.skill.spec().name});
    let assert = json!({"step": step["skill"], "of": "status", "expected": 200});
    let plan = json!({"name": format!("{service} answers"), "plan": [step], "asserts": [assert]});
    started.next.push(format!("skillflow run {}", path.display()));
    started.write(path, format!("{plan:#}\n"))
}

/// Makes a service's name from a document's title, such as `petstore` for "Swagger Petstore - OpenAPI 3.0".
pub fn service_name(title: &str) -> String {
    let title = title.to_lowercase().to_snake_case();
    let says_little = |word: &&str| ["swagger", "openapi", "api", "apis", "rest", "the", "a", "simple"].contains(word);
    let mut words =
        title.split('_').filter(|word| !word.is_empty() && word.bytes().all(|letter| letter.is_ascii_lowercase()));
    words.find(|word| !says_little(word)).unwrap_or("api").to_owned()
}

/// The configuration so far, ready to be added to.
fn existing(config: &Path, service: &str) -> Result<String, ProjectError> {
    let is_name = service.starts_with(|first: char| first.is_ascii_alphabetic());
    if !is_name || !service.bytes().all(|letter| letter.is_ascii_alphanumeric() || letter == b'_') {
        return Err(ProjectError::Init("--service takes a letter, then letters, digits and _".into()));
    }
    if !config.exists() {
        return Ok(String::new());
    }
    let text = crate::read_text(config, crate::config::FILE_BYTES)?;
    let text = format!("{}\n\n", text.trim_end());
    match format!("{text}[services.{service}]").parse::<toml::Table>() {
        Ok(_) => Ok(text),
        Err(_) => Err(ProjectError::Init(format!(
            "{} has a service `{service}` already, or is not valid TOML; correct it, or choose another name with --service",
            config.display()
        ))),
    }
}

/// The path of `document` from the folder of `config`. The document stays where it is, with any files that it refers to.
pub fn relative(document: &Path, config: &Path) -> String {
    let url = |path: &Path| Url::from_file_path(std::path::absolute(path).ok()?).ok();
    let between = url(config).zip(url(document)).and_then(|(config, document)| config.make_relative(&document));
    let between = between.filter(|path| document.is_relative() || !path.starts_with(".."));
    between.map_or(document.display().to_string(), |path| {
        percent_encoding::percent_decode_str(&path).decode_utf8_lossy().into_owned()
    })
}

fn address(document: &Document, chosen: Option<String>, source: Option<&Url>) -> Result<String, ProjectError> {
    let unknown = Url::parse(&format!("https://{UNKNOWN_HOST}")).expect("a valid URL");
    let origin = source.and_then(|url| Url::parse(&url.origin().ascii_serialization()).ok()).unwrap_or(unknown.clone());
    let declared =
        origin.join(&document.server()).ok().and_then(|url| base_url(url.as_str(), "").ok()).unwrap_or(unknown);
    let address = match chosen.map(|text| base_url(&text, "--base-url")).transpose().map_err(ProjectError::Init)? {
        // Only a host was given, so the document's base path still holds.
        Some(mut host) if host.path() == "/" => {
            host.set_path(declared.path());
            host
        }
        chosen => chosen.unwrap_or(declared),
    };
    Ok(address.as_str().trim_end_matches('/').to_owned())
}

fn payments(endpoints: &[Endpoint], service: &str, started: &mut Started) -> String {
    let (likely, others): (Vec<_>, Vec<_>) =
        endpoints.iter().partition(|one| one.method != "DELETE" && takes_payment(&one.spec, &one.path));
    let possible: Vec<_> =
        others.into_iter().filter(|one| one.method == "POST" && may_take_payment(&one.spec, &one.path)).collect();
    let names: Vec<_> = likely.iter().map(|one| one.spec.name.as_str()).collect();
    started.notes.push(match names.as_slice() {
        [] => {
            "If an operation charges money, set group = \"payment\" for it in skillflow.toml, so that no plan can pay twice."
                .into()
        }
        names => format!(
            "These operations seem to charge money, so a plan may call only one of them, once: {}. Check the list in skillflow.toml.",
            names.join(", ")
        ),
    });
    let table = |one: &Endpoint, off: &str| {
        let summary = one.spec.description.lines().next().unwrap_or_default().replace(char::is_control, " ");
        format!(
            "{off}[skills.{}]  # {summary}\n{off}group = \"payment\"\n",
            quoted(&format!("{service}.{}", one.spec.name))
        )
    };
    let mut text =
        "\n# A plan may have only one step of the group `payment`. Put every operation that pays in it.\n".to_owned();
    text.extend(likely.iter().map(|one| table(one, "")).chain(possible.iter().map(|one| table(one, "# "))));
    if likely.is_empty() && possible.is_empty() {
        text += "# [skills.NAME]\n# group = \"payment\"\n";
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_service_is_named_after_the_first_word_that_says_something() {
        let names = ["Swagger Petstore - OpenAPI 3.0", "The REST API", "订单服务"].map(super::service_name);
        assert_eq!(names, ["petstore", "api", "api"]);
    }
}
