"""Changes to Gitea, whose skills come from its OpenAPI document."""

from dataclasses import replace

from changes import (
    Scenario,
    answered,
    camel,
    dropped,
    edited,
    given,
    gone,
    nested,
    not_found,
    on,
    pascal,
    recased,
    relocated,
    renamed,
    required,
    reshaped,
    wanted,
    without,
)
from proxy import Forward, Request, Response

CREATE_REPO, REPO, USER, LABEL = "POST .*/user/repos", "GET .*/repos/[^/]+/[^/]+", "GET .*/user", "POST .*/labels"
OPEN, ISSUE, EDIT, LIST = "POST .*/issues", r"GET .*/issues/\d+", r"PATCH .*/issues/\d+", "GET .*/issues"
ISSUES, COMMENT = r"/issues(/\d+)?", "POST .*/comments"


def count_header(request: Request, forward: Forward) -> Response:
    response = forward(request)
    return replace(
        response, headers={name.replace("x-total", "total"): value for name, value in response.headers.items()}
    )


def ignoring_state(request: Request, forward: Forward) -> Response:
    request.body["state"] = request.body.pop("status", None)
    return forward(request)


NEVER_CLOSED = given(ISSUE, state="open")
ENVELOPE = reshaped(".", lambda body: {"ok": True, "data": body})

SCENARIOS = [
    Scenario("state is status", [renamed(ISSUES, "state", "status")]),
    Scenario("number is index", [renamed(ISSUES, "number", "index")]),
    Scenario("title is subject", [renamed(ISSUES, "title", "subject")]),
    Scenario("comments is comment_count", [renamed(ISSUES, "comments", "comment_count")]),
    Scenario("labels is tags", [renamed(ISSUES, "labels", "tags")]),
    Scenario("a label's id is label_id", [renamed(LABEL, "id", "label_id")]),
    Scenario("description is desc", [renamed(REPO, "description", "desc")]),
    Scenario("private is is_private", [renamed(REPO, "private", "is_private")]),
    Scenario("login is userLogin", [renamed(USER, "login", "userLogin")]),
    Scenario("responses are in camel case", [recased(".", camel)]),
    Scenario("responses are in Pascal case", [recased(".", pascal)]),
    Scenario("every response has an envelope", [ENVELOPE]),
    Scenario("a list has an envelope", [reshaped(LIST, lambda items: {"results": items, "next": None})]),
    Scenario("an issue has attributes", [nested(ISSUE, "attributes", "title", "state", "body", "comments")]),
    Scenario("the count's header has no X-", [on(LIST, count_header)]),
    Scenario(
        "title is sent as subject", [wanted(OPEN, "body", "title", "subject", 422, {"message": "[Subject]: Required"})]
    ),
    Scenario(
        "color is sent as colour",
        [wanted(LABEL, "body", "color", "colour", 422, {"errors": [{"field": "colour", "code": "missing_field"}]})],
    ),
    Scenario(
        "body is sent as content",
        [wanted(COMMENT, "body", "body", "content", 400, {"message": 'unknown field "body", expected "content"'})],
    ),
    Scenario(
        "state is asked for as status",
        [
            wanted(
                LIST,
                "query",
                "state",
                "status",
                400,
                {"message": "the query parameter 'state' was renamed to 'status'"},
            )
        ],
    ),
    Scenario("state is sent as status, unannounced", [on(EDIT, ignoring_state)]),
    Scenario(
        "a version header is required",
        [
            required(
                ".",
                "headers",
                "x-api-version",
                400,
                {"message": "header X-Api-Version is required; the default is 2024-01-01"},
            )
        ],
    ),
    Scenario("v1 is gone", [relocated("/api/v1/", "/api/v2/", gone)]),
    Scenario("v1 is v2, unannounced", [relocated("/api/v1/", "/api/v2/", not_found)]),
    Scenario("issues are tickets", [relocated("/issues", "/tickets", gone)]),
    Scenario("an issue never closes", bug=[NEVER_CLOSED]),
    Scenario("a comment is lost", bug=[answered(COMMENT, 201, {"id": 1, "body": "Fixed."})]),
    Scenario("labels are lost", bug=[given(ISSUE, labels=[])]),
    Scenario("the title is dropped", bug=[dropped(ISSUE, "title")]),
    Scenario("login is dropped, beside a username", bug=[dropped(USER, "login")]),
    Scenario("number is dropped, beside an id", bug=[dropped(OPEN, "number")]),
    Scenario("closing answers 500", bug=[answered(EDIT, 500, {"message": "database is locked"})]),
    Scenario("a valid title is refused", bug=[answered(OPEN, 422, {"message": "[Title]: Required"})]),
    Scenario("anybody may edit", bug=[answered("PATCH .*/repos/[^/]+/[^/]+", 200, {"id": 1})]),
    Scenario("a new name and an issue that never closes", [renamed(ISSUES, "state", "status")], [NEVER_CLOSED]),
    Scenario("an envelope and a wrong count", [ENVELOPE], [given(ISSUE, comments=0)]),
    Scenario("v2 and a lost description", [relocated("/api/v1/", "/api/v2/", gone)], [given(REPO, description="")]),
    Scenario("state is dropped, and requested_state holds it", bug=[renamed(ISSUE, "state", "requested_state")]),
    Scenario(
        "state is dropped, and a milestone's holds it",
        bug=[edited(ISSUE, lambda issue: without(issue, "state") | {"milestone": {"state": issue["state"]}})],
    ),
    Scenario(
        "status is stuck, and previous_state holds it",
        bug=[
            edited(ISSUE, lambda issue: without(issue, "state") | {"status": "open", "previous_state": issue["state"]})
        ],
    ),
]
