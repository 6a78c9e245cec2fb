//! Decides which lists of a response are one page of several.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Paging;
use super::lists::{lists, main_list, siblings};
use super::signs::Page;

const USUAL_SIZES: [usize; 7] = [10, 15, 20, 25, 30, 50, 100];

/// A list that is one page of several.
#[derive(Clone, Debug, PartialEq)]
pub struct Unfinished {
    /// The fields that lead to the list.
    pub path: Vec<String>,
    /// What shows that there is more, such as "`total` is 57".
    pub sign: String,
    /// Whether it is the list that the whole response is about, whose pages a step can follow.
    pub is_main: bool,
}

/// What is known of a request for a list.
pub struct Asked<'a> {
    pub paging: &'a Paging,
    /// The page size that the request gave, or else the default of its skill.
    pub size: Option<u64>,
    /// Whether the skill went through the pages itself, so that a larger total says nothing.
    pub has_joined_pages: bool,
}

/// The lists in a response that are one page of several.
pub fn unfinished_lists(body: &Value, headers: &BTreeMap<String, String>, asked: &Asked) -> Vec<Unfinished> {
    let (paging, main) = (asked.paging, main_list(body, Some(asked.paging)));
    let others = lists(body, &[]).into_iter().filter(|path| Some(path) != main.as_ref());
    let unfinished = |path: Vec<String>| {
        let is_main = Some(&path) == main.as_ref();
        let page = Page::of(body, &path, is_main.then_some(headers), paging)
            .filter(|page| !page.is_in_a_thing || page.link.is_some())?;
        let length = page.items.len();
        let seen = if is_main && asked.has_joined_pages { usize::MAX } else { length };
        let is_full = asked.size.map_or(USUAL_SIZES.contains(&length), |size| size == length as u64);
        let sign = match page.sign_of_more(seen) {
            Some(sign) => sign,
            None if is_main && !paging.is_guessed && page.may_have_more(body, seen) => {
                "its skill declares `paging`".into()
            }
            None if is_main && paging.has_a_parameter() && is_full && page.is_silent() => {
                format!("it is a full page of {length}")
            }
            None => return None,
        };
        // GraphQL gives one page both as `nodes` and as `edges`.
        let twins = siblings(body, &path).into_iter().filter(|(_, items)| items.len() == length).map(|(path, _)| path);
        Some(Vec::from_iter(twins.chain([path]).map(|path| Unfinished { path, sign: sign.clone(), is_main })))
    };
    main.clone().into_iter().chain(others).filter_map(unfinished).flatten().collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn unfinished(body: Value, headers: &[(&str, &str)]) -> Vec<String> {
        let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        unfinished_lists(
            &body,
            &headers,
            &Asked { paging: &Paging { is_guessed: true, ..Paging::default() }, size: None, has_joined_pages: false },
        )
        .into_iter()
        .map(|list| list.path.join("."))
        .collect()
    }

    #[test]
    fn the_usual_signs_of_another_page_are_found() {
        let items = json!([{"id": 1, "price": 5}, {"id": 2, "price": 6}]);
        for (body, path) in [
            (json!({"items": items, "next": "/things?page=2"}), "items"),
            (json!({"things": items, "errors": [], "total": 3}), "things"),
            (json!({"count": 9, "previous": null, "results": items}), "results"),
            (json!({"data": items, "has_more": true}), "data"),
            (json!({"data": items, "meta": {"pagination": {"totalPages": 4}}}), "data"),
            (json!({"code": 0, "data": {"list": items, "total": "11", "pageNum": 1, "facets": 1}}), "data.list"),
            (json!({"_embedded": {"things": items}, "_links": {"next": {"href": "?p=2"}}}), "_embedded.things"),
            (json!({"content": items, "last": false}), "content"),
            (json!({"data": {"list": items, "total": 5, "unread": 3}}), "data.list"),
            (json!({"items": items, "metadata": {"continue": "eyJ2"}}), "items"),
            (
                json!({"repo": {"id": 1, "issues": {"nodes": items, "pageInfo": {"hasNextPage": true}}}}),
                "repo.issues.nodes",
            ),
        ] {
            assert_eq!(unfinished(body.clone(), &[]), [path], "{body}");
        }
        for header in [
            ("link", r#"<a,b>; rel="prev", </c>; rel="next last""#),
            ("x-total-count", "11"),
            ("x-wp-total", "5"),
            ("content-range", "0-1/5"),
        ] {
            assert_eq!(unfinished(items.clone(), &[header]), [""]);
        }
    }

    #[test]
    fn a_whole_list_and_a_sum_of_money_are_no_page() {
        let lines = json!([{"price": 12.5, "quantity": 2}, {"price": 5, "quantity": 1}]);
        for body in [
            json!({"items": lines, "next": null, "total": 2}),
            json!({"items": lines, "next_cursor": "abc", "has_more": false}),
            json!({"items": lines, "total": 30}),
            json!({"items": lines, "count": 3}),
            json!({"items": lines, "total": 27, "discount": 3}),
            json!({"total": 12, "failures": []}),
            json!({"state": "draft", "next": "review", "errors": []}),
            json!({"id": 7, "items": lines, "total": 99, "next": "ship"}),
        ] {
            assert_eq!(unfinished(body.clone(), &[("link", "</a>; rel=\"first\"")]), [""; 0], "{body}");
        }
    }
}
