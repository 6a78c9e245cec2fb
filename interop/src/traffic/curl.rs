//! curl commands, as browsers and API documents give them.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use skillflow_registry::{is_in, percent_encode};
use url::Url;

use super::exchange::Exchange;
use super::shell::{self, VARIABLE};

/// Options that do not change the request.
const IGNORED: &str = "-s -S -v -i -k -L -f -g -N -O -4 -6 -# --silent --show-error --verbose --include --insecure --location --fail \
    --fail-with-body --compressed --globoff --no-buffer --http1.0 --http1.1 --http2 --http3 --path-as-is --basic --location-trusted \
    --no-progress-meter --progress-bar --remote-name";
const IGNORED_WITH_A_VALUE: &str = "-o -w -m -c -D -x --output --write-out --max-time --connect-timeout --retry --cookie-jar \
    --dump-header --max-redirs --proxy --cacert";
const SHORT_WITH_A_VALUE: &str = "XHdubAeFowmcDxT";

pub(crate) fn is_a_command(text: &str) -> bool {
    static CURL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(\s*#.*\n)*\s*(\$ )?curl(\.exe)?\s").expect("a valid pattern"));
    CURL.is_match(text)
}

pub(crate) fn read(text: &str) -> Result<Vec<Exchange>, String> {
    let mut exchanges = Vec::new();
    for (line, words) in shell::commands(text)? {
        match words.iter().position(|word| word != "$").map(|at| words.split_at(at + 1)) {
            Some(([.., program], options)) if is_in("curl curl.exe", program) => {
                exchanges.push(exchange(options).map_err(|fault| format!("line {line}: {fault}"))?);
            }
            // These only show a response.
            Some(([.., program], _)) if is_in("jq echo json_pp less head", program) => {}
            _ => {
                return Err(format!(
                    "line {line}: it has a command other than curl; remove that, or put a URL with `&` in quotes"
                ));
            }
        }
    }
    Ok(exchanges)
}

/// Takes `-sXPOST` apart into `-s`, `-X` and `POST`.
fn separated(word: &str) -> Vec<String> {
    let Some(letters) = word.strip_prefix('-').filter(|own| !own.starts_with('-')) else {
        return vec![word.to_owned()];
    };
    let end = letters.find(|letter| SHORT_WITH_A_VALUE.contains(letter)).map_or(letters.len(), |at| at + 1);
    let (options, value) = letters.split_at(end);
    options.chars().map(|letter| format!("-{letter}")).chain((!value.is_empty()).then(|| value.to_owned())).collect()
}

#[derive(Default)]
struct Options {
    method: Option<String>,
    url: Option<String>,
    headers: Vec<(String, String)>,
    data: Vec<String>,
    fields: Vec<(String, String)>,
    files: Vec<(String, String)>,
    is_data_in_query: bool,
}

impl Options {
    fn take(&mut self, option: &str, value: String) -> Result<(), String> {
        let mut header = |name: &str, value: String| self.headers.push((name.to_owned(), value));
        match option {
            "-X" | "--request" => self.method = Some(value),
            "--url" => self.url = Some(value),
            "-H" | "--header" => match value.split_once(':') {
                Some((name, value)) if !value.trim().is_empty() => header(name.trim(), value.trim().into()),
                Some(_) => {}
                None => header(value.strip_suffix(';').ok_or("a header has no `:`")?, String::new()),
            },
            "-A" | "--user-agent" => header("User-Agent", value),
            "-e" | "--referer" => header("Referer", value),
            "--oauth2-bearer" => header("Authorization", format!("Bearer {value}")),
            "-u" | "--user" => header("Authorization", format!("Basic {}", BASE64_STANDARD.encode(value))),
            "-b" | "--cookie" if value.contains('=') => header("Cookie", value),
            // A file of cookies only passes them from one command to the next, which a plan does by itself.
            "-b" | "--cookie" => {}
            "-d" | "--data" | "--data-binary" | "--data-ascii" | "--json" if value.starts_with('@') => {
                return Err(
                    "it reads its body from a file, which import never does; write the body in its place".into()
                );
            }
            "--json" => {
                ["Content-Type", "Accept"].into_iter().for_each(|name| header(name, "application/json".into()));
                self.data.push(value);
            }
            "-d" | "--data" | "--data-binary" | "--data-ascii" | "--data-raw" => self.data.push(value),
            "--data-urlencode" => self.data.push(match value.split_once('=') {
                Some(("", content)) => percent_encode(content),
                Some((name, content)) => format!("{name}={}", percent_encode(content)),
                None if value.contains('@') => {
                    return Err(
                        "it reads a value from a file, which import never does; write the value in its place".into()
                    );
                }
                None => percent_encode(&value),
            }),
            "-F" | "--form" | "--form-string" => self.add_form_field(&value, option == "--form-string")?,
            _ if is_in(IGNORED_WITH_A_VALUE, option) => {}
            _ => {
                return Err(format!(
                    "the option {} is not understood; remove it",
                    option.split('=').next().unwrap_or_default()
                ));
            }
        }
        Ok(())
    }

    /// Adds `name=value` to the multipart body. In a literal value, `@`, `<` and `;type=` have no special meaning.
    fn add_form_field(&mut self, value: &str, is_literal: bool) -> Result<(), String> {
        match value.split_once('=').ok_or("a form field has no `=`")? {
            (name, file) if file.starts_with(['@', '<']) && !is_literal => {
                self.files
                    .push((name.into(), file[1..].split(';').next().unwrap_or_default().trim_matches('"').into()));
            }
            (name, text) if !is_literal && let Some((text, _)) = text.split_once(";type=") => {
                self.fields.push((name.into(), text.trim_matches('"').into()))
            }
            (name, text) => self.fields.push((
                name.into(),
                text.strip_prefix('"').and_then(|own| own.strip_suffix('"')).unwrap_or(text).into(),
            )),
        }
        Ok(())
    }
}

fn exchange(words: &[String]) -> Result<Exchange, String> {
    let (mut options, mut words, mut pending) = (Options::default(), words.iter(), Vec::new());
    while let Some(word) = pending.pop().or_else(|| {
        pending.extend(separated(words.next()?).into_iter().rev());
        pending.pop()
    }) {
        match word.as_str() {
            "-G" | "--get" => options.is_data_in_query = true,
            "-I" | "--head" => options.method = Some("HEAD".into()),
            option if is_in(IGNORED, option) => {}
            option if option.starts_with('-') => {
                options.take(option, pending.pop().or_else(|| words.next().cloned()).unwrap_or_default())?
            }
            _ if options.url.is_some() => return Err("it has two URLs; give each a curl command of its own".into()),
            _ => options.url = Some(word),
        }
    }
    let (url, data) = (options.url.ok_or("it has no URL")?, options.data.join("&"));
    if url.split('/').take(if url.contains("://") { 3 } else { 1 }).any(|part| part.contains(VARIABLE)) {
        return Err("its host is in a shell variable; write the host in its place".into());
    }
    let mut url = Url::parse(&if url.contains("://") { url } else { format!("http://{url}") })
        .map_err(|error| format!("its URL cannot be read: {error}"))?;
    let (has_data, has_parts) =
        (!options.data.is_empty() && !options.is_data_in_query, options.fields.len() + options.files.len() > 0);
    if options.is_data_in_query && !data.is_empty() {
        url.set_query(Some(&url.query().map_or(data.clone(), |own| format!("{own}&{data}"))));
    }
    let mut exchange =
        Exchange::new(options.method.as_deref().unwrap_or(if has_data || has_parts { "POST" } else { "GET" }), url);
    (exchange.headers, exchange.parts) = (options.headers, has_parts.then_some((options.fields, options.files)));
    if has_data {
        exchange.body = data.into();
        if exchange.header("content-type").is_none() {
            exchange.headers.push(("Content-Type".into(), "application/x-www-form-urlencoded".into()));
        }
    }
    Ok(exchange)
}
