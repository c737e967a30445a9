from hypothesis import given, settings
from hypothesis import strategies as st

from labsupport.cloud.shared import json_paths

ABSENT = object()
KEYS = st.text("ab1-:'\"\\(@$,é", min_size=1, max_size=3)
STEPS = st.lists(KEYS | st.integers(0, 2), max_size=3)


def path_of(steps):
    return "$" + "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps)


def holding(steps, value):
    for step in reversed(steps):
        value = [None] * step + [value] if isinstance(step, int) else {step: value}
    return value


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(STEPS, st.sampled_from([None, 0, "text", [], {}]), KEYS | st.just(0))
def test_a_plain_path_finds_its_value_whatever_the_keys_and_nothing_beyond(steps, value, more):
    document, path = holding(steps, value), path_of(steps)
    assert json_paths.is_plain(path)
    assert json_paths.find(document, json_paths.literal(path), ABSENT) == value
    beyond = json_paths.literal(path_of([*steps, more]))
    assert json_paths.find(document, beyond, ABSENT) is ABSENT


def test_a_path_that_can_name_several_gives_a_list():
    document = {"items": [{"n": 1}, {"n": 2}]}
    assert json_paths.find(document, "$.items[*].n") == [1, 2]
    assert json_paths.find(document, "$.items[*].other") == []
