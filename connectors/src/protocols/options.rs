//! When a step stops collecting messages, and the collecting itself.

use std::time::Duration;

use humantime::format_duration;
use serde::{Deserialize, Deserializer, de};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::matching::matches;
use super::stream::{End, ErrorStatus, MAX_MESSAGES, Stream};

const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StreamOptions {
    /// Stop after this many messages, or this many that match.
    pub count: Option<usize>,
    /// Stop at a message that matches.
    #[serde(rename = "match")]
    pub pattern: Option<Value>,
    /// Fail if that takes longer than this.
    #[serde(deserialize_with = "time")]
    pub within: Option<Duration>,
    /// Collect for exactly this long.
    #[serde(rename = "for", deserialize_with = "time")]
    pub period: Option<Duration>,
    /// Leave the stream open for later steps.
    pub keep_open: Option<bool>,
    /// Leave every message in the buffer for later steps.
    #[serde(skip)]
    pub only_looks: bool,
    /// Whether this is the step that opens the stream.
    #[serde(skip)]
    pub opens: bool,
}

fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    let time = Value::deserialize(deserializer)?.as_str().and_then(|text| humantime::parse_duration(text).ok());
    let time = time.filter(|time| !time.is_zero() && *time <= LONGEST_WAIT);
    time.map(Some)
        .ok_or_else(|| de::Error::custom(r#"this is not a time of up to a day; write one with its unit, such as "5s""#))
}

/// What a step collected, and why it failed if it did.
pub(super) struct Collected {
    pub messages: Vec<Value>,
    /// The payloads as they arrived.
    pub texts: Vec<String>,
    pub shortfall: Option<Shortfall>,
}

pub(super) enum Shortfall {
    RanOut,
    Ended(End),
}

impl StreamOptions {
    /// The JSON Schema of the options of these names.
    pub(super) fn schema(names: &[&str]) -> Value {
        let all = json!({
            "count": {"type": "integer", "minimum": 1, "description": "Stop after this many messages, or this many that match."},
            "match": {"type": ["object", "array", "string"], "additionalProperties": true, "description": "Some fields of the message with their values, or a text that it contains."},
            "within": {"type": "string", "description": "How long to wait at most, such as 5s."},
            "for": {"type": "string", "description": "How long to listen, such as 2s."},
            "keep_open": {"type": "boolean", "description": "Leave the stream open for later steps."},
        });
        let properties: Value = names.iter().map(|name| (*name, all[name].clone())).collect();
        json!({"type": "object", "properties": properties, "additionalProperties": false})
    }

    pub fn read(written: &Value) -> Result<Self, String> {
        let options = Self::deserialize(written).map_err(|error| error.to_string())?;
        options.mistake().map_or(Ok(options), Err)
    }

    pub fn mistake(&self) -> Option<String> {
        let is_empty = |pattern: &Value| [json!({}), json!([]), json!("")].contains(pattern);
        if self.period.is_some() && (self.count.is_some() || self.pattern.is_some() || self.within.is_some()) {
            Some("`for` listens for the whole time; remove it, or remove `count`, `match` and `within`".into())
        } else if self.count.is_some_and(|count| !(1..=MAX_MESSAGES).contains(&count)) {
            Some(format!("`count` is out of range; write a number from 1 to {MAX_MESSAGES}"))
        } else if self.pattern.as_ref().is_some_and(is_empty) {
            Some("an empty `match` matches every message; name a field, or remove it".into())
        } else {
            None
        }
    }

    /// A step that says when to stop replaces all that the skill says about that.
    pub(super) fn over(self, usual: Self) -> Self {
        let keep_open = self.keep_open.or(usual.keep_open);
        match self {
            Self { period: Some(_), .. } => Self { keep_open, ..self },
            _ if self.wanted().is_some() || self.keep_open == Some(true) => {
                Self { keep_open, within: self.within.or(usual.within), ..self }
            }
            _ => Self { keep_open, within: self.within.or(usual.within), ..usual },
        }
    }

    /// How many messages, or matching messages, the step waits for.
    pub(super) fn wanted(&self) -> Option<usize> {
        self.count.or(self.pattern.as_ref().map(|_| 1))
    }

    pub(super) fn keeps_open(&self) -> bool {
        self.keep_open == Some(true)
    }

    /// Whether the step reads until the server ends the stream.
    pub(super) fn reads_to_the_end(&self) -> bool {
        self.wanted().is_none() && self.period.is_none() && !self.keeps_open()
    }

    pub(super) fn time_to_wait(&self) -> Duration {
        self.period.or(self.within).unwrap_or_default()
    }

    /// Waits until the step has what it wants, or until `deadline`. It takes the wanted messages out of the buffer. Those that
    /// did not match are reported too, but stay there, so messages that come in either order can be awaited in turn.
    pub(super) async fn collect(&self, stream: &Stream, deadline: Instant) -> Collected {
        let wanted = self.wanted().or((self.period.is_none() && self.keeps_open()).then_some(0));
        let (mut taken, mut seen, mut changes) = (Vec::new(), 0, stream.buffer.subscribe());
        let waiting = changes.wait_for(|buffer| {
            while Some(taken.len()) != wanted
                && let Some(message) = buffer.messages.get(seen)
            {
                if self.pattern.as_ref().is_none_or(|pattern| matches(pattern, &message.value)) {
                    taken.push(seen);
                }
                seen += 1;
            }
            Some(taken.len()) == wanted || buffer.end.is_some()
        });
        let end = timeout_at(deadline, waiting).await.ok().map(|buffer| buffer.ok().and_then(|own| own.end.clone()));
        let shortfall = match end {
            _ if Some(taken.len()) == wanted => None,
            None if self.period.is_some() => None,
            None => Some(Shortfall::RanOut),
            Some(Some(End::Closed)) if self.reads_to_the_end() => None,
            Some(end) => Some(Shortfall::Ended(end.unwrap_or(End::Closed))),
        };
        let (mut messages, mut texts) = Default::default();
        stream.buffer.send_modify(|buffer| {
            (messages, texts) =
                buffer.messages.iter().take(seen).map(|one| (one.value.clone(), one.text.clone())).unzip();
            if !self.only_looks {
                buffer.take(&taken);
            }
        });
        Collected { messages, texts, shortfall }
    }

    /// Says what the step waited for in vain. The messages themselves are in the recorded exchange.
    pub(super) fn explain(&self, shortfall: &Shortfall, arrived: usize, waited: Duration) -> String {
        let waited = format_duration(Duration::from_millis((waited.as_millis() as u64 + 50) / 100 * 100));
        let goal = match (self.count, &self.pattern, self.period) {
            (Some(count @ 2..), Some(_), _) => format!("{count} matching messages"),
            (_, Some(_), _) => "a matching message".into(),
            (Some(1), ..) => "a message".into(),
            (Some(count), ..) => format!("{count} messages"),
            (.., Some(period)) => format!("the stream to stay open for {}", format_duration(period)),
            _ => "the stream to end".into(),
        };
        let (cause, help) = match shortfall {
            Shortfall::RanOut if self.reads_to_the_end() => {
                (format!("time ran out after {waited}"), "; say when to stop with `count`, `match` or `for`")
            }
            Shortfall::RanOut => (format!("time ran out after {waited}"), ""),
            Shortfall::Ended(End::Closed) => ("the server closed it".into(), ""),
            Shortfall::Ended(End::Broken(cause)) => (format!("the stream broke off: {cause}"), ""),
            Shortfall::Ended(End::Refused(ErrorStatus { name, .. })) => {
                (format!("the server ended it with status {name}"), "")
            }
        };
        let arrived = if arrived == 1 { "1 message".into() } else { format!("{arrived} messages") };
        format!("it waited for {goal}, but {cause} ({arrived} arrived){help}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocols::stream::Message;

    async fn collect(stream: &Stream, options: Value) -> (Value, bool) {
        let collected = StreamOptions::read(&options).unwrap().collect(stream, Instant::now()).await;
        (collected.messages.into(), collected.shortfall.is_none())
    }

    #[tokio::test]
    async fn messages_can_be_awaited_in_another_order_than_they_came_but_only_once() {
        let (stream, inlet) = Stream::new(None);
        for text in ["a", "b", "c"] {
            inlet.push(Message { value: text.into(), text: text.into() }).unwrap();
        }
        assert_eq!(collect(&stream, json!({"match": "b"})).await, (json!(["a", "b"]), true));
        assert_eq!(collect(&stream, json!({"match": "a"})).await, (json!(["a"]), true));
        assert_eq!(collect(&stream, json!({"match": "b"})).await, (json!(["c"]), false));
    }

    #[tokio::test]
    async fn listening_for_a_time_fails_on_a_stream_that_has_closed() {
        let (stream, inlet) = Stream::new(None);
        assert_eq!(collect(&stream, json!({"for": "1s"})).await, (json!([]), true));
        inlet.fill(async { Ok(()) }).await;
        assert_eq!(collect(&stream, json!({"for": "1s"})).await, (json!([]), false));
        assert_eq!(collect(&stream, json!({})).await, (json!([]), true));
    }
}
