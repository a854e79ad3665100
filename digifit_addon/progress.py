"""Long work is a generator of progress reports. Closing it cancels; scripts just drain it."""

from collections.abc import Callable, Generator
from contextlib import closing
from functools import wraps
from typing import NamedTuple, ParamSpec, TypeVar

T = TypeVar("T")
P = ParamSpec("P")


class Progress(NamedTuple):
    fraction: float
    verb: str  # fixed text, so that it can be translated
    subject: str = ""


Steps = Generator[Progress, None, T]


def part(steps: Steps[T], start: float, end: float) -> Steps[T]:
    """These steps as a stretch of some longer work."""
    with closing(steps):
        while True:
            try:
                step = next(steps)
            except StopIteration as stop:
                result: T = stop.value
                return result
            yield step._replace(fraction=start + step.fraction * (end - start))


def drain(steps: Steps[T], report: Callable[[Progress], None] | None = None) -> T:
    """Run the work to its end and return its result."""
    with closing(steps):
        while True:
            try:
                step = next(steps)
            except StopIteration as stop:
                result: T = stop.value
                return result
            if report:
                report(step)


def drained(steps: Callable[P, Steps[T]]) -> Callable[P, T]:
    """The same work with the same arguments, as a function that returns its result."""

    @wraps(steps)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        return drain(steps(*args, **kwargs))

    return run
