"""Mapping templates, rendered by airspeed.

Source: API Gateway Developer Guide, "API Gateway mapping template and access logging variable
reference".
"""

from functools import lru_cache

import airspeed

from ....runtime.errors import NotModelledError
from ....runtime.service import Json
from .values import Map
from .variables import UTIL, Input, UnparsedBodyError

__all__ = ["Input", "Map", "TemplateError", "UnparsedBodyError", "render"]


class TemplateError(Exception):
    """Its arguments are the line's number, the line and the problem, where they are known."""


def render(text: str, given: Input, context: Map, stage_variables: Json) -> str:
    """The template may change `context`, which is how it overrides a header or a status."""
    names = Map(input=given, util=UTIL, context=context, stageVariables=Map(stage_variables))
    try:
        return str(_parsed(text).merge(names))
    except airspeed.TemplateSyntaxError as error:
        problem = str(error).partition(": ")[2].partition(", got:")[0]
        raise TemplateError(*_at(text, error.element, error.element.end, problem)) from None
    except airspeed.TemplateExecutionError as error:
        if isinstance(error.__cause__, NotModelledError | UnparsedBodyError):
            raise error.__cause__ from None
        raise TemplateError(*_at(text, error.element, error.start, str(error.__cause__))) from None
    except airspeed.operators.NoMatch:
        raise TemplateError from None


@lru_cache(maxsize=256)
def _parsed(text: str) -> airspeed.Template:
    return airspeed.Template(text)


def _at(text: str, element: airspeed._Element, place: int, problem: str) -> tuple[int, str, str]:
    place += max(0, text.find(element.full_text()))  # a quoted string is parsed on its own
    number = text.count("\n", 0, min(place, len(text.rstrip())))
    line = text.split("\n")[number].strip()
    return number + 1, line, problem
