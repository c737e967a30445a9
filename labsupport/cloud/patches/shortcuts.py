"""What botocore would work out afresh for each session, client and call, worked out once.

A search starts a handler cold many times, and a handler or its library may make a session each
time. Left to itself, each session parses several megabytes of JSON.
"""

import json
import os
from contextlib import ExitStack
from copy import copy
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import botocore.handlers
import botocore.hooks
import botocore.loaders
from botocore.hooks import EventAliaser, HierarchicalEmitter
from botocore.regions import EndpointRulesetResolver
from botocore.session import Session
from botocore.useragent import UserAgentString

from .wrapping import wrap

_ALIASED: dict[str, str] = {}
_USER_AGENTS: WeakKeyDictionary[Any, str] = WeakKeyDictionary()


def install(undo: ExitStack) -> None:
    wrap(undo, Session, "__init__", _start_session)
    wrap(undo, EventAliaser, "__init__", _start_aliaser)
    wrap(undo, HierarchicalEmitter, "_verify_and_register", _register)
    wrap(undo, EndpointRulesetResolver, "construct_endpoint", _endpoint)
    wrap(undo, UserAgentString, "to_string", _user_agent)


def new_session() -> Any:
    """Also when no cloud is open."""
    session = Session(event_hooks=_fresh_hooks(), include_builtin_handlers=False)
    session.register_component("data_loader", _loader())
    return session


def _start_session(real: Any, session: Any, *args: Any, **options: Any) -> None:
    if len(args) < 2 and not options.keys() & {"event_hooks", "include_builtin_handlers"}:
        options |= {"event_hooks": _fresh_hooks(), "include_builtin_handlers": False}
    real(session, *args, **options)
    session.register_component("data_loader", _loader())


def _start_aliaser(real: Any, aliaser: Any, *args: Any, **options: Any) -> None:
    real(aliaser, *args, **options)
    if aliaser._event_aliases == botocore.hooks.EVENT_ALIASES:
        aliaser._alias_name_cache = _ALIASED


def _register(
    real: Any, hooks: Any, event: str, handler: Any, unique_id: str | None, **options: Any
) -> None:
    """boto3 offers the same hooks at each `Table(name)`, and botocore inspects each of them."""
    if options["unique_id_uses_count"] or unique_id not in hooks._unique_id_handlers:
        real(hooks, event, handler, unique_id, **options)


def _endpoint(
    real: Any, resolver: Any, operation_model: Any, call_args: Any, request_context: Any
) -> Any:
    """A client's last answer for an operation holds until a parameter that its rules read changes.

    S3's hooks read others, and a batch's rules read inside its parameters.
    """
    known = vars(resolver).setdefault("_last_endpoints", {})
    read = [(call_args or {}).get(one.member_name) for one in operation_model.context_parameters]
    last_read, endpoint = known.get(operation_model.name, (None, None))
    if read != last_read:
        endpoint = real(resolver, operation_model, call_args, request_context)
        event = f"before-endpoint-resolution.{resolver._service_model.service_id.hyphenize()}"
        hooks = resolver._event_emitter._emitter._handlers.prefix_search(event)
        if not (hooks or operation_model.operation_context_parameters):
            known[operation_model.name] = read, endpoint
    return endpoint


def _user_agent(real: Any, agent: Any) -> Any:
    """All that varies in it is a list of the features in use, for AWS's own statistics."""
    return _USER_AGENTS.get(agent) or _USER_AGENTS.setdefault(agent, real(agent))


def _fresh_hooks() -> Any:
    return copy(_hooks(tuple(botocore.handlers.BUILTIN_HANDLERS)))


@cache
def _hooks(builtin_handlers: tuple[Any, ...]) -> Any:
    """Registering botocore's own is most of a session's cost. A library may add to the list."""
    hooks = HierarchicalEmitter()
    Session(event_hooks=hooks)
    return hooks


class _PlainJson(botocore.loaders.JSONFileLoader):
    """botocore's OrderedDicts take twice as long to load, and every collection walks them all."""

    def _load_file(self, full_path: str, open_method: Any) -> Any:
        if not os.path.isfile(full_path):
            return None
        with open_method(full_path, "rb") as file:
            return json.load(file)


class _Folders(list[str]):
    def append(self, folder: str) -> None:
        """Each of boto3's sessions adds its own."""
        if folder not in self:
            super().append(folder)


@cache
def _loader() -> Any:
    return botocore.loaders.Loader(_Folders(), file_loader=_PlainJson())
