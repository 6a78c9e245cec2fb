//! The functions that expressions have beside CEL's core: its string and list extensions, and a few for lists of numbers.

use std::sync::{Arc, LazyLock};

use cel::common::ast::operators::ADD;
use cel::{Context, Env, ResolveResult, Value as Cel};
use skillflow_registry::{folded, nearest};

use super::cel_functions::{apply, failure, ordered};

/// These take the place of CEL's own or are not in CEL. Each is called as the function of its name with `@` in front.
pub(super) const OWN: [&str; 6] = ["replace", "join", "sum", "min", "max", "sort"];
/// What the macro `sortBy` calls, with a list and the key of each item.
pub(super) const SORT_BY_KEYS: &str = "@sortByAssociatedKeys";
/// `replace` and `join` can multiply the length of a text.
const TEXT_BYTES: usize = 64 << 20;

/// The names of the functions, for suggestions. The `cel` crate cannot list them.
const KNOWN: &str = "size contains startsWith endsWith matches string int uint double bool bytes type timestamp duration \
    has all exists exists_one map filter charAt indexOf lastIndexOf lowerAscii upperAscii trim split substring reverse format \
    slice flatten distinct sort sortBy replace join sum min max getFullYear getMonth getDate getDayOfWeek getHours getMinutes getSeconds";
/// What other languages call some of them, in lower case and without separators.
const ELSEWHERE: [(&str, &str); 15] = [
    ("lowerAscii", "lower lowercase tolower tolowercase"),
    ("upperAscii", "upper uppercase toupper touppercase"),
    ("size", "len length count"),
    ("contains", "includes include"),
    ("trim", "strip"),
    ("substring", "substr"),
    ("replace", "replaceall"),
    ("distinct", "unique uniq"),
    ("sort", "sorted"),
    ("string", "str tostring"),
    ("double", "float number parsefloat"),
    ("exists", "any some"),
    ("all", "every"),
    ("url_encode", "encodeuricomponent encodeuri quote"),
    ("url_decode", "decodeuricomponent decodeuri unquote"),
];

pub(super) static LIBRARY: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut library = Env::stdlib();
    let added = cel::extensions::strings(&mut library).and_then(|()| cel::extensions::lists(&mut library));
    added.expect("CEL's extensions fit its core");
    Arc::new(library)
});

fn own_names() -> impl Iterator<Item = &'static str> {
    super::encodings::names().chain(super::dates::NAMES).chain(super::loose::names()).chain(OWN)
}

/// Says that there is no such function, and lists the near ones. Gives `None` if it exists.
pub(super) fn unknown(function: &str) -> Option<String> {
    // `cel` tells what it has only by refusing to declare it again.
    if own_names().any(|own| own == function)
        || Context::with_env(Arc::clone(&LIBRARY)).add_function(function, || true).is_err()
    {
        return None;
    }
    let wanted = folded(function);
    let is_near = |own: &&str| {
        let is_its_word = |(name, others): &(&str, &str)| name == own && skillflow_registry::is_in(others, &wanted);
        nearest(&wanted, [folded(own).as_str()]).is_some() || ELSEWHERE.iter().any(is_its_word)
    };
    let mut near: Vec<_> = KNOWN.split_whitespace().chain(own_names()).filter(is_near).collect();
    near.sort_unstable();
    near.dedup();
    Some(match near.is_empty() {
        true => format!("there is no function `{function}`"),
        false => format!("there is no function `{function}`; did you mean {}?", crate::diagnostic::either(&near)),
    })
}

pub(super) fn add_to(context: &mut Context) {
    for name in OWN {
        let function = move |arguments: Arc<Vec<Cel>>| -> ResolveResult {
            let result = match (name, &arguments[..]) {
                ("replace", [Cel::String(text), Cel::String(old), Cel::String(new), rest @ ..]) => {
                    replace(text, old, new, rest)
                }
                ("join", [Cel::List(items)]) => join(items, ""),
                ("join", [Cel::List(items), Cel::String(between)]) => join(items, between),
                ("sum", [Cel::List(items)]) => {
                    return items
                        .iter()
                        .try_fold(Cel::Int(0), |sum, item| apply(ADD, sum, item.clone()))
                        .map_err(failure);
                }
                ("sort", [Cel::List(items)]) => return sorted(items, items),
                ("sort", [Cel::List(items), Cel::List(keys)]) => return sorted(items, keys),
                ("min" | "max", [Cel::List(items)]) => return extreme(name, items),
                ("min" | "max", items @ [_, _, ..]) => return extreme(name, items),
                _ => None,
            };
            result.map(Cel::from).ok_or_else(|| {
                failure(format!(
                    "`{name}` takes {}",
                    if name == "replace" || name == "join" {
                        "text, and gives at most 64 MiB; string(x) makes a number text"
                    } else {
                        "a list"
                    }
                ))
            })
        };
        context.add_function(&format!("@{name}"), function).expect("a name that CEL does not use");
    }
}

fn replace(text: &str, old: &str, new: &str, most: &[Cel]) -> Option<String> {
    let most = match most {
        [] => usize::MAX,
        [Cel::Int(most)] => usize::try_from(*most).unwrap_or(usize::MAX),
        _ => return None,
    };
    (text.matches(old).take(most).count().saturating_mul(new.len()) + text.len() <= TEXT_BYTES)
        .then(|| text.replacen(old, new, most))
}

fn join(items: &[Cel], between: &str) -> Option<String> {
    let texts = items.iter().map(|item| if let Cel::String(text) = item { Some(text.as_str()) } else { None });
    let texts = texts.collect::<Option<Vec<_>>>()?;
    (texts.iter().map(|text| text.len() + between.len()).sum::<usize>() <= TEXT_BYTES).then(|| texts.join(between))
}

fn extreme(name: &str, items: &[Cel]) -> ResolveResult {
    let (first, rest) = items.split_first().ok_or_else(|| failure(format!("`{name}` was given an empty list")))?;
    let better =
        |best, item| ordered(item, best).map(|order| if order.is_lt() == (name == "min") { item } else { best });
    rest.iter().try_fold(first, better).cloned().map_err(failure)
}

/// Numbers and times are ordered as `<` orders them, and other text by its characters.
fn sorted(items: &[Cel], keys: &[Cel]) -> ResolveResult {
    let is_a_numeral = |key: &Cel| matches!(key, Cel::String(text) if text.parse::<f64>().is_ok());
    if !keys.is_empty() && keys.iter().all(is_a_numeral) {
        return Err(failure(
            "these numbers are text; sort them by double(x), or by bytes(x) for the order of their characters".into(),
        ));
    }
    let is_plain_text = keys.iter().any(|key| matches!(key, Cel::String(_)) && ordered(key, key).is_err());
    let order = |one: &Cel, other: &Cel| match (one, other) {
        (Cel::String(one), Cel::String(other)) if is_plain_text => Ok(one.cmp(other)),
        _ => ordered(one, other),
    };
    // Two keys may have no order, and `sort_by` may panic on that.
    let (mut done, mut mistake) = (Vec::<(&Cel, &Cel)>::new(), None);
    for (key, item) in keys.iter().zip(items) {
        let at = done.partition_point(|(other, _)| {
            order(other, key).map_err(|cause| mistake = Some(cause)).is_ok_and(|own| own.is_le())
        });
        done.insert(at, (key, item));
    }
    mistake.map_or_else(
        || Ok(Cel::List(Arc::new(done.into_iter().map(|(_, item)| item.clone()).collect()))),
        |cause| Err(failure(cause)),
    )
}
