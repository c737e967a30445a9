"""The cloud's sentences: checking that each has a cause, and making them all unreadable."""

import string
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from functools import cache
from unittest import mock

from labsupport.cloud import trace
from labsupport.cloud.services.apigateway import Answered

WORDED_FIELDS = ("reason", "explanation", "detail", "failure")
_IN_AWS_WORDS = trace.AlarmChanged  # its reason is the alarm's StateReason

_WIDE = "".join(chr(ord(letter) + 0xFEE0) for letter in string.ascii_letters)
_SCRAMBLE = str.maketrans(string.ascii_letters, _WIDE)
_UNSCRAMBLE = str.maketrans(_WIDE, string.ascii_letters)


@cache
def _worded_fields(kind):
    return [field.name for field in fields(kind) if field.name in WORDED_FIELDS]


def _sentences(events):
    """Each as its holder and its field's name."""
    backends = [e.backend for e in events if isinstance(e, Answered) and e.backend]
    return [(held, name) for held in (*events, *backends) for name in _worded_fields(type(held))]


def has_sentences(events):
    return any(getattr(holder, name) for holder, name in _sentences(events))


def without_their_cause(events):
    """Those whose words are not those of a cause with a code."""
    return [
        holder
        for holder, name in _sentences(events)
        if not isinstance(holder, _IN_AWS_WORDS)
        and not (
            holder.because.code in trace.CAUSES and getattr(holder, name) == str(holder.because)
        )
    ]


def kinds_of_cause(base=trace.Cause):
    return [found for kind in base.__subclasses__() for found in (kind, *kinds_of_cause(kind))]


def unscrambled(text):
    return text.translate(_UNSCRAMBLE)


@contextmanager
def scrambled(events):
    """Every letter is another, in these events' sentences and in those of any cause.

    What only quotes a sentence gives its usual text once that is unscrambled. What searches or
    splits one finds nothing.
    """

    def scrambling(words):
        return lambda cause: words(cause).translate(_SCRAMBLE)

    plain = [(holder, name, getattr(holder, name)) for holder, name in _sentences(events)]
    with ExitStack() as stack:
        for kind in kinds_of_cause():
            if words := vars(kind).get("__str__"):
                stack.enter_context(mock.patch.object(kind, "__str__", scrambling(words)))
        for holder, name, text in plain:
            object.__setattr__(holder, name, text.translate(_SCRAMBLE))
        try:
            yield
        finally:
            for holder, name, text in plain:
                object.__setattr__(holder, name, text)
