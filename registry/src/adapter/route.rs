//! A route is a method and a path under the base URL, with `{slots}` for its values.

pub const EVERY_ROUTE: &str = "*";

pub fn is_slot(segment: &str) -> bool {
    segment.contains('{')
}

/// Puts a slot in place of each id that a skill has written into its path, so `/orders/7` becomes `/orders/{id}`.
pub fn route_pattern(route: &str) -> String {
    let is_an_id = |segment: &str| {
        let digits = segment.bytes().filter(u8::is_ascii_digit).count();
        digits > 0 && (digits == segment.len() || segment.len() >= 16) && !is_slot(segment)
    };
    route.split('/').map(|segment| if is_an_id(segment) { "{id}" } else { segment }).collect::<Vec<_>>().join("/")
}

/// A key that is equal for all the requests of one route, whatever their ids and the names of their slots.
pub fn route_key(route: &str) -> String {
    without_slot_names(&route_pattern(route))
}

/// Writes each slot as `{}`. Unlike [`route_key`], it keeps a fixed number, as in `/api/1/users`.
pub fn without_slot_names(route: &str) -> String {
    with_plain_slots(route).collect::<Vec<_>>().join("/")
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_route_key_takes_a_number_for_an_id() {
        assert_eq!(route_key("GET /api/1/users/{name}"), "GET /api/{}/users/{}");
        assert_eq!(without_slot_names("GET /api/1/users/{name}"), "GET /api/1/users/{}");
    }

    #[test]
    fn a_moved_path_keeps_its_values_and_its_query() {
        assert_eq!(rewritten("GET /orders/{id}", "/orders/7?full=1", "/v2/purchases/{id}"), "/v2/purchases/7?full=1");
    }
}
