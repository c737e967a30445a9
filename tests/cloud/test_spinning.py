from labsupport.cloud import trace
from labsupport.cloud.runtime import engine
from tests.functions import fire, watched

# `sum` holds the interpreter throughout, as a collection of a large heap does.
PAUSES = """
import select
select.select([], [], [], 0.25)  # real time, in which the engine sees this turn begin
sum(range(60_000_000))
select.select([], [], [], 0.25)
"""


def test_one_long_pause_of_the_interpreter_is_not_taken_for_a_loop(cloud, aws, monkeypatch):
    monkeypatch.setattr(engine, "SPIN_CPU_SECONDS", 0.3)
    fire(aws, watched(aws, PAUSES))
    aws.wait(5)
    assert [run.outcome for run in cloud.trace if isinstance(run, trace.Finished)] == ["success"]
