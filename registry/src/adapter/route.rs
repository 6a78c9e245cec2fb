//! A route is a method and a path under the base URL, with `{slots}` for its values.

pub const EVERY_ROUTE: &str = "*";

pub fn is_slot(segment: &str) -> bool {
    segment.contains('{')
}

/// With a slot for each id that a skill wrote into its path itself.
pub fn route_pattern(route: &str) -> String {
    let is_an_id = |segment: &str| {
        let digits = segment.bytes().filter(u8::is_ascii_digit).count();
        digits > 0 && (digits == segment.len() || segment.len() >= 16) && !is_slot(segment)
    };
    route.split('/').map(|segment| if is_an_id(segment) { "{id}" } else { segment }).collect::<Vec<_>>().join("/")
}

/// The same for every way of naming its slots.
pub fn route_key(route: &str) -> String {
    with_plain_slots(&route_pattern(route)).collect::<Vec<_>>().join("/")
}

pub(super) fn matches(pattern: &str, route: &str) -> bool {
    pattern == EVERY_ROUTE || with_plain_slots(pattern).eq(with_plain_slots(&route_pattern(route)))
}

fn with_plain_slots(route: &str) -> impl Iterator<Item = &str> {
    route.split('/').map(|segment| if is_slot(segment) { "{}" } else { segment })
}

/// `template` with the values that `path` has in the slots of `pattern`.
pub(super) fn rewritten(pattern: &str, path: &str, template: &str) -> String {
    let (path, query) = path.split_at(path.find('?').unwrap_or(path.len()));
    let pairs = pattern.split('/').skip(1).zip(path.trim_start_matches('/').split('/'));
    let mut values = pairs.filter(|(segment, _)| is_slot(segment)).map(|(_, value)| value);
    let segments =
        template.split('/').map(|segment| if is_slot(segment) { values.next().unwrap_or_default() } else { segment });
    segments.collect::<Vec<_>>().join("/") + query
}
