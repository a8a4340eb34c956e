"""Events that cannot be used, and stopping the rules that never end."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from types import FrameType

_RULE_FOLLOWERS = ("dateutil.rrule", "recurring_ical_events.series.rrule")


class BadEvent(Exception):
    """Says why an event cannot be used, in our words and none of the event's."""


class Endless(BadEvent):
    pass


class _Stopped(BaseException):
    """Not an `Exception`, so that no library on the way up can swallow it."""


@contextmanager
def bounded(seconds: float) -> Iterator[None]:
    """Raise `Endless` once the block has used this much processor time following rules.

    dateutil looks for the next 30 February until the year 9999 without yielding, so counting
    results cannot stop it. A trace function can, in any thread and without a subprocess.
    """
    deadline, calls, previous = time.thread_time() + seconds, count(), sys.gettrace()

    def check(frame: FrameType, _event: str, _argument: object) -> None:
        following = frame.f_globals.get("__name__") in _RULE_FOLLOWERS
        if following and next(calls) % 32 == 0 and time.thread_time() > deadline:
            raise _Stopped

    sys.settrace(check)
    try:
        yield
    except _Stopped:
        raise Endless("its rule repeats too often, or never") from None
    finally:
        sys.settrace(previous)
