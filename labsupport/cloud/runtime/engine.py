"""The one thread on which the cloud runs. Callers hop to it, and watch it while they wait."""

import ctypes
import gc
import queue
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import psutil

from .errors import RunawayError
from .runaways import Blocked, Hoards
from .tasks import Fibre, Task, current_task

SPIN_CPU_SECONDS = 2.0
BLOCKED_REAL_SECONDS = 20.0
HOARDED_MEGABYTES = 500
_GLANCE_SECONDS = 0.1
_MOST_SPARE_FIBRES = 16
# A longer gap between glances is one pause, such as a garbage collection, and no loop.
_MOST_CPU_A_GLANCE = 2 * _GLANCE_SECONDS
# A full collection walks the whole trace. At Python's own rate, those are an eighth of a long run.
_COLLECTION_THRESHOLDS = (20_000, 10, 25)

T = TypeVar("T")


class _Spinning(BaseException):
    """Thrown at a handler that spins.

    Python builds an exception before any `except` or `finally` sees it. This one parks the
    handler while being built, so the handler cannot catch it.
    """

    def __init__(self) -> None:
        if task := current_task():
            task.run.spin_until_timeout()


class _Hoarding(BaseException):
    """Parks a handler in the same way."""

    def __init__(self) -> None:
        if task := current_task():
            task.kill()


class _Job(Generic[T]):
    """A Future would do, but its Condition is a tenth of the cost of a call to SQS."""

    _value: T

    def __init__(self, work: Callable[[], T]) -> None:
        self._work = work
        self._errors: list[BaseException] = []
        self._is_done = False
        self._pending = threading.Lock()
        self._pending.acquire()

    def do(self, afterwards: Callable[[], None]) -> None:
        try:
            try:
                self._value = self._work()
            finally:
                afterwards()
        except BaseException as error:
            self._errors.append(error)
        self._is_done = True
        self._pending.release()

    def ends_within(self, seconds: float) -> bool:
        return self._is_done or self._pending.acquire(timeout=seconds)

    def result(self) -> T:
        if self._errors:
            raise self._errors.pop()  # its traceback holds this job, so the job lets go of it
        return self._value


class Engine:
    def __init__(self, before_job: Callable[[], None], after_job: Callable[[], None]) -> None:
        self.running: Task | None = None
        self.turns = 0
        """Counts the times that a handler's own code was entered."""
        self.unfinished: set[Task] = set()
        """The asleep and the killed. Were one collected, its `finally` blocks would run."""
        self.spare_fibres: list[Fibre] = []
        self.interrupted = False
        self._before_job = before_job
        self._after_job = after_job
        self._stuck: Blocked | Hoards | None = None
        self._jobs: queue.SimpleQueue[_Job[Any] | None] = queue.SimpleQueue()
        self._one_caller = threading.Lock()
        self._thread = threading.Thread(target=self._serve, name="local-cloud", daemon=True)
        self._thread.start()
        self._usual_thresholds = gc.get_threshold()
        gc.set_threshold(*_COLLECTION_THRESHOLDS)

    def run(self, job: Callable[[], T]) -> T:
        if threading.current_thread() is self._thread:
            return job()
        with self._one_caller:
            if self._stuck:
                raise RunawayError.of(self._stuck)
            if not self._thread.is_alive():
                raise RuntimeError("This local cloud is closed. Start another with simulate().")
            self.interrupted = False
            queued = _Job(job)
            self._jobs.put(queued)
            try:
                self._watch(queued)
            except KeyboardInterrupt:
                self.interrupted = True
                self._watch(queued)
                raise
            if self._stuck:
                raise RunawayError.of(self._stuck)
            return queued.result()

    def spare(self, fibre: Fibre) -> None:
        if len(self.spare_fibres) < _MOST_SPARE_FIBRES:
            self.spare_fibres.append(fibre)
        else:
            fibre.retire()

    def close(self) -> None:
        gc.set_threshold(*self._usual_thresholds)
        self._jobs.put(None)
        if not isinstance(self._stuck, Blocked):
            self._thread.join()

    def _serve(self) -> None:
        while job := self._jobs.get():
            self._before_job()
            job.do(self._after_job)
        while self.unfinished:
            self.unfinished.pop().discard()
        while self.spare_fibres:
            self.spare_fibres.pop().retire()

    def _watch(self, job: _Job[Any]) -> None:
        turn, computed, glances, cpu = -1, 0.0, 0, time.process_time()
        held, hoarded = None, 0.0
        while not job.ends_within(_GLANCE_SECONDS):
            glances += 1
            before, cpu = cpu, time.process_time()
            computed += min(cpu - before, _MOST_CPU_A_GLANCE)
            task = self.running
            held, held_before = psutil.Process().memory_info().rss / 1e6, held
            if task and not task.inside_cloud and not self._importing():
                hoarded += held - (held_before or held)
            else:
                task = None
            if task and hoarded > HOARDED_MEGABYTES:
                # What a parked handler holds is freed only with its cloud, so that ends too.
                self._stuck = Hoards(task.run.function_name, HOARDED_MEGABYTES)
                self.interrupted = True
                self._throw(_Hoarding)
            elif task is None or turn != self.turns:
                turn, computed, glances = self.turns, 0.0, 0
            elif glances * _GLANCE_SECONDS > BLOCKED_REAL_SECONDS:
                self._abandon(task)
            elif computed > SPIN_CPU_SECONDS:
                computed = 0.0
                self._throw(_Spinning)

    def _throw(self, kind: type[BaseException]) -> None:
        thread = ctypes.c_ulong(self._thread.ident or 0)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(kind))

    def _importing(self) -> bool:
        """A library's first import may be slow, and parking it would leave it locked."""
        frame = sys._current_frames()[self._thread.ident or 0]
        return any("importlib" in f.f_code.co_filename for f, _ in traceback.walk_stack(frame))

    def _abandon(self, task: Task) -> None:
        task.dead = True
        self.interrupted = True
        self._after_job()
        self._stuck = Blocked(task.run.function_name, BLOCKED_REAL_SECONDS)
        raise RunawayError.of(self._stuck)
