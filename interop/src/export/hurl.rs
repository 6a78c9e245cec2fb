//! Writes a flow as a Hurl file.

use std::collections::BTreeSet;

use serde_json::Value;
use skillflow_plan::{Capture, Op};

use super::flow::{Call, Check, Flow, Subject};
use super::holes::{Hole, Piece};
use super::losses::Losses;
use super::paths::{Hop, is_singular, json_path};

/// Hurl cannot make a random number before its first response, so the first request gets fixed numbers, one for each hole.
const FIRST_FIXED_NUMBER: usize = 1_000_000;
const FIXED_NUMBER_GAP: usize = 7_919;

/// How an entry uses a hole, which decides what has to be captured for it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Plain,
    InPath,
    InJson,
    /// A `"` if the value is text, and otherwise nothing. Hurl puts a value into JSON as it is, whatever its type.
    Quote,
}

struct Writer<'w> {
    flow: &'w Flow,
    used: BTreeSet<(usize, Form)>,
}

/// The text for a place where Hurl would read `special`, or `{{`, as its own.
fn escaped(text: &str, special: &str) -> String {
    let mut letters = text.chars().peekable();
    let escape = |_| {
        let letter = letters.next()?;
        Some(match letter {
            '{' if matches!(letters.peek(), None | Some('{')) => "\\u{7b}".into(),
            _ if letter == '\\' || letter == '"' && special.contains('"') => format!("\\{letter}"),
            _ if letter.is_control() || special.contains(letter) => format!("\\u{{{:x}}}", u32::from(letter)),
            _ => letter.to_string(),
        })
    };
    std::iter::repeat(()).map_while(escape).collect()
}

fn pattern(source: &str) -> String {
    format!("\"{}\"", escaped(source, "\""))
}

pub(super) fn write(flow: &Flow, losses: &mut Losses) -> Result<String, String> {
    let mut writer = Writer { flow, used: BTreeSet::new() };
    let (mut entries, mut in_first) = (Vec::new(), BTreeSet::new());
    for call in &flow.calls {
        let request = writer.request(call);
        if entries.is_empty() {
            in_first = writer.used.clone();
        }
        let asserts = call.checks.iter().flat_map(|check| {
            writer.asserts(check).unwrap_or_else(|| {
                losses.check(&check.label, "Hurl has no predicate that means the same");
                Vec::new()
            })
        });
        entries.push((request, Vec::from_iter(asserts)));
    }
    let mut text = writer.inputs_comment();
    for (at, (call, ((head, body), mut asserts))) in flow.calls.iter().zip(entries).enumerate() {
        let (mut options, mut captures) =
            (Vec::from_iter(call.follows_redirects().then(|| "location: true".to_owned())), Vec::new());
        options.extend(
            call.poll
                .into_iter()
                .flat_map(|(count, pause)| [format!("retry: {count}"), format!("retry-interval: {pause}")]),
        );
        for &(hole, form) in &writer.used {
            match &flow.holes.0[hole] {
                Hole::Fresh(name) if at == 0 => {
                    writer.fresh(hole, name, in_first.contains(&(hole, form)), &mut options, &mut captures)
                }
                own if own.call() == Some(at) => {
                    captures.push(format!("{}: {}", writer.name(hole, form), capture(own, form)?))
                }
                _ => {}
            }
        }
        let status = match &call.statuses[..] {
            [only] if !only.contains('x') => only.as_str(),
            _ => {
                asserts.insert(0, format!("status toString matches {}", pattern(&call.status_pattern())));
                "*"
            }
        };
        let section = |title: &str, lines: Vec<String>| {
            if lines.is_empty() { String::new() } else { format!("[{title}]\n{}\n", lines.join("\n")) }
        };
        let comment =
            if call.is_cleanup { ", a clean-up step. Hurl only reaches it if the entries before it pass" } else { "" };
        text += &format!("\n# {}{comment}\n{head}{}{body}HTTP {status}\n", call.id, section("Options", options));
        text.extend([section("Captures", captures), section("Asserts", asserts)]);
    }
    Ok(text)
}

