"""Fetching and reading batches of messages, in worker processes when there are many."""

import gc
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from protonkit.plugin import Unavailable
from protonkit_mail.index.boxes import Box
from protonkit_mail.index.lists import slices
from protonkit_mail.index.schema import message_key
from protonkit_mail.index.sessions import Sessions
from protonkit_mail.index.writer import Arrival
from protonkit_mail.sources import Login
from protonkit_mail.sources.base import Copy, Paused, Source

BATCH = 250
WORKERS = 2
FEWEST_FOR_WORKERS = 1_000
"""Below this, starting the workers takes longer than they save."""
BATCHES_AHEAD = 12
"""Enough to keep the workers busy through one of the writer's transactions."""


class Batch(NamedTuple):
    box: Box
    uids: Sequence[int]
    whole: bool
    """Whether to read the text too, or only to learn which messages these are."""


def batches(box: Box, uids: Sequence[int], *, whole: bool) -> list[Batch]:
    return [Batch(box, some, whole) for some in slices(uids, BATCH)]


def recent_first(by_mailbox: Sequence[list[Batch]]) -> list[Batch]:
    """The ends of every mailbox, then the rest of each in turn, since switching is slow.

    Bridge numbers the mail it first finds newest first and later arrivals upwards, so recent mail
    lies at both ends, and asking for dates would cost seconds.
    """
    ends: list[Batch] = []
    middles: list[Batch] = []
    for ascending in by_mailbox:
        last = len(ascending) - 1
        inwards = [
            ascending[at] for at in sorted(range(last + 1), key=lambda at: min(at, last - at))
        ]
        count = 2 + len(inwards) // 10
        ends += inwards[:count]
        middles += inwards[count:]
    return ends + middles


def download(sessions: Sessions, work: Sequence[Batch]) -> Iterator[tuple[Batch, list[Arrival]]]:
    """In the order given."""
    messages = sum(len(batch.uids) for batch in work)
    if messages < FEWEST_FOR_WORKERS or sessions.get().metered:
        return _in_this_process(sessions, work)
    return _in_workers(sessions.login, work)


def _in_workers(login: Login, work: Sequence[Batch]) -> Iterator[tuple[Batch, list[Arrival]]]:
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(WORKERS, get_context("spawn"), initializer=_start_worker)
    waiting: deque[tuple[Batch, Future[list[Arrival]]]] = deque()
    try:
        for number, batch in enumerate(work, 1):
            waiting.append((batch, pool.submit(_read_in_worker, login, batch)))
            while len(waiting) > (BATCHES_AHEAD if number < len(work) else 0):
                first, future = waiting.popleft()
                yield first, future.result()
    except BrokenExecutor:
        raise Unavailable("A process that reads mail was stopped.", fix="Sync again.") from None
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _in_this_process(
    sessions: Sessions, work: Sequence[Batch]
) -> Iterator[tuple[Batch, list[Arrival]]]:
    for batch in work:
        arrivals: list[Arrival] = []
        try:
            arrivals += _read_batch(sessions.login, sessions.get(batch.box.name), batch)
        except Paused:  # What has come is paid for.
            yield batch._replace(uids=[arrival.copy.uid for arrival in arrivals]), arrivals
            raise
        yield batch, arrivals


def _read_batch(login: Login, source: Source, batch: Batch) -> Iterator[Arrival]:
    place = batch.box.name, batch.box.validity, batch.uids
    if not batch.whole:
        copies = source.identify(*place)
        return (Arrival(message_key(login.account, copy.provider_id), copy) for copy in copies)
    return read_copies(login, source.fetch_text(*place))


def read_copies(login: Login, copies: Iterator[Copy]) -> Iterator[Arrival]:
    from protonkit_mail.index.entry import read_entry

    own_addresses = login.settings.own_addresses
    for copy in copies:
        entry = read_entry(copy, own_addresses)
        copy.raw = b""
        yield Arrival(message_key(login.account, copy.provider_id), copy, entry)


_worker_sessions: list[Source] = []


def _read_in_worker(login: Login, batch: Batch) -> list[Arrival]:
    source = _worker_sessions.pop() if _worker_sessions else login.open()
    arrivals = list(_read_batch(login, source, batch))
    _worker_sessions.append(source)
    return arrivals


def _start_worker() -> None:
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    gc.set_threshold(50_000)  # Reading mail makes many objects, and hardly a cycle.
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, with no traceback.
    threading.Thread(target=end_with_parent, daemon=True).start()
