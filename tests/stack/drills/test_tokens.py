"""A replay token is the same on every machine, and one that was issued keeps working."""

import pytest

from labsupport.judge.trials import Fault, Midnight, Piece, Repeat, Spot, Trial
from labsupport.stack.drilling.errors import BadInputError
from labsupport.stack.drilling.samples import NO_ID
from labsupport.stack.drilling.tokens import token_of, trial_of

CHARGE = Spot("POST", "pay.example.com", 0)
KILLED = Trial(
    (Piece(0),),
    (Fault("crash after", CHARGE, after_runs=None, function="app-Charge-6IBYWJQISTAD"),),
)
DEFLATED = "dePkAbTGNi7ZEF0F1QTTMioLESoK2JBYU6DpnJBalp-qaeTpFhnsFegaHOLooxcbGAgDE9CDb"
TOKEN = "eTSVbOYCHinBheYyDkENoYXJnZS02SUJZV0pRSVNUQUSP"


def test_a_story_has_one_token():
    assert token_of(KILLED, 9) == TOKEN


@pytest.mark.parametrize("token", [DEFLATED, TOKEN, f" {TOKEN}\n"])
def test_an_issued_token_is_read(token):
    assert trial_of(token) == (KILLED, 9)


def test_any_story_comes_back_from_its_token():
    pieces = Piece(0), Piece(1, is_poison=True, sample=NO_ID)
    odd = Fault("failure", Spot("PutItem", 'café "null" \x80\x81', 2), function="Function")
    trial = Trial(pieces, (Repeat("resend", 240), odd, Midnight(24.5)))
    assert trial_of(token_of(trial, 1_000)) == (trial, 1_000)


@pytest.mark.parametrize("token", [DEFLATED, TOKEN])
def test_a_slip_in_copying_is_refused(token):
    places = range(len(token) - 1)  # the last character has bits to spare
    typos = [token[:n] + ("B" if token[n] == "A" else "A") + token[n + 1 :] for n in places]
    for slip in [*typos, *(token[:n] for n in places)]:
        with pytest.raises(BadInputError, match="is no replay token"):
            trial_of(slip)
