//! Writes a flow as a bash script. curl sends the requests, and jq reads the responses.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use skillflow_plan::{Capture, Op};
use skillflow_report::shell_quoted;

use super::flow::{Call, Check, Flow, Subject};
use super::holes::{Hole, Piece};
use super::losses::Losses;
use super::paths::{Hop, is_singular};

/// jq keeps numbers as floats, which do not hold every integer from this one on.
const FIRST_INEXACT_INTEGER: f64 = (1_u64 << 53) as f64;

/// The functions that every script starts with.
pub(super) const PRELUDE: &str = include_str!("curl.sh");

struct Writer<'w> {
    flow: &'w Flow,
    used: BTreeSet<usize>,
}

pub(super) fn write(flow: &Flow, losses: &mut Losses) -> Result<String, String> {
    let (mut writer, mut steps) = (Writer { flow, used: BTreeSet::new() }, String::new());
    for call in &flow.calls {
        let send = writer.send(call).ok_or("it sends a whole part of a response")?;
        let mut checks = Vec::new();
        for check in &call.checks {
            match writer.check(call, check) {
                Some(program) => checks.push((check.label.clone(), program)),
                None => losses.check(&check.label, "the script has no test that means the same"),
            }
        }
        let status = format!("{}.status | tostring | test({})", reply(call), json!(call.status_pattern()));
        checks.push((format!("the status of {} is {}", call.id, call.statuses.join(" or ")), status));
        steps += &match call.poll {
            Some((count, pause)) => {
                let (awaited, seconds) = (shell_quoted(&checks[0].1), pause as f64 / 1000.0);
                format!(
                    "\nfor _ in $(seq 0 {count}); do\n{send}if holds {awaited}; then break; fi\nsleep {seconds}\ndone\n"
                )
            }
            None => format!("\n{send}"),
        };
        checks.rotate_right(1);
        steps.extend(
            checks.iter().map(|(label, program)| format!("check {} {}\n", shell_quoted(label), shell_quoted(program))),
        );
    }
    let variables: String = writer.used.iter().filter_map(|at| variable(&flow.holes.0[*at])).collect();
    Ok(format!("begin {}\n{variables}{steps}", shell_quoted(&flow.name)))
}

fn reply(call: &Call) -> String {
    format!(".{}", call.id)
}

fn variable_name(source: &str) -> String {
    source.replace('.', "_").to_uppercase()
}

/// The line that gives the environment variable of a hole its value.
fn variable(hole: &Hole) -> Option<String> {
    let source = match hole {
        Hole::Input(name) => {
            return Some(format!("export {name}=\"${{{name}:?set this secret in the environment}}\"\n"));
        }
        Hole::Fresh(source) => source,
        _ => return None,
    };
    let value = match source.trim_end_matches(|last: char| last.is_ascii_digit() || last == '_') {
        "run.now" => "$(date -u +%Y-%m-%dT%H:%M:%SZ)",
        "random.uuid" => "$(random_hex 8)-$(random_hex 4)-4$(random_hex 3)-a$(random_hex 3)-$(random_hex 12)",
        "random.email" => "a$(random_hex 11)@example.com",
        "random.int" => "$((RANDOM * 30000 + RANDOM + 1))",
        "random.phone" => "+1555$((1000000 + RANDOM * 200))",
        "random.password" => "Aa1-$(random_hex 12)",
        _ => "a$(random_hex 7)",
    };
    Some(format!("{0}={value}\nexport {0}\n", variable_name(source)))
}

/// A jq path, which fails on a filter that is not a plain equation.
fn path(hops: &[Hop], literal: &mut dyn FnMut(&Value) -> Option<String>) -> Option<String> {
    let name = |name: &String| format!("[{}]", json!(name));
    let hop = |hop: &Hop| match hop {
        Hop::Name(own) => Some(name(own)),
        Hop::Index(at) => Some(format!("[{at}]")),
        Hop::Each => Some("[]".into()),
        Hop::Where(names, value) => {
            Some(format!("[] | select(.{} == {}) | .", names.iter().map(name).collect::<String>(), literal(value)?))
        }
        Hop::Rest(_) => None,
    };
    hops.iter().map(hop).collect()
}

