//! What `skillflow.toml` may hold.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};
use serde_json::{Map, Value};
use skillflow_connectors::Strictness;

use crate::identities::IdentitySettings;
use crate::skills::SkillSettings;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    pub services: BTreeMap<String, ServiceSettings>,
    pub databases: BTreeMap<String, DatabaseSettings>,
    pub skills: BTreeMap<String, SkillSettings>,
    /// Test data, read as `$vars.NAME`.
    pub vars: Map<String, Value>,
    /// Read like `vars`, masked everywhere, and never shown to a model.
    pub secrets: Map<String, Value>,
    pub groups: BTreeMap<String, GroupSettings>,
    pub aliases: BTreeMap<String, Vec<String>>,
    pub planner: PlannerSettings,
    pub chat: ChatSettings,
    pub browser: BrowserSettings,
    /// Refuses every plan that has a write.
    pub read_only: bool,
    /// Marks an environment whose data may be spoilt.
    pub disposable: bool,
    // Listed so that an unknown key's error names them; they are taken out before.
    #[serde(rename = "version")]
    #[schemars(with = "u8", range(min = 1, max = 1))]
    _version: (),
    #[serde(rename = "model")]
    #[schemars(with = "crate::model::ModelSettings")]
    _model: (),
    #[serde(rename = "temporal")]
    #[schemars(with = "crate::TemporalSettings")]
    _temporal: (),
    /// Each is chosen with `--env NAME`, and overrides any other key.
    #[serde(rename = "env")]
    #[schemars(with = "BTreeMap<String, Settings>")]
    _env: (),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ServiceSettings {
    pub base_url: String,
    pub openapi: Option<String>,
    /// Makes a skill of each gRPC method. They come from `proto`, or else from the server by reflection.
    #[serde(default)]
    pub grpc: bool,
    /// The `.proto` files that declare its gRPC services.
    #[serde(default)]
    pub proto: Vec<PathBuf>,
    /// The folders in which those files' imports are looked up.
    #[serde(default)]
    pub proto_path: Vec<PathBuf>,
    /// Makes a skill of each GraphQL query and mutation. Give a schema file, or `true` to ask the server.
    pub graphql: Option<GraphqlSource>,
    /// The path of its GraphQL endpoint. The default is `/graphql`, unless `base_url` already ends so.
    pub graphql_path: Option<String>,
    #[serde(default)]
    pub headers: Map<String, Value>,
    pub identity: Option<String>,
    #[serde(default)]
    pub identities: BTreeMap<String, IdentitySettings>,
    #[serde(default)]
    pub responses: Strictness,
    pub health: Option<String>,
    pub ca_cert: Option<PathBuf>,
    pub client_cert: Option<PathBuf>,
    pub client_key: Option<PathBuf>,
    pub proxy: Option<String>,
    /// The most requests in a second, over all the cases of one run.
    pub requests_per_second: Option<f64>,
    /// Adds `web_open`, `web_action` and `web_read`.
    #[serde(default)]
    pub browser: bool,
    /// Where its pages are, if not under `base_url`.
    pub pages_url: Option<String>,
    /// The cookie in which its pages keep a login's token.
    pub token_cookie: Option<String>,
    /// The key in local storage that takes the token, for a site that does not use a cookie.
    pub token_storage: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "the name of a schema file, or true")]
#[cfg_attr(not(feature = "graphql"), expect(dead_code))]
pub(crate) enum GraphqlSource {
    Introspection(bool),
    File(PathBuf),
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct BrowserSettings {
    /// Chrome, Chromium or Edge: a name on PATH, or a path.
    pub program: Option<String>,
    pub arguments: Vec<String>,
    /// Whether it has a window.
    pub show: bool,
    /// How long a step waits for its element, and for the asserts on it to hold.
    pub wait: Option<Time>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[cfg_attr(not(feature = "sql"), expect(dead_code))]
pub(crate) struct DatabaseSettings {
    pub url: String,
    pub max_rows: Option<usize>,
    pub timeout: Option<Time>,
    #[serde(default)]
    pub query_database: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct GroupSettings {
    pub max: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PlannerSettings {
    pub min_confidence: f64,
}

impl Default for PlannerSettings {
    fn default() -> Self {
        Self { min_confidence: 0.85 }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ChatSettings {
    /// How long a conversation and its runs are kept after its last change.
    pub keep_days: NonZeroU16,
    /// How many runs may be under way at once.
    pub max_runs: NonZeroU16,
    /// The names by which it is reached, other than `localhost` and IP addresses.
    pub hosts: Vec<String>,
}

impl Default for ChatSettings {
    fn default() -> Self {
        let [keep_days, max_runs] = [90, 16].map(|number| NonZeroU16::new(number).expect("not zero"));
        Self { keep_days, max_runs, hosts: Vec::new() }
    }
}

/// A length of time, written with its unit.
#[derive(Clone, Copy, JsonSchema)]
pub(crate) struct Time(#[schemars(with = "String")] pub Duration);

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);
        let time = Value::deserialize(deserializer)?.as_str().and_then(|text| humantime::parse_duration(text).ok());
        let unfit = || {
            de::Error::invalid_type(de::Unexpected::Unit, &r#"a time with its unit, such as "90s", of at most a day"#)
        };
        time.filter(|time| !time.is_zero() && *time <= LONGEST).map(Self).ok_or_else(unfit)
    }
}