fn capture(hole: &Hole, form: Form) -> Result<String, String> {
    let query = match (hole, form) {
        (Hole::Field(_, hops, _), Form::Quote) => match hops.last() {
            Some(Hop::Name(name)) => format!("regex {}", pattern(&format!(r#""{}"\s*:\s*("?)"#, regex::escape(name)))),
            _ => return Err("it sends an item of a list whose type is not known; declare the skill's `output`".into()),
        },
        (Hole::Field(_, hops, _), _) => format!("jsonpath {}", pattern(&json_path(hops, Value::to_string))),
        (Hole::Captured(_, Capture { header, cookie, regex, of: None }), _) => {
            let source = header
                .as_ref()
                .map(|own| format!("header {}", pattern(own)))
                .or(cookie.as_ref().map(|own| format!("cookie {}", pattern(own))));
            let has_a_group = |own: &&String| regex::Regex::new(own).is_ok_and(|own| own.captures_len() > 1);
            let search = regex.as_ref().map(|own| {
                format!("regex {}", pattern(&Some(own).filter(has_a_group).map_or(format!("({own})"), String::clone)))
            });
            Vec::from_iter(source.into_iter().chain(search)).join(" ")
        }
        _ => return Err("it sends a whole part of a response".into()),
    };
    Ok(match form {
        Form::InPath => query + " toString urlEncode",
        Form::InJson => query + r#" toString replace "\\" "\\\\" replace "\"" "\\\"" replace "\n" "\\n""#,
        _ => query,
    })
}

impl Writer<'_> {
    fn name(&self, hole: usize, form: Form) -> String {
        let name = match &self.flow.holes.0[hole] {
            Hole::Input(name) => return name.clone(),
            Hole::Fresh(name) => return name.replace('.', "_"),
            own => format!("{}_{hole}", self.flow.calls[own.call().unwrap_or_default()].id),
        };
        name + ["", "_in_path", "_in_json", "_quote"][form as usize]
    }

    /// The comment that names the secrets which the file needs. It is empty if there are none.
    fn inputs_comment(&self) -> String {
        let inputs = self.used.iter().filter(|(at, _)| matches!(self.flow.holes.0[*at], Hole::Input(_)));
        let names = BTreeSet::from_iter(inputs.map(|(at, _)| self.name(*at, Form::Plain)));
        if names.is_empty() {
            return String::new();
        }
        format!("# Give these with --secret NAME=VALUE, or as HURL_SECRET_NAME: {}\n", Vec::from_iter(names).join(", "))
    }

    fn hole(&mut self, hole: usize, form: Form) -> String {
        let form = if self.flow.holes.0[hole].call().is_some() { form } else { Form::Plain };
        self.used.insert((hole, form));
        format!("{{{{{}}}}}", self.name(hole, form))
    }

    /// Hurl can only make a UUID and the time. A UUID is too long for most names, so it is cut once the first response is in.
    fn fresh(
        &self,
        hole: usize,
        source: &str,
        is_needed_at_once: bool,
        options: &mut Vec<String>,
        captures: &mut Vec<String>,
    ) {
        let name = self.name(hole, Form::Plain);
        let (value, cut) = match source.trim_end_matches(|last: char| last.is_ascii_digit() || last == '_') {
            "run.now" => ("{{newDate}}", None),
            "random.uuid" => ("{{newUuid}}", None),
            "random.email" => ("{{newUuid}}@example.com", None),
            "random.int" | "random.phone" => ("{{newDate}}", Some(r#"regex "\\.(\\d+)" toInt"#)),
            "random.password" => ("Aa1-{{newUuid}}", None),
            _ => ("a{{newUuid}}", Some(r#"regex "^(.{9})""#)),
        };
        let is_a_number = cut.is_some_and(|own| own.ends_with("toInt"));
        let value = if is_a_number && is_needed_at_once {
            (FIRST_FIXED_NUMBER + hole * FIXED_NUMBER_GAP).to_string()
        } else {
            value.to_owned()
        };
        options.push(format!("variable: {name}={value}"));
        if !is_needed_at_once && let Some(cut) = cut {
            captures.push(format!("{name}: variable \"{name}\" toString {cut}"));
        }
    }

    fn text(&mut self, text: &str, special: &str, form: Form) -> String {
        self.flow.holes.write(text, |own| escaped(own, special), |at| self.hole(at, form))
    }

    /// JSON text, for a place that is itself between the `quote`s.
    fn json(&mut self, json: &str, quote: &str) -> String {
        let pieces = self.flow.holes.in_json(json);
        let piece = |piece| match piece {
            Piece::Plain(text) => self.text(text, quote, Form::InJson),
            Piece::Hole(at) => {
                let mark =
                    self.flow.holes.0[at].is_text().map(|is_text| escaped(if is_text { "\"" } else { "" }, quote));
                let mark = mark.unwrap_or_else(|| self.hole(at, Form::Quote));
                format!("{mark}{}{mark}", self.hole(at, Form::InJson))
            }
        };
        pieces.into_iter().map(piece).collect()
    }

    fn pairs<'p>(
        &mut self,
        title: &str,
        pairs: impl Iterator<Item = (std::borrow::Cow<'p, str>, std::borrow::Cow<'p, str>)>,
    ) -> String {
        let line = |(name, value): (std::borrow::Cow<str>, std::borrow::Cow<str>)| {
            let marks: String = name.chars().filter(|own| !own.is_alphanumeric() && !"_-.".contains(*own)).collect();
            // Hurl drops the spaces around a value.
            let special = if value.trim() == value { "#" } else { "# " };
            format!("{}: {}\n", self.text(&name, &marks, Form::Plain), self.text(&value, special, Form::Plain))
        };
        let lines: String = pairs.map(line).collect();
        if lines.is_empty() || title.is_empty() { lines } else { format!("[{title}]\n{lines}") }
    }

    /// What comes before the entry's options, and its body.
    fn request(&mut self, call: &Call) -> (String, String) {
        let (path, query) = call.url.split_once('?').unwrap_or((&call.url, ""));
        let mut head = format!("{} {}\n", call.method, self.text(path, "#", Form::InPath));
        head += &self.pairs("", call.headers.iter().map(|(name, value)| (name.into(), value.into())));
        head += &self.pairs("Query", url::form_urlencoded::parse(query.as_bytes()));
        head += &self.pairs("BasicAuth", call.basic.iter().map(|(user, password)| (user.into(), password.into())));
        let body = match &call.body {
            Some(form) if call.has_a_form() => {
                return (head + &self.pairs("Form", url::form_urlencoded::parse(form.as_bytes())), String::new());
            }
            Some(json) if call.has_json() => format!("`{}`\n", self.json(json, "`")),
            Some(text) => format!("`{}`\n", self.text(text, "`", Form::Plain)),
            None => String::new(),
        };
        (head, body)
    }

    fn literal(&mut self, value: &Value) -> Option<String> {
        Some(match value {
            Value::String(text) => match self.flow.holes.whole(text) {
                Some(at) => self.hole(at, Form::Plain),
                None => format!("\"{}\"", self.text(text, "\"", Form::Plain)),
            },
            Value::Array(_) | Value::Object(_) => return None,
            scalar => Some(scalar.to_string()).filter(|own| !own.contains("e-") && !own.contains("e+"))?,
        })
    }

    fn path(&mut self, hops: &[Hop]) -> String {
        format!("jsonpath \"{}\"", self.json(&json_path(hops, Value::to_string), "\""))
    }

    fn asserts(&mut self, check: &Check) -> Option<Vec<String>> {
        let (query, hops, is_text) = match &check.subject {
            Subject::Status => ("status".to_owned(), None, Some(false)),
            Subject::Duration => ("duration".to_owned(), None, Some(false)),
            Subject::Text => ("body".to_owned(), None, Some(true)),
            Subject::Header(name) => (
                format!("header {}{}", pattern(name), if check.expected.is_number() { " toFloat" } else { "" }),
                None,
                Some(true),
            ),
            Subject::Body(hops, is_text) => (self.path(hops), Some(hops), *is_text),
        };

        let predicates = match (check.op, &check.expected) {
            (Op::Exists, _) => vec!["exists".to_owned()],
            (Op::Absent, _) => vec!["not exists".to_owned()],
            // Hurl takes a path with one match for that match, and not for a list of one.
            _ if hops.is_some_and(|own| !is_singular(own)) => return None,
            (Op::Eq, Value::Array(items)) => {
                let (hops, mut asserts) =
                    (hops?, vec![format!("{query} isList"), format!("{query} count == {}", items.len())]);
                for (item, at) in items.iter().zip(0..) {
                    let subject = Subject::Body([&hops[..], &[Hop::Index(at)]].concat(), None);
                    asserts.extend(self.asserts(&Check { subject, expected: item.clone(), ..check.clone() })?);
                }
                return Some(asserts);
            }
            _ => self.predicates(check, is_text)?,
        };
        Some(predicates.into_iter().map(|predicate| format!("{query} {predicate}")).collect())
    }

    /// The predicates that together say what the check does, for a subject that is a single value.
    fn predicates(&mut self, check: &Check, is_text: Option<bool>) -> Option<Vec<String>> {
        let type_test = |value: &Value| match value {
            Value::String(text) if self.flow.holes.whole(text).is_none() => "isString",
            Value::Number(_) => "isNumber",
            Value::Bool(_) => "isBoolean",
            _ => "exists",
        };
        Some(match (check.op, &check.expected) {
            (Op::Ne, other) => vec![type_test(other).to_owned(), format!("!= {}", self.literal(other)?)],
            (Op::NotContains, part) => vec!["exists".to_owned(), format!("not contains {}", self.literal(part)?)],
            (Op::Lt | Op::Le | Op::Gt | Op::Ge, Value::String(text)) if self.flow.holes.whole(text).is_none() => {
                return None;
            }
            (Op::OneOf, Value::Array(choices))
                if choices.iter().all(|own| {
                    own.is_i64() || own.is_string() && self.flow.holes.within(&own.to_string()).is_empty()
                }) =>
            {
                let test = choices
                    .first()
                    .map(type_test)
                    .filter(|first| choices.iter().all(|own| type_test(own) == *first))?;
                let choices = Vec::from_iter(choices.iter().map(|own| regex::escape(&skillflow_registry::plain(own))));
                vec![test.to_owned(), format!("toString matches {}", pattern(&format!("^({})$", choices.join("|"))))]
            }
            (Op::Length, Value::Number(length)) if is_text == Some(true) => {
                vec![format!("matches {}", pattern(&format!("(?s)^.{{{length}}}$")))]
            }
            (Op::Type, name) => vec![match name.as_str()? {
                "null" => "== null".to_owned(),
                "array" => "isList".to_owned(),
                name => format!("is{}", heck::AsUpperCamelCase(name)),
            }],
            (op, expected) => {
                let predicates = [
                    (Op::Eq, "=="),
                    (Op::Lt, "<"),
                    (Op::Le, "<="),
                    (Op::Gt, ">"),
                    (Op::Ge, ">="),
                    (Op::Contains, "contains"),
                    (Op::Matches, "matches"),
                    (Op::StartsWith, "startsWith"),
                    (Op::EndsWith, "endsWith"),
                    (Op::Length, "count =="),
                ];
                vec![format!("{} {}", predicates.into_iter().find(|(own, _)| *own == op)?.1, self.literal(expected)?)]
            }
        })
    }
}
