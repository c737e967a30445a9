"""What grading costs beside merely running a notebook. Exits with 1 if a target is missed."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from labsupport import places

NOTEBOOK = places.SOLUTIONS / "01-sqs-lambda.ipynb"
EXECUTE = """
import sys
sys.modules["rfc3987_syntax"] = None  # a slow import, which the command skips too
import nbclient, nbformat
nbclient.execute(nbformat.read(sys.argv[1], 4))
"""


def seconds(*arguments: object, **variables: str) -> float:
    started, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | variables)
    return time.perf_counter() - started


def copies(folder: Path, content: bytes, number: int, suffix: str) -> Path:
    folder.mkdir()
    for learner in range(number):
        (folder / f"learner-{learner}{suffix}").write_bytes(content)
    return folder


def report(claim: str, first: float, second: float, most: float) -> bool:
    met = first / second <= most
    print(f"{'ok' if met else 'MISSED'}: {claim}: {first:.2f} s / {second:.2f} s", end=" = ")
    print(f"{first / second:.2f} (at most {most})", flush=True)
    return met


def main(scratch: Path, repeats: int = 3, learners: int = 10) -> bool:
    grade = ("-m", "labsupport", "grade")
    own, bundle = scratch / "mine.ipynb", scratch / "bundle.json"
    own.write_bytes(NOTEBOOK.read_bytes().replace(b", worked=True", b""))
    saving = {"EVENTLAB_WORKSPACE": str(scratch)}
    pairs = [(seconds(*grade, own), seconds("-c", EXECUTE, own, **saving)) for _ in range(repeats)]
    graded, executed = map(median, zip(*pairs, strict=True))
    met = report("grading lab 01, against executing it", graded, executed, 1.1)

    seconds("-m", "labsupport", "submit", "--name", "A Learner", "--out", bundle, **saving)
    bundles = seconds(
        *grade, copies(scratch / "bundles", bundle.read_bytes(), 3 * learners, ".json")
    )
    notebooks = seconds(*grade, copies(scratch / "notebooks", own.read_bytes(), learners, ".ipynb"))
    return (
        report(f"{3 * learners} bundles, against {learners} notebooks", bundles, notebooks, 1)
        and met
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(Path(folder)))
