"""What moto would work out afresh at each call, worked out once."""

import pickle
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache
from typing import Any
from unittest import mock

from moto.core import responses
from moto.core.utils import method_names_from_class

_method_names = cache(method_names_from_class)
_undo = ExitStack()


@contextmanager
def installed() -> Iterator[None]:
    with _undo:
        _undo.enter_context(mock.patch.object(responses, "method_names_from_class", _method_names))
        _undo.callback(remember_conditions.cache_clear)
        yield


@cache
def remember_conditions() -> None:
    """moto parses a condition twice for each write. This waits until DynamoDB is first used."""
    from moto.dynamodb.comparisons import ConditionExpressionParser as Parser

    lex, parse = Parser._lex_condition_expression, Parser.parse

    @lru_cache(maxsize=256)
    def words(expression: str) -> tuple[Any, ...]:
        return tuple(lex(Parser(expression, None, None)))

    @lru_cache(maxsize=64)
    def parsed(expression: str, placeholders: bytes) -> tuple[Any, Parser]:
        parser = Parser(expression, *pickle.loads(placeholders))
        return parse(parser), parser

    def parse_once(parser: Parser) -> Any:
        placeholders = parser.expression_attribute_names, parser.expression_attribute_values
        condition, first = parsed(parser.condition_expression, pickle.dumps(placeholders))
        parser.expr_attr_names_found += first.expr_attr_names_found
        parser.expr_attr_values_found += first.expr_attr_values_found
        return condition

    def lex_once(parser: Parser) -> deque[Any]:
        return deque(words(parser.condition_expression))

    _undo.enter_context(mock.patch.object(Parser, "parse", parse_once))
    _undo.enter_context(mock.patch.object(Parser, "_lex_condition_expression", lex_once))
