"""No judge or plot reads a sentence to learn a fact. `test_exercises.py` tries every answer."""

import ast

import pytest

from labsupport import course, places, plots
from labsupport.cloud import trace
from labsupport.grading import MistakeError
from tests.course.attempts import EXERCISES, attempt, solution
from tests.course.unread import no_sentence_read
from tests.sentences import WORDED_FIELDS

READERS = ("course", "grading", "judge", "plots")
SENTENCES = {*WORDED_FIELDS, "runaway", "headline", "saw", "also", "clause"}
SEARCHES = {
    "count", "endswith", "find", "index", "partition", "removeprefix", "removesuffix", "replace",
    "rfind", "rpartition", "rsplit", "split", "startswith",
}  # fmt: skip
PATTERNS = {"findall", "finditer", "fullmatch", "match", "search", "split", "sub"}


DEAD_LETTERS = "redrive-policy"


def test_a_judge_that_reads_a_sentence_is_caught(monkeypatch):
    def judge(self, seen):
        reason = seen.of(trace.DeadLettered)[0].reason
        raise MistakeError("read" if "receives" in reason else "unread", "wrong.", "wrong.")

    monkeypatch.setattr(type(course.task(DEAD_LETTERS, EXERCISES[DEAD_LETTERS])), "judge", judge)
    with no_sentence_read(), pytest.raises(AssertionError, match="the judge read a sentence"):
        attempt(DEAD_LETTERS, solution(DEAD_LETTERS))


def test_a_plot_that_reads_a_sentence_is_caught(monkeypatch):
    def why(events, label):
        letter = next(event for event in events if isinstance(event, trace.DeadLettered))
        return plots.Story(letter.reason.removeprefix("it had "))

    monkeypatch.setattr(plots, "why", why)
    with no_sentence_read(), pytest.raises(AssertionError, match="a plot read a sentence"):
        attempt(DEAD_LETTERS, solution(DEAD_LETTERS))


def is_sentence(node):
    match node:
        case ast.Attribute(value=ast.Name(id="picture"), attr="text"):
            return True
        case ast.Attribute(attr=name):
            return name in SENTENCES
        case ast.Name(id=name):
            return name in ("reason", "explanation", "headline", "saw")
        case ast.Call(func=ast.Name(id="str"), args=[ast.Attribute(attr="because")]):
            return True
        case ast.Call(func=ast.Attribute(value=inner, attr="lower" | "strip" | "rstrip")):
            return is_sentence(inner)
        case ast.JoinedStr(values=parts):
            return any(is_sentence(getattr(part, "value", None)) for part in parts)
    return False


def reads_a_sentence(node):
    match node:
        case ast.Compare(left=left, comparators=[right]):
            is_none = isinstance(right, ast.Constant) and right.value is None
            return not is_none and (is_sentence(left) or is_sentence(right))
        case ast.Call(func=ast.Attribute(value=subject, attr=method), args=arguments):
            return (method in SEARCHES and is_sentence(subject)) or (
                method in PATTERNS and any(map(is_sentence, arguments))
            )
    return False


def readings(source):
    return [ast.unparse(node) for node in ast.walk(ast.parse(source)) if reads_a_sentence(node)]


@pytest.mark.parametrize("package", READERS)
def test_no_source_searches_a_sentence(package):
    """This also sees the judges' own sentences, and branches that no answer reaches."""
    files = list((places.COURSE / "labsupport" / package).rglob("*.py"))
    found = {file.name: readings(file.read_text(encoding="utf-8")) for file in files}
    assert files
    assert {name: lines for name, lines in found.items() if lines} == {}


@pytest.mark.parametrize(
    "line",
    [
        '"denied" in ending.reason',
        '"throttled" in f"{mistake.diagnosis} {mistake.saw}"',
        '"waiting" in picture.text',
        'event.reason.lower() == "it was purged"',
        'seen.runaway.partition(" Break")',
        're.split(", and", reason)',
        'METHOD.sub("-", mistake.saw)',
        '"KMS" in str(event.because)',
    ],
)
def test_the_search_knows_a_reading(line):
    assert readings(line)
