"""A story as one word, for --replay. It holds the moves themselves, so it outlives a repair."""

import base64
import binascii
import json
import zlib
from dataclasses import astuple, fields
from typing import Any

from ...judge.backlogs import Paused
from ...judge.trials import (
    Fault,
    Midnight,
    Move,
    Outage,
    Piece,
    Race,
    Repeat,
    Slowdown,
    Spot,
    TaskFault,
    Trial,
)
from .errors import BadInputError
from .pushes import HostFault
from .samples import POISONS

_MOVES = (Fault, Repeat, Paused, TaskFault, Outage, Slowdown, Race, HostFault, Midnight)
"""Add to the end, since a token has the place of each."""
_VERSION = "e"
_PHRASES = (
    b",[[0,null]],[[0,", b",[[0,null]],[[1,", b"[[0,null],[1,", b'",0],false,0,null,0,"',
    b'"failure",["', b'"lost answer",["', b'"crash before",["', b'"crash after",["',
    b'"redelivery",', b'"resend",', b'POST","', b'Item","', b".example.com", b"Function", b"null",
    b'"]]]', b"app-",
)  # fmt: skip
"""Each becomes one byte past ASCII, by its place. zlib's bytes would differ with its build."""
_FIRST_CODE, _CHECK_BYTES = 128, 2

_DEFLATED_VERSION = "d"
_DICTIONARY = (
    b'"failure","lost answer","crash before","crash after","redelivery","resend","PutItem",'
    b'"POST",".example.com",0],false,0,null,0,"Function",[[0,null]],[[0,'
)


def token_of(trial: Trial, first_number: int) -> str:
    pieces = [[p.number, POISONS.index(p.sample) if p.sample else None] for p in trial.pieces]
    moves = [[_MOVES.index(type(move)), *astuple(move)] for move in trial.moves]
    packed = json.dumps([first_number, pieces, moves], separators=(",", ":")).encode()
    for code, phrase in enumerate(_PHRASES, _FIRST_CODE):
        packed = packed.replace(phrase, bytes([code]))
    return _VERSION + base64.urlsafe_b64encode(_check(packed) + packed).decode().rstrip("=")


def _check(packed: bytes) -> bytes:
    """It catches a slip in copying."""
    return binascii.crc_hqx(packed, 0).to_bytes(_CHECK_BYTES)


def _json_in(token: str) -> bytes:
    version, data = token[:1], base64.urlsafe_b64decode(token[1:] + "==")
    if version == _DEFLATED_VERSION:
        unpacker = zlib.decompressobj(zdict=_DICTIONARY)
        text = unpacker.decompress(data, 10_000)
        if not unpacker.eof:
            raise ValueError(token)
        return text
    check, text = data[:_CHECK_BYTES], data[_CHECK_BYTES:]
    if version != _VERSION or check != _check(text):
        raise ValueError(token)
    for code, phrase in enumerate(_PHRASES, _FIRST_CODE):
        text = text.replace(bytes([code]), phrase)
    return text


def trial_of(token: str) -> tuple[Trial, int]:
    """With the number of its first piece's id."""
    try:
        number, pieces, moves = json.loads(_json_in(token.strip()))
        if not pieces:
            raise ValueError(token)
        made = (
            Piece(n, poison is not None, sample=None if poison is None else POISONS[poison])
            for n, poison in pieces
        )
        return Trial(tuple(made), tuple(_move(*move) for move in moves)), int(number)
    except (ValueError, TypeError, LookupError, zlib.error):
        raise BadInputError(
            f"{token!r} is no replay token. Copy the whole of one from a drill's report."
        ) from None


def _move(place: int, *values: Any) -> Move:
    kind: Any = _MOVES[place]
    named = zip((field.name for field in fields(kind)), values, strict=False)
    move: Move = kind(**{name: Spot(*value) if name == "spot" else value for name, value in named})
    return move
