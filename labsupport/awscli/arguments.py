"""The commands that a cell refuses, because they would lead away from its own cloud."""

import re
from itertools import pairwise

from .script import ScriptError

_OURS = {
    "--endpoint-url": "The cell adds the local cloud's endpoint itself",
    "--profile": "The cell ignores your AWS profiles",
    "--no-sign-request": "The local cloud reads the service from a request's signature",
}
_TAKES_A_VALUE = re.compile(r"--(?!no-|debug)[\w-]+")
_NOT_FOR_A_CLOUD = ("configure", "login", "logout", "sso", "history", "update")


def refuse_other_clouds(arguments: list[str]) -> None:
    for argument in arguments:
        option = argument.partition("=")[0]
        if option == "--endpoint" and "subscribe" in arguments:
            raise ScriptError(
                "The CLI would take --endpoint for its own --endpoint-url. A subscription's is "
                "spelt --notification-endpoint."
            )
        # The CLI takes any unambiguous beginning of an option for the option.
        for ours, reason in _OURS.items():
            if len(option) > 2 and ours.startswith(option):
                raise ScriptError(f"{reason}, so leave out {option}.")
    if (service := _service_in(arguments)) in _NOT_FOR_A_CLOUD:
        raise ScriptError(
            f"aws {service} is about your own AWS settings, which this cell neither reads nor "
            "changes. The local cloud needs none."
        )


def _service_in(arguments: list[str]) -> str | None:
    """The first word that is neither an option nor an option's value."""
    for before, word in pairwise(["", *arguments]):
        if not word.startswith("-") and not _TAKES_A_VALUE.fullmatch(before):
            return word
    return None