impl Writer<'_> {
    fn hole(&mut self, at: usize) -> Option<String> {
        self.used.insert(at);
        Some(match &self.flow.holes.0[at] {
            Hole::Input(name) => format!("env.{name}"),
            own @ Hole::Fresh(source) => format!(
                "(env.{}{})",
                variable_name(source),
                if own.is_text() == Some(true) { "" } else { " | tonumber" }
            ),
            Hole::Field(call, hops, _) => {
                format!("({}.body{} | need)", reply(&self.flow.calls[*call]), path(hops, &mut |_| None)?)
            }
            Hole::Captured(call, Capture { header, cookie, regex, of: None }) => {
                let source = match (header, cookie) {
                    (Some(name), _) => format!(".headers[{}][0]", json!(name.to_lowercase())),
                    (_, Some(name)) => format!(
                        ".headers[\"set-cookie\"] | [.[] | select(startswith({0})) | ltrimstr({0}) | split(\";\")[0]][-1]",
                        json!(format!("{name}="))
                    ),
                    _ => ".text".into(),
                };
                let search = regex.as_ref().map_or(String::new(), |own| {
                    format!(" | [match({})][0] | .captures[0].string // .string", json!(own))
                });
                format!("({}{source}{search} | need)", reply(&self.flow.calls[*call]))
            }
            Hole::Captured(..) => return None,
        })
    }

    /// A jq program for the text, in which each hole goes through `filter`.
    fn text(&mut self, text: &str, filter: &str) -> Option<String> {
        let pieces = self.flow.holes.pieces(text);
        let piece = |piece| match piece {
            Piece::Plain(plain) => Some(json!(plain).to_string()),
            Piece::Hole(at) => Some(format!("({} | tostring{filter})", self.hole(at)?)),
        };
        let pieces = pieces.into_iter().map(piece).collect::<Option<Vec<_>>>()?;
        Some(if pieces.len() == 1 {
            pieces.concat()
        } else {
            format!("(\"\"{})", pieces.iter().map(|own| format!(" + {own}")).collect::<String>())
        })
    }

    fn literal(&mut self, value: &Value) -> Option<String> {
        Some(match value {
            Value::String(text) => match self.flow.holes.whole(text) {
                Some(at) => self.hole(at)?,
                None => self.text(text, "")?,
            },
            Value::Array(items) => {
                format!("[{}]", items.iter().map(|own| self.literal(own)).collect::<Option<Vec<_>>>()?.join(", "))
            }
            Value::Object(fields) => {
                let field = |(name, own): (&String, _)| Some(format!("{}: {}", json!(name), self.literal(own)?));
                format!("{{{}}}", fields.iter().map(field).collect::<Option<Vec<_>>>()?.join(", "))
            }
            // jq would round it.
            Value::Number(number) if !number.is_f64() && number.as_f64()?.abs() >= FIRST_INEXACT_INTEGER => {
                return None;
            }
            scalar => scalar.to_string(),
        })
    }

    /// The lines that send the request. A word with holes is worked out first, so that a missing value stops the script.
    fn send(&mut self, call: &Call) -> Option<String> {
        let method =
            if call.method == "HEAD" { "--head".into() } else { format!("--request {}", shell_quoted(&call.method)) };
        let mut arguments = vec![("--url", call.url.clone(), " | @uri")];
        // curl leaves out a header that is written with a colon and no value.
        arguments.extend(call.headers.iter().map(|(name, value)| {
            ("--header", if value.is_empty() { format!("{name};") } else { format!("{name}: {value}") }, "")
        }));
        arguments.extend(call.basic.iter().map(|(user, password)| ("--user", format!("{user}:{password}"), "")));
        arguments
            .extend(call.body.clone().map(|body| ("--data-raw", body, if call.has_a_form() { " | @uri" } else { "" })));
        let (mut before, mut line) = (
            String::new(),
            format!("send {} {method}{}", call.id, if call.follows_redirects() { " --location" } else { "" }),
        );
        for (number, (option, text, filter)) in arguments.into_iter().enumerate() {
            if self.flow.holes.within(&text).is_empty() {
                line += &format!(" \\\n    {option} {}", shell_quoted(&text));
                continue;
            }
            let is_json = option == "--data-raw" && call.has_json();
            let program =
                if is_json { self.literal(&text.parse().ok()?)? + " | tojson" } else { self.text(&text, filter)? };
            before += &format!("word{number}=$(value {})\n", shell_quoted(&program));
            line += &format!(" \\\n    {option} \"$word{number}\"");
        }
        Some(before + &line + "\n")
    }

    /// Two jq programs: one gives the value that the check is about, and the other says whether that value exists.
    fn subject(&mut self, call: &Call, check: &Check) -> Option<(String, String)> {
        let reply = reply(call);
        Some(match &check.subject {
            Subject::Status => (format!("{reply}.status"), "true".to_owned()),
            Subject::Duration => (format!("({reply}.seconds * 1000)"), "true".to_owned()),
            Subject::Text => (format!("{reply}.text"), "true".to_owned()),
            Subject::Header(name) => {
                let (name, number) =
                    (json!(name.to_lowercase()), if check.expected.is_number() { " | tonumber" } else { "" });
                (
                    format!("({reply}.headers[{name}] | join(\", \"){number})"),
                    format!("({reply}.headers | has({name}))"),
                )
            }
            Subject::Body(hops, _) => {
                let whole = format!("{reply}.body{}", path(hops, &mut |own| self.literal(own))?);
                match hops.split_last() {
                    Some((Hop::Name(name), parent)) if is_singular(hops) => {
                        (whole, format!("({reply}.body{} | has({}))", path(parent, &mut |_| None)?, json!(name)))
                    }
                    Some((Hop::Index(at), parent)) if is_singular(hops) => (
                        whole,
                        format!("({reply}.body{} | length > {})", path(parent, &mut |_| None)?, at.max(&(-at - 1))),
                    ),
                    None => (whole, "true".to_owned()),
                    // After a filter, jq gives null for an item that lacks the field, where a plan has no match.
                    _ => (
                        format!("[{whole} | select(. != null)]"),
                        format!("([{whole} | select(. != null)] | length > 0)"),
                    ),
                }
            }
        })
    }

    /// A jq program that is true if the check holds, or `None` if jq has no test that means the same.
    fn check(&mut self, call: &Call, check: &Check) -> Option<String> {
        let (actual, exists) = self.subject(call, check)?;
        let (is_a_list, expected) = (actual.starts_with('['), self.literal(&check.expected)?);
        let has_it = "if $a | type == \"string\" then $a | contains($e) else $a | any(. == $e) end";
        let test = match check.op {
            Op::Exists => return Some(exists),
            Op::Absent => return Some(format!("{exists} | not")),
            Op::Eq => "$a == $e",
            Op::Ne => "$a != $e and (($a | type) == ($e | type) or $e == null)",
            Op::Lt | Op::Le | Op::Gt | Op::Ge
                if check.expected.as_str().is_some_and(|own| self.flow.holes.whole(own).is_none()) =>
            {
                return None;
            }
            Op::Lt => "($a | numbers) < ($e | numbers)",
            Op::Le => "($a | numbers) <= ($e | numbers)",
            Op::Gt => "($a | numbers) > ($e | numbers)",
            Op::Ge => "($a | numbers) >= ($e | numbers)",
            Op::Contains => has_it,
            Op::NotContains if !check.expected.is_object() => &format!("{has_it} | not"),
            // In jq, `$` also matches before a final line break.
            Op::Matches => r#"$a | test($e | sub("(?<!\\\\)[$]$"; "\\z"))"#,
            Op::StartsWith => "$a | startswith($e)",
            Op::EndsWith => "$a | endswith($e)",
            Op::OneOf => "$e | any(. == $a)",
            Op::Length => "($a | (strings, iterables) | length) == $e",
            Op::Type if check.expected == "integer" => "($a | numbers | floor) == $a",
            Op::Type => "($a | type) == $e",
            _ => return None,
        };
        let guard = if is_a_list || exists == "true" { String::new() } else { format!("{exists} and ") };
        Some(format!("{guard}({actual} as $a | {expected} as $e | {test})"))
    }
}
