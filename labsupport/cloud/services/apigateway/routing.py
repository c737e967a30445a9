"""Which method of which resource answers a request.

Source: API Gateway Developer Guide, "Set up a method request in API Gateway".
"""

from collections.abc import Iterable
from typing import NamedTuple

from .model import HTTP_METHODS, Method, Resource


class Route(NamedTuple):
    resource: Resource
    method: Method
    parameters: dict[str, str]
    """From the path, still URL-encoded."""

    @property
    def name(self) -> str:
        return f"{self.method.settings['httpMethod']} {self.resource.path}"


def find(resources: Iterable[Resource], verb: str, path: str) -> Route | None:
    """Among the resources that have the method, a name beats {variable}, which beats {greedy+}."""
    if verb not in HTTP_METHODS or verb == "ANY":
        return None
    routes = [
        Route(resource, method, parameters)
        for resource in resources
        if (method := resource.methods.get(verb) or resource.methods.get("ANY"))
        and (parameters := match(resource.path, path)) is not None
    ]
    return min(routes, key=_vagueness, default=None)


def match(template: str, path: str) -> dict[str, str] | None:
    wanted, given = _parts(template), _parts(path)
    if wanted and wanted[-1].endswith("+}") and len(given) > len(wanted):
        given[len(wanted) - 1 :] = ["/".join(given[len(wanted) - 1 :])]
    if len(wanted) != len(given):
        return None
    parameters = {}
    for part, value in zip(wanted, given, strict=True):
        if part.startswith("{") and value:
            parameters[part.strip("{+}")] = value
        elif part != value:
            return None
    return parameters


def _parts(path: str) -> list[str]:
    return path.strip("/").split("/") if path.strip("/") else []


def _vagueness(route: Route) -> list[int]:
    return [part.startswith("{") + part.endswith("+}") for part in _parts(route.resource.path)]
