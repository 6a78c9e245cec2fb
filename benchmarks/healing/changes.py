"""What can happen to an API. A route is a regular expression for the end of "METHOD /path"."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from proxy import Change, Forward, Request, Response

Object = dict[str, Any]


@dataclass
class Scenario:
    """With no `bug`, it should heal. With one, each case that the bug alone fails must still fail."""

    name: str
    drift: Sequence[Change] = ()
    bug: Sequence[Change] = ()


def on(route: str, change: Change) -> Change:
    def maybe(request: Request, forward: Forward) -> Response:
        is_it = re.search(f"(?:{route})$", f"{request.method} {request.path}")
        return change(request, forward) if is_it else forward(request)

    return maybe


def reshaped(route: str, reshape: Callable[[Any], object]) -> Change:
    def change(request: Request, forward: Forward) -> Response:
        response = forward(request)
        has_content = response.status < 300 and response.body is not None
        return replace(response, body=reshape(response.body)) if has_content else response

    return on(route, change)


def edited(route: str, edit: Callable[[Object], Object]) -> Change:
    """Of the response, or of each of its items."""
    return reshaped(route, lambda body: [edit(item) for item in body] if isinstance(body, list) else edit(body))


def without(fields: Object, *names: str) -> Object:
    return {name: value for name, value in fields.items() if name not in names}


def renamed(route: str, old: str, new: str) -> Change:
    return edited(route, lambda fields: {new if name == old else name: value for name, value in fields.items()})


def nested(route: str, holder: str, *names: str) -> Change:
    return edited(route, lambda fields: {**without(fields, *names), holder: {name: fields[name] for name in names}})


def dropped(route: str, name: str) -> Change:
    return edited(route, lambda fields: without(fields, name))


def given(route: str, **values: object) -> Change:
    return edited(route, lambda fields: fields | values)


def recased(route: str, case: Callable[[str], str]) -> Change:
    def recase(value: object) -> object:
        if isinstance(value, dict):
            return {case(name): recase(inner) for name, inner in value.items()}
        return [recase(item) for item in value] if isinstance(value, list) else value

    return reshaped(route, recase)


def pascal(name: str) -> str:
    return name.title().replace("_", "")


def camel(name: str) -> str:
    return name[0] + pascal(name)[1:]


def answered(route: str, status: int, body: object = None, **headers: str) -> Change:
    """The service is not asked."""
    return on(route, lambda _request, _forward: Response(status, body, headers))


def wanted(
    route: str, place: Literal["body", "query", "headers"], old: str, new: str, status: int, says: object
) -> Change:
    """The service takes `new` in place of `old`, and refuses `old`."""

    def change(request: Request, forward: Forward) -> Response:
        fields = getattr(request, place)
        if fields.get(old) is not None:
            return Response(status, says)
        if new in fields:
            fields[old] = fields.pop(new)
        return forward(request)

    return on(route, change)


def required(route: str, place: Literal["body", "query", "headers"], name: str, status: int, says: object) -> Change:
    def change(request: Request, forward: Forward) -> Response:
        return Response(status, says) if getattr(request, place).pop(name, None) is None else forward(request)

    return on(route, change)


def relocated(old: str, new: str, refusal: Callable[[str], Response]) -> Change:
    """A part of the path is replaced. `refusal` gets the new path."""

    def change(request: Request, forward: Forward) -> Response:
        if new in request.path:
            return forward(replace(request, path=request.path.replace(new, old, 1)))
        return refusal(request.path.replace(old, new, 1)) if old in request.path else forward(request)

    return change


def gone(path: str) -> Response:
    return Response(410, {"message": f"This endpoint has moved to {path}"})


def not_found(_path: str) -> Response:
    return Response(404, {"message": "Not Found"})


def redirected(path: str) -> Response:
    return Response(308, None, {"location": path})
